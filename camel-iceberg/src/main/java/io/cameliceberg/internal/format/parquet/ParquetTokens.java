package io.cameliceberg.internal.format.parquet;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowBuilder;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.objects.SqlTimes;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Puts one row together from the next entries of a file's columns, as tokens. */
public final class ParquetTokens {
    private static final byte[] TIMESTAMP_FORM = "0000-00-00T00:00:00.000000000Z".getBytes(StandardCharsets.US_ASCII);
    private static final double LARGEST_DECIMAL = 1e38;

    private final RowBuilder row;
    private @Nullable RowFault fault;

    private ParquetTokens(RowBuilder row) {
        this.row = row;
    }

    /**
     * Returns what is wrong with the row, if anything. Its tokens are whole all the same, for its dead letter.
     *
     * @throws RowFault if it passes the builder's limits, or a map has a bad key. The file cannot be read on after that
     */
    public static @Nullable RowFault readRow(ParquetFile file, RowBuilder row) {
        ParquetTokens reader = new ParquetTokens(row);
        reader.read(file.root(), 0);
        file.endRows(1);
        return reader.fault;
    }

    /** @param repetition the level that the first entry of each of the field's columns must have */
    private void read(ParquetField field, int repetition) {
        ColumnReader first = field.columns().get(0);
        int definition = nextDefinition(first, repetition);
        if (definition < field.definition()) {
            skip(field, repetition, field.nullLevel());
            row.add(null);
        } else if (field.shape() == ParquetField.Shape.VALUE) {
            first.entry++;
            add(field.name(), first.type, first.values, first.value++);
        } else if (field.shape() == ParquetField.Shape.STRUCT) {
            int object = row.open(Kind.OBJECT);
            for (ParquetField child : field.children()) {
                row.add(child.name());
                read(child, repetition);
            }
            row.close(object);
        } else {
            int container = row.open(field.shape() == ParquetField.Shape.MAP ? Kind.OBJECT : Kind.ARRAY);
            if (definition == field.definition()) {
                skip(field, repetition, definition);
            } else {
                readElements(field, first, repetition);
            }
            row.close(container);
        }
    }

    private void readElements(ParquetField field, ColumnReader first, int repetition) {
        List<ParquetField> parts = field.children();
        int level = repetition;
        do {
            int key = row.nextToken();
            boolean wasValid = fault == null;
            read(parts.get(0), level);
            if (field.shape() == ParquetField.Shape.MAP) {
                if (wasValid && fault != null) {
                    // A dead letter cannot spell such a key.
                    throw fault;
                }
                row.makeKey(key);
                if (parts.size() > 1) {
                    read(parts.get(1), level);
                } else {
                    row.add(null);
                }
            }
            level = field.repetition() + 1;
        } while (first.hasEntry() && first.repetitions[first.entry] == level);
    }

    private static int nextDefinition(ColumnReader column, int repetition) {
        if (!column.hasEntry() || column.repetitions[column.entry] != repetition) {
            throw column.misaligned();
        }
        return column.definitions[column.entry];
    }

    /** A field that is null or empty has one entry in each of its columns. */
    private static void skip(ParquetField field, int repetition, int definition) {
        for (ColumnReader column : field.columns()) {
            if (nextDefinition(column, repetition) != definition) {
                throw column.misaligned();
            }
            column.entry++;
        }
    }

