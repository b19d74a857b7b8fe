package io.cameliceberg.internal.scan;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.iceberg.Accessor;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.expressions.Projections;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/** Collects the keys of equality deletes, and rules out the files and row groups that can hold none of them. */
final class KeyPruning {
    /** The types whose bounds are ordered as their values, and whose literals Iceberg takes in their internal form. */
    private static final Set<TypeID> ORDERED = Set.of(
            TypeID.INTEGER, TypeID.LONG, TypeID.DATE, TypeID.TIME, TypeID.TIMESTAMP, TypeID.STRING, TypeID.DECIMAL);

    /** Iceberg compares no longer list with a file's bounds. */
    private static final int VALUES_PER_LIST = 200;

    /** Of a column with more values, only the least and the greatest are kept. */
    private static final int MAX_VALUES = 10_000;

    private static final class KeyColumn {
        private final String name;
        private final Accessor<StructLike> accessor;
        private final NavigableSet<Object> values;
        private boolean isRange;
        private boolean hasNull;

        KeyColumn(Schema keys, NestedField field) {
            this.name = keys.findColumnName(field.fieldId());
            this.accessor = keys.accessorForField(field.fieldId());
            this.values = new TreeSet<>(Comparators.forType(field.type().asPrimitiveType()));
        }

        void add(StructLike key) {
            Object value = accessor.get(key);
            if (value == null) {
                hasNull = true;
                return;
            }
            values.add(value);
            isRange |= values.size() > MAX_VALUES;
            if (isRange && values.size() > 2) {
                values.subSet(values.first(), false, values.last(), false).clear();
            }
        }

        Expression toFilter() {
            if (hasNull) {
                return Expressions.alwaysTrue();
            } else if (isRange) {
                return Expressions.and(
                        Expressions.greaterThanOrEqual(name, values.first()),
                        Expressions.lessThanOrEqual(name, values.last()));
            }
            Expression any = Expressions.alwaysFalse();
            List<Object> all = List.copyOf(values);
            for (int i = 0; i < all.size(); i += VALUES_PER_LIST) {
                any = Expressions.or(
                        any, Expressions.in(name, all.subList(i, Math.min(all.size(), i + VALUES_PER_LIST))));
            }
            return any;
        }
    }

    private final Table table;
    private final Schema keys;
    private final InternalRecordWrapper internal;
    private final List<KeyColumn> columns = new ArrayList<>();

    KeyPruning(Table table, Schema keys) {
        this.table = table;
        this.keys = keys;
        this.internal = new InternalRecordWrapper(keys.asStruct());
        for (NestedField field : TypeUtil.indexById(keys.asStruct()).values()) {
            if (ORDERED.contains(field.type().typeId()) && keys.accessorForField(field.fieldId()) != null) {
                columns.add(new KeyColumn(keys, field));
            }
        }
    }

    void add(Record key) {
        StructLike values = internal.wrap(key);
        columns.forEach(column -> column.add(values));
    }

    /** True of at least the rows that have one of the keys. */
    Expression toFilter() {
        Expression all = columns.stream().map(KeyColumn::toFilter).reduce(Expressions.alwaysTrue(), Expressions::and);
        return FilePruning.widen(all, table, keys);
    }

    /** Whether a file may match the result of {@link #toFilter}, by its partition and its column bounds. */
    Predicate<FileScanTask> onFiles(Expression filter) {
        InclusiveMetricsEvaluator bounds = new InclusiveMetricsEvaluator(keys, filter);
        Map<PartitionSpec, Evaluator> partitions = new HashMap<>();
        return task -> bounds.eval(task.file())
                && partitions
                        .computeIfAbsent(task.spec(), spec -> onPartitions(spec, filter))
                        .eval(task.file().partition());
    }

    private Evaluator onPartitions(PartitionSpec spec, Expression filter) {
        // Iceberg cannot read the partition values of a column that the spec's schema lacks.
        Expression usable = Pruning.only(filter, check -> {
            NestedField field = keys.findField(check.ref().name());
            return field.type().equals(spec.schema().findType(field.fieldId()));
        });
        return new Evaluator(
                spec.partitionType(), Projections.inclusive(spec).project(Binder.bind(keys.asStruct(), usable, true)));
    }
}
