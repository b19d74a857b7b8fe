package io.cameliceberg.internal.batch;

import org.jspecify.annotations.Nullable;

/** How the source of an exchange is acknowledged. In every mode, that happens only after the rows are committed. */
public sealed interface AckMode {
    /** The exchange waits for its commit, and its source takes the route's return as the acknowledgement. */
    record OnReturn() implements AckMode {}

    /** The exchange goes on, and the batch holds its completions, such as the move of its file. */
    record OnCompletion() implements AckMode {}

    /** The records are tracked, and the source's own offset follows the commit. A crash in between repeats rows. */
    record AtLeastOnce(boolean waits) implements AckMode {}

    /**
     * As {@link AtLeastOnce}, and the table stores the offsets in the commit of their rows.
     *
     * @param sinkId names the stored offsets; null where the source names its positions itself
     */
    record ExactlyOnce(boolean waits, @Nullable String sinkId) implements AckMode {}

    /** Whether the exchange stays at the endpoint until its rows are committed. */
    default boolean waits() {
        return this instanceof OnReturn;
    }

    /** Whether the exchange carries tracked records, as those of Kafka, Debezium and a tailed table are. */
    default boolean hasRecords() {
        return this instanceof AtLeastOnce || this instanceof ExactlyOnce;
    }

    default boolean exactlyOnce() {
        return this instanceof ExactlyOnce;
    }

    default @Nullable String sinkId() {
        return null;
    }

    /**
     * What a source does once its rows have landed, with {@link AckMode.OnCompletion}. It counts its holders, since the rows
     * of one file may be in many batches, and acts when the last has released it.
     */
    interface Acknowledgement {
        void retain();

        /** May run the user's code, so a batch calls it on a blocking thread. */
        void release(@Nullable Exception failure);
    }
}
