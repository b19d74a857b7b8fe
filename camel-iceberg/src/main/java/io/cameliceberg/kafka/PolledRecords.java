package io.cameliceberg.kafka;

import io.cameliceberg.internal.offsets.PartitionTracker;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * The records that a consumer has handed to camel-kafka, until their exchanges start. An exchange is matched to its
 * record by the very object that holds its Kafka headers: an offset could be that of an earlier lease, or forged.
 */
final class PolledRecords {
    private static final ThreadLocal<@Nullable PolledRecords> OF_THREAD = new ThreadLocal<>();

    /** @param headers null if it belongs to the list of the record before it, and so is not handed to camel-kafka */
    private record Polled(@Nullable Object headers, ConsumerRecord<Object, Object> kafka, SourceRecord record) {}

    /** Whether only the first record of each partition in a poll is handed over, to stand for them all. */
    final boolean makesLists;

    private final SourceConsumer feed;
    private final Deque<Polled> waiting = new ArrayDeque<>();

    PolledRecords(SourceConsumer feed, boolean makesLists) {
        this.makesLists = makesLists;
        this.feed = feed;
    }

    /** Camel starts each exchange on the thread that polled its record. */
    static @Nullable PolledRecords ofThisThread() {
        return OF_THREAD.get();
    }

    void bindToThisThread() {
        OF_THREAD.set(this);
    }

    void unbind() {
        OF_THREAD.remove();
    }

    SourceConsumer feed() {
        return feed;
    }

    synchronized void add(ConsumerRecord<Object, Object> kafka, SourceRecord record, boolean first) {
        waiting.add(new Polled(makesLists && !first ? null : kafka.headers(), kafka, record));
    }

    /** Takes the record with these headers and the rest of its list, but for any that have been given up. */
    synchronized void takeList(
            @Nullable Object headers, BiConsumer<ConsumerRecord<Object, Object>, SourceRecord> each) {
        Polled next = find(headers);
        while (next != null) {
            if (isTaken(next.record())) {
                each.accept(next.kafka(), next.record());
            }
            next = waiting.isEmpty() || waiting.element().headers() != null ? null : waiting.remove();
        }
    }

    /** Null if the record has been given up. */
    synchronized @Nullable SourceRecord take(@Nullable Object headers) {
        Polled polled = find(headers);
        return polled != null && isTaken(polled.record()) ? polled.record() : null;
    }

    /** Records that Camel has passed over are read again. */
    @SuppressWarnings("ReferenceEquality")
    private @Nullable Polled find(@Nullable Object headers) {
        Polled polled = waiting.poll();
        for (; polled != null && (headers == null || polled.headers() != headers); polled = waiting.poll()) {
            drop(polled.record());
        }
        return polled;
    }

    private boolean isTaken(SourceRecord record) {
        if (record.isGivenUp() || feed.isStopping()) {
            drop(record);
            return false;
        }
        return true;
    }

    private static void drop(SourceRecord record) {
        giveUp(record, null);
        SourceRecord.release(List.of(record), null);
    }

    synchronized void giveUpRest(@Nullable Throwable cause) {
        waiting.forEach(polled -> giveUp(polled.record(), cause));
    }

    private static void giveUp(SourceRecord record, @Nullable Throwable cause) {
        if (!record.isGivenUp()) {
            record.lease().fail(record.offset(), new PartitionTracker.Failure(record.offset(), cause));
        }
    }
}
