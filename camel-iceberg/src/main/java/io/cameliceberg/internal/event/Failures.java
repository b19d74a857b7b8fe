package io.cameliceberg.internal.event;

import com.fasterxml.jackson.core.JacksonException;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.BodyReader;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Gives failures the code that is true of the exchange's rows. */
public final class Failures {
    private Failures() {}

    /** @param otherwise what is true of the rows at the point where this happened */
    public static IcebergException coded(Throwable failure, ErrorCode otherwise, String table) {
        boolean wrapper = failure instanceof CompletionException || failure instanceof ExecutionException;
        Throwable cause = wrapper && failure.getCause() != null ? failure.getCause() : failure;
        if (cause instanceof IcebergException coded) {
            return coded;
        }
        // Whatever the cause, rows that may have landed must be reported as such.
        return otherwise != ErrorCode.COMMIT_UNKNOWN && InternalErrors.isInternal(cause)
                ? InternalErrors.of("write to " + table, cause)
                : new IcebergException(otherwise, "Cannot write to " + table + ": " + cause, cause);
    }

    /**
     * The code for what was thrown while a body was read. The body's own code, such as the iterator of a lazy data
     * format, may have met bad content or lost its source. Anything else is our fault.
     */
    public static IcebergException ofReading(Throwable failure, String table) {
        if (failure instanceof IcebergException coded) {
            return coded;
        }
        Throwable cause =
                failure instanceof BodyReader.IterationException ? Objects.requireNonNull(failure.getCause()) : failure;
        boolean content = InternalErrors.causes(cause).anyMatch(Failures::isAboutContent);
        boolean io = InternalErrors.causes(cause)
                .anyMatch(each -> each instanceof IOException || each instanceof SQLException);
        if (InternalErrors.isInternal(cause) || !(content || io || failure instanceof BodyReader.IterationException)) {
            return InternalErrors.of("write to " + table, cause);
        }
        return new IcebergException(
                io && !content ? ErrorCode.STORAGE_UNAVAILABLE : ErrorCode.INVALID_ROW,
                "Cannot read the body for " + table + ": " + cause,
                cause);
    }

    /** A lazy data format reports bad text as an IOException, and reading it again would not help. */
    private static boolean isAboutContent(Throwable failure) {
        return failure instanceof CharacterCodingException
                || failure instanceof JacksonException
                || failure.getClass().getName().equals("org.apache.commons.csv.CSVException");
    }

    /** What a future has failed with; null if it has not, or not yet. */
    public static @Nullable Throwable of(CompletableFuture<?> future) {
        return future.isCompletedExceptionally()
                ? future.handle((result, failure) -> failure).join()
                : null;
    }

    /** The message without its code. */
    public static String detail(IcebergException failure) {
        return String.valueOf(failure.getMessage()).substring((failure.code() + ": ").length());
    }

    /**
     * The failure of an exchange whose dead letters could not be sent. Its own rows are not committed yet, so whatever
     * became of the letters, the code says that nothing landed.
     */
    public static IcebergException ofDeadLetters(String option, Throwable failure) {
        ErrorCode code = ErrorCode.STORAGE_UNAVAILABLE;
        if (failure instanceof IcebergException coded) {
            boolean unknown = coded.code() == ErrorCode.COMMIT_UNKNOWN || coded.code() == ErrorCode.COMMIT_PARTIAL;
            code = unknown
                    ? ErrorCode.CATALOG_UNAVAILABLE
                    : coded.isRowError() ? ErrorCode.INVALID_OPTION : coded.code();
        }
        return new IcebergException(
                code, "Cannot send a bad row to " + option + ", so no row was written: " + failure, failure);
    }
}
