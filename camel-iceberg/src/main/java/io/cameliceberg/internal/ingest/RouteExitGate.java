package io.cameliceberg.internal.ingest;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.PendingWrite;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.offsets.OffsetRange;
import io.cameliceberg.internal.offsets.PartitionTracker;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The last step before a batch. Most writes pass straight through. That of a tracked record whose exchange does not wait
 * for the commit stays here until the record has left its route, usually for microseconds.
 *
 * <p>It cannot wait in the batch, because rows that have been merged into shared files cannot be taken out again. If a
 * step after the endpoint failed, the whole batch would have to be read again, and a record that always fails would keep
 * all those before it from landing.
 *
 * <p>An exactly-once write also waits for all earlier records of its partition. A stored offset says that every row of
 * every record before it is in the table, so no more rows may come from a splitter or an aggregator, and none of those
 * records may still fail. Upserts wait likewise, because the last change to arrive wins.
 *
 * <p>One gate serves the whole component, since an aggregator can put records of several consumers into one write. Each
 * consumer has its own limit on what waits here, so that one route cannot stop another.
 */
public final class RouteExitGate {
    private static final long MIN_LIMIT_BYTES = 32 << 20;
    private static final int ENTRY_BYTES = 1024;

    /** A write at the gate. */
    public static final class Entry {
        private final PendingWrite write;
        private final List<SourceRecord> records;
        private final Runnable whenGone;
        private long bytes;
        private boolean blocked;

        /**
         * @param records those that must leave the route first; none for a write that passes at once
         * @param whenGone runs once the write is in its batch or has been discarded
         */
        public Entry(PendingWrite write, List<SourceRecord> records, Runnable whenGone) {
            this.write = write;
            this.records = records;
            this.whenGone = whenGone;
        }

        private List<OffsetRange> ranges() {
            return write.progress().ranges();
        }

        private boolean isExactlyOnce() {
            return write.key().policy().ack().exactlyOnce();
        }

        private List<SourceConsumer> consumers() {
            return ranges().size() == 1
                    ? List.of(ranges().get(0).tracker().consumer())
                    : ranges().stream()
                            .map(range -> range.tracker().consumer())
                            .distinct()
                            .toList();
        }
    }

    private final MemoryPool memory;

    private final long limitBytes;

    /** In order of arrival. The lock guards the fields of the entries too. */
    @GuardedBy("this")
    private final List<Entry> waiting = new ArrayList<>();

    /** A write with records of several consumers counts for each. */
    @GuardedBy("this")
    private final Map<SourceConsumer, Long> waitingBytes = new HashMap<>();

    private volatile boolean empty = true;

    public RouteExitGate(MemoryPool memory) {
        this.memory = memory;

        this.limitBytes = Math.max(MIN_LIMIT_BYTES, memory.limit(MemoryPart.WAITING));
    }

    /** Takes the writes of one exchange, which still holds their records. Releasing those must bring a {@link #review}. */
    public void submit(List<Entry> writes) {
        if (writes.isEmpty() || writes.get(0).records.isEmpty()) {
            pass(writes);
            return;
        }
        synchronized (this) {
            writes.forEach(this::add);
            for (Entry entry : writes) {
                for (SourceConsumer consumer : entry.consumers()) {
                    long bytes = waitingBytes.getOrDefault(consumer, 0L);
                    if (!entry.isExactlyOnce() && bytes > limitBytes / 2) {
                        passAtLeastOnce(consumer);
                    } else if (bytes > limitBytes) {
                        stopIfSeveralWait(consumer, entry.write.table().name());
                    }
                }
            }
        }
    }

    private static void pass(List<Entry> entries) {
        List<PendingWrite> writes = new ArrayList<>(entries.size());
        entries.forEach(entry -> writes.add(entry.write));
        try {
            PendingWrite.submit(writes);
        } finally {
            entries.forEach(entry -> entry.whenGone.run());
        }
    }

    @GuardedBy("this")
    private void add(Entry entry) {
        // A write that is alone here is about to leave, and is spared a copy of its rows.
        if (!waiting.isEmpty()) {
            entry.write.rows().detach();
        }
        entry.bytes = ENTRY_BYTES + entry.write.rows().heapBytes();
        waiting.add(entry);
        count(entry, entry.bytes);
        empty = false;
    }

