package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.IndexedBlock;
import io.cameliceberg.internal.column.RowBlock;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The partitions that are being written to files now. It holds the bound on open files. */
final class OpenPartitions {
    /** Few, since they share the memory that row groups are made in. One more is open while a writer finishes. */
    static final int MAX_EARLY = 4;

    /** A partition that got no row in this much input has probably ended, as yesterday does. */
    private static final long IDLE_BYTES = 4 << 20;

    private static final int PICKED_ROWS = 1024;

    private static final class Open {
        final RollingFileWriter writer;
        long lastInput;

        Open(RollingFileWriter writer) {
            this.writer = writer;
        }
    }

    private final FileLayout layout;
    private final PartitionIndex partitions;
    private final OutputFiles files;
    private final Map<Integer, Open> open = new LinkedHashMap<>();
    private @Nullable PageBuffers scratch;
    private @Nullable RowBlock picked;
    private long input;

    OpenPartitions(FileLayout layout, PartitionIndex partitions, OutputFiles files) {
        this.layout = layout;
        this.partitions = partitions;
        this.files = files;
    }

    /** Counts input that has been dealt with, whichever partitions it went to. */
    void passed(long bytes) {
        input += bytes;
    }

    /** Whether another partition may open before the input has ended. Closes those that are idle. */
    boolean makeRoom() throws IOException {
        for (int partition : numbers()) {
            if (input - get(partition).lastInput > IDLE_BYTES) {
                close(partition);
            }
        }
        return open.size() < MAX_EARLY;
    }

    void open(int partition) {
        get(partition).lastInput = input;
    }

    private Open get(int partition) {
        return open.computeIfAbsent(
                partition,
                number -> new Open(new RollingFileWriter(layout, files, this::scratch, partitions.tuple(number))));
    }

    private PageBuffers scratch() {
        if (scratch == null) {
            scratch = new PageBuffers(layout.codec());
        }
        return scratch;
    }

    /** Good until the next call. */
    IndexedBlock index(RowBlock block) {
        return scratch().index(block);
    }

    int[] numbers() {
        return open.keySet().stream().mapToInt(Integer::intValue).toArray();
    }

    /** Writes the rows {@code [from, to)}, which are all of one partition, opening it if need be. */
    void write(int partition, IndexedBlock rows, int from, int to) throws IOException {
        Open target = get(partition);
        target.lastInput = input;
        target.writer.write(rows, from, to);
    }

    /** Writes the rows {@code picks[0..count)}, which ascend. */
    void write(int partition, IndexedBlock rows, int[] picks, int count) throws IOException {
        if (picks[count - 1] - picks[0] == count - 1) {
            write(partition, rows, picks[0], picks[0] + count);
            return;
        }
        if (picked == null) {
            picked = layout.newBlock();
        }
        for (int from = 0; from < count; from += PICKED_ROWS) {
            picked.clear();
            rows.gather(picks, from, Math.min(count, from + PICKED_ROWS), picked);
            write(partition, new IndexedBlock(picked), 0, picked.rows());
        }
    }

    void close(int partition) throws IOException {
        Open closing = open.remove(partition);
        if (closing != null) {
            closing.writer.close();
        }
    }

    /** Ends the largest row group if that frees more than the bytes given, and tells whether it did. */
    boolean flushLargest(long moreThan) throws IOException {
        RollingFileWriter largest = null;
        for (Open candidate : open.values()) {
            long bytes = candidate.writer.rowGroupHeapBytes();
            if (bytes > moreThan) {
                largest = candidate.writer;
                moreThan = bytes;
            }
        }
        if (largest != null) {
            largest.flush();
            scratch().dropPages();
        }
        return largest != null;
    }

    /** Frees the scratch memory, and tells whether there was any. No row group may be under way. */
    boolean dropScratch() {
        if (scratch == null) {
            return false;
        }
        scratch.compressor().release();
        scratch = null;
        picked = null;
        return true;
    }

    /** Forgets every partition, without closing its file. */
    void abandon() {
        open.clear();
        dropScratch();
    }

    long heapBytes() {
        long bytes = (scratch == null ? 0 : scratch.heapBytes()) + (picked == null ? 0 : picked.heapBytes());
        for (Open partition : open.values()) {
            bytes += partition.writer.heapBytes();
        }
        return bytes;
    }
}
