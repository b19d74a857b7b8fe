package io.cameliceberg.internal.format.cdc;

import io.cameliceberg.internal.format.Tokens;
import org.jspecify.annotations.Nullable;

/**
 * What a row does to the stored row of its key.
 *
 * @param before the row as it was before an update, if the source says; a key that differs there is deleted. Its
 *     tokens are its own
 * @param omitted what the source has left out of the row, if anything
 */
public record RowChange(
        Action action, @Nullable Tokens before, @Nullable UnloggedFields omitted) {
    public static final RowChange UPSERT = new RowChange(Action.UPSERT, null, null);
    public static final RowChange DELETE = new RowChange(Action.DELETE, null, null);
    public static final RowChange TRUNCATE = new RowChange(Action.TRUNCATE, null, null);

    public enum Action {
        UPSERT,
        DELETE,
        /** Removes every row. The row itself is not looked at. */
        TRUNCATE
    }
}
