package io.cameliceberg.internal.operation.overwrite;

import io.cameliceberg.internal.parquet.PartitionTransforms;
import io.cameliceberg.internal.scan.FilePruning;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Whether what a manifest says of a file holds for each of its rows, so that the file may be dropped unread. */
final class ManifestEntries {
    private ManifestEntries() {}

    /** Before 1970 a file may hold a row of the next period: see {@link PartitionTransforms}. Its upper bound tells. */
    static boolean hasExactPartition(FileScanTask task) {
        List<PartitionField> fields = task.spec().fields();
        for (int i = 0; i < fields.size(); i++) {
            PartitionField field = fields.get(i);
            NestedField source = task.spec().schema().findField(field.sourceId());
            if (source != null
                    && PartitionTransforms.isPeriodOfTimestamp(field.transform(), source.type())
                    && task.partition().get(i, Object.class) instanceof Integer period
                    && period < -1) {
                Object upper = bound(task.file().upperBounds(), source);
                if (upper == null
                        || !period.equals(PartitionTransforms.bind(field.transform(), source.type())
                                .apply(upper))) {
                    return false;
                }
            }
        }
        return true;
    }

    /**
     * Bounds leave out nulls and NaN, and Iceberg takes a missing count of either for zero. PyIceberg never counts NaN.
     * Parquet and Iceberg order UUIDs differently.
     */
    static boolean hasExactBounds(DataFile file, NestedField field) {
        Type type = field.type();
        if (!isCounted(file.nullValueCounts(), field)) {
            return false;
        }
        return switch (type.typeId()) {
            case UUID -> false;
            case FLOAT, DOUBLE -> isCounted(file.nanValueCounts(), field);
            case TIMESTAMP, TIMESTAMP_NANO -> isSure(file.lowerBounds(), field) && isSure(file.upperBounds(), field);
            default -> true;
        };
    }

    private static boolean isCounted(@Nullable Map<Integer, Long> counts, NestedField field) {
        return counts != null && counts.containsKey(field.fieldId());
    }

    private static boolean isSure(@Nullable Map<Integer, ByteBuffer> bounds, NestedField field) {
        Object bound = bound(bounds, field);
        return bound == null || !FilePruning.isAmbiguous(field.type(), bound);
    }

    private static @Nullable Object bound(@Nullable Map<Integer, ByteBuffer> bounds, NestedField field) {
        return bounds == null ? null : Conversions.fromByteBuffer(field.type(), bounds.get(field.fieldId()));
    }
}
