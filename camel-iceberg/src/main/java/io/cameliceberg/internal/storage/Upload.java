package io.cameliceberg.internal.storage;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.memory.TempFile;
import io.cameliceberg.internal.storage.ObjectStore.Content;
import io.cameliceberg.internal.storage.ObjectStore.ObjectWriter;
import io.cameliceberg.internal.storage.ObjectStore.PartLimits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.util.ThreadPools;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The stream that writes an object to any of the stores. A small object goes in one request. A large one is cut into
 * parts, which other threads send while the next is written, and it appears only when all have arrived. One thread at
 * a time may call it.
 *
 * <p>It replaces the streams of Iceberg's FileIOs. {@code S3OutputStream} tries once to abort a failed upload, so an
 * outage leaves its parts in the bucket ({@code StoreContract.failsTheExchangeAndRecoversWhenTheStoreFailsMidUpload}),
 * and {@code kill -9} leaves its staging files on the disk. The streams for GCS and ADLS cannot be aborted: closing
 * one, or collecting it, publishes what it has.
 */
public final class Upload extends PositionOutputStream {
    private static final Logger LOG = LoggerFactory.getLogger(Upload.class);

    /** A part of up to this size stays in the heap, and a larger one goes to a temporary file. */
    private static final int PART_HEAP_BYTES = 128 << 10;

    /** Room on disk for a whole row group, which Parquet writes at once. Beyond that, the writer waits for the store. */
    private static final int MAX_UNSENT_BYTES = 128 << 20;

    /** Parts grow after each this many, because S3 takes only 10,000. */
    private static final int PARTS_OF_ONE_SIZE = 1000;

    private static final Duration CLEANUP_TIMEOUT = Duration.ofMinutes(10);
    private static final long FIRST_CLEANUP_DELAY_MILLIS = 500;
    private static final long MAX_CLEANUP_DELAY_MILLIS = 30_000;

    /** How long a failed exchange waits for the first attempt to clean up. */
    private static final int CLEANUP_WAIT_SECONDS = 2;

    private final StoreClient client;
    private final String location;
    private final Path tempFolder;
    private final ObjectWriter writer;
    private final PartLimits limits;

    /** The first failure. It turns all later requests into no-ops, so no future here completes exceptionally. */
    private final AtomicReference<@Nullable IcebergException> failure = new AtomicReference<>();

    private final List<CompletableFuture<Void>> sentParts = new ArrayList<>();
    private CompletableFuture<Void> begun = completedFuture(null);
    private @Nullable CompletableFuture<Void> ended;
    private Part currentPart = new Part();
    private long position;

    /** Whether a request that publishes the object was sent, and not plainly refused. */
    private volatile boolean mayExist;

    Upload(StoreClient client, String location, Path tempFolder) {
        this.client = client;
        this.location = location;
        this.tempFolder = tempFolder;
        this.writer = client.call("write", location, () -> client.store.newWriter(location));
        this.limits = writer.limits();
    }

    @Override
    public long getPos() {
        return position;
    }

    @Override
    public void write(int value) {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int from, int length) {
        if (ended != null) {
            throwIfFailed();
            throw new IllegalStateException("The stream is closed: " + location);
        }
        for (int end = from + length; from < end && failure.get() == null; ) {
            long room = (long) limits.partBytes() * (1 + sentParts.size() / PARTS_OF_ONE_SIZE) - currentPart.size;
            if (room == 0) {
                sendCurrentPart();
                int oldest =
                        sentParts.size() - 1 - Math.max(limits.parallelParts(), MAX_UNSENT_BYTES / limits.partBytes());
                if (oldest >= 0) {
                    await(sentParts.get(oldest));
                }
            } else {
                int count = (int) Math.min(end - from, room);
                currentPart.write(bytes, from, count);
                from += count;
                position += count;
            }
        }
        if (failure.get() != null) {
            // The caller may never close a stream that has failed, so the parts are removed now.
            finish();
            throwIfFailed();
        }
    }

    /** Sends the rest without waiting. {@link #close} then waits, and throws if the object did not arrive. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void finish() {
        end();
    }

    public boolean isDone() {
        return ended != null && ended.isDone();
    }

    @Override
    public void close() {
        await(end());
        throwIfFailed();
    }

    /** The most heap that it takes until it is done or is written to again. The writer counts this in the pool. */
    public long heapBytes() {
        return isDone() ? 0 : Math.min(position, PART_HEAP_BYTES) + Math.min(position, limits.heapBytes());
    }

    /** Gives up, and deletes the object even if it has arrived. The result completes once that has been tried. */
    public CompletableFuture<Void> discard() {
        fail(new CancellationException("The upload was given up"), "");
        return end().thenCompose(unused -> mayExist ? cleanUp(() -> client.delete(location)) : completedFuture(null));
    }

    /** Returns the same failure with these words after its code. */
    public static IcebergException restated(String start, IcebergException failure) {
        return new IcebergException(failure.code(), start + Failures.detail(failure), failure.getCause());
    }

    private CompletableFuture<Void> end() {
        if (ended == null && sentParts.isEmpty()) {
            Part whole = takeCurrentPart();
            ended = publishAfter(begun, () -> writer.put(whole.content(), false))
                    .thenRun(whole::free);
        } else if (ended == null) {
            sendCurrentPart();
            int parts = sentParts.size();
            ended = publishAfter(
                            CompletableFuture.allOf(sentParts.toArray(CompletableFuture<?>[]::new)),
                            () -> writer.complete(parts))
                    .thenCompose(unused -> failure.get() == null
                            ? completedFuture(null)
                            : cleanUp(() -> client.run("clean up", location, writer::abort)));
        }
        return ended;
    }

