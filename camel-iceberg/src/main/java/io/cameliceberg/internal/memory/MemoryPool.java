package io.cameliceberg.internal.memory;

import io.cameliceberg.internal.event.Deadline;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * The heap that all writes may take together. Only an exchange that holds nothing yet waits for room; one that is
 * under way is told to flush instead. So whatever holds memory can always go on and free it.
 */
public final class MemoryPool {
    private static final long SMALLEST_BLOCK = 64 << 10;
    private static final long LARGEST_BLOCK = 2 << 20;

    /** Rows that were on their way to an open batch can fill it again, so it is asked again after this long. */
    private static final long LONGEST_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final long limit;
    private final Runnable whenFull;
    private final AtomicLong used = new AtomicLong();

    /** @param whenFull makes the open batches free their memory */
    public MemoryPool(long limit, Runnable whenFull) {
        this.limit = limit;
        this.whenFull = whenFull;
    }

    public long limit() {
        return limit;
    }

    public long used() {
        return used.get();
    }

    /** Whether there is memory to spend on speed. */
    public boolean hasPlenty() {
        return used.get() < limit / 2;
    }

    /** The rows of an exchange for one table get files of their own past this. */
    public long blockBytes() {
        return Math.max(SMALLEST_BLOCK, Math.min(LARGEST_BLOCK, limit / 32));
    }

    /** A batch closes at this size, so that it is written while the one before it commits. */
    public long batchBytes() {
        return limit / 8;
    }

    /** @param waited hears of each part of the wait */
    public void awaitRoom(Deadline deadline, Consumer<Duration> waited) {
        while (used.get() >= limit) {
            long start = System.nanoTime();
            deadline.check();
            whenFull.run();
            synchronized (this) {
                try {
                    if (used.get() >= limit) {
                        TimeUnit.NANOSECONDS.timedWait(this, Math.min(LONGEST_WAIT_NANOS, deadline.nanosLeft()));
                    }
                } catch (InterruptedException interrupt) {
                    throw deadline.interrupted(interrupt);
                }
            }
            waited.accept(Duration.ofNanos(System.nanoTime() - start));
        }
    }

    /** Counts bytes as taken or, if negative, as freed. */
    public void add(long bytes) {
        long now = used.addAndGet(bytes);
        if (now < limit && now - bytes >= limit) {
            synchronized (this) {
                notifyAll();
            }
        }
    }

    /** For the files that a commit writes. It frees the memory of its batches, so it cannot wait for room. */
    public MemoryShare shareOfCommit() {
        MemoryShare counted = share(1);
        return bytes -> counted.hold(bytes) ? bytes <= limit / 2 : bytes <= limit / 4;
    }

    /** A share that may grow to the given fraction of the budget while the budget has room. */
    public MemoryShare share(int oneIn) {
        AtomicLong held = new AtomicLong();
        return bytes -> {
            add(bytes - held.getAndSet(bytes));
            return bytes == 0 || (bytes <= limit / oneIn && used.get() <= limit);
        };
    }
}
