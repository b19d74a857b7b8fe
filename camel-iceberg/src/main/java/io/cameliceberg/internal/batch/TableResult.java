package io.cameliceberg.internal.batch;

import org.jspecify.annotations.Nullable;

/**
 * What an exchange did to one table.
 *
 * @param snapshotId null if the exchange did not wait, or changed nothing
 * @param duplicate whether its idempotency keys had all landed before
 */
public record TableResult(@Nullable Long snapshotId, long rows, boolean duplicate) {
    public static final TableResult DUPLICATE = new TableResult(null, 0, true);

    TableResult plus(@Nullable Long snapshot, long more) {
        return new TableResult(snapshot, rows + more, false);
    }
}
