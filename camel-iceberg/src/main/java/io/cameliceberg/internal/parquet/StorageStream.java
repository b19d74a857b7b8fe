package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.storage.StoreOutputFile;
import io.cameliceberg.internal.storage.Upload;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import org.apache.iceberg.io.FileIO;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * A new file of a {@code FileIO}, as Parquet wants it. It buffers, since a footer comes a byte at a time, and turns the
 * unchecked failures of storage clients into {@link IOException}, which tells them from faults of our own.
 */
final class StorageStream extends PositionOutputStream implements OutputFile {
    static final int BUFFER_BYTES = 32 << 10;

    private final String location;
    private final OutputStream target;
    private final byte[] buffer = new byte[BUFFER_BYTES];
    private int buffered;
    private long drained;
    private boolean closed;

    StorageStream(FileIO io, String location, Path spillDirectory) throws IOException {
        this.location = location;
        try {
            org.apache.iceberg.io.OutputFile file = io.newOutputFile(location);
            // The name is unique, and create() would cost an object store a request to prove it.
            this.target =
                    file instanceof StoreOutputFile object ? object.upload(spillDirectory) : file.createOrOverwrite();
        } catch (RuntimeException e) {
            throw failure(e);
        }
    }

    String location() {
        return location;
    }

    /** Null unless the file goes to an object store. Then {@link #close} does not wait for it to arrive. */
    @Nullable
    Upload upload() {
        return target instanceof Upload upload ? upload : null;
    }

    @Override
    public long getPos() {
        return drained + buffered;
    }

    @Override
    public void write(int value) throws IOException {
        if (buffered == buffer.length) {
            drain();
        }
        buffer[buffered++] = (byte) value;
    }

    @Override
    public void write(byte[] bytes, int from, int length) throws IOException {
        for (int end = from + length; from < end; ) {
            if (buffered == buffer.length) {
                drain();
            }
            int part = Math.min(end - from, buffer.length - buffered);
            System.arraycopy(bytes, from, buffer, buffered, part);
            buffered += part;
            from += part;
        }
    }

    private void drain() throws IOException {
        try {
            target.write(buffer, 0, buffered);
        } catch (RuntimeException e) {
            throw failure(e);
        }
        drained += buffered;
        buffered = 0;
    }

    @Override
    public void close() throws IOException {
        if (!closed) {
            closed = true;
            Closeable ending = target instanceof Upload upload ? upload::finish : target;
            try (ending) {
                drain();
            } catch (RuntimeException e) {
                throw failure(e);
            }
        }
    }

    static IOException failure(RuntimeException cause) {
        return new IOException(cause.toString(), cause);
    }

    @Override
    public PositionOutputStream create(long blockSizeHint) {
        return this;
    }

    @Override
    public PositionOutputStream createOrOverwrite(long blockSizeHint) {
        return this;
    }

    @Override
    public boolean supportsBlockSize() {
        return false;
    }

    @Override
    public long defaultBlockSize() {
        return 0;
    }
}
