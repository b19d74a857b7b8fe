package io.cameliceberg.internal.memory;

import static io.cameliceberg.internal.memory.MemoryPart.CHANGES;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Consumer;

/**
 * Sorts any number of byte arrays, by their unsigned bytes. When the pool's part {@code CHANGES} is full, it writes
 * those that it holds to disk as a sorted run, and at the end it merges the runs. It serves one thread.
 */
public final class ExternalSorter implements AutoCloseable {
    /** An array's header and padding, and the references to it. */
    private static final int ENTRY_BYTES = 32;

    /** The pool hears of the entries in steps of this size, so no run is smaller. */
    private static final long STEP_BYTES = 256 << 10;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Head(byte[] entry, Iterator<byte[]> rest) {}

    private record Run(long from, long to) {}

    private final MemoryPool memory;
    private final SpillList spilled;
    private final Deque<Run> runs = new ArrayDeque<>();
    private List<byte[]> entries = new ArrayList<>();
    private long bytes;
    private long reportedBytes;
    private int longestEntry;

    public ExternalSorter(MemoryPool memory, Path folder) {
        this.memory = memory;
        this.spilled = new SpillList(folder);
    }

    public void add(byte[] entry) {
        entries.add(entry);
        longestEntry = Math.max(longestEntry, entry.length);
        bytes += entry.length + ENTRY_BYTES;
        if (bytes - reportedBytes >= STEP_BYTES) {
            report(bytes);
            if (memory.isOverLimit(CHANGES)) {
                spill();
            }
        }
    }

    /** Passes on all entries in order. Call it once. */
    public void drain(Consumer<byte[]> out) {
        if (runs.isEmpty()) {
            drainHeap(out);
            return;
        }
        spill();
        long bytesPerRun = (long) SpillList.READ_BUFFER_BYTES + longestEntry;
        int runsAtOnce = (int) Math.min(runs.size(), Math.max(2, memory.limit(CHANGES) / bytesPerRun));
        report(runsAtOnce * bytesPerRun);
        while (runs.size() > runsAtOnce) {
            long from = spilled.size();
            merge(Math.min(runsAtOnce, runs.size() - runsAtOnce + 1), spilled::add);
            runs.add(new Run(from, spilled.size()));
        }
        merge(runs.size(), out);
    }

    private void spill() {
        long from = spilled.size();
        drainHeap(spilled::add);
        if (spilled.size() > from) {
            runs.add(new Run(from, spilled.size()));
        }
    }

    private void drainHeap(Consumer<byte[]> out) {
        entries.sort(Arrays::compareUnsigned);
        entries.forEach(out);
        entries = new ArrayList<>();
        bytes = 0;
        report(0);
    }

    private void merge(int count, Consumer<byte[]> out) {
        PriorityQueue<Head> heads = new PriorityQueue<>(Comparator.comparing(Head::entry, Arrays::compareUnsigned));
        for (int i = 0; i < count; i++) {
            Run run = runs.removeFirst();
            Iterator<byte[]> rest = spilled.iterator(run.from(), run.to());
            heads.add(new Head(rest.next(), rest));
        }
        while (!heads.isEmpty()) {
            Head first = heads.remove();
            out.accept(first.entry());
            if (first.rest().hasNext()) {
                heads.add(new Head(first.rest().next(), first.rest()));
            }
        }
    }

    private void report(long held) {
        memory.add(CHANGES, held - reportedBytes);
        reportedBytes = held;
    }

    @Override
    public void close() {
        report(0);
        spilled.close();
    }
}
