package io.cameliceberg.internal.memory;

/** The bytes that one holder, such as a file writer, has in a {@link MemoryPool}. It never blocks. */
@FunctionalInterface
public interface MemoryShare {
    /**
     * Reports all the heap that the holder takes now; zero gives the share back.
     *
     * @return false if that is too much. The bytes are counted all the same, and the holder must free what it can and
     *     report again
     */
    boolean hold(long bytes);
}
