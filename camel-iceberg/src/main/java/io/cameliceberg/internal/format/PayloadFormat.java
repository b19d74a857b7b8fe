package io.cameliceberg.internal.format;

import java.io.IOException;
import java.util.Optional;

/** Decodes the values that were written with one schema of a registry. Thread-safe. */
public interface PayloadFormat {
    /** Finds the format that a schema id stands for. */
    @FunctionalInterface
    interface Lookup {
        /** Empty if the registry has no such schema. Any other failure is an exception, and no fault of the row. */
        Optional<PayloadFormat> find(int schemaId);
    }

    /**
     * Builds the row that {@code value} holds from {@code from} to its end.
     *
     * @throws IOException if the bytes are not what the schema describes
     */
    void decode(byte[] value, int from, RowBuilder row) throws IOException;
}
