package io.cameliceberg.internal.commit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.internal.event.Clock;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the commits of maintenance from racing those of rows in the same process, where the loser's work would be wasted.
 * Maintenance commits between two commits of rows, and the second waits for it, but for a second at most. This only saves
 * work: the catalog decides every race that does happen. The lock is not held during a commit.
 */
final class MaintenanceGate {
    private static final Duration LONGEST_WAIT_OF_ROWS = Duration.ofSeconds(1);
    private static final Duration LONGEST_WAIT_OF_MAINTENANCE = Duration.ofSeconds(30);

    /** A wait reads the clock this often, since a test's clock can jump. */
    private static final long CLOCK_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private enum Maintenance {
        IDLE,
        WAITING,
        COMMITTING
    }

    private final Clock clock;

    @GuardedBy("this")
    private int rowCommits;

    @GuardedBy("this")
    private Maintenance maintenance = Maintenance.IDLE;

    @GuardedBy("this")
    private long committingSince;

    MaintenanceGate(Clock clock) {
        this.clock = clock;
    }

    /** Returns whether maintenance is still committing, so that the two will race after all. */
    synchronized boolean beginRowCommit() {
        waitWhile(Maintenance.COMMITTING, committingSince + LONGEST_WAIT_OF_ROWS.toNanos());
        rowCommits++;
        return maintenance == Maintenance.COMMITTING;
    }

    synchronized void endRowCommit() {
        if (--rowCommits == 0 && maintenance == Maintenance.WAITING) {
            letMaintenanceCommit();
        }
    }

    /** Runs one commit of maintenance at a time. */
    <T extends @Nullable Object> T runMaintenance(Supplier<T> commit) {
        beginMaintenance();
        try {
            return commit.get();
        } finally {
            endMaintenance();
        }
    }

    private synchronized void beginMaintenance() {
        boolean interrupted = false;
        while (maintenance != Maintenance.IDLE) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        maintenance = Maintenance.WAITING;
        if (rowCommits > 0) {
            waitWhile(Maintenance.WAITING, clock.nanoTime() + LONGEST_WAIT_OF_MAINTENANCE.toNanos());
        }
        if (maintenance == Maintenance.WAITING) {
            letMaintenanceCommit();
        }
    }

    private synchronized void endMaintenance() {
        maintenance = Maintenance.IDLE;
        notifyAll();
    }

    @GuardedBy("this")
    private void letMaintenanceCommit() {
        maintenance = Maintenance.COMMITTING;
        committingSince = clock.nanoTime();
        notifyAll();
    }

    @GuardedBy("this")
    private void waitWhile(Maintenance state, long deadline) {
        try {
            while (maintenance == state && deadline - clock.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, Math.min(CLOCK_CHECK_NANOS, deadline - clock.nanoTime()));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
