package io.cameliceberg.internal.operation.overwrite;

import io.cameliceberg.internal.scan.BoundFilter;
import io.cameliceberg.internal.scan.FilePruning;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Projections;
import org.apache.iceberg.expressions.StrictMetricsEvaluator;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** The rows that match a filter. */
final class FilterScope implements OverwriteScope {
    private final BoundFilter filter;
    private final Map<Integer, Evaluator> partitions = new HashMap<>();

    private final List<NestedField> fields;
    private final StrictMetricsEvaluator bounds;
    private final boolean trustsBounds;

    static Factory of(Function<Schema, BoundFilter> filter) {
        return (table, added) -> new FilterScope(filter.apply(table.schema()), table);
    }

    private FilterScope(BoundFilter filter, Table table) {
        Schema schema = table.schema();
        this.filter = filter;
        this.fields = filter.fieldIds().stream().map(schema::findField).toList();
        this.bounds = new StrictMetricsEvaluator(schema, filter.expression());
        this.trustsBounds = fields.stream().allMatch(field -> FilePruning.trustsBounds(table, field.type()));
    }

    @Override
    public Expression pruning() {
        return filter.pruning();
    }

    @Override
    public Share of(FileScanTask task) {
        return coversPartition(task) || coversBounds(task.file()) ? Share.ALL : Share.UNKNOWN;
    }

    private boolean coversBounds(DataFile file) {
        return trustsBounds
                && fields.stream().allMatch(field -> ManifestEntries.hasExactBounds(file, field))
                && bounds.eval(file);
    }

    /** The task's residual would tell too, but fails on a prefix where the partition is null. */
    private boolean coversPartition(FileScanTask task) {
        if (!ManifestEntries.hasExactPartition(task)
                || fields.stream().anyMatch(field -> field.type().typeId() == Type.TypeID.UUID)) {
            return false;
        }
        PartitionSpec spec = task.spec();
        return partitions
                .computeIfAbsent(
                        spec.specId(),
                        id -> new Evaluator(
                                spec.partitionType(), Projections.strict(spec).project(filter.expression())))
                .eval(task.partition());
    }

    @Override
    public Set<Integer> fieldIds() {
        return filter.fieldIds();
    }

    @Override
    public Predicate<Record> on(Schema rowSchema) {
        return filter.on(rowSchema);
    }
}
