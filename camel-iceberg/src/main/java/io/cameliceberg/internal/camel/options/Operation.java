package io.cameliceberg.internal.camel.options;

import java.util.Arrays;
import java.util.Locale;
import org.apache.camel.util.StringHelper;

/**
 * What an endpoint does: a value of the option {@code operation}, or the tail of {@code from("iceberg:...")}.
 *
 * <p>To add an operation, add its constant and its name here. The compiler then asks for its producer in
 * {@code IcebergEndpoint.createProducer}, and for its {@code WriteOperation} in {@code SettingsReader}.
 */
public enum Operation {
    APPEND,
    OVERWRITE,
    OVERWRITE_PARTITIONS,
    REPLACE,
    UPSERT,
    DELETE,
    READ,
    DESCRIBE,
    LIST_NAMESPACES,
    LIST_TABLES,
    DROP_TABLE,
    DROP_NAMESPACE,
    COMPACT,
    EXPIRE_SNAPSHOTS,
    REMOVE_ORPHANS,

    /** What a consumer does. The option cannot name it. */
    TAIL;

    /** The values of the option. Camel's annotation needs them as one constant. */
    public static final String NAMES = "append,overwrite,overwritePartitions,replace,upsert,delete,read,describe,"
            + "listNamespaces,listTables,dropTable,dropNamespace,compact,expireSnapshots,removeOrphans";

    /** Whether this text, from a URI that is no endpoint yet, is the name of a writing operation. */
    public static boolean namesAWrite(String name) {
        return Arrays.stream(values())
                .anyMatch(
                        operation -> operation.writes() && operation.toString().equalsIgnoreCase(name));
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

    /** How a route asks for it, such as {@code operation=dropTable}. */
    String usage() {
        return this == TAIL ? "from()" : "operation=" + this;
    }

    /** Its name as the option spells it, such as {@code dropTable}. The names of stored positions are made from this. */
    @Override
    public String toString() {
        return StringHelper.dashToCamelCase(name().toLowerCase(Locale.ROOT).replace('_', '-'));
    }
}
