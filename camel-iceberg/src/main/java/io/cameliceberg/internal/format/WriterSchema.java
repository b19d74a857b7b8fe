package io.cameliceberg.internal.format;

import io.cameliceberg.internal.format.copy.SourceTable;
import org.apache.avro.Schema;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The columns that the schema of a row's producer describes. It belongs to one endpoint, and equals only itself. */
public final class WriterSchema {
    private final Types.StructType columns;
    private final @Nullable Schema avro;
    private final @Nullable SourceTable table;

    public WriterSchema(Types.StructType columns) {
        this(columns, null, null);
    }

    public WriterSchema(Types.StructType columns, @Nullable Schema avro) {
        this(columns, avro, null);
    }

    /** For rows that were read from a table. */
    public WriterSchema(Types.StructType columns, SourceTable table) {
        this(columns, null, table);
    }

    private WriterSchema(Types.StructType columns, @Nullable Schema avro, @Nullable SourceTable table) {
        this.columns = columns;
        this.avro = avro;
        this.table = table;
    }

    /** The table that the columns came from, if they did. */
    public @Nullable SourceTable table() {
        return table;
    }

    /** The schema that the columns came from, if it is Avro's. */
    public @Nullable Schema avro() {
        return avro;
    }

    /** Their ids mean nothing, and the type {@code unknown} leaves a field to inference. */
    public Types.StructType columns() {
        return columns;
    }
}
