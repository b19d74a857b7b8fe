package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.batch.Size;

/**
 * Turns back an exchange that would create or change a table from its own few rows, when the first rows of its batch
 * should decide. Nothing has been written or dead-lettered.
 */
public final class NeedsFirstRows extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final transient Size batchSoFar;

    NeedsFirstRows(Size batchSoFar) {
        super(null, null, false, false);
        this.batchSoFar = batchSoFar;
    }

    /** What the table's open batch holds already. */
    public Size batchSoFar() {
        return batchSoFar;
    }
}
