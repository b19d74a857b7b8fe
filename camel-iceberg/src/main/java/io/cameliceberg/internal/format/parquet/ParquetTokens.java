package io.cameliceberg.internal.format.parquet;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowBuilder;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.objects.SqlTimes;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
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
            case INTEGER -> row.add(values.numbers[index]);
            case UNSIGNED_LONG -> row.add(values.decimal(index).toBigInteger());
            case FLOAT -> row.add((float) values.fraction(index));
            case DOUBLE -> row.add(values.fraction(index));
            case DECIMAL -> row.add(values.decimal(index));
            case DATE -> row.add(LocalDate.ofEpochDay(values.numbers[index]));
            case TIME -> row.add(time(values.numbers[index], type.perSecond()));
            case TIMESTAMP, LEGACY_TIMESTAMP -> row.add(timestamp(values.timestamp(index), type));
            case UUID -> {
                ByteBuffer bytes = bytes(values, index);
                row.add(new UUID(bytes.getLong(), bytes.getLong()));
            }
            case INTERVAL -> row.add(interval(bytes(values, index).order(ByteOrder.LITTLE_ENDIAN)));
            case TEXT -> {
                if (!values.isText(index)) {
                    fault = new RowFault(ErrorCode.INVALID_ROW, name, name + " holds text that is not valid UTF-8.");
                }
                row.add(Kind.TEXT, bytes(values, index));
            }
            // Old writers stored text with no annotation.
            case BYTES -> row.add(values.isText(index) ? Kind.TEXT_OR_BYTES : Kind.BYTES, bytes(values, index));
        }
    }

    private static ByteBuffer bytes(Values values, int index) {
        return ByteBuffer.wrap(values.data, values.starts[index], values.lengths[index]);
    }

    /** One outside a day, such as DuckDB's 24:00:00, becomes text that no time column takes. */
    private static Object time(long ticks, long perSecond) {
        long nanosPerTick = StoredType.NANOS_PER_SECOND / perSecond;
        return SqlTimes.of(Duration.ofSeconds(ticks / perSecond, (ticks % perSecond) * nanosPerTick));
    }

    private static Object timestamp(Instant time, StoredType type) {
        return type.isInstant() ? time : LocalDateTime.ofInstant(time, ZoneOffset.UTC);
    }

    /** Months, days and milliseconds, in ISO 8601. */
    private static String interval(ByteBuffer parts) {
        long months = Integer.toUnsignedLong(parts.getInt());
        long days = Integer.toUnsignedLong(parts.getInt());
        BigDecimal seconds = BigDecimal.valueOf(Integer.toUnsignedLong(parts.getInt()), 3);
        return "P" + months + "M" + days + "DT" + seconds.stripTrailingZeros().toPlainString() + "S";
    }
}
