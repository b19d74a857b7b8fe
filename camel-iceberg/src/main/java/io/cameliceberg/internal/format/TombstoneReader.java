package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.cdc.DebeziumEnvelopes;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.format.objects.TextOrBytes;
import io.cameliceberg.internal.syntax.ColumnPath;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Makes the row of a delete from the key of a tombstone: a Kafka record that has no value.
 *
 * <p>A key with fields, such as {@code {"id": 7}} or an Avro record, is that row itself. A <i>plain</i> key, such as
 * {@code 7}, does not say which column it is for, so the option {@code tombstoneKey} must.
 */
public final class TombstoneReader {
    private static final String HINT = " The record is a tombstone, so its key must name the row to delete: by its"
            + " fields or, if it is plain, as the value of the column in tombstoneKey. tombstoneKey=none passes"
            + " tombstones over.";
    private static final String BINARY_HINT =
            HINT + " This key is not text. To decode it, set schemaRegistryUrl, or keyDeserializer on the consumer.";

    private final List<String> column;
    private final ReadLimits limits;
    private final RowShape shape;
    private final PayloadFormat.@Nullable Lookup registry;

    /**
     * @param column the path in {@code tombstoneKey}; empty if that is not set
     * @param registry finds the schemas of keys
     */
    public TombstoneReader(
            List<String> column, ReadLimits limits, RowShape shape, PayloadFormat.@Nullable Lookup registry) {
        this.column = column;
        this.limits = limits;
        this.shape = shape;
        this.registry = registry;
    }

    /**
     * Returns a new row, good or bad, whose dead letter holds the key.
     *
     * @param addedFields those of {@code column.*} and {@code kafkaMetadata}
     */
    public Row read(@Nullable Object key, Map<String, @Nullable Object> addedFields) throws IOException {
        Row row = new Row();
        row.tombstoneHint = HINT;
        try {
            decode(key, row);
            if (row.fault() == null) {
                DebeziumEnvelopes.unwrapKey(row);
                if (row.tokens().kind(Tokens.ROOT) == Kind.OBJECT) {
                    shape.apply(row, RowChange.DELETE);
                } else {
                    putInColumn(row);
                }
                addedFields.forEach((name, value) -> setField(row, name, value));
            }
        } catch (RowFault fault) {
            row.reject(fault);
        }
        return row;
    }

    private void decode(@Nullable Object key, Row row) throws IOException {
        Object value = key;
        row.setOriginal(key == null ? new byte[0] : key, false);
        if (key instanceof ByteBuffer buffer) {
            byte[] bytes = new byte[buffer.remaining()];
            buffer.get(buffer.position(), bytes);
            decode(bytes, row);
            return;
        } else if (key instanceof byte[] bytes) {
            ByteWindow window = new ByteWindow(bytes);
            boolean isFramed = RegistryValueReader.matches(window);
            if (isFramed && registry != null) {
                new RegistryValueReader(window, registry, row, limits, null).next();
                row.keepOriginal(key);
                return;
            } else if (!isFramed && new TextOrBytes(ByteBuffer.wrap(bytes)).isText()) {
                value = new String(bytes, StandardCharsets.UTF_8);
            } else {
                row.tombstoneHint = BINARY_HINT;
            }
        }
        new ValueTokenizer(row.tokens(), limits).value(value instanceof String text ? parse(text) : value, 0);
    }

    /** A JSON object or string, or else the text itself. As a JSON number, {@code 1e3} would lose its spelling. */
    private static Object parse(String text) {
        String start = text.stripLeading();
        Tokens json = start.startsWith("{") || start.startsWith("\"") ? JsonText.parseDocument(text) : null;
        return json == null ? text : new TokenValue(json, Tokens.ROOT);
    }

    private void putInColumn(Row row) {
        Tokens key = row.tokens();
        Kind kind = key.kind(Tokens.ROOT);
        if (kind == Kind.NULL) {
            throw new RowFault(ErrorCode.MISSING_VALUE, "it has no key.");
        } else if (column.isEmpty()) {
            throw new RowFault(ErrorCode.MISSING_VALUE, "its key is a plain value, which names no column.");
        } else if (kind == Kind.ARRAY) {
            String name = ColumnPath.format(column);
            throw new RowFault(ErrorCode.TYPE_MISMATCH, name, name + " is the tombstoneKey, but the key is an array.");
        }
        TokenBuilder out = TokenBuilder.replacing(key);
        Type type = nest(key, column, out);
        out.finish();
        row.setWriterSchema(null);
        // With a schema that calls it a string, the key 007 is not taken for the number 7, whoever made the table.
        key.origin = kind == Kind.TEXT ? type : null;
    }

    /** Adds the key inside an object for each name of the path, and returns the type of that for a key of text. */
    private static Type nest(Tokens key, List<String> path, TokenBuilder out) {
        if (path.isEmpty()) {
            out.copy(key, Tokens.ROOT);
            return Types.StringType.get();
        }
        int object = out.open(Kind.OBJECT);
        out.add(path.get(0));
        Type inner = nest(key, path.subList(1, path.size()), out);
        out.close(object);
        return Types.StructType.of(Types.NestedField.optional(path.size(), path.get(0), inner));
    }

    /**
     * The stored rows got this field from the endpoint, so its value takes the place of the key's. An expression that
     * reads the body gives null for a tombstone, and then the key's own value stays.
     */
    private static void setField(Row row, String field, @Nullable Object value) {
        if (value == null) {
            return;
        }
        Tokens tokens = row.tokens();
        TokenBuilder others = TokenBuilder.replacing(tokens);
        int object = others.open(Kind.OBJECT);
        for (int name = Tokens.ROOT + 1; name < tokens.next(Tokens.ROOT); name = tokens.next(name + 1)) {
            if (!tokens.name(name).equalsIgnoreCase(field)) {
                others.copy(tokens, name);
                others.copy(tokens, name + 1);
            }
        }
        others.close(object);
        others.finish();
        row.addField(field, value);
    }
}
