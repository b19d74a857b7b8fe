package io.cameliceberg.internal.format.cdc;

import io.cameliceberg.internal.format.WriterSchema;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The type of the rows in the events of one schema. */
record RowType(SourceType.Fields fields, @Nullable WriterSchema columns) {
    static final RowType UNKNOWN = new RowType((SourceType.Fields) SourceType.struct(Map.of()), null);

    static RowType of(SourceType type) {
        return type instanceof SourceType.Fields fields && type.column().isStructType()
                ? new RowType(fields, new WriterSchema(type.column().asStructType()))
                : UNKNOWN;
    }
}
