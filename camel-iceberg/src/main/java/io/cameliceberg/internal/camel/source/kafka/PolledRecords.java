package io.cameliceberg.internal.camel.source.kafka;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * The records that a poll has returned, until their exchanges start. An exchange finds its record by the very object that
 * holds its Kafka headers: an offset in a header could be that of an earlier tracker, or forged by the producer.
 */
public final class PolledRecords {
    /** camel-kafka starts each exchange on the thread that polled its record. */
    static final ThreadLocal<@Nullable PolledRecords> OF_THREAD = new ThreadLocal<>();

    private record Polled(ConsumerRecord<Object, Object> kafka, SourceRecord record) {}

    final SourceConsumer source;

    /** See {@link TrackingConsumer.Settings#makesLists}. */
    final boolean makesLists;

    /** An exchange may end on another thread, and give up the rest from there. */
    @GuardedBy("this")
    private final Deque<Polled> waiting = new ArrayDeque<>();

    PolledRecords(SourceConsumer source, boolean makesLists) {
        this.source = source;
        this.makesLists = makesLists;
    }

    synchronized void add(ConsumerRecord<Object, Object> kafka, SourceRecord record) {
        // A deserializer may give null for bytes that it cannot read, and those must delete no row.
        if (kafka.value() == null && kafka.serializedValueSize() < 0) {
            record.setTombstone(
                    new SourceRecord.Tombstone(kafka.key() instanceof Bytes bytes ? bytes.get() : kafka.key()));
        }
        waiting.add(new Polled(kafka, record));
    }

    /** Takes the record with these headers, which the caller must release. Returns null if it has been given up. */
    public synchronized @Nullable SourceRecord take(@Nullable Object headers) {
        Polled polled = find(headers);
        return polled != null && keep(polled.record()) ? polled.record() : null;
    }

    /** Takes the record with these headers and the rest of its partition, apart from those that have been given up. */
    synchronized void takeList(
            @Nullable Object headers, BiConsumer<ConsumerRecord<Object, Object>, SourceRecord> each) {
        Polled next = find(headers);
        while (next != null) {
            SourceRecord record = next.record();
            if (keep(record)) {
                each.accept(next.kafka(), record);
            }
            boolean hasMore =
                    !waiting.isEmpty() && waiting.element().record().tracker().equals(record.tracker());
            next = hasMore ? waiting.remove() : null;
        }
    }

    /** Records before it are those that Camel has passed over, so they are read again. */
    @GuardedBy("this")
    @SuppressWarnings("ReferenceEquality")
    private @Nullable Polled find(@Nullable Object headers) {
        Polled polled = waiting.poll();
        for (; polled != null && polled.kafka().headers() != headers; polled = waiting.poll()) {
            drop(polled.record());
        }
        return polled;
    }

    private boolean keep(SourceRecord record) {
        if (record.isGivenUp() || source.isStopping()) {
            drop(record);
            return false;
        }
        return true;
    }

    /** Has all records read again whose exchanges have not started. */
    synchronized void giveUpRest(@Nullable Throwable cause) {
        waiting.forEach(polled -> giveUp(polled.record(), cause));
    }

    private static void drop(SourceRecord record) {
        giveUp(record, null);
        SourceRecord.release(List.of(record), null);
    }

    private static void giveUp(SourceRecord record, @Nullable Throwable cause) {
        if (!record.isGivenUp()) {
            record.tracker().fail(record.offset(), cause);
        }
    }
}