    @GuardedBy("this")
    private List<Entry> remove(Predicate<Entry> which) {
        List<Entry> removed = new ArrayList<>(1);
        waiting.removeIf(entry -> which.test(entry) && removed.add(entry));
        for (Entry entry : removed) {
            count(entry, -entry.bytes);
        }
        return removed;
    }

    @GuardedBy("this")
    private void count(Entry entry, long bytes) {
        memory.add(MemoryPart.WAITING, bytes);
        for (SourceConsumer consumer : entry.consumers()) {
            waitingBytes.merge(consumer, bytes, (held, more) -> held + more == 0 ? null : held + more);
        }
    }

    /** Such writes may go early. All go, in their order of arrival, so that no change overtakes an older one. */
    @GuardedBy("this")
    private void passAtLeastOnce(SourceConsumer consumer) {
        discardGivenUp();
        pass(remove(entry -> !entry.isExactlyOnce() && entry.write.progress().isFrom(consumer)));
    }

    @GuardedBy("this")
    private void stopIfSeveralWait(SourceConsumer consumer, String table) {
        List<Entry> own = waiting.stream()
                .filter(entry -> entry.write.progress().isFrom(consumer))
                .toList();
        if (own.size() > 1) {
            consumer.stop(
                    new IcebergException(
                            ErrorCode.INVALID_OPTION,
                            "Cannot write to " + table + " exactly once: more than " + limitBytes
                                    + " bytes of rows wait for earlier records of their partitions. An aggregator whose key"
                                    + " splits a partition does that: use a constant key, or the endpoint's batching. So does a"
                                    + " splitter that makes very many pieces of one record: leave it out, or raise maxBufferBytes."));
            own.forEach(entry -> entry.write.progress().giveUp(null));
            discardGivenUp();
        }
    }

    /** Submits the writes that need wait no longer, and discards those whose records will be read again. */
    public void review() {
        if (empty) {
            return;
        }
        synchronized (this) {
            // A record that fails is first given up, and then leaves the route. Reading the two in the other order
            // means that a record which is seen to have left is also seen to have failed.
            Map<PartitionTracker, Long> blockedFrom = new HashMap<>(4);
            for (Entry entry : waiting) {
                entry.ranges()
                        .forEach(range -> blockedFrom.computeIfAbsent(range.tracker(), PartitionTracker::firstInRoute));
                entry.blocked = !keepsOrder(entry) && isInRoute(entry.records);
            }
            discardGivenUp();
            blockBehindEarlierRecords(blockedFrom);
            pass(remove(entry -> !entry.blocked));
            empty = waiting.isEmpty();
        }
    }

    private static boolean keepsOrder(Entry entry) {
        return entry.isExactlyOnce() || entry.write.key().effect().ordered();
    }

    private static boolean isInRoute(List<SourceRecord> records) {
        for (SourceRecord record : records) {
            if (record.isInRoute()) {
                return true;
            }
        }
        return false;
    }

    /** Discarding a write gives up all of its records, and so perhaps those of other writes. */
    @GuardedBy("this")
    private void discardGivenUp() {
        List<Entry> givenUp;
        do {
            givenUp = remove(entry -> entry.write.progress().isGivenUp());
            for (Entry entry : givenUp) {
                entry.write.discard();
                entry.whenGone.run();
            }
        } while (!givenUp.isEmpty());
    }

    /** A write that waits blocks every ordered write that reaches its first record, which blocks others, and so on. */
    @GuardedBy("this")
    private void blockBehindEarlierRecords(Map<PartitionTracker, Long> blockedFrom) {
        for (boolean changed = true; changed; ) {
            changed = false;
            for (int i = waiting.size() - 1; i >= 0; i--) {
                Entry entry = waiting.get(i);
                for (OffsetRange range : entry.ranges()) {
                    entry.blocked |= keepsOrder(entry) && range.end() > blockedFrom.getOrDefault(range.tracker(), 0L);
                }
                for (OffsetRange range : entry.ranges()) {
                    if (entry.blocked && range.first() < blockedFrom.getOrDefault(range.tracker(), 0L)) {
                        blockedFrom.put(range.tracker(), range.first());
                        changed = true;
                    }
                }
            }
        }
    }
}
