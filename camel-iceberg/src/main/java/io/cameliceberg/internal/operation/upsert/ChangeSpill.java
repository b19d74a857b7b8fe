package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A temporary file for the changes of one exchange that outgrow its share of the buffer. */
public final class ChangeSpill implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ChangeSpill.class);

    private final Path path;
    private final RandomAccessFile file;

    public ChangeSpill(Path directory) {
        try {
            if (!Files.isDirectory(directory)) {
                Files.createDirectories(directory);
            }
            this.path = Files.createTempFile(directory, "camel-iceberg-", ".spill");
            this.file = new RandomAccessFile(path.toFile(), "rw");
        } catch (IOException e) {
            throw failure(directory, e);
        }
    }

    /** Returns where it stands. */
    long write(ByteBuffer frame) {
        try {
            long at = file.length();
            file.seek(at);
            file.writeInt(frame.limit());
            file.write(frame.array(), frame.arrayOffset(), frame.limit());
            return at;
        } catch (IOException e) {
            throw failure(path, e);
        }
    }

    ByteBuffer read(long at) {
        try {
            file.seek(at);
            byte[] frame = new byte[file.readInt()];
            file.readFully(frame);
            return ByteBuffer.wrap(frame);
        } catch (IOException e) {
            throw failure(path, e);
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
        try {
            file.close();
            Files.deleteIfExists(path);
        } catch (IOException e) {
            LOG.warn("Cannot delete the spill file {}: {}", path, e.toString());
        }
    }
}
