package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.IndexedBlock;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.memory.TempFile;
import io.cameliceberg.internal.parquet.RowBuffer.FrameSink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * The rows that did not fit in memory: an external merge sort by partition and sort order.
 *
 * <p>Each spill appends one ordered <em>run</em> to a temporary file. A run is a series of frames, and a frame is its
 * length, its rows, and the partition of each. At the end the runs are merged, in several passes if they are too many
 * to read side by side.
 */
final class SpilledRows {
    private static final long MAX_MERGE_BYTES = 32 << 20;

    /** Taken even when memory is short: with less, the passes would be too many. */
    private static final long MIN_MERGE_BYTES = 1 << 20;

    /** The bytes {@code [start, end)} of the file, and the heap that reading its largest frame takes. */
    private record Run(long start, long end, long heapBytes) {}

    /** Gives its rows, in order, to a sink. */
    @FunctionalInterface
    interface FrameSource {
        void emitTo(FrameSink sink) throws IOException;
    }

    private final FileLayout layout;
    private final List<Run> runs = new ArrayList<>();
    private @Nullable TempFile file;
    private long largestFrameBytes;
    private long mergeBytes;

    SpilledRows(FileLayout layout) {
        this.layout = layout;
    }

    boolean isEmpty() {
        return file == null;
    }

    void addRun(FrameSource source) throws IOException {
        if (file == null) {
            file = TempFile.create(layout.spillDirectory);
        }
        TempFile target = file;
        long start = target.size();
        ByteSink scratch = new ByteSink();
        largestFrameBytes = 0;
        source.emitTo((frame, partitions) -> {
            int length = frame.serializedBytes() + Integer.BYTES * frame.rows();
            ByteBuffer bytes =
                    ByteBuffer.wrap(scratch.reserve(Integer.BYTES + length)).order(ByteOrder.LITTLE_ENDIAN);
            frame.writeTo(bytes.putInt(length));
            bytes.asIntBuffer().put(partitions, 0, frame.rows());
            target.write(bytes.array(), 0, Integer.BYTES + length);
            long keyBytes = (long) layout.order.keyHeapBytesPerRow() * frame.rows();
            largestFrameBytes = Math.max(largestFrameBytes, frame.heapBytes() + length / 2 + keyBytes);
        });
        runs.add(new Run(start, target.size(), largestFrameBytes));
    }

    /**
     * Hands over all rows in order, and deletes the file.
     *
     * @param memory is told the bytes of the merge alone
     */
    void drain(MemoryShare memory, FrameSink sink) throws IOException {
        long needed = runs.stream().mapToLong(Run::heapBytes).sum();
        mergeBytes = MIN_MERGE_BYTES;
        // Asking for twice the next step leaves as much again for the row group that the rows go to.
        while (mergeBytes < Math.min(needed, MAX_MERGE_BYTES) && memory.hold(4 * mergeBytes)) {
            mergeBytes *= 2;
        }
        while (file != null) {
            List<List<Run>> groups = groups(List.copyOf(runs));
            try (TempFile input = file) {
                file = null;
                runs.clear();
                if (groups.size() == 1) {
                    merge(input, groups.get(0), sink);
                } else {
                    // Each group becomes one run of a new file.
                    for (List<Run> group : groups) {
                        memory.hold(mergeBytes);
                        addRun(frames -> merge(input, group, frames));
                    }
                }
            }
        }
        mergeBytes = 0;
    }

    /** Groups neighbouring runs that fit in memory together. A group has at least two, so that every pass gains. */
    private List<List<Run>> groups(List<Run> all) {
        List<List<Run>> groups = new ArrayList<>();
        int from = 0;
        long bytes = 0;
        for (int i = 0; i < all.size(); i++) {
            if (i - from >= 2 && bytes + all.get(i).heapBytes() > mergeBytes) {
                groups.add(all.subList(from, i));
                from = i;
                bytes = 0;
            }
            bytes += all.get(i).heapBytes();
        }
        groups.add(all.subList(from, all.size()));
        return groups;
    }

    private void merge(TempFile input, List<Run> group, FrameSink sink) throws IOException {
        ByteSink scratch = new ByteSink();
        PriorityQueue<RunReader> others = new PriorityQueue<>(RunReader::compare);
        for (Run run : group) {
            RunReader reader = new RunReader(layout, input, run, scratch);
            if (reader.nextFrame()) {
                others.add(reader);
            }
        }
        MergedFrame merged = new MergedFrame(layout);
        for (RunReader first = others.poll(); first != null; ) {
            boolean hasRow = first.take(merged);
            if (!hasRow) {
                first.copyTaken(merged);
                hasRow = first.nextFrame();
            }
            if (merged.isFull() || (!hasRow && others.isEmpty())) {
                first.copyTaken(merged);
                others.forEach(reader -> reader.copyTaken(merged));
                merged.emitTo(sink);
            }
            if (!hasRow) {
                first = others.poll();
            } else if (!others.isEmpty() && first.compare(others.element()) > 0) {
                RunReader next = others.poll();
                others.add(first);
                first = next;
            }
        }
    }

