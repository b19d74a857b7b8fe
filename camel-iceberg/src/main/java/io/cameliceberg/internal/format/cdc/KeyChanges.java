package io.cameliceberg.internal.format.cdc;

import io.cameliceberg.internal.format.Tokens;
import org.jspecify.annotations.Nullable;

/**
 * Pairs the two events that Debezium sends for a change of the key: a delete, and then an insert from the same place in
 * the source's log. Thread-safe, but it keeps only the last delete.
 */
final class KeyChanges {
    private static final TokenText SOURCE = new TokenText("source");
    private static final TokenText LSN = new TokenText("lsn");
    private static final TokenText TABLE = new TokenText("table");

    private record Delete(String place, Tokens row) {}

    private volatile @Nullable Delete last;

    /** Where in the log the event is from; empty if it does not say. */
    static String place(Tokens tokens, int event) {
        int source = SOURCE.in(tokens, event);
        String lsn = LSN.textIn(tokens, source);
        return lsn.isEmpty() ? "" : lsn + " " + TABLE.textIn(tokens, source);
    }

    void deleted(String place, Tokens row) {
        last = new Delete(place, row);
    }

    /** Called for each other change. Returns the deleted row if this is the insert that belongs to it. */
    @Nullable
    Tokens deletedBy(Tokens tokens, int event, boolean isInsert) {
        Delete delete = last;
        if (delete == null) {
            return null;
        }
        boolean isPair = isInsert && delete.place().equals(place(tokens, event));
        // An insert that names its place stays paired when its exchange is redelivered.
        if (!isPair || delete.place().isEmpty()) {
            last = null;
        }
        return isPair ? delete.row() : null;
    }
}
