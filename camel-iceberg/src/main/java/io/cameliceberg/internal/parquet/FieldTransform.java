package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.BytesColumn;
import io.cameliceberg.internal.column.Column;
import io.cameliceberg.internal.column.NumberColumn;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.column.StoredValues;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongUnaryOperator;
import org.apache.iceberg.Schema;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.UnknownTransform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.BucketUtil;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.TruncateUtil;
import org.jspecify.annotations.Nullable;

/**
 * A partition or sort transform, bound to a column. Rows are grouped and ordered by keys that are computed on the
 * buffers; a value that is stored in a manifest always comes from {@link PartitionTransforms}.
 */
final class FieldTransform {
    private static final long MICROS_PER_HOUR = TimeUnit.HOURS.toMicros(1);
    private static final int EPOCH_YEAR = 1970;

    private final int columnIndex;
    private final Type type;
    private final Function<Object, Object> iceberg;

    /** The transform's name, as the specification spells it, and the number in its brackets. */
    private final String name;

    private final int width;

    private FieldTransform(Transform<?, ?> transform, Type type, int columnIndex) {
        String[] parts = transform.toString().split("[\\[\\]]", -1);
        this.columnIndex = columnIndex;
        this.type = type;
        this.iceberg = PartitionTransforms.bind(transform, type);
        this.name = parts[0];
        this.width = parts.length > 1 ? Integer.parseInt(parts[1]) : 0;
    }

    /** Null if the result is null for every row. */
    static @Nullable FieldTransform of(
            Transform<?, ?> transform, int sourceId, Schema schema, RowBlock columns, ParquetSettings settings) {
        Type type = schema.findType(sourceId);
        if (transform.isVoid() || type == null || type.typeId() == Type.TypeID.UNKNOWN) {
            return null;
        }
        if (transform instanceof UnknownTransform
                || !type.isPrimitiveType()
                || columns.column(columns.indexOf(sourceId)).maxRepetition() > 0) {
            throw settings.refusal("it is partitioned or sorted by " + transform + " of "
                    + schema.findColumnName(sourceId) + ", which is not supported");
        }
        return new FieldTransform(transform, type, columns.indexOf(sourceId));
    }

    /** The result for the value at an index among the column's values. */
    Object apply(RowBlock block, int valueIndex) {
        return iceberg.apply(StoredValues.toIceberg(type, block.column(columnIndex), valueIndex));
    }

    Column source(RowBlock block) {
        return block.column(columnIndex);
    }

    /** The keys may point into the block, and are valid only while it is unchanged. */
    TransformKeys keys(RowBlock block) {
        return keys(block, null);
    }

    /** @param spare earlier keys of this transform, which may be overwritten */
    TransformKeys keys(RowBlock block, @Nullable TransformKeys spare) {
        Column column = source(block);
        if (name.equals("bucket") && type.typeId() == Type.TypeID.DECIMAL) {
            return numberKeys(column, spare, index -> (Integer) apply(block, index));
        }
        if (column instanceof NumberColumn numbers) {
            long[] values = numbers.values();
            LongUnaryOperator key = numberKey();
            return numberKeys(column, spare, index -> key.applyAsLong(values[index]));
        }
        BytesColumn bytes = (BytesColumn) column;
        int[] offsets = bytes.offsets();
        if (name.equals("bucket")) {
            ByteBuffer view = ByteBuffer.wrap(bytes.data());
            return numberKeys(
                    column,
                    spare,
                    index -> bucket(
                            BucketUtil.hash(view.limit(offsets[index + 1]).position(offsets[index]))));
        }
        if (name.equals("identity")) {
            return bytesKeys(bytes, bytes.data(), index -> offsets[index + 1]);
        }
        return switch (type.typeId()) {
            case STRING -> bytesKeys(bytes, bytes.data(), index -> endOfCodePoints(bytes, index));
            case DECIMAL -> bytesKeys(bytes, truncatedDecimals(block), index -> offsets[index + 1]);
            default ->
                bytesKeys(
                        bytes,
                        bytes.data(),
                        index -> offsets[index] + Math.min(width, offsets[index + 1] - offsets[index]));
        };
    }

