package io.cameliceberg.internal.batch;

import org.jspecify.annotations.Nullable;

/** What a source does once its rows have landed, where no exchange waits for them. Each batch holds it once. */
public interface Acknowledgement {
    void retain();

    /** May run the user's code, so it is never called on a lane's thread. */
    void release(@Nullable Exception failure);
}
