package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.syntax.Sorting;
import java.util.Map;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The options that create and evolve tables.
 *
 * @param strict whether the declared columns are the whole schema
 * @param formatVersion null to leave it to the rules of the catalog
 */
public record TableSettings(
        boolean creates,
        boolean evolves,
        Types.StructType declared,
        boolean strict,
        boolean numbersAsDoubles,
        boolean infersTimestamps,
        int maxColumns,
        Sorting sorting,
        @Nullable String locationPrefix,
        @Nullable Integer formatVersion,
        Map<String, String> properties) {}
