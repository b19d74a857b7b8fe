package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.IndexedBlock;
import io.cameliceberg.internal.column.RowBlock;
import java.io.IOException;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Rows of any partitions that wait in memory. They come out ordered by partition, and then by the sort order. */
final class RowBuffer {
    /** Ordered rows are handed over in frames of about this size. It is small, since a merge holds one of every run. */
    static final int FRAME_BYTES = 64 << 10;

    /** In place of the partition of a row that has been taken out. */
    private static final int TAKEN = -1;

    /** Takes ordered rows, a frame at a time. */
    @FunctionalInterface
    interface FrameSink {
        /** It must keep neither argument. The array has the partition of each row, and may be longer than the frame. */
        void accept(RowBlock frame, int[] partitions) throws IOException;
    }

    private final FileLayout layout;
    private final RowBlock rows;
    private final IndexedBlock index;
    private int[] partitionOfRow = {};
    private int[] rowBytes = {};
    private int waiting;

    RowBuffer(FileLayout layout) {
        this.layout = layout;
        this.rows = layout.newBlock();
        this.index = new IndexedBlock(rows);
    }

    void addAll(RowBlock block, int[] partitions) {
        System.arraycopy(partitions, 0, reserve(block.rows()), rows.rows(), block.rows());
        rows.append(block);
        waiting += block.rows();
    }

    /** Adds the rows {@code picks[0..count)}. */
    void add(IndexedBlock block, int[] partitions, int[] picks, int count) {
        int[] target = reserve(count);
        for (int i = 0; i < count; i++) {
            target[rows.rows() + i] = partitions[picks[i]];
        }
        block.gather(picks, 0, count, rows);
        waiting += count;
    }

    private int[] reserve(int more) {
        int needed = rows.rows() + more;
        if (needed > partitionOfRow.length) {
            partitionOfRow = Arrays.copyOf(partitionOfRow, needed + (rows.rows() >> 1));
        }
        return partitionOfRow;
    }

    boolean isEmpty() {
        return waiting == 0;
    }

    /** Hands over the rows of one partition, unsorted. Their memory is freed only with the buffer. */
    void take(int partition, FrameSink sink) throws IOException {
        int[] picks = IntStream.range(0, rows.rows())
                .filter(row -> partitionOfRow[row] == partition)
                .toArray();
        emit(picks, sink);
        for (int row : picks) {
            partitionOfRow[row] = TAKEN;
        }
        waiting -= picks.length;
    }

    /** Hands over all rows, in order. The buffer is of no use afterwards. */
    void drain(int partitionCount, FrameSink sink) throws IOException {
        // A counting sort by partition: next[p] is where the next row of partition p goes.
        int[] next = new int[partitionCount + 1];
        for (int row = 0; row < rows.rows(); row++) {
            if (partitionOfRow[row] != TAKEN) {
                next[partitionOfRow[row] + 1]++;
            }
        }
        for (int partition = 1; partition < next.length; partition++) {
            next[partition] += next[partition - 1];
        }
        int[] picks = new int[waiting];
        for (int row = 0; row < rows.rows(); row++) {
            if (partitionOfRow[row] != TAKEN) {
                picks[next[partitionOfRow[row]]++] = row;
            }
        }
        if (layout.order.isSorted()) {
            TransformKeys[] keys = layout.order.keys(rows);
            int[] spare = new int[waiting];
            for (int partition = 0, from = 0; partition < partitionCount; from = next[partition++]) {
                layout.order.sort(keys, picks, from, next[partition], spare);
            }
        }
        emit(picks, sink);
    }

    private void emit(int[] picks, FrameSink sink) throws IOException {
        if (picks.length == 0) {
            return;
        }
        index.update();
        int[] sizes = measure();
        RowBlock frame = layout.newBlock();
        for (int from = 0, to = 0; from < picks.length; from = to) {
            for (long bytes = 0; to < picks.length && bytes < FRAME_BYTES; to++) {
                bytes += sizes[picks[to]];
            }
            int[] partitions = new int[to - from];
            for (int i = from; i < to; i++) {
                partitions[i - from] = partitionOfRow[picks[i]];
            }
            frame.clear();
            index.gather(picks, from, to, frame);
            sink.accept(frame, partitions);
        }
    }

    /** The bytes of each row. Rows are measured once, however often some are taken. */
    private int[] measure() {
        int measured = rowBytes.length;
        rowBytes = Arrays.copyOf(rowBytes, rows.rows());
        index.addRowBytes(measured, rowBytes);
        return rowBytes;
    }

    /** Includes what draining will take, since that happens just when memory is short. */
    long heapBytes() {
        long perRow = 3L * Integer.BYTES + layout.order.keyHeapBytesPerRow();
        return rows.heapBytes()
                + index.heapBytes()
                + (long) Integer.BYTES * partitionOfRow.length
                + perRow * rows.rows();
    }
}
