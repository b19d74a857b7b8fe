package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.format.csv.CsvColumn;
import io.cameliceberg.internal.row.NumberWriters.BooleanWriter;
import io.cameliceberg.internal.row.NumberWriters.FloatingWriter;
import io.cameliceberg.internal.schema.InferenceOptions;
import io.cameliceberg.internal.schema.Names;
import io.cameliceberg.internal.schema.SchemaInference;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Infers the types of CSV columns. A cell is only text, so no one cell can decide: a column gets the narrowest type that keeps
 * all of its cells in the first rows, in whatever order and from however many files they come.
 *
 * <p>A cell that reads two ways counts as a number or a date. Writing it then fails its file, with the option to set.
 */
final class CellTypes implements SchemaInference.Cells {
    private static final Logger LOG = LoggerFactory.getLogger(CellTypes.class);

    /** What a cell is, leaving dates aside. */
    enum Form {
        BOOLEAN,
        INTEGER,

        /** A long that no double equals. */
        LARGE_INTEGER,

        /** Also {@code 1E+5}, {@code NaN} and the infinities. */
        FRACTION,

        /** Such as {@code 12E4}, which is a number beside fractions, and else more likely an id. */
        BARE_EXPONENT,

        /** A whole number that a long would not keep: with leading zeros, a plus sign or too many digits. */
        CODE,
        OTHER
    }

    private final ValueOptions values;
    private final InferenceOptions options;
    private final NumberParser numbers;
    private final TemporalParser times;
    private final Map<CsvColumn, Seen> byColumn = new HashMap<>();
    private List<Row> firstRows = List.of();

    CellTypes(ValueOptions values, InferenceOptions options) {
        this.values = values;
        this.options = options;
        this.numbers = new NumberParser(values.numbers());
        this.times = new TemporalParser(values.times());
    }

    /** Names the first rows, which are looked at only if one of their cells needs a column. */
    void expect(List<Row> rows) {
        firstRows = rows;
        byColumn.clear();
    }

    @Override
    public Type typeOf(Tokens row, int cell) {
        if (byColumn.isEmpty()) {
            survey();
        }
        return Objects.requireNonNull(byColumn.get(row.column(cell))).type();
    }

    private void survey() {
        Map<String, Seen> byName = new HashMap<>();
        Set<CsvColumn> late = new HashSet<>();
        forEachCell((row, cell) -> {
            CsvColumn column = Objects.requireNonNull(row.column(cell));
            if (!byColumn.containsKey(column)) {
                byColumn.put(column, byName.computeIfAbsent(Names.fold(row.name(cell - 1)), Seen::new));
                if (!column.hasValues()) {
                    late.add(column);
                }
            }
            // A column that was empty at the top of its file shows its spelling only now.
            if (late.contains(column)) {
                column.observe(row.bytes(cell), row.start(cell), row.length(cell));
            }
        });
        forEachCell((row, cell) ->
                Objects.requireNonNull(byColumn.get(row.column(cell))).add(row, cell));
    }

    private void forEachCell(ObjIntConsumer<Tokens> action) {
        for (Row first : firstRows) {
            Tokens row = first.tokens();
            for (int name = Tokens.ROOT + 1; name < row.next(Tokens.ROOT); name = row.next(name + 1)) {
                if (row.isCell(name + 1) && row.length(name + 1) > 0) {
                    action.accept(row, name + 1);
                }
            }
        }
    }

    static Form formOf(Tokens row, int cell, NumberParser number) {
        if (!number.read(row, cell)) {
            if (BooleanWriter.isBoolean(row, cell)) {
                return Form.BOOLEAN;
            }
            boolean isFraction = FloatingWriter.notFinite(row, cell) != null || number.isAmbiguous(row, cell);
            return isFraction ? Form.FRACTION : Form.OTHER;
        } else if (number.hasIntegerForm()) {
            if (number.hasPrefix() || !number.isLong()) {
                return Form.CODE;
            }
            return NumberWidth.isDouble(number.toLong()) ? Form.INTEGER : Form.LARGE_INTEGER;
        }
        double nearest = number.toDouble();
        if (number.hasLeadingZero() || Double.isInfinite(nearest) || (nearest == 0 && number.significantDigits() > 0)) {
            return Form.OTHER;
        } else if (number.isPlainWholeNumber() && !number.isKeptBy(nearest)) {
            return number.isLong() ? Form.LARGE_INTEGER : Form.CODE;
        }
        return number.hasExponent() && row.text(cell).matches("\\d+[eE]\\d+") ? Form.BARE_EXPONENT : Form.FRACTION;
    }

