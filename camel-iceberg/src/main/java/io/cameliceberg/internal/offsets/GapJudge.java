package io.cameliceberg.internal.offsets;

import java.util.Map;

/** Applies {@code onDataLoss} for a reader that has passed offsets unread, without waiting for a record after them. */
@FunctionalInterface
public interface GapJudge {
    /** For a reader whose endpoints only its records show. */
    GapJudge NONE = logStarts -> {};

    /**
     * For each lease it accepts the open gap, rewinds, stops the route, or leaves the gap to the next record. It may ask
     * catalogs, and throws what they do.
     *
     * @param logStarts leases of one feed, each with the first offset that its log still has
     */
    void judge(Map<PartitionTracker, Long> logStarts);
}
