package io.cameliceberg.internal.table;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.Clock;
import java.time.Duration;
import java.util.function.BiPredicate;
import java.util.function.IntFunction;
import java.util.random.RandomGenerator;

/**
 * The wait between two attempts. It doubles up to a limit, and is jittered so that rival writers fall out of step.
 *
 * <p>Iceberg's {@code Tasks} cannot do this for us: it sleeps by the system's clock and jitters by the system's random
 * numbers, which a simulation cannot replay, and it logs a stack trace for every retry of an outage.
 */
public final class Backoff {
    private static final long FIRST_MILLIS = 50;
    private static final long MAX_MILLIS = 8_000;
    private static final int MAX_DOUBLINGS = 20;

    private final Clock clock;
    private final RandomGenerator random;

    Backoff(Clock clock, RandomGenerator random) {
        this.clock = clock;
        this.random = random;
    }

    /** The longest that {@link #sleep} can take after that many failures. */
    public static Duration longest(int failures) {
        return Duration.ofMillis(Math.min(MAX_MILLIS, FIRST_MILLIS << Math.min(failures - 1, MAX_DOUBLINGS)));
    }

    /** Waits after that many failures. Returns false, with the flag still set, if the thread is interrupted. */
    public boolean sleep(int failures) {
        long ceiling = longest(failures).toMillis();
        try {
            clock.sleep(Duration.ofMillis(random.nextLong(ceiling / 2, ceiling + 1)));
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /**
     * Makes attempts, counted from 1, until one succeeds or fails for good. Only for a request that may land twice.
     *
     * @param mayRetry is asked after each retryable failure, with the number of its attempt
     */
    <T> T retry(IntFunction<T> attempt, BiPredicate<Integer, IcebergException> mayRetry) {
        for (int number = 1; ; number++) {
            try {
                return attempt.apply(number);
            } catch (IcebergException failure) {
                if (!failure.retryable() || !mayRetry.test(number, failure) || !sleep(number)) {
                    throw failure;
                }
            }
        }
    }
}
