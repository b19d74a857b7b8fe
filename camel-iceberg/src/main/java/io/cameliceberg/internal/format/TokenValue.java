package io.cameliceberg.internal.format;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One value among tokens that do not change, such as a row inside a decoded document, as a Java value. */
record TokenValue(Tokens tokens, int token) {
    /** One level deep: a map, a list, null, or else the text of the scalar. */
    @Nullable
    Object simplify() {
        int end = tokens.next(token);
        if (tokens.kind(token) == Kind.OBJECT) {
            Map<String, TokenValue> fields = new LinkedHashMap<>();
            for (int name = token + 1; name < end; name = tokens.next(name + 1)) {
                fields.put(tokens.name(name), new TokenValue(tokens, name + 1));
            }
            return fields;
        } else if (tokens.kind(token) == Kind.ARRAY) {
            List<TokenValue> elements = new ArrayList<>();
            for (int element = token + 1; element < end; element = tokens.next(element)) {
                elements.add(new TokenValue(tokens, element));
            }
            return elements;
        }
        return tokens.kind(token) == Kind.NULL ? null : tokens.text(token);
    }
}
