package io.cameliceberg.internal.operation.upsert;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The options of an endpoint that upserts or deletes.
 *
 * @param deletes whether every row is the key of one to delete
 * @param equality whether old rows are removed by equality deletes, and never looked up
 * @param order the path of {@code orderField}; empty for none, as is {@code cdcField}
 */
public record UpsertOptions(
        boolean deletes,
        boolean equality,
        List<String> order,
        @Nullable String softDelete,
        List<String> cdcField,
        boolean debezium) {}
