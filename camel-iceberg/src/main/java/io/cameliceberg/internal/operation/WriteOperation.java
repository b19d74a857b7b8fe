package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.operation.PreparedRows.EditFactory;
import io.cameliceberg.internal.table.TableDefinition;
import java.util.List;
import org.jspecify.annotations.Nullable;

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
 * <p>To add an operation, implement this interface in a new subpackage, and return it from a new constant of the enum
 * {@code Operation}. {@code AppendOperation} is the smallest example. If the new rows can be written before the commit,
 * extend {@code AppendSink} and finish it with an {@link Effect} and an {@link Edit} of your own, as {@code
 * OverwriteSink} does.
 */
public interface WriteOperation {
    String APPEND = "append";
    String LOG = "log";
    String UPSERT = "upsert";
    String MERGE = "merge";
    String DELETE = "delete";

    /** What its dead letters say that their rows were sent for: one of the above. */
    default String purpose() {
        return APPEND;
    }

    /** Starts the rows of one exchange for one table. Does no I/O. */
    RowSink open(OperationContext context, WriteTarget table);

    /** For one exchange. */
    default ChangeReader newChangeReader() {
        return ChangeReader.PLAIN;
    }

    /**
     * Null if a Kafka record with no value is passed over. Otherwise it deletes the row of its key, and this is the path
     * of the column that a plain key is for, or empty if there is none.
     */
    default @Nullable List<String> tombstoneKey() {
        return null;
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

    /** Tells what each row of one exchange does to the stored row with the same key: put it, delete it, or truncate. */
    interface ChangeReader {
        /** For operations without keys, where every row is simply written. */
        ChangeReader PLAIN = new ChangeReader() {};

        /**
         * Takes the row out of its change event, if it is in one. It also sees the rows that already have a fault.
         *
         * @return null if the row changes nothing, as with a heartbeat or a tombstone
         * @throws RowFault if a change event is expected, and the row is none
         */
        default @Nullable RowChange unwrap(Row row, IncomingMessage message) {
            return RowChange.UPSERT;
        }

        /**
         * Has the last word, once the endpoint has added its own fields to the row.
         *
         * @throws RowFault if the row does not say what it does
         */
        default RowChange complete(Row row, RowChange unwrapped) {
            return unwrapped;
        }
    }
}
