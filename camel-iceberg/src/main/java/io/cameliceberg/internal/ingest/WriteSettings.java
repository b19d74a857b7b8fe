package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.format.BodyOptions;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.RowShape;
import io.cameliceberg.internal.format.registry.RegistryOptions;
import io.cameliceberg.internal.maintenance.MaintenanceOptions;
import io.cameliceberg.internal.offsets.OffsetRules;
import io.cameliceberg.internal.operation.WriteOperation;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.syntax.Sorting;
import java.time.Duration;
import java.util.Map;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's options, parsed and checked.
 *
 * @param timeout zero for none
 */
public record WriteSettings(
        CatalogOptions catalog,
        TablePattern names,
        int maxTables,
        TableSettings tables,
        ValueOptions values,
        ReadLimits limits,
        BodyOptions bodies,
        RowShape shape,
        @Nullable RegistryOptions registry,
        WriteOptions files,
        CommitOptions commit,
        int maxInFlight,
        Duration timeout,
        Duration idempotencyWindow,
        MaintenanceOptions maintenance,
        WriteOperation operation,
        boolean atomic,
        OffsetRules offsets) {
    /**
     * The options that create and evolve tables.
     *
     * @param declared the option {@code columns}
     * @param strict whether the declared columns are the whole schema
     * @param inferDepth 0 if it is off
     * @param retypeLimit the bytes of files up to which a table is retyped unasked; zero for never
     * @param formatVersion null to leave it to the rules of the catalog
     */
    public record TableSettings(
            boolean creates,
            boolean evolves,
            Types.StructType declared,
            boolean strict,
            boolean numbersAsDoubles,
            boolean infersTimestamps,
            int inferDepth,
            int maxColumns,
            long retypeLimit,
            Sorting sorting,
            @Nullable String locationPrefix,
            @Nullable Integer formatVersion,
            Map<String, String> properties) {}
}