    private Part takeCurrentPart() {
        Part part = currentPart;
        currentPart = new Part();
        part.seal();
        return part;
    }

    private void sendCurrentPart() {
        Part part = takeCurrentPart();
        if (sentParts.isEmpty()) {
            begun = sendAfter(begun, () -> client.run("write", location, writer::begin));
        }
        int index = sentParts.size();
        CompletableFuture<Void> turn =
                index < limits.parallelParts() ? begun : sentParts.get(index - limits.parallelParts());
        Runnable request = () -> client.run("write", location, () -> writer.sendPart(index + 1, part.content()));
        sentParts.add(sendAfter(turn, request).thenRun(part::free));
    }

    private CompletableFuture<Void> publishAfter(CompletableFuture<Void> earlier, StoreClient.Request request) {
        return sendAfter(earlier, () -> {
            mayExist = true;
            try {
                client.run("write", location, request);
            } catch (IcebergException e) {
                mayExist = e.retryable() || e.code() == ErrorCode.INTERNAL_ERROR;
                throw e;
            }
        });
    }

    private CompletableFuture<Void> sendAfter(CompletableFuture<Void> earlier, Runnable request) {
        Runnable send = () -> {
            if (failure.get() == null) {
                request.run();
            }
        };
        return earlier.thenRunAsync(send, client.factory.threads.blocking()).exceptionally(wrapped -> {
            fail(Objects.requireNonNullElse(wrapped.getCause(), wrapped), "");
            return null;
        });
    }

    private void await(CompletableFuture<Void> step) {
        try {
            step.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            fail(e, "");
        } catch (ExecutionException e) {
            fail(e, "");
        }
    }

    private void fail(Throwable cause, String cure) {
        failure.compareAndSet(
                null,
                cause instanceof IcebergException coded
                        ? coded
                        : InternalErrors.isInternal(cause)
                                ? InternalErrors.of("write " + location, cause)
                                : new IcebergException(
                                        ErrorCode.STORAGE_UNAVAILABLE,
                                        "Cannot write " + location + ": " + cause + "." + cure,
                                        cause));
    }

    private void throwIfFailed() {
        IcebergException first = failure.get();
        if (first != null) {
            // A copy, because try-with-resources adds what close() throws to what write() threw.
            throw restated("", first);
        }
    }

    /** Removes what a failed upload left. The outage that failed the upload may fail this too, so it goes on trying. */
    private CompletableFuture<Void> cleanUp(Runnable removal) {
        long deadline = client.factory.clock.nanoTime() + CLEANUP_TIMEOUT.toNanos();
        return attemptCleanup(removal, deadline, FIRST_CLEANUP_DELAY_MILLIS)
                .completeOnTimeout(null, CLEANUP_WAIT_SECONDS, TimeUnit.SECONDS);
    }

    /** Iceberg's {@code Tasks} would keep a thread asleep between the attempts, for each of thousands of files. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<Void> attemptCleanup(Runnable removal, long deadline, long nextDelayMillis) {
        Runnable attempt = () -> {
            try {
                if (client.factory.clock.nanoTime() - deadline > 0) {
                    warnOfLeftovers("the store did not come back in time");
                } else {
                    removal.run();
                }
            } catch (RuntimeException e) {
                if (e instanceof IcebergException coded && coded.retryable()) {
                    long laterDelay = Math.min(2 * nextDelayMillis, MAX_CLEANUP_DELAY_MILLIS);
                    client.factory.threads.schedule(
                            Duration.ofMillis(nextDelayMillis), () -> attemptCleanup(removal, deadline, laterDelay));
                } else {
                    warnOfLeftovers(String.valueOf(e.getMessage()));
                }
            }
        };
        return CompletableFuture.runAsync(attempt, ThreadPools.getDeleteWorkerPool());
    }

    private void warnOfLeftovers(String reason) {
        LOG.warn("Cannot remove what a failed write left of {}, which no snapshot holds: {}", location, reason);
    }

    /** The bytes of one part. The writer's thread fills and seals it, and then one request's thread reads and frees it. */
    private final class Part {
        private ByteArrayOutputStream buffer = new ByteArrayOutputStream();
        private @Nullable TempFile file;
        private int size;

        void write(byte[] bytes, int from, int length) {
            size += length;
            if (buffer.size() + length <= PART_HEAP_BYTES) {
                buffer.write(bytes, from, length);
            } else {
                writeToFile(bytes, from, length);
            }
        }

        /** After this, a large part holds no heap while it waits for its turn. */
        void seal() {
            if (file != null) {
                writeToFile(new byte[0], 0, 0);
                buffer = new ByteArrayOutputStream();
            }
        }

        private void writeToFile(byte[] bytes, int from, int length) {
            try {
                if (file == null) {
                    file = TempFile.create(tempFolder);
                }
                buffer.writeTo(file);
                buffer.reset();
                file.write(bytes, from, length);
            } catch (IOException e) {
                fail(e, " Check that " + tempFolder + " (spillDirectory) can be written and has room.");
            }
        }

        Content content() {
            TempFile onDisk = file;
            if (onDisk == null) {
                return Content.of(buffer.toByteArray());
            }
            return new Content(size, () -> new ProxyInputStream(onDisk.newInputStream(0, size)) {
                @Override
                protected void beforeRead(int count) {
                    if (failure.get() != null) {
                        // Ends the request. After an IOException, the SDK would send it again.
                        throw new CancellationException("The upload was given up");
                    }
                }
            });
        }

        void free() {
            buffer = new ByteArrayOutputStream();
            if (file != null) {
                file.close();
            }
        }
    }
}
