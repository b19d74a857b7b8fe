package io.cameliceberg.internal.operation.overwrite;

import io.cameliceberg.internal.column.Column;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.column.StoredValues;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.Variants;
import org.jspecify.annotations.Nullable;

/** The row that was last added to a block, as Iceberg's evaluators read one. A list or a map shows only if it is null. */
final class LastRow implements StructLike {
    private final RowBlock block;
    private final List<Types.NestedField> fields;

    /** The definition level that says that this struct is not null. */
    private final int level;

    LastRow(RowBlock block, Schema schema) {
        this(block, schema.asStruct(), 0);
    }

    private LastRow(RowBlock block, Types.StructType struct, int level) {
        this.block = block;
        this.fields = struct.fields();
        this.level = level;
    }

    @Override
    public int size() {
        return fields.size();
    }

    @Override
    public <T> @Nullable T get(int position, Class<T> javaClass) {
        Types.NestedField field = fields.get(position);
        Type type = field.type();
        if (type.typeId() == Type.TypeID.UNKNOWN) {
            return null;
        }
        Column column = block.column(block.indexOf(field.fieldId()));
        int defined = level + (field.isOptional() ? 1 : 0);
        if (Byte.toUnsignedInt(column.definitions()[column.entries() - 1]) < defined) {
            return null;
        }
        return javaClass.cast(
                switch (type.typeId()) {
                    case STRUCT -> new LastRow(block, type.asStructType(), defined);
                    case LIST -> List.of();
                    case MAP -> Map.of();
                    case VARIANT -> Variant.of(Variants.emptyMetadata(), Variants.ofNull());
                    default -> StoredValues.toIceberg(type, column, column.valueCount() - 1);
                });
    }

    @Override
    public <T> void set(int position, T value) {
        throw new UnsupportedOperationException("A row in a block cannot be changed");
    }
}
