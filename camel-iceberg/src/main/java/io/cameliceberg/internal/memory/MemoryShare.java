package io.cameliceberg.internal.memory;

/** A writer's part of the memory budget. It never blocks. */
@FunctionalInterface
public interface MemoryShare {
    /**
     * Reports all the heap that the writer holds now.
     *
     * @return false if that is too much, so that the writer must free what it can and report again
     */
    boolean hold(long bytes);
}
