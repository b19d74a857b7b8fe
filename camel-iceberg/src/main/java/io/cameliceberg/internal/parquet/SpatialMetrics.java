package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.BytesColumn;
import java.nio.ByteBuffer;
import org.apache.iceberg.FieldMetrics;
import org.apache.iceberg.GeometryFieldMetrics;
import org.apache.iceberg.ValueSizeFieldMetrics;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The metrics of a geometry or geography column: counts, the mean size and, for geometry, a bounding box. */
final class SpatialMetrics {
    private final ValueSizeFieldMetrics.Builder sizes;
    private GeometryFieldMetrics.@Nullable Builder box;
    private long nulls;

    private SpatialMetrics(Types.NestedField field) {
        this.sizes = new ValueSizeFieldMetrics.Builder(field.fieldId());
        if (field.type().typeId() == Type.TypeID.GEOMETRY) {
            this.box = new GeometryFieldMetrics.Builder(field.fieldId(), field.type());
        }
    }

    static @Nullable SpatialMetrics of(Types.NestedField field) {
        Type.TypeID type = field.type().typeId();
        return type == Type.TypeID.GEOMETRY || type == Type.TypeID.GEOGRAPHY ? new SpatialMetrics(field) : null;
    }

    void add(BytesColumn page) {
        nulls += page.entries() - page.valueCount();
        int[] offsets = page.offsets();
        for (int i = 0; i < page.valueCount(); i++) {
            int length = offsets[i + 1] - offsets[i];
            sizes.addValueSize(length);
            if (box != null) {
                try {
                    box.addValue(ByteBuffer.wrap(page.data(), offsets[i], length));
                } catch (RuntimeException notWellKnownBinary) {
                    // The row shares its file with those of other exchanges, which must not fail for it.
                    box = null;
                }
            }
        }
    }

    FieldMetrics<?> build() {
        FieldMetrics<?> values = box != null ? box.build() : sizes.build();
        return new FieldMetrics<Object>(
                values.id(),
                values.valueCount() + nulls,
                nulls,
                values.nanValueCount(),
                values.lowerBound(),
                values.upperBound(),
                values.originalType(),
                values.avgValueSizeInBytes());
    }
}
