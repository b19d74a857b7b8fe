package io.cameliceberg.internal.row;

import static io.cameliceberg.internal.schema.ScalarTypes.MAX_PRECISION;
import static io.cameliceberg.internal.schema.ScalarTypes.MIN_DECIMAL_SCALE;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.PrimitiveType;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;

/**
 * The types that a column may be retyped to for a value which it does not take, with the narrowest first. A later one is
 * for a column whose other values do not fit an earlier one.
 *
 * <p>Only a refused value leads here. So a source that goes back to an older schema changes nothing: its values fit.
 */
final class RetypeCandidates {
    private static final PrimitiveType STRING = Types.StringType.get();
    private static final PrimitiveType DOUBLE = Types.DoubleType.get();
    private static final int INT_DIGITS = 10;
    private static final Pattern SQL_TIME = Pattern.compile("-?\\d{2,}:\\d\\d:\\d\\d(\\.\\d+)?");

    private final Type column;
    private final Tokens row;
    private final int value;
    private final RowContext context;
    private final NumberParser number;

    RetypeCandidates(Type column, Tokens row, int value, RowContext context) {
        this.column = column;
        this.row = row;
        this.value = value;
        this.context = context;
        this.number = context.numberParser;
    }

    /** For a value by itself. Only a number moves a column of numbers, so that one {@code "n/a"} cannot make it text. */
    List<PrimitiveType> forValue() {
        if (!isInteger(column)) {
            return List.of();
        } else if (row.isCell(value)) {
            return switch (CellTypes.formOf(row, value, number)) {
                case FRACTION -> List.of(DOUBLE);
                case CODE -> List.of(STRING);
                default -> List.of();
            };
        } else if (row.kind(value) == Kind.FRACTION) {
            // What the parser does not read is NaN or an infinity.
            return !number.read(row, value) || Double.isFinite(number.toDouble()) ? List.of(DOUBLE) : List.of();
        } else if (row.kind(value) == Kind.DECIMAL && number.read(row, value)) {
            // A BigDecimal gets the type that it would have had among the first rows.
            NumberWidth width = number.width();
            int scale = Math.max(MIN_DECIMAL_SCALE, width.places());
            boolean fits = scale + Math.max(NumberWidth.LONG_DIGITS, width.wholeDigits()) <= MAX_PRECISION;
            return fits ? List.of(Types.DecimalType.of(MAX_PRECISION, scale)) : List.of();
        }
        return List.of();
    }

    /** For a value whose source gives its field this type. Empty if the value breaks its own schema. */
    List<PrimitiveType> forSource(Type source) {
        if (!isValueOf(source) || !canBeRetyped(column)) {
            return List.of();
        } else if (isBytes(column) || isBytes(source)) {
            boolean differ = isBytes(column) && isBytes(source) && !column.equals(source);
            return differ ? List.of(Types.BinaryType.get()) : List.of();
        } else if (isExact(column) && isExact(source)) {
            return decimals(source);
        } else if (isInteger(column) && (source.typeId() == TypeID.DOUBLE || source.typeId() == TypeID.FLOAT)) {
            return List.of(DOUBLE, STRING);
        } else if (column.typeId() == TypeID.DATE && source.equals(Types.TimestampType.withoutZone())) {
            return List.of(Types.TimestampType.withoutZone());
        } else if (column.equals(source)) {
            // SQL's TIME is wider than Iceberg's. Any other value, such as a timestamp of infinity, is an odd one out.
            return column.typeId() == TypeID.TIME ? List.of(STRING) : List.of();
        }
        return isReadByOption(source) ? List.of() : List.of(STRING);
    }

    private List<PrimitiveType> decimals(Type source) {
        NumberWidth width = number.width();
        int scale = Math.max(scale(column), scale(source));
        int precision = scale + Math.max(wholeDigits(column), wholeDigits(source));
        if (precision <= MAX_PRECISION && width.fits(Types.DecimalType.of(precision, scale))) {
            return List.of(Types.DecimalType.of(precision, scale));
        }
        // No decimal holds all of both types, but one may hold the values that there are.
        List<PrimitiveType> types = new ArrayList<>();
        for (int wanted : new int[] {scale, scale(column)}) {
            int places = Math.min(Math.max(wanted, width.places()), MAX_PRECISION - width.wholeDigits());
            boolean holdsIntegers = !isInteger(column) || places + wholeDigits(column) <= MAX_PRECISION;
            if (places >= width.places() && holdsIntegers) {
                types.add(Types.DecimalType.of(MAX_PRECISION, places));
            }
        }
        types.add(STRING);
        return types;
    }

    private boolean isValueOf(Type source) {
        Kind kind = row.kind(value);
        return switch (source.typeId()) {
            case BOOLEAN -> kind == Kind.BOOLEAN;
            case INTEGER, LONG -> number.read(row, value) && number.isLong();
            case DECIMAL -> number.read(row, value);
            case FLOAT, DOUBLE -> kind.isNumber();
            case DATE, TIMESTAMP, TIMESTAMP_NANO -> context.temporalParser.read(row, value) != null;
            case TIME ->
                kind == Kind.TIME
                        || (kind == Kind.TEXT
                                && SQL_TIME.matcher(row.text(value)).matches());
            case STRING, UUID -> kind != Kind.BYTES && kind != Kind.BOOLEAN && !kind.isNumber();
            case BINARY, FIXED -> kind == Kind.BYTES || kind == Kind.TEXT_OR_BYTES || kind == Kind.TEXT;
            case STRUCT, MAP -> kind == Kind.OBJECT;
            case LIST -> kind == Kind.ARRAY;
            default -> false;
        };
    }

    /** Whether {@code timeZone} or {@code epochUnit} makes times of the source's values, so that only this one is bad. */
    private boolean isReadByOption(Type source) {
        TimeFormats times = context.options.times();
        return isTimestamp(column)
                && ((isTimestamp(source) || source.typeId() == TypeID.DATE)
                        ? times.zone() != null
                        : (times.epochDigits() != null && number.read(row, value)));
    }

    private static boolean canBeRetyped(Type type) {
        return switch (type.typeId()) {
            case STRING, VARIANT, GEOMETRY, GEOGRAPHY, UNKNOWN -> false;
            default -> true;
        };
    }

    private static boolean isInteger(Type type) {
        return type.typeId() == TypeID.INTEGER || type.typeId() == TypeID.LONG;
    }

    private static boolean isExact(Type type) {
        return isInteger(type) || type.typeId() == TypeID.DECIMAL;
    }

    private static boolean isBytes(Type type) {
        return type.typeId() == TypeID.BINARY || type.typeId() == TypeID.FIXED;
    }

    private static boolean isTimestamp(Type type) {
        return type.typeId() == TypeID.TIMESTAMP || type.typeId() == TypeID.TIMESTAMP_NANO;
    }

    private static int scale(Type exact) {
        return exact instanceof Types.DecimalType decimal ? decimal.scale() : 0;
    }

    private static int wholeDigits(Type exact) {
        return exact instanceof Types.DecimalType decimal
                ? decimal.precision() - decimal.scale()
                : exact.typeId() == TypeID.INTEGER ? INT_DIGITS : NumberWidth.LONG_DIGITS;
    }
}
