package io.cameliceberg.internal.offsets;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One run of reading a partition: from an assignment or a rewind to the next revocation or rewind. Offsets have gaps,
 * so they are only ever compared. Its lock is the innermost: nothing is called while it is held.
 */
public final class PartitionTracker {
    private static final long NONE = Long.MAX_VALUE;

    /**
     * Why a lease must rewind.
     *
     * @param offset the record at fault, or the first of those that failed together
     * @param cause null if its records only shared the fate of another partition's
     */
    public record Failure(long offset, @Nullable Throwable cause) {}

    private final SourceConsumer feed;
    private final String topic;
    private final String topicId;
    private final int partition;
    private final long start;
    /** In order, from the first record that is still in the route. */
    private final Deque<SourceRecord> records = new ArrayDeque<>();

    private final List<Claim> claims = new ArrayList<>();
    private final Map<Object, Object> attachments = new ConcurrentHashMap<>();
    private long next;
    private long highestStored;
    private @Nullable Failure failure;
    /** Records from here on will be read again. */
    private volatile long limit = NONE;

    private volatile boolean abandoned;
    private volatile boolean hasSiblings;

    public PartitionTracker(SourceConsumer feed, String topic, String topicId, int partition, long start) {
        this.feed = feed;
        this.topic = topic;
        this.topicId = topicId;
        this.partition = partition;
        this.start = start;
        this.next = start;
    }

    public SourceConsumer feed() {
        return feed;
    }

    public String topic() {
        return topic;
    }

    /** Tells a topic from an earlier one of the same name. */
    public String topicId() {
        return topicId;
    }

    public int partition() {
        return partition;
    }

    /** Notes that its topic has other partitions, whose records have no order with its own. */
    public void setHasSiblings(boolean hasSiblings) {
        this.hasSiblings = hasSiblings;
    }

    public boolean hasSiblings() {
        return hasSiblings;
    }

    public long start() {
        return start;
    }

    /** State that lasts as long as this lease. Two threads may both make it; one's is kept. */
    public <T> T attachment(Object key, Class<T> type, Supplier<T> first) {
        Object known = attachments.get(key);
        if (known == null) {
            T made = first.get();
            known = attachments.computeIfAbsent(key, any -> made);
        }
        return type.cast(known);
    }

    /** A record that has been polled. It has one hold, that of its own exchange. */
    public synchronized SourceRecord add(long offset) {
        SourceRecord record = new SourceRecord(this, offset);
        records.add(record);
        next = offset + 1;
        return record;
    }

    /** The reader has passed offsets that hold no record, such as those of aborted transactions. */
    public synchronized void advance(long position) {
        next = Math.max(next, position);
    }

    public synchronized long next() {
        return next;
    }

    synchronized boolean hold(SourceRecord record) {
        boolean inRoute = record.holds > 0;
        record.holds += inRoute ? 1 : 0;
        return inRoute;
    }

    synchronized boolean isHeld(SourceRecord record) {
        return record.holds > 0;
    }

    /** Returns whether the record has left the route. */
    synchronized boolean release(SourceRecord record) {
        record.holds--;
        while (!records.isEmpty() && records.getFirst().holds == 0) {
            records.removeFirst();
        }
        return record.holds == 0;
    }

    /** Every record before this has left the route, so no more rows can come of it. */
    public synchronized long firstInRoute() {
        return records.isEmpty() ? next : records.getFirst().offset();
    }

    /** Keeps the source from being acknowledged past {@code first} until the claim is released. */
    public synchronized Claim claim(long first, long after) {
        Claim claim = new Claim(this, first, after);
        claims.add(claim);
        return claim;
    }

    synchronized void release(Claim claim) {
        claims.remove(claim);
    }

    public synchronized boolean hasClaims() {
        return !claims.isEmpty();
    }

    /** Whether every record that has not been given up has landed. */
    public synchronized boolean isSettled() {
        return claims.isEmpty() && firstInRoute() >= Math.min(limit, next);
    }

    /** The first offset that has not surely been dealt with: where to resume, and so what to acknowledge. */
    public synchronized long resumeOffset() {
        long offset = Math.min(limit, firstInRoute());
        for (Claim claim : claims) {
            offset = Math.min(offset, claim.first());
        }
        return offset;
    }

    /** Gives up the records from {@code offset} on. Those before it go on to their tables. */
    public synchronized void fail(long offset, Failure why) {
        limit = Math.min(limit, offset);
        if (failure == null || (why.cause() != null && (failure.cause() == null || why.offset() < failure.offset()))) {
            failure = why;
        }
    }

    /** Gives up every record that has not landed, and with them the batches that are not being committed yet. */
    public synchronized void abandon(@Nullable Throwable cause) {
        long first = resumeOffset();
        fail(first, new Failure(first, cause));
        abandoned = true;
    }

    public boolean isAbandoned() {
        return abandoned;
    }

    public boolean hasGivenUp(long offset) {
        return offset >= limit;
    }

    public synchronized @Nullable Failure failure() {
        return failure;
    }

    /** A table says that it has the records before this, which the reader holds against the partition's end. */
    public synchronized void noteStored(long offset) {
        highestStored = Math.max(highestStored, offset);
    }

    public synchronized long highestStored() {
        return highestStored;
    }

    @Override
    public String toString() {
        return topic + "-" + partition;
    }
}
