package io.cameliceberg.internal.operation.upsert;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The options of an endpoint that upserts or deletes.
 *
 * @param deletes whether {@code operation=delete} is set, so that every row is only a key
 * @param merges whether {@code operation=merge} is set, so that absent fields keep their stored values
 * @param equality whether old rows are removed by equality deletes, and so never looked up
 * @param order the path of {@code orderField}; empty if it is not set
 * @param softDelete the column of {@code softDeleteField}
 * @param cdcField its path; empty if it is not set
 * @param tombstoneKey its path; empty if it is not set, and null if tombstones are passed over
 * @param debezium whether the rows are Debezium's change events
 */
public record UpsertOptions(
        boolean deletes,
        boolean merges,
        boolean equality,
        List<String> order,
        @Nullable String softDelete,
        List<String> cdcField,
        @Nullable List<String> tombstoneKey,
        boolean debezium) {}
