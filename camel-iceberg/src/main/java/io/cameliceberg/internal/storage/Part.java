package io.cameliceberg.internal.storage;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Bytes that wait to be sent: a few in the heap, more in a file that not even a crash leaves behind. One thread fills
 * it; after that it can be read any number of times, as retries need.
 */
final class Part {
    static final int HEAP_BYTES = 128 << 10;
    private static final Logger LOG = LoggerFactory.getLogger(Part.class);

    private final Path folder;
    /** What has not gone to the file. */
    private byte[] tail = {};

    private int tailBytes;
    private @Nullable FileChannel file;
    private int fileBytes;
    private boolean dropped;

    Part(Path folder) {
        this.folder = folder;
    }

    synchronized int size() {
        return fileBytes + tailBytes;
    }

    synchronized void write(byte[] bytes, int from, int length) throws IOException {
        for (int end = from + length; from < end; ) {
            if (tailBytes == HEAP_BYTES) {
                spill();
            }
            int count = Math.min(end - from, HEAP_BYTES - tailBytes);
            if (tailBytes + count > tail.length) {
                tail = Arrays.copyOf(tail, Math.min(HEAP_BYTES, 2 * (tailBytes + count)));
            }
            System.arraycopy(bytes, from, tail, tailBytes, count);
            tailBytes += count;
            from += count;
        }
    }

    /** Ends the filling, so that a large part holds no heap while it waits. */
    synchronized void seal() throws IOException {
        if (file != null) {
            spill();
            tail = new byte[0];
        }
    }

    private void spill() throws IOException {
        if (file == null) {
            if (!Files.isDirectory(folder)) {
                Files.createDirectories(folder);
            }
            file = FileChannel.open(
                    Files.createTempFile(folder, "camel-iceberg-", ".part"), READ, WRITE, DELETE_ON_CLOSE);
        }
        for (ByteBuffer buffer = ByteBuffer.wrap(tail, 0, tailBytes); buffer.hasRemaining(); ) {
            fileBytes += file.write(buffer);
        }
        tailBytes = 0;
    }

    /** It supports {@code mark} with no buffer. */
    InputStream open() {
        return new InputStream() {
            private int position;
            private int mark;

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
            }

            @Override
            public int read(byte[] bytes, int from, int length) throws IOException {
                int count = length == 0 ? 0 : readAt(position, bytes, from, length);
                position += Math.max(count, 0);
                return count;
            }

            @Override
            public int available() {
                return size() - position;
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

    private synchronized int readAt(int position, byte[] bytes, int from, int length) throws IOException {
        if (dropped) {
            // Not an IOException, after which an SDK would try again.
            throw new CancellationException("The upload was given up");
        }
        int count = Math.min(Math.min(length, HEAP_BYTES), size() - position);
        if (count == 0) {
            return -1;
        }
        if (file != null) {
            return file.read(ByteBuffer.wrap(bytes, from, count), position);
        }
        System.arraycopy(tail, position, bytes, from, count);
        return count;
    }

    /** Frees the heap and the file, and so ends a request that is still reading them. */
    synchronized void drop() {
        dropped = true;
        tail = new byte[0];
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            LOG.debug("Cannot close a part's file in {}", folder, e);
        }
    }
}
