package io.cameliceberg.internal.format;

import io.cameliceberg.internal.format.copy.SourceTable;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The columns that the schema of a row's producer describes. It belongs to one endpoint, and equals only itself. */
public final class WriterSchema {
    private final Types.StructType columns;
    private final @Nullable Schema avro;
    private final @Nullable SourceTable table;
    private boolean isExact;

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

    /** See {@link #isExact}. */
    static WriterSchema exact(Types.StructType columns) {
        WriterSchema schema = new WriterSchema(columns);
        schema.isExact = true;
        return schema;
    }

    /** The same kind of schema, for some of its columns or for renamed ones. */
    WriterSchema with(Types.StructType otherColumns) {
        return isExact ? exact(otherColumns) : new WriterSchema(otherColumns);
    }

    /** The same schema, less one of its top-level columns. */
    public WriterSchema without(String name) {
        List<Types.NestedField> others = columns.fields().stream()
                .filter(field -> !field.name().equals(name))
                .toList();
        WriterSchema schema = new WriterSchema(Types.StructType.of(others), avro, table);
        schema.isExact = isExact;
        return schema;
    }

    /**
     * Whether values convert as those of a Parquet file in the table do: a float is its exact value and not its shortest
     * spelling, no number is rounded, 16 bytes may be a UUID, and a timestamp needs no {@code timeZone}.
     */
    public boolean isExact() {
        return isExact;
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

    /** The schema of the rows at {@code rowsPath} in a document of this schema; null if it does not say. */
    @Nullable
    WriterSchema ofRowsAt(List<String> path) {
        Type type = columns;
        Schema record = avro;
        for (String name : path) {
            Types.NestedField field = type instanceof Types.StructType struct ? find(struct, name) : null;
            if (field == null) {
                return null;
            }
            type = field.type();
            while (type.isListType()) {
                type = type.asListType().elementType();
            }
            Schema.Field declared = record == null ? null : record.getField(field.name());
            record = declared == null ? null : recordIn(declared.schema());
        }
        if (!(type instanceof Types.StructType struct)) {
            return null;
        }
        return record == null ? with(struct) : new WriterSchema(struct, record);
    }

    static Types.@Nullable NestedField find(Types.StructType struct, String name) {
        Types.NestedField exact = struct.field(name);
        return exact != null
                ? exact
                : struct.fields().stream()
                        .filter(field -> field.name().equalsIgnoreCase(name))
                        .findFirst()
                        .orElse(null);
    }

    /** The record inside arrays and optional values. */
    private static @Nullable Schema recordIn(Schema avro) {
        if (avro.getType() == Schema.Type.UNION) {
            List<Schema> branches = avro.getTypes().stream()
                    .filter(branch -> !branch.isNullable())
                    .toList();
            return branches.size() == 1 ? recordIn(branches.get(0)) : null;
        } else if (avro.getType() == Schema.Type.ARRAY) {
            return recordIn(avro.getElementType());
        }
        return avro.getType() == Schema.Type.RECORD ? avro : null;
    }
}
