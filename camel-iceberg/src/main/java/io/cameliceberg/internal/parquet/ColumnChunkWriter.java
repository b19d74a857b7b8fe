package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.Column;
import io.cameliceberg.internal.column.IndexedColumn;
import java.io.IOException;
import java.util.function.Supplier;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageWriter;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.statistics.geospatial.GeospatialStatistics;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.io.api.Binary;
import org.jspecify.annotations.Nullable;

/** One column of a row group. It gathers a page's worth of rows, then encodes them at once. */
final class ColumnChunkWriter {
    /** What Parquet's own writer calls dictionary encoding in V1 pages, and so what every reader knows. */
    @SuppressWarnings("deprecation")
    private static final Encoding DICTIONARY = Encoding.PLAIN_DICTIONARY;

    private static final int CHUNK_HEAP_BYTES = 1200;
    private static final int PAGE_INDEX_HEAP_BYTES = 160;

    private final Leaf leaf;
    private final ValueEncoder encoder;
    private final FileLimits limits;
    private final PageBuffers scratch;
    private final ColumnChunkPageWriteStore store;
    private final PageWriter pages;
    private final Column page;
    private final @Nullable BloomFilter bloomFilter;

    /** Null once the chunk has fallen back to the plain encoding. */
    private @Nullable ValueDictionary dictionary;

    /** The values of the dictionary that written pages refer to. */
    private int usedIds;

    private long dictionaryPageBytes;
    private int pageCount;
    private long boundsBytes;

    ColumnChunkWriter(
            Leaf leaf,
            ValueEncoder encoder,
            Column page,
            FileLimits limits,
            PageBuffers scratch,
            ColumnChunkPageWriteStore store) {
        this.leaf = leaf;
        this.encoder = encoder;
        this.page = page;
        this.limits = limits;
        this.scratch = scratch;
        this.store = store;
        this.pages = store.getPageWriter(leaf.descriptor());
        this.dictionary = leaf.dictionary() ? encoder.newDictionary() : null;
        Supplier<BloomFilter> filters = leaf.bloomFilter();
        this.bloomFilter = filters == null ? null : filters.get();
    }

    void write(IndexedColumn source, int from, int to) throws IOException {
        while (from < to) {
            int most = from + Math.min(to - from, limits.pageRows() - page.rows());
            int end = RowSpans.reaching(limits.pageBytes() - page.dataBytes(), from, most, source::dataBytes);
            source.copy(from, end, page);
            if (page.rows() == limits.pageRows() || page.dataBytes() >= limits.pageBytes()) {
                writePage();
            }
            from = end;
        }
    }

    void finish() throws IOException {
        if (page.rows() > 0) {
            writePage();
        }
        closeDictionary();
        if (bloomFilter != null) {
            store.getBloomFilterWriter(leaf.descriptor()).writeBloomFilter(bloomFilter);
        }
    }

    private void writePage() throws IOException {
        ByteSink out = scratch.emptyPage();
        if (page.maxRepetition() > 0) {
            writeLevels(page.repetitions(), page.maxRepetition(), page.entries() == page.rows(), out);
        }
        if (page.maxDefinition() > 0) {
            writeLevels(page.definitions(), page.maxDefinition(), page.entries() == page.valueCount(), out);
        }
        int[] ids = writeIds(out);
        if (ids == null) {
            encoder.writePlain(page, out);
        }
        if (bloomFilter != null) {
            encoder.addTo(bloomFilter, page);
        }
        Encoding encoding = ids == null ? Encoding.PLAIN : DICTIONARY;
        // Size histograms and Parquet's own bounding boxes are optional, and Iceberg's readers use neither.
        GeospatialStatistics noBox = GeospatialStatistics.noopBuilder().build();
        pages.writePage(
                out.view(),
                page.entries(),
                page.rows(),
                statistics(ids),
                null,
                noBox,
                Encoding.RLE,
                Encoding.RLE,
                encoding);
        pageCount++;
        page.clear();
        if (ids == null) {
            closeDictionary();
        }
    }

    private void writeLevels(byte[] levels, int maxLevel, boolean allEqual, ByteSink out) {
        out.writeInt(0);
        int start = out.size();
        int count = page.entries();
        if (allEqual) {
            RleHybridEncoding.writeRun(levels[0] & 0xFF, count, RleHybridEncoding.bitWidth(maxLevel), out);
        } else {
            int[] widened = scratch.ints(count);
            for (int i = 0; i < count; i++) {
                widened[i] = levels[i] & 0xFF;
            }
            RleHybridEncoding.write(widened, count, RleHybridEncoding.bitWidth(maxLevel), out);
        }
        ByteSink.setInt(out.array(), start - Integer.BYTES, out.size() - start);
    }

    /**
     * Writes the page's values as ids and returns those, or writes nothing. As in Parquet's writer, a dictionary must
     * pay for itself on the first page, and serves until it is full.
     */
    private int @Nullable [] writeIds(ByteSink out) {
        if (dictionary == null
                || (pageCount == 0 && !DictionaryOdds.areGood(page, encoder, limits.dictionaryBytes(), scratch))) {
            return null;
        }
        int[] ids = scratch.ints(page.valueCount());
        if (!dictionary.encode(page, ids, limits.dictionaryBytes()) || dictionary.size() == 0) {
            return null;
        }
        int start = out.size();
        int bitWidth = RleHybridEncoding.bitWidth(dictionary.size() - 1);
        out.write(bitWidth);
        RleHybridEncoding.write(ids, page.valueCount(), bitWidth, out);
        if (pageCount == 0 && out.size() - start + dictionary.plainBytes() >= encoder.plainBytes(page)) {
            out.resize(start);
            return null;
        }
        usedIds = dictionary.size();
        return ids;
    }

    private Statistics<?> statistics(int @Nullable [] ids) {
        Statistics<?> statistics = Statistics.createStats(leaf.descriptor().getPrimitiveType());
        statistics.incrementNumNulls(page.entries() - page.valueCount());
        encoder.measure(page, ids, usedIds, statistics);
        if (!leaf.statistics()) {
            return Statistics.noopStats(leaf.descriptor().getPrimitiveType());
        }
        if (statistics.genericGetMin() instanceof Binary min && statistics.genericGetMax() instanceof Binary max) {
            boundsBytes = Math.max(boundsBytes, (long) min.length() + max.length());
        }
        return statistics;
    }

    private void closeDictionary() throws IOException {
        if (dictionary != null && usedIds > 0) {
            ByteSink out = scratch.emptyPage();
            dictionary.write(usedIds, out);
            dictionaryPageBytes = out.size();
            pages.writeDictionaryPage(new DictionaryPage(out.view(), usedIds, DICTIONARY));
        }
        dictionary = null;
    }

    /** The size of the finished pages, as they will be in the file. */
    long compressedBytes() {
        return pages.getMemSize();
    }

    /** The size, before encoding and compression, of all else. */
    long rawBytes() {
        return page.dataBytes() + (dictionary == null ? dictionaryPageBytes : dictionary.plainBytes());
    }

    long heapBytes() {
        return footerHeapBytes()
                + pages.allocatedSize()
                + page.heapBytes()
                + (dictionary == null ? dictionaryPageBytes : dictionary.heapBytes());
    }

    /** The part of the heap that Parquet keeps until the file is closed. */
    long footerHeapBytes() {
        return CHUNK_HEAP_BYTES
                + (long) PAGE_INDEX_HEAP_BYTES * pageCount
                + boundsBytes
                + (bloomFilter == null ? 0 : bloomFilter.getBitsetSize());
    }
}
