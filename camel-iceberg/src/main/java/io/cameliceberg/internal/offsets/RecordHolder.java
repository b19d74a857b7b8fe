package io.cameliceberg.internal.offsets;

/** Something that keeps records, or their rows, on the way to a table: a buffer, an aggregator, the open batches. */
public interface RecordHolder {
    /** Sends on what it holds without waiting for more. It need not wait for the outcome. */
    void flush();

    /** Whether the source should pause. It is asked on each poll, and may start to make room. */
    default boolean isFull() {
        return false;
    }

    /** Called when records have left the route or failed, so that rows which waited for them can go on. */
    default void review() {}
}
