package io.cameliceberg.internal.format;

import io.cameliceberg.internal.format.parquet.FileBytes;
import io.cameliceberg.internal.format.parquet.ParquetFile;
import io.cameliceberg.internal.format.parquet.ParquetTokens;
import io.cameliceberg.internal.memory.HeapLimits;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads a body that is a Parquet file, one row at a time. Between two rows, others may be taken from its {@link #parquet} file. */
final class ParquetRowReader implements RowReader {
    private static final byte[] NO_BYTES = {};

    private final ParquetFile file;
    private final FileBytes bytes;
    private final Row row;
    private final ReadLimits limits;
    private final WriterSchema schema;
    private final boolean hasDeadLetters;

    /** With dead letters, a row that is too large is read whole for its letter, as long as the heap allows that. */
    private final ReadLimits hardLimits;

    private ParquetRowReader(FileBytes bytes, Row row, ReadLimits limits, boolean hasDeadLetters) {
        this.bytes = bytes;
        this.row = row;
        this.limits = limits;
        this.hasDeadLetters = hasDeadLetters;
        this.file = new ParquetFile(bytes, limits, row.tokens().memory()::reserve);
        this.schema = WriterSchema.exact(
                file.root().type() instanceof Types.StructType struct ? struct : Types.StructType.of());
        int letterBytes = (int) Math.min(ReadLimits.HIGHEST.maxRowBytes(), HeapLimits.HEAP_BYTES / 16);
        this.hardLimits = hasDeadLetters
                ? new ReadLimits(Math.max(limits.maxRowBytes(), letterBytes), limits.maxDepth())
                : limits;
    }

    /** @param path the file that holds exactly the body, if there is one */
    static ParquetRowReader open(
            ByteWindow body,
            @Nullable Path path,
            Row row,
            ReadLimits limits,
            Path spillDirectory,
            boolean hasDeadLetters)
            throws IOException {
        FileBytes bytes;
        if (!body.mayHaveMore()) {
            bytes = FileBytes.of(body.bytes, body.position, body.limit);
        } else {
            bytes = path == null ? FileBytes.spool(body.asStream(), spillDirectory) : FileBytes.of(path);
        }
        try {
            return new ParquetRowReader(bytes, row, limits, hasDeadLetters);
        } catch (RuntimeException | Error failure) {
            try (bytes) {
                throw failure;
            }
        }
    }

    @Override
    public boolean next() {
        if (file.rowsInGroup() == 0) {
            return false;
        }
        RowFault fault;
        try {
            fault = ParquetTokens.readRow(file, new RowBuilder(row, NO_BYTES, hardLimits));
        } catch (RowFault halfRead) {
            // No dead letter could hold the row, so the whole file must stay with its source.
            throw new BodyFault(
                    halfRead.code(), "its row " + (file.rowsRead() + 1) + " cannot be read: " + halfRead.getMessage());
        }
        if (row.size() > limits.maxRowBytes()) {
            fault = limits.tooLarge();
        }
        if (hasDeadLetters) {
            row.keepOriginal(new ParquetLetter(row.tokens().copy(NO_BYTES, 0), schema.columns()));
        }
        row.setWriterSchema(schema);
        if (fault != null) {
            row.reject(fault);
        }
        return true;
    }

    @Override
    public ParquetFile parquet() {
        return file;
    }

    @Override
    public void close() throws IOException {
        bytes.close();
    }
}
