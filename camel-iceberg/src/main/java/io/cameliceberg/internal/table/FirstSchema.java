package io.cameliceberg.internal.table;

import java.util.Map;
import org.apache.iceberg.TableMetadata;

/**
 * Tells the columns that a table began with from those that it has gained, which have higher ids. Before expiry removes
 * the first schema, it records that schema's highest id in a table property.
 */
public final class FirstSchema {
    private static final String PROPERTY = "camel-iceberg.first-schema-last-id.v1";

    private FirstSchema() {}

    /** If another engine has removed the first schema, the oldest one that is left stands in for it. */
    public static int highestFieldId(TableMetadata table) {
        return table.propertyTryAsInt(PROPERTY, table.schemas().get(0).highestFieldId());
    }

    public static Map<String, String> toProperty(TableMetadata table) {
        return Map.of(PROPERTY, String.valueOf(highestFieldId(table)));
    }
}
