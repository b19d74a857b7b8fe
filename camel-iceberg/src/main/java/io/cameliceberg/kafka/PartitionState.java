package io.cameliceberg.kafka;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.offsets.PartitionHistory;
import io.cameliceberg.internal.offsets.PartitionHistory.Gap;
import io.cameliceberg.internal.offsets.PartitionTracker;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One assigned partition, through its rewinds. Only the consumer's thread uses it. */
final class PartitionState {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");
    private static final long FIRST_WAIT_MILLIS = 500;
    private static final long LONGEST_WAIT_MILLIS = 30_000;
    private static final int MOST_DOUBLINGS = 6;

    enum Origin {
        GROUP_OFFSET,
        /** The position that Camel has set. */
        SEEK,
        /** The start of a topic that was created again. */
        NEW_TOPIC
    }

    /** Null until the partition's topic and position are known. */
    @Nullable
    PartitionTracker lease;

    /** Whether the lease's failure has been seen, and its batches flushed. */
    boolean draining;

    /** Where the first lease starts. */
    final Origin origin;

    /** As the brokers gave it when the first lease started. */
    String topicId = TopicIds.ZERO;

    /** Whether its topic cannot be described just now. */
    boolean isUndescribed;

    /** Whether the brokers have not answered a request that it waits for. */
    boolean isUnanswered;

    /** Set from when the log lacks the consumer's position until a new lease has started. */
    @Nullable
    OffsetOutOfRangeException outOfRange;

    @Nullable
    OffsetAndMetadata committed;

    long knownEnd;

    /** The record that last failed. Those before it may be read at once; it waits for its turn. */
    private long failedOffset = -1;

    private long retryAt;
    private int failures;

    PartitionState(Origin origin) {
        this.origin = origin;
    }

    /** Notes a failure as the partition rewinds. A partition that only shared another's fate does not wait. */
    void backOff(PartitionTracker failed, PartitionTracker.Failure failure) {
        Throwable cause = failure.cause();
        if (cause == null) {
            return;
        }
        failures = failure.offset() <= failedOffset ? failures + 1 : 0;
        failedOffset = failure.offset();
        long millis = Math.min(LONGEST_WAIT_MILLIS, FIRST_WAIT_MILLIS << Math.min(failures, MOST_DOUBLINGS));
        retryAt = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        LOG.warn(
                "Partition {} stops at offset {}, and tries it again in {} ms. {}{}",
                failed,
                failedOffset,
                millis,
                cause.getMessage() == null ? cause : cause.getMessage(),
                cause instanceof IcebergException coded && coded.isRowError()
                        ? " To get past the record, set deadLetterUri or deadLetterTable."
                        : "");
    }

    /** The offset at which a failure holds the partition up, or 0 if it has no position yet; negative if none does. */
    long stuckAt() {
        if (isUndescribed || isUnanswered) {
            return lease == null ? 0 : lease.resumeOffset();
        }
        return failedOffset >= 0 && lease != null && lease.resumeOffset() <= failedOffset ? failedOffset : -1;
    }

    /** Null if there is none yet, or if records were skipped for a stored offset that may be past the log's end. */
    @Nullable
    OffsetAndMetadata offsetToCommit() {
        if (lease == null || lease.highestStored() > Math.max(knownEnd, lease.next())) {
            return null;
        }
        PartitionHistory history = PartitionHistory.of(lease);
        // An endpoint rewinds the lease before it accepts a gap, so these are read in the other order.
        Gap gap = history.openGap();
        long offset = lease.resumeOffset();
        if (gap != null && gap.cause() == PartitionHistory.Cause.DELETED && offset == gap.to()) {
            offset = gap.from();
        }
        return CommitMetadata.commit(lease.topicId(), offset, history, gap);
    }

    boolean holdsBack(long offset) {
        return failedOffset >= 0 && offset >= failedOffset && System.nanoTime() - retryAt < 0;
    }

    boolean canRead() {
        return lease != null
                && lease.failure() == null
                && outOfRange == null
                && !isUndescribed
                && !holdsBack(lease.next());
    }
}
