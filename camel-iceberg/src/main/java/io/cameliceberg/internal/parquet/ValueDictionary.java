package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.Column;

/** The distinct values of a column chunk, numbered in order of first appearance. */
sealed interface ValueDictionary permits NumberDictionary, BytesDictionary {
    /**
     * Finds or adds each value of a page.
     *
     * @return false if it gave up because the dictionary outgrew {@code maxBytes}
     */
    boolean encode(Column page, int[] ids, long maxBytes);

    int size();

    /** The size of all values in the plain encoding. */
    long plainBytes();

    /** Writes the first values in the plain encoding. */
    void write(int count, ByteSink out);

    long heapBytes();
}
