package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.table.TableDefinition;

/**
 * What an endpoint's rows do to the rows that a table already has. One instance serves all threads of an endpoint.
 *
 * <p>An operation takes part in three stages of a write:
 *
 * <ol>
 *   <li>On the exchange's thread, a {@link RowSink} checks the rows and buffers them as {@link RowChunk}s.
 *   <li>In the table's batch, {@link BatchSegment}s collect the chunks of many exchanges, and may write data files.
 *   <li>On a commit thread, the {@link Edit} from an {@link EditFactory} turns the segments into one snapshot.
 * </ol>
 *
 * <p>To add an operation, implement this interface in a new subpackage, and return it for a new value of the
 * {@code operation} option. {@code AppendOperation} is the smallest example. Extend {@code AppendSink} if the new rows
 * can be written before the commit, as the overwrites do.
 */
public interface WriteOperation {
    /** Starts the rows of one exchange for one table. Does no I/O. */
    RowSink open(OperationContext context, WriteTarget table);

    /** For one exchange. */
    default ChangeReader newChangeReader() {
        return ChangeReader.PLAIN;
    }

    /** The table to create or evolve for the rows: the stored one, unless the commit puts another in its place. */
    default TableDefinition definitionOf(TableHandle table) {
        return table;
    }

    /**
     * Whether an exchange takes the place of stored rows. If so, it must bring all of its rows at once, and one with no
     * rows is refused unless {@link #allowsEmptyBody}.
     */
    default boolean overwrites() {
        return false;
    }

    default boolean allowsEmptyBody() {
        return true;
    }
}
