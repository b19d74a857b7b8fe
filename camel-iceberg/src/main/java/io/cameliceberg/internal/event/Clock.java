package io.cameliceberg.internal.event;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The component's only source of time. A class takes it in its constructor, so that a test can skip a timeout or a
 * back-off, and the simulation can replay a run.
 */
public interface Clock {
    Clock SYSTEM = new Clock() {
        @Override
        public long nanoTime() {
            return System.nanoTime();
        }

        @Override
        public long currentTimeMillis() {
            return System.currentTimeMillis();
        }

        @Override
        public Instant now() {
            return Instant.now();
        }

        @Override
        public void sleep(Duration time) throws InterruptedException {
            TimeUnit.NANOSECONDS.sleep(TimeUnit.NANOSECONDS.convert(time));
        }
    };

    /** As {@link System#nanoTime}: only the difference of two readings has a meaning. */
    long nanoTime();

    /** The time of day, for what is stored or compared with another machine's time. */
    long currentTimeMillis();

    default Instant now() {
        return Instant.ofEpochMilli(currentTimeMillis());
    }

    void sleep(Duration time) throws InterruptedException;

    /** Runs the task on the timer once the delay has passed on this clock. Other code calls {@link Threads#schedule}. */
    default Future<?> schedule(ScheduledExecutorService timer, Duration delay, Runnable task) {
        return timer.schedule(task, TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
    }
}
