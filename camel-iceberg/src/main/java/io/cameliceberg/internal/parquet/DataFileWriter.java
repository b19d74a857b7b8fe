package io.cameliceberg.internal.parquet;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.column.IndexedBlock;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.storage.Upload;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.jspecify.annotations.Nullable;

/**
 * Turns blocks of rows into the data files of one batch, in bounded memory.
 *
 * <p>Rows wait in memory, or in spilled runs, until {@link #finish} writes one partition after another. In a table
 * with no sort order, a few partitions that have gathered much are instead written as their rows come. A partition gets
 * that chance once, so it has at most two files besides those that the target size calls for.
 *
 * <p>One thread at a time may call it. After a failure only {@link #abort} may be called.
 */
public final class DataFileWriter {
    /** What a partition must have gathered for a file to be opened early. */
    private static final long EARLY_BYTES = 1 << 20;

    /** Keeps the buffer's arrays far from the limit of an int, whatever the budget. */
    private static final long MAX_BUFFER_BYTES = 512 << 20;

    /** While finishing, a smaller row group is kept even if memory is refused, or every frame would be one. */
    private static final long LEAST_ROW_GROUP_HEAP_BYTES = 1 << 20;

    private static final long HAD_ITS_CHANCE = Long.MIN_VALUE;

    private final FileLayout layout;
    private final MemoryShare memory;
    private final PartitionIndex partitions;
    private final OutputFiles files;
    private final OpenPartitions open;
    private final SpilledRows spilled;
    private @Nullable RowBuffer buffer;

    /** For each partition, about the bytes that it got since the last spill; negative once it has been opened. */
    private long[] gathered = {};

    /** While finishing, the partition being written. */
    private int current = -1;

    private boolean ended;

    public DataFileWriter(FileLayout layout, MemoryShare memory) {
        this.layout = layout;
        this.memory = memory;
        this.partitions = new PartitionIndex(layout.partitioning());
        this.files = new OutputFiles(layout);
        this.open = new OpenPartitions(layout, partitions, files);
        this.spilled = new SpilledRows(layout);
    }

