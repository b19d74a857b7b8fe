package io.cameliceberg.internal.offsets;

import io.cameliceberg.internal.catalog.CatalogOptions;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * A table, and how one endpoint stores a source's progress in it.
 *
 * @param exactlyOnce whether the table stores offsets or positions at all
 * @param sinkId the name of the stored offsets; null where the source names its positions itself
 * @param endpoint null unless exactly once
 */
public record CheckpointTarget(
        CatalogOptions catalog,
        TableIdentifier table,
        String branch,
        OffsetRules rules,
        boolean exactlyOnce,
        @Nullable String sinkId,
        @Nullable EndpointId endpoint) {}
