package io.cameliceberg.internal.operation.overwrite;

import io.cameliceberg.internal.operation.TableLayout;
import io.cameliceberg.internal.table.RetypedColumns;
import java.util.Collection;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Finds the changes to a table after which an overwrite that is under way would remove other rows than it set out to.
 * Each method returns the reason as a sentence, or null if there is no such change.
 */
final class ScopeChanges {
    private static final Set<TypeID> NUMBERS =
            EnumSet.of(TypeID.INTEGER, TypeID.LONG, TypeID.FLOAT, TypeID.DOUBLE, TypeID.DECIMAL);

    private ScopeChanges() {}

    /**
     * The new files name the partitions to remove. They keep their spec, unless a retype or an exclusion has them written
     * again under the table's. The rows of one day must not then stand for their whole month.
     *
     * @param written the layouts that the new rows were written in
     */
    static @Nullable String ofPartitions(Collection<TableLayout> written, TableMetadata now) {
        RetypedColumns retyped = RetypedColumns.of(now);
        long ways = written.stream()
                .flatMap(layout -> retyped.hasRetired(layout.schema(), now.schema())
                        ? Stream.of(layout.spec, now.spec())
                        : Stream.of(layout.spec))
                .map(ScopeChanges::transforms)
                .distinct()
                .count();
        return ways > 1 ? "its partitioning changed while the new rows were written." : null;
    }

    /** A retyped source has a new id, and so counts as a change: its values may fall into other partitions. */
    private static Set<String> transforms(PartitionSpec spec) {
        return spec.fields().stream()
                .filter(field -> !field.transform().isVoid())
                .map(field -> field.transform() + " of " + field.sourceId())
                .collect(Collectors.toSet());
    }

    /**
     * The filter is bound again at each attempt, so its names must mean the same columns, and those must compare as they
     * did. Numbers do so under any type, but 10 is above 9 only until both become text.
     *
     * @param fieldIds the columns of {@code written} that the filter reads
     */
    static @Nullable String ofFilter(Set<Integer> fieldIds, Schema written, TableMetadata now) {
        RetypedColumns retyped = RetypedColumns.of(now);
        for (int id : fieldIds) {
            String name = written.findColumnName(id);
            NestedField column = retyped.findIn(now.schema(), id);
            if (column == null
                    || !Objects.equals(name, now.schema().findColumnName(column.fieldId()))
                    || (column.fieldId() != id && !(isNumber(column) && isNumber(written.findField(id))))) {
                return "the column " + name
                        + " of filter was renamed, retyped or dropped while the new rows were written.";
            }
        }
        return null;
    }

    private static boolean isNumber(NestedField column) {
        return NUMBERS.contains(column.type().typeId());
    }
}