    /** Takes the block's rows, and leaves it empty. */
    public void write(RowBlock block) {
        requireNotEnded();
        if (block.rows() == 0) {
            return;
        }
        try {
            int[] partitionOfRow = partitions.assign(block);
            if (!layout.order().isSorted()) {
                openLargePartitions(block, partitionOfRow);
            }
            distribute(block, partitionOfRow);
            block.clear();
            if (bufferBytes() > MAX_BUFFER_BYTES) {
                spill();
            }
            boolean freed = true;
            while (!report() && freed) {
                freed = freeLargest();
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Frees as much heap as it can, now. */
    public void release() {
        if (ended) {
            return;
        }
        try {
            while (freeLargest()) {
                report();
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Writes the rows that wait, closes all files and deletes the spill files. */
    public List<DataFile> finish() {
        requireNotEnded();
        ended = true;
        try {
            if (!spilled.isEmpty()) {
                spill();
                while (open.flushLargest(0)) {
                    report();
                }
                spilled.drain(merging -> memory.hold(merging + heapBesidesMerge()), this::writeInOrder);
            } else if (buffer != null) {
                buffer.drain(partitions.count(), this::writeInOrder);
            }
            for (int partition : open.numbers()) {
                open.close(partition);
            }
            return files.take();
        } catch (IOException e) {
            throw failure(e);
        } finally {
            dropAllButFiles();
        }
    }

    /** Deletes every file that this writer made, also after {@link #finish}. It never throws, and may be repeated. */
    public void abort() {
        ended = true;
        files.deleteAll();
        dropAllButFiles();
    }

    private void dropAllButFiles() {
        buffer = null;
        open.abandon();
        spilled.delete();
        memory.hold(0);
    }

    private void openLargePartitions(RowBlock block, int[] partitionOfRow) throws IOException {
        if (gathered.length < partitions.count()) {
            gathered = Arrays.copyOf(gathered, 2 * partitions.count());
        }
        long bytes = block.dataBytes();
        long perRow = bytes / block.rows();
        boolean room = true;
        for (int partition : partitionOfRow) {
            gathered[partition] += perRow;
            if (room && gathered[partition] >= EARLY_BYTES) {
                room = open.makeRoom();
                if (room) {
                    openEarly(partition);
                }
            }
        }
        open.passed(bytes);
    }

    private void openEarly(int partition) throws IOException {
        gathered[partition] = HAD_ITS_CHANCE;
        open.open(partition);
        if (buffer != null) {
            buffer.take(partition, (frame, same) -> open.write(partition, new IndexedBlock(frame), 0, frame.rows()));
            if (buffer.isEmpty()) {
                buffer = null;
            }
        }
    }

    /** Writes the rows of open partitions, and buffers the others. */
    private void distribute(RowBlock block, int[] partitionOfRow) throws IOException {
        int[] opened = open.numbers();
        if (opened.length == 0) {
            buffer().addAll(block, partitionOfRow);
            return;
        }
        IndexedBlock rows = open.index(block);
        int first = partitionOfRow[0];
        if (Arrays.equals(partitionOfRow, 1, block.rows(), partitionOfRow, 0, block.rows() - 1)
                && Arrays.stream(opened).anyMatch(partition -> partition == first)) {
            open.write(first, rows, 0, block.rows());
            return;
        }
        int[] rest = new int[block.rows()];
        Arrays.setAll(rest, row -> row);
        int left = rest.length;
        int[] picks = new int[left];
        for (int partition : opened) {
            int picked = 0;
            int kept = 0;
            for (int i = 0; i < left; i++) {
                if (partitionOfRow[rest[i]] == partition) {
                    picks[picked++] = rest[i];
                } else {
                    rest[kept++] = rest[i];
                }
            }
            left = kept;
            if (picked > 0) {
                open.write(partition, rows, picks, picked);
            }
        }
        if (left > 0) {
            buffer().add(rows, partitionOfRow, rest, left);
        }
    }

    private void writeInOrder(RowBlock frame, int[] partitionOfRow) throws IOException {
        IndexedBlock rows = open.index(frame);
        for (int from = 0, to = 0; from < frame.rows(); from = to) {
            if (partitionOfRow[from] != current) {
                open.close(current);
                current = partitionOfRow[from];
            }
            while (to < frame.rows() && partitionOfRow[to] == current) {
                to++;
            }
            open.write(current, rows, from, to);
        }
        boolean freed = true;
        while (!report() && freed) {
            freed = open.flushLargest(LEAST_ROW_GROUP_HEAP_BYTES);
        }
    }

    /** Frees the largest thing that can be freed, and tells whether there was one. */
    private boolean freeLargest() throws IOException {
        return open.flushLargest(bufferBytes()) || spill() || open.dropScratch();
    }

    private boolean spill() throws IOException {
        RowBuffer full = buffer;
        if (full == null) {
            return false;
        }
        spilled.addRun(sink -> full.drain(partitions.count(), sink));
        buffer = null;
        Arrays.setAll(gathered, partition -> Math.min(0, gathered[partition]));
        return true;
    }

    private RowBuffer buffer() {
        if (buffer == null) {
            buffer = new RowBuffer(layout);
        }
        return buffer;
    }

    private long bufferBytes() {
        return buffer == null ? 0 : buffer.heapBytes();
    }

    private boolean report() {
        return memory.hold(spilled.heapBytes() + heapBesidesMerge());
    }

    private long heapBesidesMerge() {
        return bufferBytes() + open.heapBytes() + partitions.heapBytes() + files.heapBytes();
    }

    private void requireNotEnded() {
        if (ended) {
            throw new IllegalStateException("The writer for " + layout.tableName() + " has finished or been aborted");
        }
    }

    private IcebergException failure(IOException cause) {
        if (cause.getCause() instanceof IcebergException coded) {
            return Upload.restated("Cannot write data files to " + layout.tableName() + ". ", coded);
        }
        Throwable reason = cause.getCause() != null ? cause.getCause() : cause;
        return new IcebergException(
                ErrorCode.STORAGE_UNAVAILABLE,
                "Cannot write data files to " + layout.tableName() + ": " + reason,
                cause);
    }
}
