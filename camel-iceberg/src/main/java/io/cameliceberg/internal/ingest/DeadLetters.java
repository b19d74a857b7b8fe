package io.cameliceberg.internal.ingest;

import java.io.IOException;

/** Takes the bad rows of one exchange, in input order, on its thread. A failure here fails the exchange. */
@FunctionalInterface
public interface DeadLetters {
    void add(DeadLetter letter) throws IOException;

    /** Returns once every letter is safe. The good rows are committed after this. */
    default void flush() {}
}
