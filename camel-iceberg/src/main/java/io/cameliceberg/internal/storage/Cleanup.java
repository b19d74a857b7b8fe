package io.cameliceberg.internal.storage;

import io.cameliceberg.error.IcebergException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Removes what a failed upload left. The outage that failed it may well fail this too, so it tries for a while. */
final class Cleanup implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Cleanup.class);
    private static final Duration PATIENCE = Duration.ofMinutes(10);
    private static final long LONGEST_PAUSE_MILLIS = 30_000;

    /** The failure of an exchange does not wait longer for a store that stalls. */
    private static final int WAIT_SECONDS = 2;

    private final String location;
    private final Runnable removal;
    private final long deadline = System.nanoTime() + PATIENCE.toNanos();
    private final CompletableFuture<Void> tried = new CompletableFuture<>();
    private long pauseMillis = 250;

    private Cleanup(String location, Runnable removal) {
        this.location = location;
        this.removal = removal;
    }

    /** The result completes, never exceptionally, after the first attempt or a short wait for it. */
    static CompletableFuture<Void> start(String location, Runnable removal) {
        Cleanup cleanup = new Cleanup(location, removal);
        StoreThreads.CLEANUPS.execute(cleanup);
        return cleanup.tried.completeOnTimeout(null, WAIT_SECONDS, TimeUnit.SECONDS);
    }

    @Override
    public void run() {
        try {
            if (System.nanoTime() - deadline > 0) {
                giveUp("the store did not come back in time");
            } else {
                removal.run();
            }
        } catch (RuntimeException e) {
            if (e instanceof IcebergException coded && coded.retryable()) {
                pauseMillis = Math.min(2 * pauseMillis, LONGEST_PAUSE_MILLIS);
                CompletableFuture.delayedExecutor(pauseMillis, TimeUnit.MILLISECONDS, StoreThreads.CLEANUPS)
                        .execute(this);
            } else {
                giveUp(String.valueOf(e.getMessage()));
            }
        } finally {
            tried.complete(null);
        }
    }

    private void giveUp(String reason) {
        LOG.warn("Cannot remove what a failed write left of {}, which no snapshot holds: {}", location, reason);
    }
}
