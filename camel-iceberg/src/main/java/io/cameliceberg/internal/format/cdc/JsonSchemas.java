package io.cameliceberg.internal.format.cdc;

import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;

/** Reads the schema that Kafka Connect's JSON converter puts beside each payload. */
final class JsonSchemas {
    private static final TokenText TYPE = new TokenText("type");
    private static final TokenText NAME = new TokenText("name");
    private static final TokenText PARAMETERS = new TokenText("parameters");
    private static final TokenText FIELDS = new TokenText("fields");
    private static final TokenText FIELD = new TokenText("field");
    private static final TokenText ITEMS = new TokenText("items");
    private static final TokenText KEYS = new TokenText("keys");
    private static final TokenText VALUES = new TokenText("values");

    private JsonSchemas() {}

    /** Bytes that are equal only for equal schemas. They may be the row's own, which are valid until the next row. */
    static ByteBuffer identity(Tokens tokens, int schema) {
        int first = schema + 1;
        int last = tokens.next(schema) - 1;
        boolean spansJson = first < last && tokens.isAsRead(first) && tokens.isAsRead(last);
        return spansJson
                ? ByteBuffer.wrap(
                        tokens.bytes(first),
                        tokens.start(first),
                        tokens.start(last) + tokens.length(last) - tokens.start(first))
                : ByteBuffer.wrap(JsonText.of(tokens, schema));
    }

    static SourceType ofRows(Tokens tokens, int envelope) {
        Map<String, SourceType> fields = fields(tokens, envelope);
        return fields.getOrDefault("after", fields.getOrDefault("before", SourceType.Plain.ANY));
    }

    static SourceType type(Tokens tokens, int schema) {
        int parameters = PARAMETERS.in(tokens, schema);
        SourceType logical =
                LogicalTypes.named(NAME.textIn(tokens, schema), name -> new TokenText(name).textIn(tokens, parameters));
        if (logical != null) {
            return logical;
        }
        String type = TYPE.textIn(tokens, schema);
        return switch (type) {
            case "struct" -> SourceType.struct(fields(tokens, schema));
            case "array" -> SourceType.list(type(tokens, ITEMS.in(tokens, schema)));
            case "map" ->
                SourceType.map(type(tokens, KEYS.in(tokens, schema)), type(tokens, VALUES.in(tokens, schema)));
            default -> LogicalTypes.primitive(type);
        };
    }

    private static Map<String, SourceType> fields(Tokens tokens, int struct) {
        Map<String, SourceType> fields = new LinkedHashMap<>();
        int list = FIELDS.in(tokens, struct);
        if (list != TokenText.ABSENT && tokens.kind(list) == Kind.ARRAY) {
            for (int field = list + 1; field < tokens.next(list); field = tokens.next(field)) {
                fields.put(FIELD.textIn(tokens, field), type(tokens, field));
            }
        }
        return fields;
    }
}
