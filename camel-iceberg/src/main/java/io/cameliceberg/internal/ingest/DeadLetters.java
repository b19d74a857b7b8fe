package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes the bad rows of one exchange, in input order. A failure here fails the exchange. */
public interface DeadLetters {
    /**
     * A bad row.
     *
     * @param payload the row as it arrived: bytes, text, a Java object, a {@code SpooledRow} or a {@code CsvLetter}
     * @param number counted over all messages of its exchange
     */
    record Letter(
            Object payload,
            String table,
            @Nullable String field,
            IcebergException reason,
            InputMessage message,
            long number,
            long numberInMessage) {
        /** Whether the payload is the key of a Kafka record that has no value. */
        public boolean isTombstone() {
            return message.isTombstone;
        }
    }

    void add(Letter letter) throws IOException;

    /** Whether {@link #add} may wait for another reader, which in turn waits for the memory of large rows. */
    default boolean mayWaitForMemory() {
        return true;
    }

    /** Returns once every letter so far is stored. */
    default void flush() {}

    /**
     * Called when the body has been read. The letters must be stored before the good rows are committed, because a
     * retry skips a message that has landed, and its bad rows with it.
     *
     * @return null if they are stored now, else what the commit of the good rows must call and wait for
     */
    default @Nullable Supplier<CompletableFuture<?>> finish() {
        flush();
        return null;
    }

    /**
     * The failure of an exchange whose letters could not be sent. Its own rows are not committed yet, so whatever became
     * of the letters, the code says that nothing landed.
     */
    static IcebergException failure(String option, Throwable cause) {
        ErrorCode code = ErrorCode.STORAGE_UNAVAILABLE;
        if (cause instanceof IcebergException coded) {
            boolean unknown = coded.code() == ErrorCode.COMMIT_UNKNOWN || coded.code() == ErrorCode.COMMIT_PARTIAL;
            code = unknown
                    ? ErrorCode.CATALOG_UNAVAILABLE
                    : coded.isRowError() ? ErrorCode.INVALID_OPTION : coded.code();
        }
        return new IcebergException(
                code, "Cannot send a bad row to " + option + ", so no row was written: " + cause, cause);
    }
}
