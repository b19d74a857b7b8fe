package io.cameliceberg.internal.commit;

import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps upkeep's commits from racing those of the rows in the same process, where the loser's work would be wasted.
 * Upkeep goes between two commits of rows, and the second waits for it, but for a moment at most. This is a courtesy:
 * the catalog decides.
 */
final class MaintenanceGate {
    private static final long WRITER_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long UPKEEP_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);
    private static final int RETRIES_BESIDE_UPKEEP = 4;

    private final Object oneUpkeepAtATime = new Object();
    private int writers;
    private boolean upkeepWaits;
    private boolean upkeepCommits;
    private long upkeepBegan;

    /** A write that must race upkeep after all gets some retries, whatever its options say. */
    <T> T write(CommitOptions options, Function<CommitOptions, T> commit) {
        boolean races = beginWrite();
        try {
            return commit.apply(
                    races ? options.withRetries(Math.max(options.retries(), RETRIES_BESIDE_UPKEEP)) : options);
        } finally {
            endWrite();
        }
    }

    <T extends @Nullable Object> T keepUp(Supplier<T> commit) {
        synchronized (oneUpkeepAtATime) {
            beginUpkeep();
            try {
                return commit.get();
            } finally {
                endUpkeep();
            }
        }
    }

    private synchronized boolean beginWrite() {
        waitWhile(() -> upkeepCommits, upkeepBegan + WRITER_PATIENCE_NANOS);
        writers++;
        return upkeepCommits;
    }

    private synchronized void endWrite() {
        if (--writers == 0 && upkeepWaits) {
            letUpkeepGo();
        }
    }

    private synchronized void beginUpkeep() {
        upkeepWaits = true;
        waitWhile(() -> upkeepWaits && writers > 0, System.nanoTime() + UPKEEP_PATIENCE_NANOS);
        if (upkeepWaits) {
            letUpkeepGo();
        }
    }

    private synchronized void letUpkeepGo() {
        upkeepWaits = false;
        upkeepCommits = true;
        upkeepBegan = System.nanoTime();
        notifyAll();
    }

    private synchronized void endUpkeep() {
        upkeepCommits = false;
        notifyAll();
    }

    private synchronized void waitWhile(BooleanSupplier condition, long deadline) {
        try {
            while (condition.getAsBoolean() && deadline - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
