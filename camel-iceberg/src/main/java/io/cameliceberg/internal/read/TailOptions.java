package io.cameliceberg.internal.read;

import java.nio.file.Path;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * The options of a consumer.
 *
 * @param fromLatest with no stored position, whether to leave out the rows that are there at the start
 * @param catalog a digest of where the table is
 */
public record TailOptions(
        TableIdentifier table,
        String branch,
        Query query,
        ReadOutput output,
        int maxRows,
        boolean fromLatest,
        OnChange onChange,
        Path spillDirectory,
        String catalog) {
    /** What a tail does at a snapshot that overwrites or deletes rows. */
    public enum OnChange {
        FAIL,
        SKIP,
        EMIT
    }

    public boolean emitsChanges() {
        return onChange == OnChange.EMIT;
    }
}
