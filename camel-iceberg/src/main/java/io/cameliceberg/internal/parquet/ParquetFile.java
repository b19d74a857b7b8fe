package io.cameliceberg.internal.parquet;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FieldMetrics;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;

/** A data file in storage that takes whole row groups. */
final class ParquetFile {
    /** About what a column chunk adds to the footer and the page indexes. */
    private static final int CHUNK_FOOTER_BYTES = 120;

    private final FileLayout layout;
    private final String location;
    private final StorageStream stream;
    private final ParquetFileWriter writer;
    private long footerBytes;
    private long heapBytes = StorageStream.BUFFER_BYTES;

    ParquetFile(FileLayout layout, String location, StorageStream stream) throws IOException {
        this.layout = layout;
        this.location = location;
        this.stream = stream;
        this.writer = new ParquetFileWriter(
                stream,
                layout.fileSchema().message(),
                ParquetFileWriter.Mode.CREATE,
                layout.limits().rowGroupBytes(),
                0,
                ParquetProperties.DEFAULT_COLUMN_INDEX_TRUNCATE_LENGTH,
                // Iceberg's bounds come from these statistics, and are cut by its own rules.
                Integer.MAX_VALUE,
                ParquetProperties.DEFAULT_PAGE_WRITE_CHECKSUM_ENABLED);
        writer.start();
    }

    /** Returns the bytes that the row group took. */
    long append(RowGroupWriter rowGroup) throws IOException {
        long start = stream.getPos();
        rowGroup.flushTo(writer);
        footerBytes += (long) CHUNK_FOOTER_BYTES * layout.fileSchema().leaves().size();
        heapBytes += rowGroup.footerHeapBytes();
        return stream.getPos() - start;
    }

    /** About the size that the file would have if it were closed now. */
    long size() {
        return stream.getPos() + footerBytes;
    }

    long heapBytes() {
        return heapBytes;
    }

    DataFile close(StructLike partition, List<ValueEncoder> encoders) throws IOException {
        writer.end(layout.fileSchema().footerProperties());
        ParquetMetadata footer = writer.getFooter();
        Stream<FieldMetrics<?>> measured = encoders.stream()
                .<FieldMetrics<?>>map(ValueEncoder::fileMetrics)
                .filter(Objects::nonNull);
        return layout.describe(partition)
                .withPath(location)
                .withFileSizeInBytes(stream.getPos())
                .withMetrics(ParquetUtil.footerMetrics(
                        footer, measured, layout.fileSchema().metrics()))
                .withSplitOffsets(ParquetUtil.getSplitOffsets(footer))
                .build();
    }

    String location() {
        return location;
    }

    StorageStream stream() {
        return stream;
    }
}
