package io.cameliceberg.internal.table;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** The wait between attempts: it doubles up to a limit, and is jittered so that rival writers fall out of step. */
public final class Backoff {
    private static final long FIRST_MILLIS = 50;
    private static final long MAX_MILLIS = 8_000;
    private static final int MAX_DOUBLINGS = 20;

    private Backoff() {}

    /** Waits after that many failures. Returns false, with the flag still set, if the thread is interrupted. */
    public static boolean pause(int failures) {
        try {
            Thread.sleep(millis(failures));
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    public static Duration longest(int failures) {
        return Duration.ofMillis(Math.min(MAX_MILLIS, FIRST_MILLIS << Math.min(failures - 1, MAX_DOUBLINGS)));
    }

    private static long millis(int failures) {
        long ceiling = longest(failures).toMillis();
        return ThreadLocalRandom.current().nextLong(ceiling / 2, ceiling + 1);
    }
}
