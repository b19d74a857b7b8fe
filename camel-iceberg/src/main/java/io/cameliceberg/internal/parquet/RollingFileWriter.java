package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.IndexedBlock;
import io.cameliceberg.internal.column.NumberColumn;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import org.apache.iceberg.StructLike;
import org.jspecify.annotations.Nullable;

/** Writes the rows of one partition in the order given, and decides where row groups and files end. */
final class RollingFileWriter {
    /** A file this near its target is closed, rather than given a stub of a row group. */
    private static final double FULL = 0.9;

    /** A forecast from very regular rows must not let irregular ones overshoot without bound. */
    private static final double LEAST_SHRINKAGE = 0.1;

    /** Thousands of small row groups, as a small budget makes them, must not fill the heap with their footer. */
    private static final long MAX_FOOTER_HEAP_BYTES = 16 << 20;

    private final FileLayout layout;
    private final OutputFiles files;
    private final Supplier<PageBuffers> scratch;
    private final StructLike partition;
    private List<ValueEncoder> encoders = List.of();
    private @Nullable RowGroupWriter rowGroup;
    private RowTrace.@Nullable OfFile trace;

    /** Null until the first row group is whole, so that no stream is open before it is needed. */
    private @Nullable ParquetFile file;

    /** What a byte that was not yet compressed came to in the last row group. */
    private double shrinkage = 1;

    RollingFileWriter(FileLayout layout, OutputFiles files, Supplier<PageBuffers> scratch, StructLike partition) {
        this.layout = layout;
        this.files = files;
        this.scratch = scratch;
        this.partition = partition;
    }

    void write(IndexedBlock rows, int from, int to) throws IOException {
        FileLimits limits = layout.limits();
        while (from < to) {
            RowGroupWriter group = rowGroup != null ? rowGroup : startRowGroup();
            long limit = Math.min(limits.rowGroupBytes(), limits.fileBytes() - (file == null ? 0 : file.size()));
            int end = RowSpans.reaching(Math.max(limit - forecast(group), limit / 16), from, to, rows::dataBytes);
            group.write(rows, from, end);
            if (trace != null) {
                trace.add(((NumberColumn) rows.block().column(encoders.size())).values(), from, end);
            }
            if (forecast(group) >= limit) {
                flush();
            }
            from = end;
        }
    }

    private RowGroupWriter startRowGroup() {
        if (file == null) {
            encoders =
                    layout.fileSchema().leaves().stream().map(ValueEncoder::of).toList();
            RowTrace tracing = layout.trace();
            trace = tracing == null ? null : tracing.begin();
        }
        rowGroup = new RowGroupWriter(layout, encoders, scratch.get());
        return rowGroup;
    }

    private long forecast(RowGroupWriter group) {
        return group.compressedBytes() + (long) (shrinkage * group.rawBytes());
    }

    /** Ends the row group, and the file if that fills it. */
    void flush() throws IOException {
        if (rowGroup == null) {
            return;
        }
        if (file == null) {
            file = files.create(partition);
        }
        long compressed = rowGroup.compressedBytes();
        double raw = Math.max(1, rowGroup.rawBytes());
        shrinkage = Math.max(LEAST_SHRINKAGE, Math.min(1, (file.append(rowGroup) - compressed) / raw));
        rowGroup = null;
        if (file.size() >= FULL * layout.limits().fileBytes() || file.heapBytes() > MAX_FOOTER_HEAP_BYTES) {
            closeFile();
        }
    }

    void close() throws IOException {
        flush();
        closeFile();
    }

    private void closeFile() throws IOException {
        if (file != null) {
            files.close(file, partition, encoders);
            if (trace != null) {
                trace.end(file.location());
            }
            file = null;
        }
    }

    /** The heap that {@link #flush} frees. */
    long rowGroupHeapBytes() {
        return rowGroup == null ? 0 : rowGroup.heapBytes();
    }

    long heapBytes() {
        return rowGroupHeapBytes() + (file == null ? 0 : file.heapBytes());
    }
}
