package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.StoredOffsets;
import io.cameliceberg.internal.offsets.PartitionHistory.Gap;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies {@code onDataLoss} to one lease and one table. The consumer cannot do that: the option is the endpoint's, and
 * the table may have records that the group's offset lags behind. {@link GapCheck} asks as a lease starts, and
 * each table again with its first record.
 */
public final class DataLoss {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");

    private final PartitionTracker lease;
    private final PartitionHistory history;
    private final String table;
    private final OffsetRules rules;

    DataLoss(PartitionTracker lease, String table, OffsetRules rules) {
        this.lease = lease;
        this.history = PartitionHistory.of(lease);
        this.table = table;
        this.rules = rules;
    }

    /** For a table that stores no offsets, so that only the group's count. */
    public static void checkGapOnce(PartitionTracker lease, String table, OffsetRules rules) {
        if (PartitionHistory.of(lease).gap() != null) {
            lease.attachment(table, DataLoss.class, () -> {
                DataLoss loss = new DataLoss(lease, table, rules);
                loss.checkGap(StoredOffsets.NONE);
                return loss;
            });
        }
    }

    /**
     * Judges the offsets that the consumer has passed unread, if there are any.
     *
     * @param stored the offset before which the table has every record
     */
    void checkGap(long stored) {
        Gap gap = history.gap();
        if (gap == null) {
            return;
        }
        if (gap.cause() == PartitionHistory.Cause.NEW_GROUP) {
            // The group's offsets have expired, and the first table stands in for them. If Kafka no longer has its
            // offset, the consumer finds a gap there.
            if (history.openGap() != null && stored != StoredOffsets.NONE && stored < gap.to()) {
                lease.fail(stored, new PartitionTracker.Failure(stored, null));
            }
        } else {
            history.setGapAccepted(gap, false);
            reportIfLost(gap, stored);
        }
        history.setGapAccepted(gap, true);
    }

    /** For records that were deleted or truncated. Returns whether any are lost, if the route may go on. */
    boolean reportIfLost(Gap gap, long stored) {
        if (gap.cause() == PartitionHistory.Cause.TRUNCATED) {
            truncated(gap.from(), gap.to());
            return true;
        } else if (stored >= gap.to()) {
            return false;
        }
        report(
                "Kafka deleted " + offsets(Math.max(stored, gap.from()), gap.to()) + " before they landed",
                "Keep records for longer than the route may lag. To go on without them, reset the group's"
                        + " offset to " + gap.to() + ", or set onDataLoss=skip.");
        return true;
    }

    void truncated(long from, long to) {
        report(
                "Kafka's log was truncated, and has lost " + offsets(from, to)
                        + " and any later records. The table keeps those that had landed",
                "To go on with the new records at those offsets, set onDataLoss=skip.");
    }

    void rolledBack(long stored) {
        report(
                "the snapshot that stored " + lease + " up to offset " + (stored - 1)
                        + " was rolled back, or the table was replaced, so its records are no longer there",
                "To write them again, stop every copy of the route, and reset the group's offsets to the first ones in "
                        + StoredOffsets.SUMMARY + " of the snapshots that were rolled back"
                        + (rules.replays() ? "" : ", and start with a new sinkId")
                        + ". To go on without them, set onDataLoss=skip.");
    }

    /** The table has gone back together with its properties, as after a reset in Nessie. */
    void wentBack(long stored, long landed) {
        long from = Math.max(0, stored);
        report(
                "the table has gone back to an earlier state, which lacks " + offsets(from, landed),
                "To write them again, stop every copy of the route and reset the group's offset to " + from
                        + ". To go on without them, set onDataLoss=skip.");
    }

    private String offsets(long from, long to) {
        return "offsets " + from + " to " + (to - 1) + " of " + lease;
    }

    private void report(String loss, String cure) {
        if (rules.skipsLoss()) {
            AtomicBoolean isLogged = lease.attachment(List.of(table, loss), AtomicBoolean.class, AtomicBoolean::new);
            if (!isLogged.getAndSet(true)) {
                LOG.warn("Records for {} are lost, and onDataLoss=skip goes on: {}.", table, loss);
            }
            return;
        }
        // An error handler may take the exception, and its record must not count as dealt with.
        long first = lease.firstInRoute();
        lease.fail(first, new PartitionTracker.Failure(first, null));
        throw lease.feed()
                .stop(new IcebergException(
                        ErrorCode.HISTORY_CHANGED, "Cannot write to " + table + ": " + loss + ". " + cure));
    }
}
