package io.cameliceberg.internal.format.registry;

import static io.cameliceberg.internal.format.registry.ColumnTypes.OPEN;
import static io.cameliceberg.internal.format.registry.ColumnTypes.STRING;

import com.fasterxml.jackson.databind.JsonNode;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.format.registry.JsonDocuments.Place;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The column types of a JSON Schema: for each field, one that takes every value which the schema allows. */
final class JsonColumns {
    private static final List<Type> NUMBERS_BY_WIDTH =
            List.of(Types.IntegerType.get(), Types.LongType.get(), Types.FloatType.get(), Types.DoubleType.get());

    private final JsonDocuments documents;
    private final ColumnTypes types = new ColumnTypes();

    private JsonColumns(JsonDocuments documents) {
        this.documents = documents;
    }

    static WriterSchema of(JsonDocuments documents) {
        return ColumnTypes.ofRow(new JsonColumns(documents).type(documents.root()));
    }

    private Type type(Place place) {
        return place.schema().isObject() ? types.unfold(place.schema(), () -> combined(place)) : OPEN;
    }

    private Type combined(Place place) {
        JsonNode schema = place.schema();
        Type type = OPEN;
        if (schema.path("$ref").isTextual()) {
            type = type(documents.resolve(place, schema.path("$ref").asText()));
        }
        for (String keyword : List.of("allOf", "anyOf", "oneOf")) {
            for (JsonNode part : schema.path(keyword)) {
                type = join(type, type(place.at(part)));
            }
        }
        JsonNode names = schema.path("type");
        if (names.isMissingNode()) {
            return join(type, named(impliedName(schema), place));
        }
        for (JsonNode name : names.isArray() ? names : List.of(names)) {
            type = join(type, named(name.asText(), place));
        }
        return type;
    }

    private static String impliedName(JsonNode schema) {
        boolean text =
                schema.path("const").isTextual() || schema.path("enum").path(0).isTextual();
        return text ? "string" : schema.has("properties") ? "object" : schema.has("items") ? "array" : "";
    }

    private Type named(String name, Place place) {
        JsonNode schema = place.schema();
        String connectType = schema.path("connect.type").asText();
        return switch (name) {
            case "object" -> object(place);
            case "array" -> ColumnTypes.list(element(place));
            case "string" -> text(schema);
            case "integer" -> connectType.matches("int(8|16|32)") ? Types.IntegerType.get() : Types.LongType.get();
            case "number" -> connectType.equals("float32") ? Types.FloatType.get() : Types.DoubleType.get();
            case "boolean" -> Types.BooleanType.get();
            default -> OPEN;
        };
    }

    private Type object(Place place) {
        Map<String, Type> fields = new LinkedHashMap<>();
        place.schema().path("properties").forEachEntry((name, field) -> fields.put(name, type(place.at(field))));
        if (!fields.isEmpty()) {
            return ColumnTypes.struct(fields);
        }
        JsonNode values = place.schema().path("additionalProperties");
        return values.isObject() ? ColumnTypes.map(STRING, type(place.at(values))) : OPEN;
    }

    private Type element(Place place) {
        JsonNode items = place.schema().path("items");
        Type element = type(place.at(items));
        for (JsonNode member : items.isArray() ? items : place.schema().path("prefixItems")) {
            element = join(element, type(place.at(member)));
        }
        return element;
    }

    private static Type text(JsonNode schema) {
        return switch (schema.path("format").asText()) {
            case "date-time" -> Types.TimestampType.withZone();
            case "date" -> Types.DateType.get();
            case "uuid" -> Types.UUIDType.get();
            default -> isBase64(schema) ? Types.BinaryType.get() : STRING;
        };
    }

    /** As JSON Schema, Kafka Connect's converter and OpenAPI say it. */
    private static boolean isBase64(JsonNode schema) {
        return schema.path("contentEncoding").asText().equals("base64")
                || schema.path("connect.type").asText().equals("bytes")
                || schema.path("format").asText().equals("byte");
    }

    private static Type join(Type one, Type other) {
        if (one.equals(OPEN) || other.equals(OPEN) || one.equals(other)) {
            return one.equals(OPEN) ? other : one;
        } else if (one.isStructType() && other.isStructType()) {
            Map<String, Type> fields = new LinkedHashMap<>();
            for (Type struct : List.of(one, other)) {
                struct.asStructType().fields().forEach(f -> fields.merge(f.name(), f.type(), JsonColumns::join));
            }
            return ColumnTypes.struct(fields);
        } else if (one.isListType() && other.isListType()) {
            return ColumnTypes.list(
                    join(one.asListType().elementType(), other.asListType().elementType()));
        } else if (NUMBERS_BY_WIDTH.contains(one) && NUMBERS_BY_WIDTH.contains(other)) {
            Type wider = NUMBERS_BY_WIDTH.get(Math.max(NUMBERS_BY_WIDTH.indexOf(one), NUMBERS_BY_WIDTH.indexOf(other)));
            return wider.typeId() == Type.TypeID.LONG ? wider : Types.DoubleType.get();
        }
        return STRING;
    }
}
