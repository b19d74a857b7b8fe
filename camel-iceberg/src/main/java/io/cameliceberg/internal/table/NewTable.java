package io.cameliceberg.internal.table;

import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.jspecify.annotations.Nullable;

/**
 * A table to create.
 *
 * @param locationPrefix the option {@code tableLocation}
 * @param properties the options {@code tableProperty.*}, which win over our defaults
 */
public record NewTable(
        Schema schema,
        PartitionSpec spec,
        SortOrder sortOrder,
        @Nullable String locationPrefix,
        int formatVersion,
        Map<String, String> properties) {
    public NewTable {
        properties = Map.copyOf(properties);
    }
}
