package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.memory.TempFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** A temporary file for the changes of one exchange that outgrow its share of the buffer. */
public final class ChangeSpill implements AutoCloseable {
    private final Path directory;
    private final TempFile file;

    public ChangeSpill(Path directory) {
        this.directory = directory;
        try {
            this.file = TempFile.create(directory);
        } catch (IOException e) {
            throw failure(directory, e);
        }
    }

    /** Returns where it stands. */
    long write(ByteBuffer frame) {
        try {
            long at = file.size();
            file.write(ByteBuffer.allocate(Integer.BYTES).putInt(frame.limit()).array());
            file.write(frame.array(), frame.arrayOffset(), frame.limit());
            return at;
        } catch (IOException e) {
            throw failure(directory, e);
        }
    }

    ByteBuffer read(long at) {
        try {
            byte[] length = new byte[Integer.BYTES];
            file.read(at, length, 0, length.length);
            byte[] frame = new byte[ByteBuffer.wrap(length).getInt()];
            file.read(at + length.length, frame, 0, frame.length);
            return ByteBuffer.wrap(frame);
        } catch (IOException e) {
            throw failure(directory, e);
        }
    }

    private static IcebergException failure(Path path, IOException cause) {
        return new IcebergException(
                ErrorCode.STORAGE_UNAVAILABLE,
                "Cannot keep changes in " + path + ": " + cause + ". Check spillDirectory.",
                cause);
    }

    @Override
    public void close() {
        file.close();
    }
}
