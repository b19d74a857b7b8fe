package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.IndexedBlock;
import io.cameliceberg.internal.column.RowBlock;
import java.io.IOException;
import java.util.Arrays;

/**
 * A frame that a merge puts together. Rows get their places one by one, but are copied later in one span from each
 * run and then put in order a column at a time, which costs a fraction of copying each row across all columns.
 */
final class MergedFrame {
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
        return bytes >= FrameSink.FRAME_BYTES;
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
