package io.cameliceberg.internal.ingest;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a successful exchange did.
 *
 * @param table its one table; null if it had several, or if rows would have named one and there were none
 * @param snapshotIds of the tables that it added rows to
 * @param duplicate whether it added nothing because its idempotency key had landed
 */
public record WriteResult(
        @Nullable String table, Map<String, Long> snapshotIds, long rows, long rejected, boolean duplicate) {}
