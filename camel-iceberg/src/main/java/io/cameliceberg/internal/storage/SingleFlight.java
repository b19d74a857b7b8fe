package io.cameliceberg.internal.storage;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Lets threads share a slow call, such as a request for a token. One call runs at a time, and every thread that was
 * waiting when it began gets its outcome. So no caller gets an answer that is older than its question, and none waits
 * for more than two calls. A Caffeine cache would hand out the call that is already running, and share no failure.
 */
public final class SingleFlight {
    private final Runnable call;
    private final AtomicLong callsBegun = new AtomicLong();
    private final ReentrantLock lock = new ReentrantLock(true);

    @GuardedBy("lock")
    private long lastCallEnded;

    @GuardedBy("lock")
    private @Nullable RuntimeException lastFailure;

    /** @param call stores its result where its callers will look for it */
    public SingleFlight(Runnable call) {
        this.call = call;
    }

    public void run() {
        long begunBeforeUs = callsBegun.get();
        lock.lock();
        try {
            if (lastCallEnded <= begunBeforeUs) {
                long number = callsBegun.incrementAndGet();
                try {
                    call.run();
                    lastFailure = null;
                } catch (RuntimeException e) {
                    lastFailure = e;
                }
                lastCallEnded = number;
            }
            if (lastFailure != null) {
                throw lastFailure;
            }
        } finally {
            lock.unlock();
        }
    }
}
