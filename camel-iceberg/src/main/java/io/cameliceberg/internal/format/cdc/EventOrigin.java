package io.cameliceberg.internal.format.cdc;

import org.jspecify.annotations.Nullable;

/**
 * Where one of Debezium's events is from. Tables store digests of both texts, so their formats must stay.
 *
 * @param table the connector's topic prefix, the database, the schema and the table, joined by dots
 * @param snapshot the same for all rows that one snapshot reads from the table; null for a change from the log
 */
public record EventOrigin(String table, @Nullable String snapshot) {
    static final String INCREMENTAL = "incremental";

    /** Whether it is from an incremental snapshot, which runs beside the changes and so repeats some of their rows. */
    public boolean isIncremental() {
        return INCREMENTAL.equals(snapshot);
    }
}
