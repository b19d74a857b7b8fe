package io.cameliceberg.internal.camel.source.stream;

import io.cameliceberg.internal.memory.HeapLimits;
import io.cameliceberg.internal.memory.TempFile;
import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.StreamCache;
import org.apache.camel.spi.Synchronization;
import org.apache.camel.spi.UnitOfWork;
import org.apache.camel.support.SynchronizationAdapter;

/**
 * A body that is cached in a {@link TempFile}, so that each step and each redelivery can read it from its start. The file
 * is freed when the last exchange that holds the body has ended.
 *
 * <p>Camel's own {@code FileInputStreamCache} needs a file with a name, which a crash leaves behind, and deletes that
 * before the route's {@code onCompletion} steps run.
 */
public final class SpooledStream extends FilterInputStream implements StreamCache {
    /** A larger body goes to disk. A smaller one stays what Camel makes of it. */
    public static final int THRESHOLD_BYTES = (int) Math.min(1 << 28, HeapLimits.HEAP_BYTES / 64);

    /** A larger body cannot be read into the heap, since Camel's buffer doubles as it grows, and is then copied. */
    public static final long HEAP_LIMIT_BYTES = Math.min(Integer.MAX_VALUE, HeapLimits.HEAP_BYTES / 3);

    private static final int BUFFER_BYTES = 64 << 10;

    private final TempFile file;

    /** How many exchanges hold this body or a copy of it. */
    private final AtomicInteger holders;

    private SpooledStream(TempFile file, AtomicInteger holders) {
        super(new BufferedInputStream(file.newInputStream(0, file.size())));
        this.file = file;
        this.holders = holders;
    }

    /** Reads the stream to its end, and leaves it open. No exchange holds the result yet. */
    public static SpooledStream of(InputStream content, Path folder) throws IOException {
        TempFile file = TempFile.create(folder);
        try {
            byte[] buffer = new byte[BUFFER_BYTES];
            for (int read = content.read(buffer); read >= 0; read = content.read(buffer)) {
                append(file, buffer, read, folder);
            }
            return new SpooledStream(file, new AtomicInteger());
        } catch (IOException | RuntimeException | Error failure) {
            file.close();
            throw failure;
        }
    }

    private static void append(TempFile file, byte[] bytes, int length, Path folder) throws IOException {
        try {
            file.write(bytes, 0, length);
        } catch (IOException failure) {
            throw new IOException("Cannot keep a large body in " + folder + " (" + failure
                    + "). Set spillDirectory to a folder that has room for it.");
        }
    }

    /** Keeps the file until the exchange has ended. Under a splitter or a multicast, that is the parent exchange. */
    public SpooledStream heldBy(Exchange exchange) {
        holders.incrementAndGet();
        Synchronization release = new SynchronizationAdapter() {
            @Override
            public void onDone(Exchange ended) {
                if (holders.decrementAndGet() == 0) {
                    file.close();
                }
            }

            /** After the route's {@code onCompletion} steps, which may read the body. */
            @Override
            public int getOrder() {
                return Integer.MAX_VALUE;
            }
        };
        UnitOfWork parent = exchange.getProperty(ExchangePropertyKey.STREAM_CACHE_UNIT_OF_WORK, UnitOfWork.class);
        if (parent != null && parent.getRoute() != null) {
            parent.addSynchronization(release);
        } else {
            exchange.getExchangeExtension().addOnCompletion(release);
        }
        return this;
    }

    /** For a holder whose end does not show. The garbage collector then frees the file. */
    void keep() {
        holders.incrementAndGet();
    }

    /** Reads the content from its start, whatever the route has read. */
    public InputStream open() {
        return file.newInputStream(0, file.size());
    }

    @Override
    public synchronized void reset() {
        in = new BufferedInputStream(open());
    }

    @Override
    public boolean markSupported() {
        return false;
    }

    /** Rewinds for the next step. Camel does that too, but not in a route that has stream caching off. */
    @Override
    public void close() {
        reset();
    }

    @Override
    public void writeTo(OutputStream out) throws IOException {
        open().transferTo(out);
    }

    @Override
    public StreamCache copy(Exchange exchange) {
        return new SpooledStream(file, holders).heldBy(exchange);
    }

    @Override
    public boolean inMemory() {
        return false;
    }

    @Override
    public long length() {
        return file.size();
    }

    /** Unknown, as for Camel's own cache in a file. */
    @Override
    public long position() {
        return -1;
    }
}
