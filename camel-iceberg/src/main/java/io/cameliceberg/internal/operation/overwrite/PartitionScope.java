package io.cameliceberg.internal.operation.overwrite;

import io.cameliceberg.internal.parquet.PartitionTransforms;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.iceberg.Accessor;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.util.PartitionSet;

/** The rows of the partitions that some new files have, also where they were written under another spec. */
final class PartitionScope implements OverwriteScope {
    private final PartitionSet partitions;
    private final Map<Integer, PartitionSpec> specs = new HashMap<>();

    PartitionScope(Table table, List<DataFile> added) {
        this.partitions = PartitionSet.create(table.specs());
        for (DataFile file : added) {
            partitions.add(file.specId(), file.partition());
            specs.put(file.specId(), table.specs().get(file.specId()));
        }
    }

    @Override
    public Expression pruning() {
        return specs.isEmpty() ? Expressions.alwaysFalse() : Expressions.alwaysTrue();
    }

    @Override
    public Share of(FileScanTask task) {
        if (!ManifestEntries.hasExactPartition(task)) {
            return Share.UNKNOWN;
        }
        DataFile file = task.file();
        if (partitions.contains(file.specId(), file.partition())) {
            return Share.ALL;
        }
        return specs.keySet().equals(Set.of(file.specId())) ? Share.NONE : Share.UNKNOWN;
    }

    @Override
    public Set<Integer> fieldIds() {
        return specs.values().stream()
                .flatMap(spec -> spec.fields().stream())
                .map(PartitionField::sourceId)
                .collect(Collectors.toSet());
    }

    @Override
    public Predicate<Record> on(Schema rowSchema) {
        InternalRecordWrapper internal = new InternalRecordWrapper(rowSchema.asStruct());
        Map<Integer, UnaryOperator<StructLike>> keys = new HashMap<>();
        specs.forEach((id, spec) -> keys.put(id, partitionOf(spec, rowSchema)));
        return row -> keys.entrySet().stream()
                .anyMatch(
                        key -> partitions.contains(key.getKey(), key.getValue().apply(internal.wrap(row))));
    }

    /** As our writer would place a row. The result is good until the next call. */
    private static UnaryOperator<StructLike> partitionOf(PartitionSpec spec, Schema rowSchema) {
        List<Function<StructLike, Object>> parts = new ArrayList<>();
        for (PartitionField field : spec.fields()) {
            Accessor<StructLike> source = rowSchema.accessorForField(field.sourceId());
            parts.add(PartitionTransforms.bind(field.transform(), source.type()).compose(source::get));
        }
        Record partition = GenericRecord.create(spec.partitionType());
        return row -> {
            for (int i = 0; i < parts.size(); i++) {
                partition.set(i, parts.get(i).apply(row));
            }
            return partition;
        };
    }
}
