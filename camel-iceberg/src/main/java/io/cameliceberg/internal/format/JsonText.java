package io.cameliceberg.internal.format;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tokens to compact JSON in UTF-8, with numbers as they were written, and back. */
public final class JsonText {
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            .streamWriteConstraints(StreamWriteConstraints.builder()
                    .maxNestingDepth(Integer.MAX_VALUE)
                    .build())
            .build();

    private interface Content {
        void writeTo(JsonGenerator json) throws IOException;
    }

    private JsonText() {}

    public static byte[] of(Tokens tokens, int token) {
        return render(json -> write(tokens, token, json));
    }

    /** An object with the given names for the given tokens. */
    public static byte[] of(Tokens tokens, Map<String, Integer> fields) {
        return render(json -> {
            json.writeStartObject();
            for (Map.Entry<String, Integer> field : fields.entrySet()) {
                json.writeFieldName(field.getKey());
                write(tokens, field.getValue(), json);
            }
            json.writeEndObject();
        });
    }

    /** @throws RowFault if the value has no JSON form */
    public static byte[] ofValue(Object value) {
        Tokens tokens = new Tokens();
        new ValueTokenizer(tokens, ReadLimits.HIGHEST)
                .value(value instanceof MalformedCsvRow partial ? partial.cells() : value, 0);
        return of(tokens, Tokens.ROOT);
    }

    /** The tokens of the object or array that a text token spells, if it does. */
    public static @Nullable Tokens parse(Tokens outer, int token) {
        Tokens tokens = new Tokens();
        int end = outer.start(token) + outer.length(token);
        JsonScanner scanner = new JsonScanner(tokens, ReadLimits.HIGHEST.maxDepth());
        return scanner.scan(outer.bytes(token), outer.start(token), end) == end ? tokens : null;
    }

    /** The tokens of a {@link Kind#JSON} token, which may also be a scalar; null if it is not JSON after all. */
    public static @Nullable Tokens parseDocument(Tokens outer, int token) {
        return parseDocument(outer.text(token));
    }

    /** Null if the text is not one JSON value. */
    public static @Nullable Tokens parseDocument(String text) {
        // The scanner takes a number for complete only if something follows it.
        byte[] json = (text + " ").getBytes(StandardCharsets.UTF_8);
        Tokens tokens = new Tokens();
        int end = new JsonScanner(tokens, ReadLimits.HIGHEST.maxDepth()).scan(json, 0, json.length);
        return end >= 0 && JsonScanner.skipSpace(json, end, json.length) == json.length ? tokens : null;
    }

    /** Whether a token is text that starts as a JSON object or array does. */
    static boolean mayHoldFields(Tokens tokens, int token) {
        Kind kind = tokens.kind(token);
        if (kind != Kind.TEXT && kind != Kind.JSON && kind != Kind.TEXT_OR_BYTES) {
            return false;
        }
        byte[] text = tokens.bytes(token);
        int end = tokens.start(token) + tokens.length(token);
        int first = JsonScanner.skipSpace(text, tokens.start(token), end);
        return first < end && (text[first] == '{' || text[first] == '[');
    }

    private static byte[] render(Content content) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (JsonGenerator json = JSON.createGenerator(out)) {
            content.writeTo(json);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return out.toByteArray();
    }

    private static void write(Tokens tokens, int token, JsonGenerator json) throws IOException {
        int start = tokens.start(token);
        int length = tokens.length(token);
        switch (tokens.kind(token)) {
            case OBJECT -> {
                json.writeStartObject();
                for (int name = token + 1; name < token + length; name = tokens.next(name + 1)) {
                    json.writeFieldName(tokens.text(name));
                    write(tokens, name + 1, json);
                }
                json.writeEndObject();
            }
            case ARRAY -> {
                json.writeStartArray();
                for (int element = token + 1; element < token + length; element = tokens.next(element)) {
                    write(tokens, element, json);
                }
                json.writeEndArray();
            }
            case NULL -> json.writeNull();
            case BYTES -> json.writeBinary(Arrays.copyOfRange(tokens.bytes(token), start, start + length));
            case BOOLEAN, INTEGER, DECIMAL, JSON -> json.writeRawValue(tokens.text(token));
            case FRACTION -> {
                String number = tokens.text(token);
                boolean finite = Character.isDigit(number.charAt(length - 1));
                json.writeRawValue(finite ? number : '"' + number + '"');
            }
            default -> json.writeUTF8String(tokens.bytes(token), start, length);
        }
    }
}
