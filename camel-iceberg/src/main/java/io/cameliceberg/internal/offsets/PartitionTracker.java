package io.cameliceberg.internal.offsets;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Follows the records of one partition from their poll to their commit, and so knows the offset that is safe to
 * acknowledge.
 *
 * <ul>
 *   <li>Two things hold that offset back: a {@link SourceRecord} that is still in the route, and an {@link OffsetRange}
 *       whose rows are not committed. A range is retained before its records leave the route, so there is no moment
 *       at which neither does.
 *   <li>A tracker only moves forward. After a failure or a rebalance the adapter starts a new one, so a late reply for
 *       the old one cannot move the new position.
 *   <li>Offsets have gaps, from compaction and transactions, so they are compared and never counted.
 * </ul>
 *
 * <p>Thread-safe. It calls nothing while it holds its lock.
 */
public final class PartitionTracker {
    /**
     * @param topicId tells the topic from an earlier one of the same name
     * @param hasSiblings whether the topic has other partitions, whose records have no order with this one's
     */
    public record Partition(String topic, String topicId, int number, boolean hasSiblings) {}

    /**
     * Why records must be read again.
     *
     * @param offset the record at fault, or the first of those that failed together
     * @param cause null if the records are not at fault, as when they shared a batch with a partition that failed
     */
    public record Failure(long offset, @Nullable Throwable cause) {}

    /** This partition's place in each table that stores its offset or position. */
    final Map<TableCursor.Key, TableCursor> cursors = new ConcurrentHashMap<>();

    /** The tables that store no offsets, and have checked the gap before the first record. */
    final Set<TableIdentifier> tablesPastGap = ConcurrentHashMap.newKeySet();

    /** The warnings of {@code onDataLoss=skip} that have been logged. */
    final Set<String> loggedLosses = ConcurrentHashMap.newKeySet();

    private final SourceConsumer consumer;
    private final Partition partition;
    private final long start;
    private final PartitionHistory history;

    /** In order, from the first record that is still in the route. */
    @GuardedBy("this")
    private final Deque<SourceRecord> records = new ArrayDeque<>();

    @GuardedBy("this")
    private final List<OffsetRange> uncommitted = new ArrayList<>();

    @GuardedBy("this")
    private long next;

    @GuardedBy("this")
    private long highestStored;

    @GuardedBy("this")
    private @Nullable Failure failure;

    @GuardedBy("this")
    private boolean hasReachedEndpoint;

    // Written under the lock, and read without it.
    private volatile long givenUpFrom = Long.MAX_VALUE;
    private volatile boolean abandoned;

    /** @param history that of the partition's previous tracker, or the one that was committed with the group's offset */
    public PartitionTracker(SourceConsumer consumer, Partition partition, long start, PartitionHistory history) {
        this.consumer = consumer;
        this.partition = partition;
        this.start = start;
        this.next = start;
        this.history = history;
        history.forgetAcceptedGap();
    }

    /** For a source without partitions or offsets, whose records are numbered from 0 as they come. */
    public PartitionTracker(SourceConsumer consumer, String name) {
        this(consumer, new Partition(name, name, 0, false), 0, new PartitionHistory());
    }

    public SourceConsumer consumer() {
        return consumer;
    }

    public Partition partition() {
        return partition;
    }

    public PartitionHistory history() {
        return history;
    }

    /** The offset at which this tracker began. */
    public long start() {
        return start;
    }

    /** The offset after the last one that the consumer has read. */
    public synchronized long next() {
        return next;
    }

    /** Tracks a record that has been polled. It starts with one hold, that of its own exchange. */
    public synchronized SourceRecord add(long offset) {
        SourceRecord record = new SourceRecord(this, offset);
        records.add(record);
        next = offset + 1;
        return record;
    }

    /** Notes that the consumer has passed offsets without a record, such as those of an aborted transaction. */
    public synchronized void advance(long position) {
        next = Math.max(next, position);
    }

