package io.cameliceberg.internal.table;

import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/** Where an exchange gets a table's definition, and changes it. Every failure is an {@code IcebergException}. */
public interface TableDefinition {
    /** The newest version seen, with no I/O. Null before the first load, and while the table is missing. */
    @Nullable
    TableVersion current();

    /** Asks the catalog. Null if the table or its namespace is missing. */
    @Nullable
    TableVersion refresh();

    /** Creates the table and its missing namespaces, or returns what another writer has created. */
    TableVersion create(NewTable table);

    /**
     * Makes {@code schema}, whose field ids are final, current if the table's UUID, schema and last column id are still
     * those of {@code base}. Returns the table as it then is, whoever changed it.
     */
    TableVersion changeSchema(TableVersion base, Schema schema);
}
