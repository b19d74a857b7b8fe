package io.cameliceberg.internal.storage;

import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Aborts an upload when the store has stopped taking its bytes. Java's socket timeout covers only reads, so a write
 * would block for as long as the connection stays open. Like a socket's timeout, this runs on real time.
 */
final class StallTimer implements AutoCloseable {
    private final Duration timeout;
    private final AtomicBoolean started = new AtomicBoolean();
    private volatile @Nullable Runnable abort;
    private volatile long lastProgressNanos;
    private volatile boolean stalled;

    /** @param timeout zero for none */
    StallTimer(Duration timeout) {
        this.timeout = timeout;
    }

    void onStall(Runnable abortRequest) {
        abort = abortRequest;
    }

    /** Notes that bytes are being sent. The first call starts the timer. */
    void progress() {
        lastProgressNanos = System.nanoTime();
        if (!timeout.isZero() && !started.getAndSet(true)) {
            check();
        }
    }

    /** Call it when the request has failed. The SDKs send a request again after this exception. */
    void throwIfStalled() throws SocketTimeoutException {
        if (stalled) {
            throw new SocketTimeoutException("The store took no data for " + timeout.toMillis() + " ms");
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void check() {
        Runnable abortRequest = abort;
        long nanosLeft = timeout.toNanos() - (System.nanoTime() - lastProgressNanos);
        if (abortRequest != null && nanosLeft > 0) {
            CompletableFuture.delayedExecutor(nanosLeft, TimeUnit.NANOSECONDS, Runnable::run)
                    .execute(this::check);
        } else if (abortRequest != null) {
            stalled = true;
            // Not on the JDK's timer thread, because closing a TLS socket may block too.
            CompletableFuture.runAsync(abortRequest);
        }
    }

    @Override
    public void close() {
        abort = null;
    }
}
