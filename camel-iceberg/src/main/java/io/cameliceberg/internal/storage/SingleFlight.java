package io.cameliceberg.internal.storage;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Runs one call at a time, and gives its result or failure to every thread that was waiting when it began. So each
 * caller gets an answer that is newer than its question, and waits for two calls at most.
 */
public final class SingleFlight {
    private final Runnable call;
    private final AtomicLong begun = new AtomicLong();
    private final ReentrantLock lock = new ReentrantLock(true);
    private long ended;
    private @Nullable RuntimeException failure;

    /** The call leaves its result where its callers look for it. */
    public SingleFlight(Runnable call) {
        this.call = call;
    }

    public void run() {
        long tooOld = begun.get();
        lock.lock();
        try {
            if (ended <= tooOld) {
                long number = begun.incrementAndGet();
                try {
                    call.run();
                    failure = null;
                } catch (RuntimeException e) {
                    failure = e;
                }
                ended = number;
            }
            if (failure != null) {
                throw failure;
            }
        } finally {
            lock.unlock();
        }
    }
}
