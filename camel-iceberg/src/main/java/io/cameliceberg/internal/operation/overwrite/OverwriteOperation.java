package io.cameliceberg.internal.operation.overwrite;

import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.operation.RowSink;
import io.cameliceberg.internal.operation.WriteOperation;
import io.cameliceberg.internal.operation.WriteTarget;
import io.cameliceberg.internal.scan.RowFilter;
import io.cameliceberg.internal.table.TableDefinition;
import org.jspecify.annotations.Nullable;

/**
 * Puts the rows of each exchange in the place of stored rows, in one snapshot.
 *
 * @param filter null unless only the rows that match it are overwritten
 * @param caseSensitive how the filter's names match columns
 */
public record OverwriteOperation(Kind kind, @Nullable RowFilter filter, boolean caseSensitive, boolean allowsEmptyBody)
        implements WriteOperation {

    /** What is removed. */
    public enum Kind {
        /** {@code overwrite}: all rows, or those that match the filter. */
        ROWS,
        /** {@code overwritePartitions}: the partitions that the new rows fall in. */
        PARTITIONS,
        /** {@code replace}: all rows, and the schema, partitioning and sort order with them. */
        TABLE
    }

    @Override
    public RowSink open(OperationContext context, WriteTarget table) {
        return new OverwriteSink(context, table, this);
    }

    @Override
    public TableDefinition definitionOf(TableHandle table) {
        return kind == Kind.TABLE ? new TableReplacement(table) : table;
    }

    @Override
    public boolean overwrites() {
        return true;
    }
}
