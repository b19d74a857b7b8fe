package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.internal.camel.source.kafka.KafkaExchanges;
import io.cameliceberg.internal.format.cdc.DebeziumEnvelopes;
import io.cameliceberg.internal.format.cdc.EventMetadata;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/** The change event of an exchange, from Kafka or from one of Camel's Debezium components. */
public final class DebeziumExchanges {
    private static final String OPERATION = DebeziumEnvelopes.OPERATION_HEADER;
    private static final String BEFORE = "CamelDebeziumBefore";
    static final String SOURCE = "CamelDebeziumSourceMetadata";
    private static final String TIMESTAMP = "CamelDebeziumTimestamp";
    private static final String KEY = "CamelDebeziumKey";
    private static final String RUN = "CamelIcebergDebeziumRun";
    /** Some converters write a tombstone so. */
    private static final String NULL = "null";

    private static final byte[] NULL_BYTES = NULL.getBytes(StandardCharsets.UTF_8);

    private DebeziumExchanges() {}

    public static boolean isDebezium(@Nullable Endpoint endpoint) {
        return endpoint != null
                && (endpoint.getEndpointUri().startsWith("debezium-")
                        || endpoint.getClass().getName().startsWith("org.apache.camel.component.debezium."));
    }

    /**
     * A body whose rows are envelopes. Camel's components take an envelope apart, so it is put together again.
     *
     * @param withSource whether it needs to say when and where the change was made, which often doubles its size
     */
    public static @Nullable Object body(Exchange exchange, boolean withSource) {
        Message message = exchange.getMessage();
        Object body = message.getBody();
        Object operation = message.getHeader(OPERATION);
        if (operation == null) {
            return NULL.equals(body) || (body instanceof byte[] bytes && Arrays.equals(bytes, NULL_BYTES))
                    ? null
                    : body;
        }
        Object before = message.getHeader(BEFORE);
        Map<String, @Nullable Object> envelope = new LinkedHashMap<>();
        envelope.put("op", operation);
        envelope.put("before", before == null && "d".equals(operation) ? message.getHeader(KEY) : before);
        envelope.put("after", body);
        // A table without keys needs the source to tell one snapshot from the next.
        if (withSource || message.getHeader(KEY) == null) {
            envelope.put("source", message.getHeader(SOURCE));
            envelope.put("ts_ms", message.getHeader(TIMESTAMP));
            if ("r".equals(operation)) {
                envelope.put(EventMetadata.RUN_FIELD, exchange.getProperty(RUN));
            }
        }
        return envelope;
    }

    static SourceRecord enter(Exchange exchange, EngineRun run) {
        Message message = exchange.getMessage();
        Map<?, ?> source = message.getHeader(SOURCE) instanceof Map<?, ?> given ? given : null;
        Object operation = message.getHeader(OPERATION);
        if ("r".equals(operation)) {
            exchange.setProperty(RUN, run.id);
        }
        return run.enter(operation, source, message.getHeader(KEY));
    }

    public static @Nullable Object key(Exchange exchange) {
        Object key = exchange.getMessage().getHeader(KEY);
        return key != null ? key : KafkaExchanges.key(exchange.getMessage());
    }
}