    /** What the cells under one heading have been. */
    private final class Seen {
        private final boolean isTimeSource;
        private final Set<Form> forms = EnumSet.noneOf(Form.class);
        private final Set<Kind> timeKinds = EnumSet.noneOf(Kind.class);
        private boolean hasOnlyTimes = true;
        private boolean hasAmbiguousTime;

        // The first cell such as NA, and its column. The fields above leave such cells out.
        private @Nullable String marker;
        private @Nullable CsvColumn markedColumn;

        Seen(String name) {
            this.isTimeSource = options.timeSources().stream()
                    .anyMatch(
                            path -> path.size() == 1 && Names.fold(path.get(0)).equals(name));
        }

        void add(Tokens row, int cell) {
            String text = isTimeSource ? null : NullValues.markerIn(row, cell);
            if (text != null) {
                if (marker == null) {
                    marker = text;
                    markedColumn = row.column(cell);
                }
                return;
            }
            if (!forms.contains(Form.OTHER)) {
                forms.add(formOf(row, cell, numbers));
            }
            if (hasOnlyTimes || isTimeSource) {
                // 20260314 is a number, unless a pattern or a time transform says otherwise.
                boolean isNumber = !isTimeSource && TemporalParser.isEightDigits(row, cell);
                Kind kind = isNumber ? times.readPatterns(row, cell) : times.read(row, cell);
                if (kind != null) {
                    timeKinds.add(kind);
                } else if (times.isAmbiguous(row, cell)) {
                    hasAmbiguousTime = true;
                } else {
                    hasOnlyTimes = false;
                }
            }
        }

        Type type() {
            Type type = typeWithoutMarkers();
            if (marker == null || markedColumn == null) {
                return type;
            } else if (!forms.isEmpty() && !(type instanceof Types.StringType) && markedColumn.takeFirstHint()) {
                LOG.info(
                        "The cells under {} are inferred as string, not {}, because one is {}. If that stands for no value, set {}.",
                        Excerpts.of(markedColumn.heading()),
                        type,
                        marker,
                        NullValues.optionWith(marker, values));
            }
            return Types.StringType.get();
        }

        private Type typeWithoutMarkers() {
            boolean isInstant = timeKinds.contains(Kind.TIMESTAMPTZ);
            boolean lacksZone =
                    isInstant && timeKinds.size() > 1 && values.times().zone() == null;
            // Under a time transform, the cells that do not fit are bad rows.
            if (isTimeSource ? (hasAmbiguousTime || !timeKinds.isEmpty()) : (hasOnlyTimes && !lacksZone)) {
                if (isInstant) {
                    return Types.TimestampType.withZone();
                }
                return timeKinds.contains(Kind.TIMESTAMP) ? Types.TimestampType.withoutZone() : Types.DateType.get();
            } else if (EnumSet.of(Form.BOOLEAN).containsAll(forms)) {
                return Types.BooleanType.get();
            } else if (EnumSet.of(Form.INTEGER, Form.LARGE_INTEGER).containsAll(forms)) {
                boolean asDouble = options.numbersAsDoubles() && !forms.contains(Form.LARGE_INTEGER);
                return asDouble ? Types.DoubleType.get() : Types.LongType.get();
            }
            boolean isDouble = forms.contains(Form.FRACTION)
                    && EnumSet.of(Form.INTEGER, Form.FRACTION, Form.BARE_EXPONENT)
                            .containsAll(forms);
            return isDouble ? Types.DoubleType.get() : Types.StringType.get();
        }
    }
}
