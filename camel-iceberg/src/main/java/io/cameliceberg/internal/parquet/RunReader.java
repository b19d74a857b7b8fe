package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.IndexedBlock;
import io.cameliceberg.internal.column.RowBlock;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;

/** A position in a run. Readers are ordered by their next rows, and on a tie by their runs, which keeps a sort stable. */
final class RunReader {
    private final RowOrder order;
    private final FileChannel channel;
    private final ByteSink scratch;
    private final SpillFile.Run run;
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

    RunReader(FileLayout layout, FileChannel channel, SpillFile.Run run, ByteSink scratch) {
        this.order = layout.order();
        this.channel = channel;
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
        ByteBuffer buffer = ByteBuffer.wrap(scratch.reserve(length)).order(ByteOrder.LITTLE_ENDIAN);
        while (buffer.position() < length) {
            int read = channel.read(SpillFile.nextPart(buffer, length), position);
            if (read < 0) {
                throw new EOFException("A spill file is shorter than it was written");
            }
            position += read;
        }
        return buffer.flip();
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
