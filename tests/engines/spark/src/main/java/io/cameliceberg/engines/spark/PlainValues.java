package io.cameliceberg.engines.spark;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.apache.spark.sql.Row;
import org.apache.spark.unsafe.types.VariantVal;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/** Spark's values as JSON, in the spelling that {@code Engine} in the tests lays down. */
final class PlainValues {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("HH:mm:ss.SSSSSS", Locale.ROOT);

    private PlainValues() {}

    static JsonNode of(@Nullable Object value) {
        if (value instanceof Row row) {
            ObjectNode struct = JSON.createObjectNode();
            for (int i = 0; i < row.size(); i++) {
                if (!row.isNullAt(i)) {
                    struct.set(row.schema().apply(i).name(), of(row.get(i)));
                }
            }
            return struct;
        } else if (value instanceof scala.collection.Map<?, ?> entries) {
            ObjectNode map = JSON.createObjectNode();
            CollectionConverters.asJava(entries).forEach((key, entry) -> map.set(of(key).asText(), of(entry)));
            return map;
        } else if (value instanceof scala.collection.Seq<?> elements) {
            ArrayNode list = JSON.createArrayNode();
            CollectionConverters.asJava(elements).forEach(element -> list.add(of(element)));
            return list;
        } else if (value instanceof VariantVal variant) {
            return parse(variant.toJson(ZoneOffset.UTC));
        }
        return primitive(value);
    }

    private static JsonNode primitive(@Nullable Object value) {
        if (value instanceof Instant instant) {
            return new TextNode(
                    primitive(LocalDateTime.ofInstant(instant, ZoneOffset.UTC)).asText() + "Z");
        } else if (value instanceof LocalDateTime timestamp) {
            return new TextNode(timestamp.toLocalDate() + "T" + TIME.format(timestamp));
        } else if (value instanceof LocalTime time) {
            return new TextNode(TIME.format(time));
        } else if (value instanceof LocalDate date) {
            return new TextNode(date.toString());
        } else if (value instanceof BigDecimal decimal) {
            return new TextNode(decimal.toPlainString());
        } else if (value instanceof Float single) {
            return JSON.valueToTree(single.doubleValue());
        }
        return JSON.valueToTree(value);
    }

    private static JsonNode parse(String json) {
        try {
            return JSON.readTree(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
