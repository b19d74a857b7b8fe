package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.schema.RequiredChange;
import org.jspecify.annotations.Nullable;

/**
 * Takes the rows of one exchange for one table, on the exchange's thread. Nothing is shared with other exchanges until
 * {@link #finish}, so a bad row fails only its own.
 */
public interface RowSink {
    /**
     * Adds a row, or changes nothing.
     *
     * @param mayAddFields whether a field with no column calls for a new column
     * @return null if the row was added, else the change of schema that it needs first
     * @throws RowFault if no change of schema would help
     */
    @Nullable
    RequiredChange add(IncomingRow row, Shape shape, boolean mayAddFields);

    /** Waits for any file that is being written, and hands the rows over to the result. */
    PreparedRows finish();

    /** Frees the rows and deletes their files. Does nothing once {@link #finish} has returned. */
    void abort();

    long heapBytes();

    /** Moves the rows from the heap to files. */
    void spill();

    default OperationRules rules() {
        return OperationRules.NONE;
    }
}
