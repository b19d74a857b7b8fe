package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.RowBlock;
import java.io.IOException;

/** Takes rows that come in order of partition, then of the sort order, a frame of them at a time. */
@FunctionalInterface
interface FrameSink {
    /** Small, because a merge holds a frame of every run. Only its last row takes a frame far past it. */
    int FRAME_BYTES = 64 << 10;

    /** Both arguments are the caller's again on return. The array has each row's partition, and may be longer. */
    void accept(RowBlock frame, int[] partitions) throws IOException;
}