    long heapBytes() {
        return mergeBytes;
    }

    void delete() {
        if (file != null) {
            file.close();
            file = null;
        }
        mergeBytes = 0;
    }

    /** Reads one run. Readers compare by their next rows, and on a tie by their runs, which keeps the sort stable. */
    private static final class RunReader {
        private final RowOrder order;
        private final TempFile file;
        private final ByteSink scratch;
        private final Run run;
        private final RowBlock frame;
        private long position;
        private IndexedBlock index;
        private TransformKeys[] keys = {};
        private int[] partitions = {};
        private int rowBytes;
        private int row;

        /** The rows from this one up to {@link #row} are taken, but not yet copied to the merged frame. */
        private int firstTaken;

        private int[] placeOfRow = {};

        RunReader(FileLayout layout, TempFile file, Run run, ByteSink scratch) {
            this.order = layout.order;
            this.file = file;
            this.scratch = scratch;
            this.run = run;
            this.position = run.start();
            this.frame = layout.newBlock();
            this.index = new IndexedBlock(frame);
        }

        /** Reads the next frame, and tells whether there was one. The rows taken must have been copied. */
        boolean nextFrame() throws IOException {
            if (position == run.end()) {
                return false;
            }
            ByteBuffer bytes = read(read(Integer.BYTES).getInt());
            frame.readFrom(bytes);
            partitions = new int[frame.rows()];
            bytes.asIntBuffer().get(partitions);
            index = new IndexedBlock(frame);
            keys = order.keys(frame);
            rowBytes = bytes.limit() / frame.rows();
            placeOfRow = new int[frame.rows()];
            firstTaken = 0;
            row = 0;
            return true;
        }

        private ByteBuffer read(int length) throws IOException {
            byte[] bytes = scratch.reserve(length);
            file.read(position, bytes, 0, length);
            position += length;
            return ByteBuffer.wrap(bytes, 0, length).order(ByteOrder.LITTLE_ENDIAN);
        }

        int compare(RunReader other) {
            int result = Integer.compare(partitions[row], other.partitions[other.row]);
            if (result == 0) {
                result = order.compare(keys, row, other.keys, other.row);
            }
            return result != 0 ? result : Long.compare(run.start(), other.run.start());
        }

        /** Gives the next row the next place in the merged frame, and tells whether this frame has another. */
        boolean take(MergedFrame merged) {
            placeOfRow[row] = merged.nextPlace(partitions[row], rowBytes);
            return ++row < frame.rows();
        }

        void copyTaken(MergedFrame merged) {
            if (firstTaken < row) {
                merged.fill(index, firstTaken, row, placeOfRow);
                firstTaken = row;
            }
        }
    }

    /**
     * A frame that a merge puts together. Rows get their places one by one, but are copied later in one span from each
     * run and then put in order a column at a time, which costs a fraction of copying each row across all columns.
     */
    private static final class MergedFrame {
        private final RowBlock spans;
        private final RowBlock ordered;
        private int[] partitions = new int[64];
        private int[] rowOfPlace = new int[64];
        private int places;
        private long bytes;

        MergedFrame(FileLayout layout) {
            this.spans = layout.newBlock();
            this.ordered = layout.newBlock();
        }

        int nextPlace(int partition, int estimatedBytes) {
            if (places == partitions.length) {
                partitions = Arrays.copyOf(partitions, 2 * places);
                rowOfPlace = Arrays.copyOf(rowOfPlace, 2 * places);
            }
            partitions[places] = partition;
            bytes += estimatedBytes;
            return places++;
        }

        /** Copies in the rows {@code [from, to)}, which have their places. */
        void fill(IndexedBlock source, int from, int to, int[] placeOfRow) {
            for (int row = from; row < to; row++) {
                rowOfPlace[placeOfRow[row]] = spans.rows() + row - from;
            }
            source.copy(from, to, spans);
            // The estimates are means, which can hide a huge row. Such a row ends its frame, and so is copied at once.
            bytes = Math.max(bytes, spans.dataBytes());
        }

        boolean isFull() {
            return bytes >= RowBuffer.FRAME_BYTES;
        }

        /** Hands over the rows, which must all have been copied in, and starts anew. */
        void emitTo(FrameSink sink) throws IOException {
            new IndexedBlock(spans).gather(rowOfPlace, 0, places, ordered);
            sink.accept(ordered, partitions);
            spans.clear();
            ordered.clear();
            places = 0;
            bytes = 0;
        }
    }
}
