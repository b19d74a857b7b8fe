package io.cameliceberg.internal.format.registry;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The text of a schema and of all that it refers to.
 *
 * @param type {@code AVRO}, {@code PROTOBUF} or {@code JSON}
 * @param references by the name that schemas know them by, each after those that it refers to
 */
record SchemaSources(String type, String text, Map<String, String> references) {
    static final String AVRO = "AVRO";
    static final String PROTOBUF = "PROTOBUF";
    static final String JSON = "JSON";

    /** Gives a Protobuf schema as a compiled descriptor in Base64. */
    private static final String SERIALIZED = "format=serialized";

    /** The start of a subject such as {@code :.staging:orders-value}. */
    private static final Pattern CONTEXT = Pattern.compile(":\\.[^:]*:");

    private static final int MAX_REFERENCES = 1000;

    /** Empty if the registry does not know the id. */
    static Optional<SchemaSources> fetch(RegistryHttp http, SchemaId id) {
        String subject = id.subject();
        String path = "/schemas/ids/" + id.number() + (subject == null ? "" : "?subject=" + encode(subject));
        String serialized = path + (subject == null ? "?" : "&") + SERIALIZED;
        // Only Protobuf has that format, and a registry may refuse to be asked for it with another type.
        return http.get(path)
                .flatMap(schema -> typeOf(schema).equals(PROTOBUF) ? http.get(serialized) : Optional.of(schema))
                .map(schema -> {
                    SchemaSources sources = new SchemaSources(
                            typeOf(schema), schema.path("schema").asText(), new LinkedHashMap<>());
                    sources.addReferences(http, schema, new HashSet<>());
                    return sources;
                });
    }

    private static String encode(String subject) {
        return URLEncoder.encode(subject, StandardCharsets.UTF_8).replace("+", "%20");
    }

    /** A reference that names no context is in that of its schema. */
    private static String inContextOf(JsonNode schema, String subject) {
        Matcher context = CONTEXT.matcher(schema.path("subject").asText());
        return context.lookingAt() && !CONTEXT.matcher(subject).lookingAt() ? context.group() + subject : subject;
    }

    private static String typeOf(JsonNode schema) {
        return schema.path("schemaType").asText(AVRO);
    }

    private void addReferences(RegistryHttp http, JsonNode schema, Set<String> seen) {
        for (JsonNode reference : schema.path("references")) {
            String name = reference.path("name").asText();
            if (!seen.add(name)) {
                continue;
            }
            if (seen.size() > MAX_REFERENCES) {
                throw new IllegalArgumentException("it has more than " + MAX_REFERENCES + " references");
            }
            String subject = inContextOf(schema, reference.path("subject").asText());
            int version = reference.path("version").asInt();
            // Old values still need a version that has been deleted since.
            String path = "/subjects/"
                    + encode(subject)
                    + "/versions/" + version + "?deleted=true" + (type.equals(PROTOBUF) ? "&" + SERIALIZED : "");
            JsonNode target = http.get(path)
                    .orElseThrow(() -> new IllegalArgumentException(
                            "it refers to version " + version + " of " + subject + ", which the registry lacks"));
            addReferences(http, target, seen);
            references.put(name, target.path("schema").asText());
        }
    }
}
