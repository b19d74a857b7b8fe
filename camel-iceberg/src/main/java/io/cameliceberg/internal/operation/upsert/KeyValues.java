package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.column.Column;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.column.StoredValues;
import io.cameliceberg.internal.scan.FilePruning;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.apache.iceberg.Accessor;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/**
 * Gives the values of keys and of {@code orderField} one form, whether they come from a buffer, a file or a file's
 * bounds. It is Iceberg's internal form, with every integer a long and every float a double, so that values still
 * compare after their column was widened.
 */
final class KeyValues {
    private KeyValues() {}

    static Object of(Object internal) {
        if (internal instanceof Integer number) {
            return Long.valueOf(number);
        } else if (internal instanceof Float number) {
            return Double.valueOf(number);
        }
        return internal instanceof CharSequence text ? text.toString() : internal;
    }

    /** The value of a field, outside any list or map, in each row. */
    static @Nullable Object[] of(RowBlock block, Schema schema, int fieldId) {
        Column column = block.column(block.indexOf(fieldId));
        Type type = schema.findType(fieldId);
        @Nullable Object[] values = new Object[block.rows()];
        for (int row = 0, value = 0; row < values.length; row++) {
            if (column.definitions()[row] == (byte) column.maxDefinition()) {
                values[row] = of(StoredValues.toIceberg(type, column, value++));
            }
        }
        return values;
    }

    /** Reads a field from records of the schema. For one thread. */
    static Function<Record, @Nullable Object> reader(Schema schema, int fieldId) {
        InternalRecordWrapper internal = new InternalRecordWrapper(schema.asStruct());
        Accessor<StructLike> field = schema.accessorForField(fieldId);
        return row -> {
            Object value = field.get(internal.wrap(row));
            return value == null ? null : of(value);
        };
    }

    static @Nullable Object bound(@Nullable Map<Integer, ByteBuffer> bounds, Types.NestedField field) {
        ByteBuffer bytes = bounds == null || !hasUsableBounds(field.type()) ? null : bounds.get(field.fieldId());
        Object bound = bytes == null ? null : Conversions.fromByteBuffer(field.type(), bytes);
        return bound == null || FilePruning.isAmbiguous(field.type(), bound) ? null : of(bound);
    }

    /** False for UUIDs, which Parquet and Iceberg order differently, and for floats, whose bounds leave out NaN. */
    static boolean hasUsableBounds(Type type) {
        return isLong(type)
                || switch (type.typeId()) {
                    case STRING, DECIMAL, BINARY, FIXED -> true;
                    default -> false;
                };
    }

    /** Whether values of the type are longs in this form. */
    static boolean isLong(Type type) {
        return switch (type.typeId()) {
            case INTEGER, LONG, DATE, TIME, TIMESTAMP, TIMESTAMP_NANO -> true;
            default -> false;
        };
    }

    /** Converts a value of this form to that of Iceberg's generic records. */
    static Object toGeneric(Type type, Object value) {
        return GenericDataUtil.internalToGeneric(
                type,
                switch (type.typeId()) {
                    case INTEGER, DATE -> Integer.valueOf(((Long) value).intValue());
                    case FLOAT -> Float.valueOf(((Double) value).floatValue());
                    default -> value;
                });
    }

    @SuppressWarnings("unchecked")
    static int compare(Object one, Object other) {
        if (one instanceof String text) {
            return Comparators.charSequences().compare(text, (String) other);
        } else if (one instanceof ByteBuffer bytes) {
            return Comparators.unsignedBytes().compare(bytes, (ByteBuffer) other);
        } else if (one instanceof UUID id) {
            return compare(UUIDUtil.convertToByteBuffer(id), UUIDUtil.convertToByteBuffer((UUID) other));
        }
        return ((Comparable<Object>) one).compareTo(other);
    }
}
