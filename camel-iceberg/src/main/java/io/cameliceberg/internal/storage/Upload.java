package io.cameliceberg.internal.storage;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.InternalErrors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.iceberg.io.PositionOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * An object on its way to a store. Other threads send each part while the next is written, and the object appears only
 * when all have arrived. One thread at a time may call it.
 */
public final class Upload extends PositionOutputStream {
    /** Room on disk for a whole row group, which Parquet writes at once; past that the writer waits. */
    private static final int WAITING_BYTES = 128 << 20;

    /** Parts grow after this many, since S3 takes only 10,000. */
    private static final int PARTS_OF_ONE_SIZE = 1000;

    private final StoreAccess store;
    private final String location;
    private final Path folder;
    private final Store.Target target;
    private final List<Part> held = new CopyOnWriteArrayList<>();

    /** Never completed exceptionally: a failure is kept here, and makes the later steps do nothing. */
    private final List<CompletableFuture<Void>> sent = new ArrayList<>();

    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private CompletableFuture<Void> begun = completedFuture(null);
    private @Nullable CompletableFuture<Void> ended;
    private Part filling;
    private long position;
    private volatile boolean mayExist;

    Upload(StoreAccess store, String location, Path folder) {
        this.store = store;
        this.location = location;
        this.folder = folder;
        this.target = store.call("write", location, client -> client.target(location));
        this.filling = newPart();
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
            throw new IllegalStateException("The stream is closed: " + location);
        }
        if (failure.get() != null) {
            await(completedFuture(null));
        }
        for (int end = from + length; from < end; ) {
            long partBytes = (long) target.partBytes() * (1 + sent.size() / PARTS_OF_ONE_SIZE);
            try {
                if (filling.size() == partBytes) {
                    sendPart();
                    filling = newPart();
                    int oldest = sent.size() - 1 - Math.max(target.lanes(), WAITING_BYTES / target.partBytes());
                    await(oldest < 0 ? completedFuture(null) : sent.get(oldest));
                } else {
                    int count = (int) Math.min(end - from, partBytes - filling.size());
                    filling.write(bytes, from, count);
                    from += count;
                    position += count;
                }
            } catch (IOException e) {
                throw fail(unstaged(e));
            }
        }
    }

    /** Sends the rest, without waiting. {@link #close} then waits, and throws if the object did not arrive. */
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
    }

    /** The heap that it takes at most, from now until it is done or has grown. */
    public long heapBytes() {
        return isDone() ? 0 : Math.min(position, Part.HEAP_BYTES) + Math.min(position, target.heapBytes());
    }

    /** Gives up, and deletes the object even if it has arrived. The result completes once that has been tried. */
    public CompletableFuture<Void> discard() {
        fail(new CancellationException("The upload was given up"));
        return end().thenCompose(unused ->
                mayExist ? Cleanup.start(location, () -> store.delete(location)) : completedFuture(null));
    }

    private CompletableFuture<Void> end() {
        if (ended == null) {
            try {
                filling.seal();
                if (!sent.isEmpty()) {
                    sendPart();
                }
            } catch (IOException e) {
                fail(unstaged(e));
            }
            ended = sent.isEmpty() ? putWhole() : complete();
        }
        return ended;
    }

    private CompletableFuture<Void> putWhole() {
        Part whole = filling;
        return publishAfter(begun, client -> target.put(whole)).thenRun(() -> drop(whole));
    }

    private CompletableFuture<Void> complete() {
        int parts = sent.size();
        return publishAfter(
                        CompletableFuture.allOf(sent.toArray(CompletableFuture<?>[]::new)),
                        client -> target.complete(parts))
                .thenCompose(unused -> failure.get() == null
                        ? completedFuture(null)
                        : Cleanup.start(location, () -> store.run("clean up", location, client -> target.dropParts())));
    }

    private CompletableFuture<Void> publishAfter(CompletableFuture<Void> earlier, StoreAccess.Request request) {
        return after(earlier, client -> {
                    mayExist = true;
                    request.send(client);
                })
                .thenRun(() -> mayExist &= !(failure.get() instanceof IcebergException coded)
                        || coded.retryable()
                        || coded.code() == ErrorCode.INTERNAL_ERROR);
    }

    private void sendPart() throws IOException {
        Part part = filling;
        part.seal();
        if (sent.isEmpty()) {
            begun = after(begun, client -> target.begin());
        }
        int number = sent.size() + 1;
        CompletableFuture<Void> lane = number > target.lanes() ? sent.get(number - 1 - target.lanes()) : begun;
        sent.add(after(lane, client -> target.send(number, part)).thenRun(() -> drop(part)));
    }

    private CompletableFuture<Void> after(CompletableFuture<Void> earlier, StoreAccess.Request request) {
        return earlier.thenRunAsync(
                        () -> {
                            if (failure.get() == null) {
                                store.run("write", location, request);
                            }
                        },
                        StoreThreads.UPLOADS)
                .exceptionally(wrapped -> {
                    Throwable cause = wrapped.getCause() != null ? wrapped.getCause() : wrapped;
                    fail(cause instanceof RuntimeException unchecked ? unchecked : unavailable(cause, ""));
                    return null;
                });
    }

    private void await(CompletableFuture<Void> step) {
        try {
            step.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            fail(unavailable(e, ""));
        } catch (ExecutionException e) {
            fail(unavailable(e, ""));
        }
        RuntimeException failed = failure.get();
        if (failed != null) {
            // A copy, since try-with-resources adds what close() throws to what write() threw.
            throw failed instanceof IcebergException coded ? restated("", coded) : unavailable(failed, "");
        }
    }

    /** The same failure, with these words after its code. */
    public static IcebergException restated(String start, IcebergException failure) {
        String detail = String.valueOf(failure.getMessage()).substring((failure.code() + ": ").length());
        return new IcebergException(failure.code(), start + detail, failure.getCause());
    }

    private RuntimeException fail(RuntimeException cause) {
        failure.compareAndSet(null, cause);
        held.forEach(this::drop);
        return cause;
    }

    private Part newPart() {
        Part part = new Part(folder);
        held.add(part);
        return part;
    }

    private void drop(Part part) {
        part.drop();
        held.remove(part);
    }

    private IcebergException unstaged(IOException cause) {
        return unavailable(cause, " Check that " + folder + " (spillDirectory) can be written and has room.");
    }

    private IcebergException unavailable(Throwable cause, String cure) {
        if (InternalErrors.isInternal(cause)) {
            return InternalErrors.of("write " + location, cause);
        }
        return new IcebergException(
                ErrorCode.STORAGE_UNAVAILABLE, "Cannot write " + location + ": " + cause + "." + cure, cause);
    }
}
