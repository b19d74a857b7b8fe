package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.cdc.RowChange;
import org.jspecify.annotations.Nullable;

/** Tells what each row of one exchange does to the stored row with the same key: put it, delete it, or truncate. */
public interface ChangeReader {
    /** For operations without keys, where every row is simply written. */
    ChangeReader PLAIN = new ChangeReader() {};

    /**
     * Takes the row out of its change event, if it is in one.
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
