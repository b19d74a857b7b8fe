package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.scan.FilePruning;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Rules out the files that cannot hold a key of a round, by their partitions and their bounds. */
final class KeyRanges {
    private final Table table;

    /** For each key column whose bounds can be trusted, its distinct values in order. */
    private final Map<Types.NestedField, Object[]> values = new LinkedHashMap<>();

    KeyRanges(Table table, ChangeSlice round) {
        this.table = table;
        for (int part = 0; part < round.keying.keyIds.size(); part++) {
            Types.NestedField field = table.schema().findField(round.keying.keyIds.get(part));
            int column = part;
            if (KeyValues.hasUsableBounds(field.type()) && FilePruning.trustsBounds(table, field.type())) {
                values.put(
                        field,
                        IntStream.range(0, round.count())
                                .mapToObj(change -> round.keyPart(change, column))
                                .sorted(KeyValues::compare)
                                .distinct()
                                .toArray());
            }
        }
    }

    /** For a scan, which skips whole manifests by it. */
    Expression filter() {
        Expression filter = Expressions.alwaysTrue();
        for (Map.Entry<Types.NestedField, Object[]> column : values.entrySet()) {
            Types.NestedField field = column.getKey();
            boolean partitions = table.specs().values().stream()
                    .anyMatch(spec -> !spec.getFieldsBySourceId(field.fieldId()).isEmpty());
            // A long in an expression is taken for microseconds.
            if (partitions && field.type().typeId() != Type.TypeID.TIMESTAMP_NANO) {
                String name = table.schema().findColumnName(field.fieldId());
                filter = Expressions.and(filter, Expressions.in(name, Arrays.asList(column.getValue())));
            }
        }
        return FilePruning.widen(filter, table, table.schema());
    }

    boolean mayBeIn(DataFile file) {
        for (Map.Entry<Types.NestedField, Object[]> column : values.entrySet()) {
            Object lower = KeyValues.bound(file.lowerBounds(), column.getKey());
            Object upper = KeyValues.bound(file.upperBounds(), column.getKey());
            Object[] sorted = column.getValue();
            int found = lower == null ? 0 : Arrays.binarySearch(sorted, lower, KeyValues::compare);
            int first = found < 0 ? -found - 1 : found;
            if (first == sorted.length || (upper != null && KeyValues.compare(sorted[first], upper) > 0)) {
                return false;
            }
        }
        return true;
    }
}
