package io.cameliceberg.internal.maintenance;

import java.time.Duration;

/** When one kind of upkeep may next run on a table. */
final class Pace {
    private static final Duration AFTER_FAILURE = Duration.ofSeconds(2);
    private static final int MAX_DOUBLINGS = 8;

    private long restUntil = System.nanoTime();
    private int failures;

    /** Zero or less once it may run. */
    long nanosLeft() {
        return restUntil - System.nanoTime();
    }

    void rest(Duration time) {
        failures = 0;
        restUntil = System.nanoTime() + time.toNanos();
    }

    /** Rests twice as long as after the failure before, up to some minutes. */
    void fail() {
        restUntil = System.nanoTime() + (AFTER_FAILURE.toNanos() << Math.min(failures++, MAX_DOUBLINGS));
    }

    boolean hasFailed() {
        return failures > 0;
    }
}
