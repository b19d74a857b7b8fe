package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.memory.TempFile;
import java.io.IOException;
import java.nio.file.Path;

/** A temporary file for the changes of one exchange that outgrow its share of the buffer. */
final class ChangeSpill {
    /** Where some bytes are in the file. */
    record Extent(ChangeSpill spill, long position, int length) {
        byte[] read() {
            byte[] bytes = new byte[length];
            try {
                spill.file.read(position, bytes, 0, length);
            } catch (IOException e) {
                throw spill.failure(e);
            }
            return bytes;
        }
    }

    private final Path directory;
    private final TempFile file;

    ChangeSpill(Path directory) {
        this.directory = directory;
        try {
            this.file = TempFile.create(directory);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    Extent write(byte[] bytes) {
        Extent extent = new Extent(this, file.size(), bytes.length);
        try {
            file.write(bytes);
        } catch (IOException e) {
            throw failure(e);
        }
        return extent;
    }

    private IcebergException failure(IOException cause) {
        return new IcebergException(
                ErrorCode.STORAGE_UNAVAILABLE,
                "Cannot keep changes in " + directory + ": " + cause + ". Check spillDirectory.",
                cause);
    }

    void close() {
        file.close();
    }
}
