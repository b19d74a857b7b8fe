package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.IndexedBlock;
import io.cameliceberg.internal.column.RowBlock;
import java.io.IOException;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;

/** A row group, which is in memory until it is whole. */
final class RowGroupWriter {
    private final ColumnChunkPageWriteStore store;
    private final ColumnChunkWriter[] chunks;
    private final PageBuffers scratch;
    private final RowBlock pages;
    private long rows;

    RowGroupWriter(FileLayout layout, List<ValueEncoder> encoders, PageBuffers scratch) {
        FileSchema schema = layout.fileSchema();
        this.store = new ColumnChunkPageWriteStore(
                scratch.compressor(),
                schema.message(),
                HeapByteBufferAllocator.getInstance(),
                ParquetProperties.DEFAULT_COLUMN_INDEX_TRUNCATE_LENGTH,
                ParquetProperties.DEFAULT_PAGE_WRITE_CHECKSUM_ENABLED);
        this.scratch = scratch;
        this.pages = scratch.takePages(layout);
        this.chunks = new ColumnChunkWriter[encoders.size()];
        for (int i = 0; i < chunks.length; i++) {
            chunks[i] = new ColumnChunkWriter(
                    schema.leaves().get(i), encoders.get(i), pages.column(i), layout.limits(), scratch, store);
        }
    }

    void write(IndexedBlock source, int from, int to) throws IOException {
        for (int i = 0; i < chunks.length; i++) {
            chunks[i].write(source.column(i), from, to);
        }
        rows += to - from;
    }

    void flushTo(ParquetFileWriter file) throws IOException {
        for (ColumnChunkWriter chunk : chunks) {
            chunk.finish();
        }
        file.startBlock(rows);
        store.flushToFileWriter(file);
        file.endBlock();
        store.close();
        scratch.leavePages(pages);
    }

    long compressedBytes() {
        return sum(ColumnChunkWriter::compressedBytes);
    }

    long rawBytes() {
        return sum(ColumnChunkWriter::rawBytes);
    }

    long heapBytes() {
        return sum(ColumnChunkWriter::heapBytes);
    }

    long footerHeapBytes() {
        return sum(ColumnChunkWriter::footerHeapBytes);
    }

    private long sum(ToLongFunction<ColumnChunkWriter> size) {
        long total = 0;
        for (ColumnChunkWriter chunk : chunks) {
            total += size.applyAsLong(chunk);
        }
        return total;
    }
}
