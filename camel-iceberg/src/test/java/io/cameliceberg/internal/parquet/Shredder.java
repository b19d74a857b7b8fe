package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.BytesColumn;
import io.cameliceberg.internal.column.NumberColumn;
import io.cameliceberg.internal.column.RowBlock;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.variants.Variant;

/** Fills a block from records in Iceberg's internal representation. */
final class Shredder {
    private final RowBlock block;

    private Shredder(RowBlock block) {
        this.block = block;
    }

    static RowBlock fill(RowBlock block, Schema schema, List<Record> rows) {
        Shredder shredder = new Shredder(block);
        for (Record row : rows) {
            shredder.struct(schema.asStruct(), row, 0, 0, 0);
            block.endRow();
        }
        return block;
    }

    private void struct(Types.StructType type, StructLike row, int repetition, int definition, int depth) {
        for (int i = 0; i < type.fields().size(); i++) {
            field(type.fields().get(i), row.get(i, Object.class), repetition, definition, depth);
        }
    }

    private void field(Types.NestedField field, Object value, int repetition, int parentLevel, int depth) {
        int definition = parentLevel + (field.isOptional() ? 1 : 0);
        int index = block.indexOf(field.fieldId());
        if (value == null) {
            absent(field, repetition, parentLevel);
        } else if (value instanceof StructLike row) {
            struct(field.type().asStructType(), row, repetition, definition, depth);
        } else if (value instanceof List<?> list) {
            repeated(
                    field,
                    list.stream().map(element -> new Object[] {element}).toList(),
                    repetition,
                    definition,
                    depth);
        } else if (value instanceof Map<?, ?> map) {
            List<Object[]> entries = new ArrayList<>();
            map.forEach((key, mapped) -> entries.add(new Object[] {key, mapped}));
            repeated(field, entries, repetition, definition, depth);
        } else if (value instanceof Variant variant) {
            bytes(index, repetition, metadataBytes(variant));
            bytes(index + 1, repetition, valueBytes(variant));
        } else if (block.column(index) instanceof NumberColumn column) {
            column.add(repetition, number(value));
        } else {
            bytes(index, repetition, bytes(field.type(), value));
        }
    }

    private void repeated(Types.NestedField field, List<Object[]> entries, int repetition, int definition, int depth) {
        if (entries.isEmpty()) {
            absent(field, repetition, definition);
        }
        List<Types.NestedField> members = field.type().asNestedType().fields();
        for (int i = 0; i < entries.size(); i++) {
            for (int member = 0; member < members.size(); member++) {
                field(
                        members.get(member),
                        entries.get(i)[member],
                        i == 0 ? repetition : depth + 1,
                        definition + 1,
                        depth + 1);
            }
        }
    }

    private void absent(Types.NestedField field, int repetition, int definition) {
        if (field.type().isNestedType()) {
            field.type().asNestedType().fields().forEach(child -> absent(child, repetition, definition));
        } else if (field.type().typeId() != Type.TypeID.UNKNOWN) {
            for (int i = 0; i < (field.type().isVariantType() ? 2 : 1); i++) {
                block.column(block.indexOf(field.fieldId()) + i).addNull(repetition, definition);
            }
        }
    }

    private void bytes(int index, int repetition, byte[] value) {
        ((BytesColumn) block.column(index)).add(repetition, value, 0, value.length);
    }

    private static long number(Object value) {
        if (value instanceof Boolean flag) {
            return flag ? 1 : 0;
        } else if (value instanceof Float single) {
            return Float.floatToIntBits(single);
        } else if (value instanceof Double number) {
            return Double.doubleToLongBits(number);
        }
        return (value instanceof BigDecimal decimal ? decimal.unscaledValue() : (Number) value).longValue();
    }

    private static byte[] bytes(Type type, Object value) {
        if (value instanceof BigDecimal decimal) {
            byte[] fixed = new byte[TypeUtil.decimalRequiredBytes(((Types.DecimalType) type).precision())];
            for (int i = 0; i < fixed.length; i++) {
                fixed[i] = decimal.unscaledValue()
                        .shiftRight(8 * (fixed.length - 1 - i))
                        .byteValue();
            }
            return fixed;
        }
        return ByteBuffers.toByteArray(
                value instanceof ByteBuffer bytes ? bytes : Conversions.toByteBuffer(type, value));
    }

    static byte[] metadataBytes(Variant variant) {
        ByteBuffer bytes = ByteBuffer.allocate(variant.metadata().sizeInBytes()).order(ByteOrder.LITTLE_ENDIAN);
        variant.metadata().writeTo(bytes, 0);
        return bytes.array();
    }

    static byte[] valueBytes(Variant variant) {
        ByteBuffer bytes = ByteBuffer.allocate(variant.value().sizeInBytes()).order(ByteOrder.LITTLE_ENDIAN);
        variant.value().writeTo(bytes, 0);
        return bytes.array();
    }
}
