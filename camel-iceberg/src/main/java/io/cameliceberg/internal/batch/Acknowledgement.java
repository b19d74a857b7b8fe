package io.cameliceberg.internal.batch;

import org.jspecify.annotations.Nullable;

/**
 * What a source does once its rows have landed, with {@link AckMode.OnCompletion}. It counts its holders, since the rows
 * of one file may be in many batches, and acts when the last has released it.
 */
public interface Acknowledgement {
    void retain();

    /** May run the user's code, so a batch calls it on a blocking thread. */
    void release(@Nullable Exception failure);
}
