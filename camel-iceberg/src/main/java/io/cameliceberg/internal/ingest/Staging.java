package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.PendingWrite;
import io.cameliceberg.internal.offsets.OffsetRange;
import io.cameliceberg.internal.offsets.PartitionTracker;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourceProgress;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Keeps exactly-once rows out of their batch until an offset can stand for them. An offset says that every row of every
 * record before it is in the table. So rows wait until their records, and all before them, have left the route: then no
 * more can come from a splitter or an aggregator, and none of those records can still fail.
 *
 * <p>At-least-once rows wait only for their own exchange, so that a record which keeps failing halfway does not add its
 * first rows again on each try.
 *
 * <p>Each consumer has its own limit on the rows that wait, so that one route cannot stop another.
 */
public final class Staging {
    private static final long LEAST_LIMIT = 32 << 20;
    private static final int PARCEL_BYTES = 1024;

    record Parcel(PendingWrite write, Target target, Delivery delivery) {
        SourceProgress progress() {
            return write.progress();
        }

        static void submit(List<Parcel> parcels) {
            PendingWrite.submit(parcels.stream().map(Parcel::write).toList());
            parcels.forEach(parcel -> parcel.target.close(true));
        }
    }

    private final long mostBytes;
    private final List<Parcel> waiting = new ArrayList<>();
    /** A parcel with records of several consumers counts for each. */
    private final Map<SourceConsumer, Long> bytes = new HashMap<>();

    private volatile boolean empty = true;

    public Staging(long bufferBytes) {
        this.mostBytes = Math.max(LEAST_LIMIT, bufferBytes / 2);
    }

    /**
     * Takes the parcels of one exchange. Their records are still held, so they are looked at when those are released.
     *
     * @return false if they need not or cannot wait here
     */
    boolean offer(List<Parcel> parcels) {
        Delivery.Style style = parcels.get(0).delivery().style();
        if (!style.hasRecords() || style.waits()) {
            return false;
        }
        synchronized (this) {
            Set<SourceConsumer> feeds = new HashSet<>(2);
            for (Parcel parcel : parcels) {
                add(parcel);
                parcel.progress()
                        .ranges()
                        .forEach(span -> feeds.add(span.tracker().consumer()));
            }
            for (SourceConsumer feed : feeds) {
                long held = bytes.getOrDefault(feed, 0L);
                if (!style.exactlyOnce() && held > mostBytes / 2) {
                    submitAtLeastOnce(feed);
                } else if (held > mostBytes) {
                    stopIfSeveralWait(feed, parcels.get(0).target().queue().name());
                }
            }
        }
        return true;
    }

    private void add(Parcel parcel) {
        if (!waiting.isEmpty()) {
            parcel.target().prepared.detach();
        }
        waiting.add(parcel);
        empty = false;
        count(parcel);
    }

    private void count(Parcel parcel) {
        long size = PARCEL_BYTES + parcel.target().prepared.heapBytes();
        List<SourceConsumer> counted = new ArrayList<>(1);
        for (OffsetRange span : parcel.progress().ranges()) {
            SourceConsumer feed = span.tracker().consumer();
            if (!counted.contains(feed)) {
                counted.add(feed);
                bytes.merge(feed, size, Long::sum);
            }
        }
    }

    private void countAgain() {
        empty = waiting.isEmpty();
        bytes.clear();
        waiting.forEach(this::count);
    }

    private static boolean isOf(SourceConsumer feed, Parcel parcel) {
        return parcel.progress().ranges().stream()
                .anyMatch(span -> span.tracker().consumer().equals(feed));
    }

    /** They may go early. All go, in the order of their arrival, so that no change overtakes an older one of its key. */
    private void submitAtLeastOnce(SourceConsumer feed) {
        waiting.removeIf(this::dropIfGivenUp);
        Predicate<Parcel> goes = parcel -> !parcel.delivery().style().exactlyOnce() && isOf(feed, parcel);
        List<Parcel> early = waiting.stream().filter(goes).toList();
        waiting.removeIf(goes);
        Parcel.submit(early);
        countAgain();
    }

    private void stopIfSeveralWait(SourceConsumer feed, String table) {
        List<Parcel> own = waiting.stream().filter(parcel -> isOf(feed, parcel)).toList();
        if (own.size() > 1) {
            feed.stop(
                    new IcebergException(
                            ErrorCode.INVALID_OPTION,
                            "Cannot write to " + table + " exactly once: more than " + mostBytes
                                    + " bytes of rows wait for earlier records of their partitions. An aggregator whose key"
                                    + " splits a partition does that: use a constant key, or the endpoint's batching. So does a"
                                    + " splitter that makes very many pieces of one record: leave it out, or raise maxBufferBytes."));
            own.forEach(Staging::giveUp);
            bytes.remove(feed);
        }
    }

    /** Submits the parcels that need wait no longer, and drops those whose records will be read again. */
    public void review() {
        if (empty) {
            return;
        }
        synchronized (this) {
            // A record that fails is given up before it leaves the route, so these are read in the other order.
            Map<PartitionTracker, Long> blockedFrom = new HashMap<>(4);
            for (Parcel parcel : waiting) {
                parcel.progress()
                        .ranges()
                        .forEach(span -> blockedFrom.computeIfAbsent(span.tracker(), PartitionTracker::firstInRoute));
            }
            boolean dropped = true;
            while (dropped) {
                dropped = waiting.removeIf(this::dropIfGivenUp);
            }
            Parcel.submit(takeReady(blockedFrom));
            countAgain();
        }
    }

    private boolean dropIfGivenUp(Parcel parcel) {
        if (!parcel.progress().isGivenUp()) {
            return false;
        }
        parcel.progress().discard(null);
        parcel.target().close(false);
        return true;
    }

    private static void giveUp(Parcel parcel) {
        parcel.progress().giveUp(null);
    }

    /** A parcel that waits keeps back every other that reaches its first record, and so on. */
    private List<Parcel> takeReady(Map<PartitionTracker, Long> blockedFrom) {
        List<Parcel> ready = new ArrayList<>(waiting);
        waiting.clear();
        for (boolean changed = true; changed; ) {
            changed = false;
            for (int i = ready.size() - 1; i >= 0; i--) {
                if (isBlocked(ready.get(i), blockedFrom)) {
                    Parcel blocked = ready.remove(i);
                    blocked.progress()
                            .ranges()
                            .forEach(span -> blockedFrom.merge(span.tracker(), span.first(), Math::min));
                    waiting.add(0, blocked);
                    changed = true;
                }
            }
        }
        return ready;
    }

    private static boolean isBlocked(Parcel parcel, Map<PartitionTracker, Long> blockedFrom) {
        // Changes by key wait for earlier records in any case, since the last to arrive wins.
        if (!parcel.delivery().style().exactlyOnce()
                && !parcel.write().key().effect().ordered()) {
            return parcel.delivery().records().stream().anyMatch(SourceRecord::isInRoute);
        }
        for (OffsetRange span : parcel.progress().ranges()) {
            if (span.end() > blockedFrom.getOrDefault(span.tracker(), 0L)) {
                return true;
            }
        }
        return false;
    }
}
