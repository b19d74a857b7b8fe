package io.cameliceberg.internal.camel.source.table;

import io.cameliceberg.error.IcebergException;
import java.time.Duration;
import org.apache.camel.Exchange;
import org.apache.camel.spi.ExceptionHandler;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes on a failure that repeats at every poll only once a minute, so that it does not flood the log. */
public final class PollFailures implements ExceptionHandler {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");
    private static final long QUIET_NANOS = Duration.ofMinutes(1).toNanos();

    private final ExceptionHandler log;
    private String last = "";
    private long lastAt;

    public PollFailures(ExceptionHandler log) {
        this.log = log;
    }

    @Override
    public void handleException(Throwable failure) {
        handleException(null, null, failure);
    }

    @Override
    public void handleException(@Nullable String message, Throwable failure) {
        handleException(message, null, failure);
    }

    @Override
    public synchronized void handleException(@Nullable String message, @Nullable Exchange exchange, Throwable failure) {
        if (!failure.toString().equals(last) || System.nanoTime() - lastAt > QUIET_NANOS) {
            last = failure.toString();
            lastAt = System.nanoTime();
            if (failure instanceof IcebergException) {
                // Its message says it all. Camel's line would add a stack trace and, for a Kamelet, a URI of pages.
                LOG.warn("A poll failed, and is tried again. {}", failure.getMessage());
            } else {
                log.handleException(message, exchange, failure);
            }
        }
    }
}
