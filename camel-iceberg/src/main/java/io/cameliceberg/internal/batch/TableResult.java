package io.cameliceberg.internal.batch;

import org.jspecify.annotations.Nullable;

/**
 * What an exchange did to one table.
 *
 * @param snapshotId null if the exchange did not wait, or changed nothing
 * @param duplicate whether all its rows had landed before, as their idempotency keys or file marks show
 */
public record TableResult(@Nullable Long snapshotId, long rows, boolean duplicate) {
    public static final TableResult DUPLICATE = new TableResult(null, 0, true);
}
