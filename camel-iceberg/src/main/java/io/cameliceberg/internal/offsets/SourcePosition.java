package io.cameliceberg.internal.offsets;

import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Where a record stands in a source that has no numeric offsets, such as a table that is tailed. For exactly-once
 * delivery, a commit stores the text of its last record, and lands only if the table still holds the text of the commit
 * before it. Only the source can read that text.
 */
public interface SourcePosition {
    /** The name under which this endpoint's tables store the source's position. It must be the same after a restart. */
    String name(Object endpoint, @Nullable String sinkId);

    /** What a table stores once this record, and all before it, have landed there. */
    String text();

    /** As {@link #text}, for a table that would otherwise hold this text. */
    default String textAfter(@Nullable String stored) {
        return text();
    }

    /** Whether a table that stored this text has the record's rows. */
    boolean isCoveredBy(String stored);

    /**
     * Tells the source what a table holds, before the record's lease first writes to it. A source that expected
     * something else may abandon the lease.
     */
    default void found(Object endpoint, TableIdentifier table, @Nullable String stored) {}
}