    private static TransformKeys numberKeys(
            Column column, @Nullable TransformKeys spare, IntToLongFunction keyOfValue) {
        TransformKeys keys = TransformKeys.ofNumbers(column.entries(), spare);
        byte[] definitions = column.definitions();
        byte defined = (byte) column.maxDefinition();
        for (int row = 0, index = 0; row < column.entries(); row++) {
            if (definitions[row] == defined) {
                keys.set(row, keyOfValue.applyAsLong(index++));
            }
        }
        return keys;
    }

    private TransformKeys bytesKeys(BytesColumn column, byte[] data, IntUnaryOperator endOfValue) {
        TransformKeys keys = new TransformKeys(column.entries(), data);
        byte[] definitions = column.definitions();
        byte defined = (byte) column.maxDefinition();
        long signFlip = ByteWords.signFlip(type);
        for (int row = 0, index = 0; row < column.entries(); row++) {
            if (definitions[row] == defined) {
                int start = column.offsets()[index];
                int end = endOfValue.applyAsInt(index++);
                keys.set(row, ByteWords.head(data, start, end - start) ^ signFlip, start, end);
            }
        }
        return keys;
    }

    private LongUnaryOperator numberKey() {
        return switch (name) {
            case "identity" ->
                switch (type.typeId()) {
                    case FLOAT -> bits -> ByteWords.sortable(Float.floatToIntBits(Float.intBitsToFloat((int) bits)));
                    case DOUBLE -> bits -> ByteWords.sortable(Double.doubleToLongBits(Double.longBitsToDouble(bits)));
                    default -> LongUnaryOperator.identity();
                };
            case "truncate" ->
                type.typeId() == Type.TypeID.INTEGER
                        ? value -> TruncateUtil.truncateInt(width, (int) value)
                        : value -> TruncateUtil.truncateLong(width, value);
            case "bucket" ->
                type.typeId() == Type.TypeID.TIMESTAMP_NANO
                        ? nanos -> bucket(BucketUtil.hash(DateTimeUtil.nanosToMicros(nanos)))
                        : value -> bucket(BucketUtil.hash(value));
            default -> {
                // Division rounds towards 1970, so earlier times take the slow way.
                LongUnaryOperator period = periodSinceEpoch();
                yield time -> time >= 0
                        ? period.applyAsLong(time)
                        : (Integer) iceberg.apply(StoredValues.toIceberg(type, time));
            }
        };
    }

    private LongUnaryOperator periodSinceEpoch() {
        long hour = type.typeId() == Type.TypeID.TIMESTAMP_NANO ? 1000 * MICROS_PER_HOUR : MICROS_PER_HOUR;
        long day = type.typeId() == Type.TypeID.DATE ? 1 : 24 * hour;
        return switch (name) {
            case "hour" -> time -> (int) (time / hour);
            case "day" -> time -> time / day;
            case "month" ->
                time -> {
                    LocalDate date = LocalDate.ofEpochDay(time / day);
                    return 12L * (date.getYear() - EPOCH_YEAR) + date.getMonthValue() - 1;
                };
            case "year" -> time -> LocalDate.ofEpochDay(time / day).getYear() - (long) EPOCH_YEAR;
            default -> throw new IllegalStateException("No key for the transform " + name);
        };
    }

    private int bucket(int hash) {
        return (hash & Integer.MAX_VALUE) % width;
    }

    private int endOfCodePoints(BytesColumn text, int index) {
        byte[] utf8 = text.data();
        int at = text.offsets()[index];
        for (int end = text.offsets()[index + 1], left = width; at < end; at++) {
            boolean startsCodePoint = (utf8[at] & 0xC0) != 0x80;
            if (startsCodePoint && left-- == 0) {
                break;
            }
        }
        return at;
    }

    /** The results for a column of wide decimals, laid out as its values are. */
    private byte[] truncatedDecimals(RowBlock block) {
        BytesColumn column = (BytesColumn) source(block);
        int[] offsets = column.offsets();
        byte[] results = new byte[offsets[column.valueCount()]];
        for (int index = 0; index < column.valueCount(); index++) {
            byte[] result = ((BigDecimal) apply(block, index)).unscaledValue().toByteArray();
            int start = offsets[index + 1] - result.length;
            Arrays.fill(results, offsets[index], start, (byte) (result[0] >> 7));
            System.arraycopy(result, 0, results, start, result.length);
        }
        return results;
    }
}
