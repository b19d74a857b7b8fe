package io.cameliceberg.internal.event;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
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
}
