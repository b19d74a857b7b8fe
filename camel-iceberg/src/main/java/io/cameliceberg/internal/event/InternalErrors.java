package io.cameliceberg.internal.event;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.util.Collections;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Stream;

/** Recognizes and reports the failures that are {@link ErrorCode#INTERNAL_ERROR}: bugs, and the JVM's own errors. */
public final class InternalErrors {
    private static final int MAX_CAUSES = 16;

    /** No library reports bad input or an outage with one of these. */
    private static final List<Class<? extends RuntimeException>> BUGS = List.of(
            NullPointerException.class,
            ClassCastException.class,
            IndexOutOfBoundsException.class,
            NegativeArraySizeException.class,
            ArrayStoreException.class,
            ArithmeticException.class,
            NoSuchElementException.class,
            ConcurrentModificationException.class);

    /** One failure passes several places that report, such as a commit and then each of its exchanges. */
    private static final Set<IcebergException> REPORTED =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    private InternalErrors() {}

    /** Whether the failure is internal, wherever it was thrown. A {@link LinkageError} is not: a jar is missing. */
    public static boolean isInternal(Throwable failure) {
        return BUGS.stream().anyMatch(bug -> bug.isInstance(failure))
                || errorIn(failure)
                        .filter(error -> !(error instanceof LinkageError))
                        .isPresent();
    }

    /** The {@link Error} among a failure and its causes. */
    public static Optional<Throwable> errorIn(Throwable failure) {
        return causes(failure).filter(Error.class::isInstance).findFirst();
    }

    /** A failure and its causes, from the outside in. */
    public static Stream<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
    }

    /** @param action what could not be done, such as "write to shop.orders" */
    public static IcebergException of(String action, Throwable cause) {
        return new IcebergException(
                ErrorCode.INTERNAL_ERROR, "Cannot " + action + ": " + cause + ". " + cure(cause), cause);
    }

    public static String cure(Throwable cause) {
        return causes(cause).anyMatch(OutOfMemoryError.class::isInstance)
                ? "Give the JVM more heap, or lower maxBufferBytes or maxRowBytes."
                : "Please report it, with the stack trace from the log.";
    }

    /** Tells the listener if the failure is an internal error that it has not heard of. Returns the failure. */
    public static IcebergException report(TableListener listener, IcebergException failure) {
        if (failure.code() == ErrorCode.INTERNAL_ERROR && REPORTED.add(failure)) {
            listener.internalError(failure);
        }
        return failure;
    }

    /** As {@link #report}, for whatever has been thrown. Only an {@link IcebergException} keeps its own code. */
    public static IcebergException report(TableListener listener, String action, Throwable failure) {
        return report(listener, failure instanceof IcebergException coded ? coded : of(action, failure));
    }
}
