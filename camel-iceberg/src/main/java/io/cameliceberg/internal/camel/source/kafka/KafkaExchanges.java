package io.cameliceberg.internal.camel.source.kafka;

import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.format.objects.TextOrBytes;
import io.cameliceberg.internal.syntax.ColumnDeclaration;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/** What an exchange shows of its Kafka record, read without Kafka's classes, which may be absent. */
public final class KafkaExchanges {
    public static final String FACTORY = "io.cameliceberg.kafka.IcebergKafkaClientFactory";
    public static final String KEEP_SYNCHRONOUS =
            "Keep the route synchronous: use direct: in place of seda:, multicast in"
                    + " place of wireTap, and IcebergAggregationStrategy in an aggregator.";
    public static final String METADATA_COLUMN = "_kafka";

    /** The exchange property with a value that came as bytes, which show whether a step has decoded it wrongly. */
    public static final String BINARY_VALUE = "CamelIcebergKafkaValue";

    /** The exchange property with the bytes of a key that is not text, since a step may turn the header into text. */
    static final String BINARY_KEY = "CamelIcebergKafkaKey";

    /** The exchange property with the headers that a tombstone arrived with. */
    static final String TOMBSTONE_HEADERS = "CamelIcebergTombstoneHeaders";

    private static final List<ColumnDeclaration> METADATA = ColumnDeclaration.parseAll(
            "_kafka.topic string, _kafka.partition int, _kafka.offset long, _kafka.timestamp timestamptz, _kafka.key string");

    /** Where a record is in Kafka. A step may have turned the numbers into text. */
    public record Position(String topic, Object partition, Object offset) {
        @Override
        public String toString() {
            return "offset " + offset + " of " + topic + "-" + partition;
        }
    }

    /** The headers of camel-kafka. Camel 4.18 has dotted names, such as {@code kafka.TOPIC} for {@code CamelKafkaTopic}. */
    enum KafkaHeader {
        TOPIC("CamelKafkaTopic"),
        PARTITION("CamelKafkaPartition"),
        OFFSET("CamelKafkaOffset"),
        HEADERS("CamelKafkaHeaders"),
        TIMESTAMP("CamelKafkaTimestamp"),
        KEY("CamelKafkaKey");

        private final String key;
        private final String dottedKey = "kafka." + name();

        KafkaHeader(String key) {
            this.key = key;
        }

        static boolean areDotted(Message ofCamelKafka) {
            return ofCamelKafka.getHeader(HEADERS.key) == null;
        }

        String key(boolean dotted) {
            return dotted ? dottedKey : key;
        }

        @Nullable
        Object in(Message message) {
            Object value = message.getHeader(key);
            return value != null ? value : message.getHeader(dottedKey);
        }
    }

    private KafkaExchanges() {}

    /** Null unless the message is one that camel-kafka made, or has all its headers. */
    public static @Nullable Position position(Exchange exchange) {
        Message message = exchange.getMessage();
        if (KafkaHeader.HEADERS.in(message) == null) {
            return null;
        }
        Object topic = KafkaHeader.TOPIC.in(message);
        Object partition = KafkaHeader.PARTITION.in(message);
        Object offset = KafkaHeader.OFFSET.in(message);
        return topic == null || partition == null || offset == null
                ? null
                : new Position(topic.toString(), partition, offset);
    }

    /** Camel's {@code unmarshal} drops all headers of a null body. A tombstone needs them to find its table. */
    public static void restoreHeadersOfTombstone(Exchange exchange) {
        Message message = exchange.getMessage();
        if (exchange.getProperty(TOMBSTONE_HEADERS) instanceof Map<?, ?> headers
                && KafkaHeader.HEADERS.in(message) == null) {
            headers.forEach((name, value) -> message.getHeaders().putIfAbsent((String) name, value));
        }
    }

    public static boolean isKafka(@Nullable Endpoint endpoint) {
        return endpoint != null
                && endpoint.getClass().getName().equals("org.apache.camel.component.kafka.KafkaEndpoint");
    }

    /** The user's columns, and those of the metadata that they do not name. */
    public static List<ColumnDeclaration> withMetadata(List<ColumnDeclaration> declared) {
        return ColumnDeclaration.withDefaults(declared, METADATA);
    }

    public static Map<String, @Nullable Object> metadata(Exchange exchange) {
        Message message = exchange.getMessage();
        Object offset = KafkaHeader.OFFSET.in(message);
        if (offset == null) {
            throw OptionValues.invalid("kafkaMetadata needs the headers of a Kafka record, and this message has none.");
        }
        Object key = key(message);
        Map<String, @Nullable Object> metadata = new LinkedHashMap<>();
        metadata.put("topic", topic(message));
        metadata.put("partition", number(KafkaHeader.PARTITION.in(message)));
        metadata.put("offset", number(offset));
        // A record with no timestamp has -1.
        metadata.put(
                "timestamp",
                number(KafkaHeader.TIMESTAMP.in(message)) instanceof Long millis && millis >= 0
                        ? Instant.ofEpochMilli(millis)
                        : null);
        metadata.put(
                "key",
                key instanceof byte[] bytes
                        ? new TextOrBytes(ByteBuffer.wrap(bytes))
                        : key instanceof String text ? new TextOrBytes(StandardCharsets.UTF_8.encode(text)) : key);
        return metadata;
    }

    /** The Kamelet kafka-source turns every header into text. */
    private static @Nullable Object number(@Nullable Object header) {
        return header instanceof String text && text.matches("-?\\d{1,18}") ? Long.valueOf(text) : header;
    }

    public static @Nullable String topic(Message message) {
        return Objects.toString(KafkaHeader.TOPIC.in(message), null);
    }

    /** The record's own bytes, where the header has only their text with some of them replaced. */
    public static @Nullable Object key(Message message) {
        Object key = KafkaHeader.KEY.in(message);
        Exchange exchange = message.getExchange();
        return key instanceof String text
                        && exchange != null
                        && exchange.getProperty(BINARY_KEY) instanceof byte[] bytes
                        && text.equals(new String(bytes, StandardCharsets.UTF_8))
                ? bytes
                : key;
    }
}