    /** Adds a hold, and returns false if the record has left the route already. */
    synchronized boolean hold(SourceRecord record) {
        hasReachedEndpoint = true;
        boolean inRoute = record.holds > 0;
        record.holds += inRoute ? 1 : 0;
        return inRoute;
    }

    /** Whether an endpoint or an aggregator of ours has ever held one of its records. */
    public synchronized boolean hasReachedEndpoint() {
        return hasReachedEndpoint;
    }

    synchronized boolean isHeld(SourceRecord record) {
        return record.holds > 0;
    }

    /** Removes a hold, and returns whether the record has now left the route. */
    synchronized boolean release(SourceRecord record) {
        record.holds--;
        while (!records.isEmpty() && records.getFirst().holds == 0) {
            records.removeFirst();
        }
        return record.holds == 0;
    }

    /** Every record before this offset has left the route, so it can neither give more rows nor fail there. */
    public synchronized long firstInRoute() {
        return records.isEmpty() ? next : records.getFirst().offset();
    }

    /** Keeps {@link #resumeOffset} at or before the range until it is released. */
    synchronized void retain(OffsetRange range) {
        uncommitted.add(range);
    }

    synchronized void release(OffsetRange range) {
        uncommitted.remove(range);
    }

    /** Replaces two retained ranges with one that covers both, so that a batch costs one entry however large it is. */
    synchronized OffsetRange merge(OffsetRange one, OffsetRange other) {
        OffsetRange both = one.span(other);
        release(one);
        release(other);
        retain(both);
        return both;
    }

    public synchronized boolean hasUncommittedRows() {
        return !uncommitted.isEmpty();
    }

    /** Whether nothing is on its way: each record is committed, or has been given up. */
    public synchronized boolean isSettled() {
        return uncommitted.isEmpty() && firstInRoute() >= Math.min(givenUpFrom, next);
    }

    /** The first offset that is not known to be committed: where to read from after a restart, and what to acknowledge. */
    public synchronized long resumeOffset() {
        long offset = Math.min(givenUpFrom, firstInRoute());
        for (OffsetRange range : uncommitted) {
            offset = Math.min(offset, range.first());
        }
        return offset;
    }

    /** What {@link #resumeOffset} will be once these ranges, which may be of any trackers, are committed. */
    synchronized long resumeOffsetAfter(List<OffsetRange> landing) {
        List<OffsetRange> rest = new ArrayList<>(uncommitted);
        // Another batch may have retained an equal range, so each is removed only once.
        landing.forEach(rest::remove);
        return rest.stream().mapToLong(OffsetRange::first).reduce(Math.min(givenUpFrom, firstInRoute()), Math::min);
    }

    /**
     * Gives up the records from this offset on, so that they are read again. Earlier ones go on to their tables.
     *
     * @param cause null if the record is not at fault, so that it is read again without a back-off
     */
    public synchronized void fail(long offset, @Nullable Throwable cause) {
        givenUpFrom = Math.min(givenUpFrom, offset);
        if (failure == null || (cause != null && (failure.cause() == null || offset < failure.offset()))) {
            failure = new Failure(offset, cause);
        }
    }

    /** Gives up every record that is not committed. Their batches are dropped, unless their commit has started. */
    public synchronized void abandon(@Nullable Throwable cause) {
        fail(resumeOffset(), cause);
        abandoned = true;
    }

    public boolean isAbandoned() {
        return abandoned;
    }

    boolean hasGivenUp(long offset) {
        return offset >= givenUpFrom;
    }

    /** The earliest failure that has a cause, or else the first. Null while no record has been given up. */
    public synchronized @Nullable Failure failure() {
        return failure;
    }

    synchronized void noteStored(long offset) {
        highestStored = Math.max(highestStored, offset);
    }

    /** The highest offset before which a table skips records. If the log ends before it, the log was truncated. */
    public synchronized long highestStored() {
        return highestStored;
    }

    @Override
    public String toString() {
        return partition.topic() + "-" + partition.number();
    }
}
