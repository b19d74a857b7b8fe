package io.cameliceberg.internal.memory;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one kind of temporary file: bytes are appended to it, and read back from any position.
 *
 * <p>It cannot outlive the process, even after {@code kill -9}. On Unix the JDK removes its name as soon as it is open,
 * and Windows deletes it with its last handle. So it does not show in its folder, and {@link #close} frees its space.
 *
 * <p>One thread at a time may write, and any number may read. Interrupting one of them closes the file.
 */
public final class TempFile extends OutputStream {
    private static final Logger LOG = LoggerFactory.getLogger(TempFile.class);

    /** The JDK copies through native memory of the size of each read or write, and keeps that for the thread's life. */
    private static final int MAX_TRANSFER_BYTES = 256 << 10;

    private final Path folder;
    private final FileChannel channel;
    private final AtomicLong size = new AtomicLong();

    private TempFile(Path folder, FileChannel channel) {
        this.folder = folder;
        this.channel = channel;
    }

    /** Makes the folder if need be. Only the process's own user can read the file. */
    public static TempFile create(Path folder) throws IOException {
        try {
            return open(folder);
        } catch (IOException failure) {
            // With no cause, since an error's message quotes its innermost one.
            throw new IOException("Cannot make a temporary file in " + folder + " (" + failure
                    + "). Set spillDirectory to a folder that this process can write to.");
        }
    }

    private static TempFile open(Path folder) throws IOException {
        // createDirectories refuses a link to a folder on some JDKs.
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(folder);
        }
        Path path = folder.resolve("camel-iceberg-" + UUID.randomUUID() + ".tmp");
        var options = Set.of(CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
        var ownerOnly = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
        boolean posix = folder.getFileSystem().supportedFileAttributeViews().contains("posix");
        return new TempFile(
                folder, posix ? FileChannel.open(path, options, ownerOnly) : FileChannel.open(path, options));
    }

    public long size() {
        return size.get();
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int from, int length) throws IOException {
        for (int end = from + length; from < end; ) {
            int written = channel.write(ByteBuffer.wrap(bytes, from, Math.min(end - from, MAX_TRANSFER_BYTES)), size());
            from += written;
            size.addAndGet(written);
        }
    }

    /** Reads exactly {@code length} bytes, from a position in the file. */
    public void read(long position, byte[] bytes, int from, int length) throws IOException {
        for (int done = 0; done < length; ) {
            ByteBuffer part = ByteBuffer.wrap(bytes, from + done, Math.min(length - done, MAX_TRANSFER_BYTES));
            int read = channel.read(part, position + done);
            if (read < 0) {
                throw new EOFException("A temporary file in " + folder + " is shorter than it was written");
            }
            done += read;
        }
    }

    /** Reads the bytes {@code [start, end)}. The stream needs no closing, and supports {@code mark} without a buffer. */
    public InputStream newInputStream(long start, long end) {
        return new InputStream() {
            private long position = start;
            private long mark = start;

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
            }

            @Override
            public int read(byte[] bytes, int from, int length) throws IOException {
                int count = Math.min(length, available());
                TempFile.this.read(position, bytes, from, count);
                position += count;
                return count == 0 && length > 0 ? -1 : count;
            }

            @Override
            public int available() {
                return (int) Math.min(end - position, Integer.MAX_VALUE);
            }

            @Override
            public boolean markSupported() {
                return true;
            }

            @Override
            public void mark(int limit) {
                mark = position;
            }

            @Override
            public void reset() {
                position = mark;
            }
        };
    }

    /** Deletes the file. It never throws, and may be repeated. */
    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException e) {
            LOG.warn("Cannot close a temporary file in {}: {}", folder, e.toString());
        }
    }
}
