package io.cameliceberg.internal.offsets;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Actions that wait until certain records are committed or given up, such as a route's {@code onCompletion}.
 *
 * <p>The adapter runs those that are due before it hands out more records. So what must be undone for a record, such as
 * its key in an idempotent repository, is undone before that record is read again.
 */
public final class PendingCompletions {
    private static final long MAX_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);
    private static final long UNSEEN = -1;

    private record Entry(List<SourceRecord> records, long bytes, Consumer<Boolean> action) {
        /** Null while a record is still on its way. */
        @Nullable
        Boolean isCommitted() {
            boolean committed = true;
            for (SourceRecord record : records) {
                if (record.isGivenUp()) {
                    return false;
                }
                committed &= record.offset() < record.tracker().resumeOffset();
            }
            return committed ? true : null;
        }
    }

    @GuardedBy("this")
    private final List<Entry> entries = new ArrayList<>();

    /** Where the entries' trackers stood at the last look. While none has moved, no entry needs another. */
    @GuardedBy("this")
    private final Map<PartitionTracker, Long> resumeOffsets = new LinkedHashMap<>();

    @GuardedBy("this")
    private long bytes;

    @GuardedBy("this")
    private boolean closed;

    /**
     * @param heapBytes what the action keeps in the heap
     * @param action is told whether all the records were committed
     */
    public void add(List<SourceRecord> records, long heapBytes, Consumer<Boolean> action) {
        Entry entry = new Entry(records, heapBytes, action);
        synchronized (this) {
            entries.add(entry);
            bytes += heapBytes;
            for (SourceRecord record : records) {
                resumeOffsets.putIfAbsent(record.tracker(), UNSEEN);
            }
            if (entry.isCommitted() != null) {
                resumeOffsets.put(records.get(0).tracker(), UNSEEN);
            }
            if (!closed) {
                return;
            }
        }
        runDue();
    }

    /** Whether the records should be committed now, and no more read until they are. */
    synchronized boolean isFull() {
        return bytes > MAX_BYTES;
    }

    public void runDue() {
        takeDue().forEach(Runnable::run);
    }

    private synchronized List<Runnable> takeDue() {
        if (!closed && resumeOffsets.entrySet().stream().noneMatch(PendingCompletions::hasMoved)) {
            return List.of();
        }
        resumeOffsets.replaceAll((tracker, before) -> tracker.resumeOffset());
        List<Entry> all = List.copyOf(entries);
        List<Runnable> due = new ArrayList<>();
        Set<PartitionTracker> waiting = new HashSet<>();
        entries.clear();
        for (Entry entry : all) {
            Boolean committed = entry.isCommitted();
            if (committed == null && !closed) {
                entries.add(entry);
                entry.records().forEach(record -> waiting.add(record.tracker()));
            } else {
                bytes -= entry.bytes();
                due.add(() -> entry.action().accept(Boolean.TRUE.equals(committed)));
            }
        }
        resumeOffsets.keySet().retainAll(waiting);
        return due;
    }

    private static boolean hasMoved(Map.Entry<PartitionTracker, Long> seen) {
        return seen.getKey().failure() != null || seen.getKey().resumeOffset() != seen.getValue();
    }

    /** Runs every action, now and from now on: the consumer has ended, so what is not committed will be read again. */
    public void close() {
        synchronized (this) {
            closed = true;
        }
        runDue();
    }
}
