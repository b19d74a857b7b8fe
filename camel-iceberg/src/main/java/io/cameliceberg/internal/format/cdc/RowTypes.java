package io.cameliceberg.internal.format.cdc;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.format.objects.ConnectStructs;
import io.cameliceberg.internal.format.registry.AvroColumns;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericContainer;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** Finds the schema of an event, wherever its format keeps it, and reads each schema once. Thread-safe. */
final class RowTypes {
    private static final long MAX_BYTES = 16 << 20;
    /** Taken for the heap of a schema that is not text. */
    private static final int USUAL_BYTES = 8 << 10;

    private record Known(Object schema, RowType type) {}

    private final Cache<Object, Known> known = Caffeine.newBuilder()
            .maximumWeight(MAX_BYTES)
            .weigher((Object schema, Known type) ->
                    schema instanceof ByteBuffer text ? Math.max(USUAL_BYTES, text.remaining()) : USUAL_BYTES)
            .executor(Runnable::run)
            .build();
    /** Comparing with it is much cheaper than hashing a schema. */
    private volatile @Nullable Known last;

    /** @param schemaPart its token, or {@link TokenText#ABSENT} */
    RowType of(Row row, int schemaPart) {
        WriterSchema registered = row.writerSchema();
        Object original = row.original();
        if (schemaPart != TokenText.ABSENT && row.tokens().kind(schemaPart) == Kind.OBJECT) {
            return find(
                    JsonSchemas.identity(row.tokens(), schemaPart), () -> JsonSchemas.ofRows(row.tokens(), schemaPart));
        } else if (registered != null) {
            return find(registered, () -> RegistrySchemas.ofRows(registered));
        } else if (original instanceof GenericContainer record) {
            Schema avro = record.getSchema();
            return find(avro, () -> RegistrySchemas.ofRows(AvroColumns.of(avro)));
        }
        Object schema = original == null ? null : connectSchema(original);
        return schema == null ? RowType.UNKNOWN : find(schema, () -> ConnectSchemas.type(schema));
    }

    private static @Nullable Object connectSchema(Object event) {
        if (event instanceof Map<?, ?> parts) {
            Object row = ConnectStructs.isStruct(parts.get("after")) ? parts.get("after") : parts.get("before");
            return row != null && ConnectStructs.isStruct(row) ? ConnectSchemas.of(row, false) : null;
        }
        return ConnectStructs.isStruct(event) ? ConnectSchemas.of(event, true) : null;
    }

    private RowType find(Object schema, Supplier<SourceType> read) {
        Known found = last;
        if (found == null || !found.schema().equals(schema)) {
            found = known.getIfPresent(schema);
            found = found == null ? keep(schema, RowType.of(read.get())) : found;
            last = found;
        }
        return found.type();
    }

    private Known keep(Object schema, RowType type) {
        Known made = new Known(schema instanceof ByteBuffer text ? ByteBuffers.copy(text) : schema, type);
        known.put(made.schema(), made);
        return made;
    }
}
