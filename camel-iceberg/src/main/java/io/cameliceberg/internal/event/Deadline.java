package io.cameliceberg.internal.event;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** The {@code writeTimeout} of one exchange, which every wait of its thread observes. */
public final class Deadline {
    private final Clock clock;
    private final Duration timeout;
    private final String table;
    private volatile long start;

    /** @param timeout zero for none */
    public Deadline(Clock clock, Duration timeout, String table) {
        this.clock = clock;
        this.timeout = timeout;
        this.table = table;
        this.start = timeout.isZero() ? 0 : clock.nanoTime();
    }

    /** Gives the whole timeout again, to work that is done for the exchange during its commit. */
    public void restart() {
        start = clock.nanoTime();
    }

    public boolean isSet() {
        return !timeout.isZero();
    }

    public long nanosLeft() {
        return isSet() ? TimeUnit.NANOSECONDS.convert(timeout) - (clock.nanoTime() - start) : Long.MAX_VALUE;
    }

    public void check() {
        if (nanosLeft() <= 0) {
            throw passed();
        }
    }

    public IcebergException passed() {
        return new IcebergException(
                ErrorCode.TIMEOUT,
                "Cannot write to " + table + ": the commit did not start within " + timeout.toMillis()
                        + " ms, and nothing was written. Raise writeTimeout.");
    }

    public IcebergException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new IcebergException(
                ErrorCode.TIMEOUT, "Cannot write to " + table + ": the thread was interrupted while it waited.", cause);
    }

    /** Makes a blocking call, on another thread if that is what it takes to leave in time. */
    public <T> T call(Supplier<T> call, Executor elsewhere) {
        return isSet() ? await(CompletableFuture.supplyAsync(call, elsewhere)) : call.get();
    }

    public <T> T await(Future<T> result) {
        try {
            return result.get(nanosLeft(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException late) {
            throw passed();
        } catch (InterruptedException interrupt) {
            throw interrupted(interrupt);
        } catch (ExecutionException failure) {
            throw Failures.coded(failure, ErrorCode.STORAGE_UNAVAILABLE, table);
        }
    }
}
