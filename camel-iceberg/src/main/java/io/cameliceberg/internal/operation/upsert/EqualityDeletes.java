package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.parquet.FileLayout;
import io.cameliceberg.internal.table.TableVersion;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;

/** Deletes rows by their keys, in every partition, since a key may have moved. */
final class EqualityDeletes {
    private EqualityDeletes() {}

    /** Deletes reach all partitions only under a spec that has no fields. It does not become the table's default. */
    static TableMetadata withGlobalSpec(TableMetadata table) {
        return globalSpec(table).isPresent()
                ? table
                : TableMetadata.buildFrom(table)
                        .addPartitionSpec(
                                PartitionSpec.builderFor(table.schema()).build())
                        .build();
    }

    private static Optional<PartitionSpec> globalSpec(TableMetadata table) {
        return table.specs().stream().filter(spec -> spec.fields().isEmpty()).findFirst();
    }

    /** Writes each key of the round once. */
    static List<DataFile> write(UpsertContext place, ChangeSlice round) {
        BitSet distinct = new BitSet();
        IntStream.range(0, round.count()).map(round.keys::keyOf).forEach(distinct::set);
        TableVersion table = place.version();
        FileLayout layout = place.plainLayout(round.keying.keySchema, table.io(), table.locations(), place.options());
        return place.write(layout, round.changes.keys, distinct);
    }

    /** @param table has its global spec */
    static DeleteFile describe(DataFile keys, List<Integer> keyIds, TableMetadata table) {
        return FileMetadata.deleteFileBuilder(globalSpec(table).orElseThrow())
                .ofEqualityDeletes(keyIds.stream().mapToInt(id -> id).toArray())
                .withPath(keys.location())
                .withFormat(keys.format())
                .withFileSizeInBytes(keys.fileSizeInBytes())
                .withSplitOffsets(keys.splitOffsets())
                .withMetrics(new Metrics(
                        keys.recordCount(),
                        keys.columnSizes(),
                        keys.valueCounts(),
                        keys.nullValueCounts(),
                        keys.nanValueCounts(),
                        keys.lowerBounds(),
                        keys.upperBounds()))
                .build();
    }
}
