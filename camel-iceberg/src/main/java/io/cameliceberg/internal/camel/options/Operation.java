package io.cameliceberg.internal.camel.options;

import io.cameliceberg.IcebergConfiguration;
import java.util.Arrays;

/** The values of the {@code operation} option. */
public enum Operation {
    APPEND("append"),
    OVERWRITE("overwrite"),
    OVERWRITE_PARTITIONS("overwritePartitions"),
    REPLACE("replace"),
    UPSERT("upsert"),
    DELETE("delete"),
    READ("read"),
    DESCRIBE("describe"),
    LIST_NAMESPACES("listNamespaces"),
    LIST_TABLES("listTables"),
    DROP_TABLE("dropTable"),
    DROP_NAMESPACE("dropNamespace"),
    COMPACT("compact"),
    EXPIRE_SNAPSHOTS("expireSnapshots"),
    REMOVE_ORPHANS("removeOrphans");

    private final String text;

    Operation(String text) {
        this.text = text;
    }

    public static Operation of(IcebergConfiguration options) {
        String[] names = Arrays.stream(values()).map(Operation::toString).toArray(String[]::new);
        return values()[OptionValues.choice("operation", options.getOperation(), names)];
    }

    public static boolean namesAWrite(String name) {
        return Arrays.stream(values())
                .anyMatch(operation -> operation.writes() && operation.text.equalsIgnoreCase(name));
    }

    /** Whether it writes the rows of its messages. */
    public boolean writes() {
        return this == APPEND || overwrites() || hasKeys();
    }

    public boolean overwrites() {
        return this == OVERWRITE || this == OVERWRITE_PARTITIONS || this == REPLACE;
    }

    public boolean hasKeys() {
        return this == UPSERT || this == DELETE;
    }

    @Override
    public String toString() {
        return text;
    }
}
