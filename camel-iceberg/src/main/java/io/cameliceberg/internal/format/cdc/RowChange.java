package io.cameliceberg.internal.format.cdc;

import io.cameliceberg.internal.format.Tokens;
import org.apache.iceberg.ChangelogOperation;
import org.jspecify.annotations.Nullable;

/**
 * What a row does to the stored row of its key.
 *
 * @param before the row as it was before an update, if the source says; a key that differs there is deleted. Its
 *     tokens are its own
 * @param omitted what the source has left out of the row, if anything
 * @param isUpdate whether it is one of Debezium's updates, or the {@code UPDATE_BEFORE} of a change feed
 * @param changeType null unless the row's {@code _change_type} said what it does
 * @param origin null unless it is one of Debezium's events, and its table may have no keys
 */
public record RowChange(
        Action action,
        @Nullable Tokens before,
        @Nullable UnloggedFields omitted,
        boolean isUpdate,
        @Nullable ChangelogOperation changeType,
        @Nullable EventOrigin origin) {
    public static final RowChange UPSERT = new RowChange(Action.UPSERT, null, null, false, null);
    public static final RowChange DELETE = new RowChange(Action.DELETE, null, null, false, null);
    public static final RowChange TRUNCATE = new RowChange(Action.TRUNCATE, null, null, false, null);

    public RowChange(
            Action action,
            @Nullable Tokens before,
            @Nullable UnloggedFields omitted,
            boolean isUpdate,
            @Nullable ChangelogOperation changeType) {
        this(action, before, omitted, isUpdate, changeType, null);
    }

    public RowChange from(@Nullable EventOrigin source) {
        return source == null ? this : new RowChange(action, before, omitted, isUpdate, changeType, source);
    }

    public boolean hasChangeType() {
        return changeType != null;
    }

    public enum Action {
        UPSERT,
        DELETE,
        /** Removes every row. The row itself is not looked at. */
        TRUNCATE
    }
}
