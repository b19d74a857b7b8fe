package io.cameliceberg.internal.offsets;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What is to be done once certain records have landed, or have been given up.
 *
 * <p>The consumer runs what is due on its own thread, before it hands out more records. So what has to be undone for a
 * record, such as its key in an idempotent repository, is undone before that record comes again.
 */
public final class PendingCompletions {
    private static final long MOST_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);

    private static final long UNSEEN = -1;

    private record Entry(List<SourceRecord> records, long bytes, Consumer<Boolean> action) {
        /** Null while the fate of a record is open. */
        @Nullable
        Boolean hasLanded() {
            boolean landed = true;
            for (SourceRecord record : records) {
                if (record.isGivenUp()) {
                    return false;
                }
                landed &= record.offset() < record.lease().resumeOffset();
            }
            return landed ? true : null;
        }
    }

    private final List<Entry> entries = new ArrayList<>();
    /** Where each lease of the entries stood when they were last looked at. Mostly, none has moved since. */
    private final Map<PartitionTracker, Long> resumeOffsets = new HashMap<>();

    private long bytes;
    private boolean closed;

    /**
     * @param heapBytes what the action keeps in the heap
     * @param action is told whether all the records have landed
     */
    public void add(List<SourceRecord> records, long heapBytes, Consumer<Boolean> action) {
        Entry entry = new Entry(records, heapBytes, action);
        boolean nobodyPolls;
        synchronized (this) {
            entries.add(entry);
            bytes += heapBytes;
            records.forEach(record -> resumeOffsets.putIfAbsent(record.lease(), UNSEEN));
            if (entry.hasLanded() != null) {
                resumeOffsets.put(records.get(0).lease(), UNSEEN);
            }
            nobodyPolls = closed;
        }
        if (nobodyPolls) {
            runDue();
        }
    }

    /** Whether the records should be committed now, and no more read until they are. */
    public synchronized boolean isFull() {
        return bytes > MOST_BYTES;
    }

    public void runDue() {
        List<Runnable> due = new ArrayList<>(0);
        synchronized (this) {
            if (!closed && resumeOffsets.entrySet().stream().noneMatch(PendingCompletions::hasMoved)) {
                return;
            }
            resumeOffsets.replaceAll((lease, before) -> lease.resumeOffset());
            Set<PartitionTracker> open = new HashSet<>();
            entries.removeIf(entry -> {
                Boolean landed = entry.hasLanded();
                if (landed == null && !closed) {
                    entry.records().forEach(record -> open.add(record.lease()));
                    return false;
                }
                bytes -= entry.bytes();
                return due.add(() -> entry.action().accept(Boolean.TRUE.equals(landed)));
            });
            resumeOffsets.keySet().retainAll(open);
        }
        due.forEach(Runnable::run);
    }

    private static boolean hasMoved(Map.Entry<PartitionTracker, Long> seen) {
        return seen.getKey().failure() != null || seen.getKey().resumeOffset() != seen.getValue();
    }

    /** The consumer has ended, so what has not landed by now will be read again. */
    public void close() {
        synchronized (this) {
            closed = true;
        }
        runDue();
    }
}