    private void add(String name, StoredType type, Values values, int index) {
        switch (type.meaning) {
            case BOOLEAN -> row.add(values.numbers[index] != 0);
            case INTEGER -> row.addInteger(values.numbers[index]);
            case UNSIGNED_LONG -> row.add(values.decimal(index).toBigInteger());
            case FLOAT, DOUBLE -> addFraction(values.fraction(index), type.meaning == StoredType.Meaning.FLOAT);
            case DECIMAL -> row.add(values.decimal(index));
            case DATE -> row.add(LocalDate.ofEpochDay(values.numbers[index]));
            case TIME -> row.add(time(values.numbers[index], type.perSecond()));
            case TIMESTAMP, LEGACY_TIMESTAMP -> addTimestamp(values.timestamp(index), type.isInstant());
            case UUID -> {
                ByteBuffer bytes = bytes(values, index);
                row.add(new UUID(bytes.getLong(), bytes.getLong()));
            }
            case INTERVAL -> row.add(interval(bytes(values, index).order(ByteOrder.LITTLE_ENDIAN)));
            case TEXT -> {
                if (!values.isText(index)) {
                    fault = new RowFault(ErrorCode.INVALID_ROW, name, name + " holds text that is not valid UTF-8.");
                }
                addBytes(Kind.TEXT, values, index);
            }
            // Old writers stored text with no annotation.
            case BYTES -> addBytes(values.isText(index) ? Kind.TEXT_OR_BYTES : Kind.BYTES, values, index);
        }
    }

    /** The shortest spelling of a large one is another integer: a long column would take the float 123456792 as 123456790. */
    private void addFraction(double number, boolean isFloat) {
        double size = Math.abs(number);
        if (size > (isFloat ? 0x1p24 : 0x1p53) && size <= LARGEST_DECIMAL) {
            byte[] text = (new BigDecimal(number).toPlainString() + ".0").getBytes(StandardCharsets.US_ASCII);
            row.add(Kind.FRACTION, text, 0, text.length);
        } else if (isFloat) {
            row.add((float) number);
        } else {
            row.add(number);
        }
    }

    private void addBytes(Kind kind, Values values, int index) {
        row.add(kind, values.data, values.starts[index], values.lengths[index]);
    }

    private static ByteBuffer bytes(Values values, int index) {
        return ByteBuffer.wrap(values.data, values.starts[index], values.lengths[index]);
    }

    /** One outside a day, such as DuckDB's 24:00:00, becomes text that no time column takes. */
    private static Object time(long ticks, long perSecond) {
        long nanosPerTick = StoredType.NANOS_PER_SECOND / perSecond;
        return SqlTimes.of(Duration.ofSeconds(ticks / perSecond, (ticks % perSecond) * nanosPerTick));
    }

    /** Writes the digits itself, since the JDK's formatter would take a quarter of a row's time. */
    private void addTimestamp(Instant instant, boolean hasZone) {
        LocalDateTime time = LocalDateTime.ofEpochSecond(instant.getEpochSecond(), instant.getNano(), ZoneOffset.UTC);
        if (time.getYear() < 0 || time.getYear() > 9999) {
            row.add(hasZone ? instant : time);
            return;
        }
        byte[] text = TIMESTAMP_FORM.clone();
        putDigits(text, 4, time.getYear());
        putDigits(text, 7, time.getMonthValue());
        putDigits(text, 10, time.getDayOfMonth());
        putDigits(text, 13, time.getHour());
        putDigits(text, 16, time.getMinute());
        putDigits(text, 19, time.getSecond());
        putDigits(text, 29, time.getNano());
        int length = 29;
        while (text[length - 1] == '0') {
            length--;
        }
        length -= text[length - 1] == '.' ? 1 : 0;
        text[length] = 'Z';
        row.add(hasZone ? Kind.TIMESTAMPTZ : Kind.TIMESTAMP, text, 0, hasZone ? length + 1 : length);
    }

    private static void putDigits(byte[] text, int end, int number) {
        for (int at = end - 1; number > 0; at--, number /= 10) {
            text[at] = (byte) ('0' + number % 10);
        }
    }

    /** Months, days and milliseconds, in ISO 8601. */
    private static String interval(ByteBuffer parts) {
        long months = Integer.toUnsignedLong(parts.getInt());
        long days = Integer.toUnsignedLong(parts.getInt());
        BigDecimal seconds = BigDecimal.valueOf(Integer.toUnsignedLong(parts.getInt()), 3);
        return "P" + months + "M" + days + "DT" + seconds.stripTrailingZeros().toPlainString() + "S";
    }
}
