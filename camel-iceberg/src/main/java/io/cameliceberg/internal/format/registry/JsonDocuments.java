package io.cameliceberg.internal.format.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** Resolves {@code $ref} among a JSON Schema and its references. It never fetches the URL that one names. */
final class JsonDocuments {
    /** A schema, and the document in which its own references start. */
    record Place(JsonNode schema, String name, JsonNode document) {
        Place at(JsonNode inner) {
            return new Place(inner, name, document);
        }
    }

    private static final ObjectMapper JSON = new ObjectMapper();

    private final Map<String, Place> documents = new HashMap<>();
    private final Place root;

    JsonDocuments(SchemaSources sources) throws IOException {
        for (Map.Entry<String, String> reference : sources.references().entrySet()) {
            add(reference.getKey(), reference.getValue());
        }
        this.root = add("", sources.text());
    }

    private Place add(String name, String text) throws IOException {
        JsonNode document = JSON.readTree(text);
        Place place = new Place(document, document.path("$id").asText(name), document);
        documents.put(name, place);
        documents.putIfAbsent(place.name(), place);
        return place;
    }

    Place root() {
        return root;
    }

    /** Its schema is a missing node if the reference leads nowhere. */
    Place resolve(Place from, String reference) {
        int hash = reference.indexOf('#');
        String name = hash < 0 ? reference : reference.substring(0, hash);
        String pointer = hash < 0 ? "" : reference.substring(hash + 1);
        try {
            Place target = name.isEmpty() ? from : documents.get(name);
            if (target == null) {
                target = documents.get(URI.create(from.name()).resolve(name).toString());
            }
            return target == null
                    ? from.at(MissingNode.getInstance())
                    : target.at(target.document()
                            .at(URLDecoder.decode(pointer.replace("+", "%2B"), StandardCharsets.UTF_8)));
        } catch (IllegalArgumentException notUriOrPointer) {
            return from.at(MissingNode.getInstance());
        }
    }
}
