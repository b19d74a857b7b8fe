package io.cameliceberg.internal.offsets;

/** Something that keeps records, or their rows, on the way to a table: a buffer, a group, an open batch. */
public interface RecordHolder {
    /** Sends on what it holds without waiting for more. It need not wait for the outcome. */
    void flush();

    /** Whether the source should pause. It is asked on each poll, and may start to make room. */
    default boolean isFull() {
        return false;
    }

    /** Some records have ended or failed. Never called with a lease's lock held. */
    default void review() {}
}
