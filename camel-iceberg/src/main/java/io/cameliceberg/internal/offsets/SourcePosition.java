package io.cameliceberg.internal.offsets;

import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Where a record stands in a source that has no numeric offsets, such as Debezium or a tailed table. For exactly-once
 * delivery, a commit stores the text of its last record, and succeeds only if the table still holds the text of the
 * commit before it. Only the source's adapter can interpret that text.
 */
public interface SourcePosition {
    /** The name under which the endpoint's tables store the source's position. It must be the same after a restart. */
    String name(EndpointId endpoint, @Nullable String sinkId);

    /** What a table stores once it has this record and all before it. */
    String text();

    /** Whether no other record has its {@link #text}. */
    default boolean isUnique() {
        return true;
    }

    /** As {@link #text}, for a table that holds {@code stored} so far. */
    default String textAfter(@Nullable String stored) {
        return text();
    }

    /** Whether a table that has stored this text has the record's rows. */
    boolean isCoveredBy(String stored);

    /**
     * Tells the source what a table holds, before the record's tracker first writes to it. A source that expected
     * something else may abandon the tracker.
     */
    default void found(EndpointId endpoint, TableIdentifier table, @Nullable String stored) {}
}
