package io.cameliceberg.internal.format.cdc;

import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.format.objects.ConnectStructs;
import io.cameliceberg.internal.format.registry.AvroColumns;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericContainer;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** The schema that a row came with: its writer's, or that of the Avro, Connect or Iceberg record that it was. */
public final class SourceSchemas {
    private SourceSchemas() {}

    /** Null if the row has none. Rows of one schema mostly give the same object, and finding it converts nothing. */
    public static @Nullable Object of(Tokens row) {
        Object origin = row.origin();
        if (origin instanceof WriterSchema writer) {
            return writer.columns();
        } else if (origin instanceof Type renamed) {
            return renamed;
        } else if (origin instanceof Record record) {
            return record.struct();
        } else if (origin instanceof GenericContainer avro) {
            return avro.getSchema();
        }
        return origin != null && ConnectStructs.isStruct(origin) ? ConnectSchemas.of(origin, false) : null;
    }

    /** @param schema from {@link #of} */
    public static Type columns(Object schema) {
        if (schema instanceof Type type) {
            return type;
        }
        return schema instanceof Schema avro
                ? AvroColumns.of(avro).columns()
                : ConnectSchemas.type(schema).column();
    }
}
