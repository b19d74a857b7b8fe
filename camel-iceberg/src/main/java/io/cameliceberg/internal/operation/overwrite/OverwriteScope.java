package io.cameliceberg.internal.operation.overwrite;

import io.cameliceberg.internal.parquet.PartitionTransforms;
import io.cameliceberg.internal.scan.BoundFilter;
import io.cameliceberg.internal.scan.FilePruning;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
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
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Projections;
import org.apache.iceberg.expressions.StrictMetricsEvaluator;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.PartitionSet;
import org.jspecify.annotations.Nullable;

/** The rows that an overwrite removes, for one version of a table. */
interface OverwriteScope {
    @FunctionalInterface
    interface Factory {
        /** @param added the new files of the overwrite */
        OverwriteScope of(Table table, List<DataFile> added);
    }

    enum Coverage {
        NONE,
        ALL,
        UNKNOWN
    }

    /** A filter for the scan that matches at least those rows. */
    Expression pruning();

    /** How many rows of a file are in scope, as far as its partition and column bounds tell. */
    Coverage of(FileScanTask task);

    /** The columns that {@link #on} reads. */
    Set<Integer> fieldIds();

    /** Tests whether a record of that schema is in scope. Not thread-safe. */
    Predicate<Record> on(Schema rowSchema);

    /** The rows that match a filter. */
    final class ByFilter implements OverwriteScope {
        private final BoundFilter filter;
        private final Map<Integer, Evaluator> partitions = new HashMap<>();

        private final List<NestedField> fields;
        private final StrictMetricsEvaluator bounds;
        private final boolean trustsBounds;

        static Factory of(Function<Schema, BoundFilter> filter) {
            return (table, added) -> new ByFilter(filter.apply(table.schema()), table);
        }

        private ByFilter(BoundFilter filter, Table table) {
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
        public Coverage of(FileScanTask task) {
            return coversPartition(task) || coversBounds(task.file()) ? Coverage.ALL : Coverage.UNKNOWN;
        }

        private boolean coversBounds(DataFile file) {
            return trustsBounds
                    && fields.stream().allMatch(field -> ManifestEntries.hasExactBounds(file, field))
                    && bounds.eval(file);
        }

        /** The task's residual would tell too, but Iceberg fails to compute it for a prefix and a null partition. */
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
                                    spec.partitionType(),
                                    Projections.strict(spec).project(filter.expression())))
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

    /** The rows of the partitions that the new files have, even if they were written under another partition spec. */
    final class ByPartition implements OverwriteScope {
        private final PartitionSet partitions;
        private final Map<Integer, PartitionSpec> specs = new HashMap<>();

        ByPartition(Table table, List<DataFile> added) {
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
        public Coverage of(FileScanTask task) {
            if (!ManifestEntries.hasExactPartition(task)) {
                return Coverage.UNKNOWN;
            }
            DataFile file = task.file();
            if (partitions.contains(file.specId(), file.partition())) {
                return Coverage.ALL;
            }
            return specs.keySet().equals(Set.of(file.specId())) ? Coverage.NONE : Coverage.UNKNOWN;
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
                    .anyMatch(key ->
                            partitions.contains(key.getKey(), key.getValue().apply(internal.wrap(row))));
        }

        /** Computes the partition of a row as our writer does. The result is reused by the next call. */
        private static UnaryOperator<StructLike> partitionOf(PartitionSpec spec, Schema rowSchema) {
            List<Function<StructLike, Object>> parts = new ArrayList<>();
            for (PartitionField field : spec.fields()) {
                Accessor<StructLike> source = rowSchema.accessorForField(field.sourceId());
                parts.add(PartitionTransforms.bind(field.transform(), source.type())
                        .compose(source::get));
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

    /** Whether what a manifest says of a file holds for each of its rows, so that the file may be dropped unread. */
    final class ManifestEntries {
        private ManifestEntries() {}

        /**
         * Before 1970, a file may hold a row of the next day, month or year: see {@link PartitionTransforms}. Its upper
         * bound shows whether it does.
         */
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
                case TIMESTAMP, TIMESTAMP_NANO ->
                    isSure(file.lowerBounds(), field) && isSure(file.upperBounds(), field);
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
}
