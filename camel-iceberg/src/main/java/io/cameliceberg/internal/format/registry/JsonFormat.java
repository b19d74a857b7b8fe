package io.cameliceberg.internal.format.registry;

import io.cameliceberg.internal.format.PayloadFormat;
import io.cameliceberg.internal.format.RowBuilder;
import io.cameliceberg.internal.format.WriterSchema;
import java.io.IOException;

/** JSON under a JSON Schema, which gives the types and validates nothing: that is the producer's part. */
record JsonFormat(WriterSchema columns) implements PayloadFormat {
    static JsonFormat of(SchemaSources sources) throws IOException {
        return new JsonFormat(JsonColumns.of(new JsonDocuments(sources)));
    }

    @Override
    public void decode(byte[] value, int from, RowBuilder row) throws IOException {
        row.setJson(value, from);
        row.describe(columns);
    }
}
