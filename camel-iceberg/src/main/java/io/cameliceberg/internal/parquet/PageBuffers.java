package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.IndexedBlock;
import io.cameliceberg.internal.column.RowBlock;
import org.jspecify.annotations.Nullable;

/** What a page needs only while it is encoded. All the columns and files of a writer share one. */
final class PageBuffers {
    private final ByteSink page = new ByteSink();
    private final PageCompressor compressor;
    private int[] ints = {};
    private @Nullable IndexedBlock index;
    private @Nullable RowBlock sparePages;

    PageBuffers(Codec codec) {
        this.compressor = new PageCompressor(codec);
    }

    /** The index of a block, good until the next call. */
    IndexedBlock index(RowBlock block) {
        if (index == null) {
            index = new IndexedBlock(block);
        } else {
            index.turnTo(block);
        }
        return index;
    }

    /** An empty block for the pages of a row group: if possible, the one that the last has left. */
    RowBlock takePages(FileLayout layout) {
        RowBlock pages = sparePages == null ? layout.newBlock() : sparePages;
        sparePages = null;
        return pages;
    }

    void leavePages(RowBlock pages) {
        sparePages = pages;
    }

    void dropPages() {
        sparePages = null;
    }

    ByteSink emptyPage() {
        page.resize(0);
        return page;
    }

    int[] ints(int count) {
        if (ints.length < count) {
            ints = new int[count + (count >> 2)];
        }
        return ints;
    }

    PageCompressor compressor() {
        return compressor;
    }

    long heapBytes() {
        return page.array().length
                + (long) Integer.BYTES * ints.length
                + compressor.heapBytes()
                + (sparePages == null ? 0 : sparePages.heapBytes());
    }
}
