package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.source.CamelReflection;
import io.cameliceberg.internal.camel.source.kafka.KafkaExchanges;
import io.cameliceberg.internal.format.SpooledRow;
import io.cameliceberg.internal.format.csv.CsvLetter;
import io.cameliceberg.internal.ingest.DeadLetters;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/** Sends each bad row to {@code deadLetterUri} in an exchange of its own, and waits for it. */
final class DeadLetterEndpoint implements DeadLetters {
    /** The property that marks an exchange as a dead letter. It lists the endpoints that have refused its row. */
    static final String REFUSED_BY = "CamelIcebergRefusedBy";

    private static final List<String> REASON_HEADERS = List.of(
            IcebergConstants.TABLE,
            IcebergConstants.ERROR_CODE,
            IcebergConstants.ERROR_FIELD,
            IcebergConstants.ERROR_MESSAGE);

    private static final String SERIALIZERS = "org.apache.kafka.common.serialization.";

    private final String owner;
    private final Endpoint endpoint;
    private final ProducerTemplate template;
    private final long largestInMemory;

    DeadLetterEndpoint(Endpoint owner, String uri, long largestInMemory) {
        CamelContext context = owner.getCamelContext();
        this.owner = owner.toString();
        try {
            this.endpoint = keepingBytes(context.getEndpoint(uri), uri);
        } catch (RuntimeException unknown) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION, "deadLetterUri is not an endpoint: " + unknown.getMessage(), unknown);
        }
        this.template = context.createProducerTemplate(1);
        this.largestInMemory = largestInMemory;
    }

    /** camel-kafka's default serializer would make text of a letter, and replace the bytes for which it was refused. */
    private static Endpoint keepingBytes(Endpoint given, String uri) {
        StringBuilder changed = new StringBuilder(uri);
        for (String option : List.of("keySerializer", "valueSerializer")) {
            if (uses(given, option, "StringSerializer") && !uri.contains(option + "=")) {
                changed.append(changed.indexOf("?") < 0 ? '?' : '&')
                        .append(option + "=" + SERIALIZERS + "ByteArraySerializer");
            }
        }
        return given.getCamelContext().getEndpoint(changed.toString());
    }

    private static boolean uses(Endpoint endpoint, String option, String serializer) {
        return KafkaExchanges.isKafka(endpoint)
                && (SERIALIZERS + serializer).equals(CamelReflection.option(endpoint, option));
    }

    /** Camel makes bytes of text and streams, but not of a number or a map. */
    private @Nullable Object serializable(@Nullable Object value, String option) {
        return uses(endpoint, option, "ByteArraySerializer")
                        && (value instanceof Number || value instanceof Map || value instanceof UUID)
                ? value.toString()
                : value;
    }

    /** Whether the exchange is one of our own letters that has come back, and would go round for ever. */
    boolean hasSent(Exchange exchange) {
        return refusedBy(exchange).contains(owner);
    }

    private static List<?> refusedBy(Exchange exchange) {
        return exchange.getProperty(REFUSED_BY) instanceof List<?> endpoints ? endpoints : List.of();
    }

    @Override
    public void add(Letter letter) throws IOException {
        if (letter.payload() instanceof CsvLetter csv) {
            send(letter, csv.text());
        } else if (!(letter.payload() instanceof SpooledRow spooled)) {
            send(letter, letter.payload());
        } else if (spooled.size() <= largestInMemory) {
            send(letter, spooled.readAllBytes());
        } else {
            try (InputStream row = spooled.open()) {
                send(letter, row);
            }
        }
    }

    private void send(Letter letter, Object body) {
        Exchange origin = letter.message() instanceof MessageExpressions.CamelMessage message
                ? message.exchange()
                : endpoint.createExchange();
        Exchange exchange = endpoint.createExchange();
        List<Object> refusedBy = new ArrayList<>(refusedBy(origin));
        refusedBy.add(owner);
        exchange.setProperty(REFUSED_BY, refusedBy);
        exchange.getIn().setBody(body);
        Map<String, Object> headers = exchange.getIn().getHeaders();
        headers.putAll(origin.getMessage().getHeaders());
        headers.remove(Exchange.FILE_NAME);
        headers.remove(Exchange.OVERRULE_FILE_NAME);
        headers.remove(IcebergConstants.ERROR_FIELD);
        if (letter.payload() instanceof CsvLetter) {
            headers.put(Exchange.CONTENT_TYPE, "text/csv; charset=UTF-8");
        }
        headers.put(IcebergConstants.TABLE, letter.table());
        headers.put(IcebergConstants.ERROR_CODE, letter.reason().code().name());
        headers.put(IcebergConstants.ERROR_MESSAGE, letter.reason().getMessage());
        if (letter.field() != null) {
            headers.put(IcebergConstants.ERROR_FIELD, letter.field());
        }
        if (KafkaExchanges.isKafka(endpoint)) {
            // A tombstone stays one. Sent back with its key as its value, it would empty the row in place of deleting
            // it.
            exchange.getIn().setBody(letter.isTombstone() ? null : serializable(body, "valueSerializer"));
            Object key = serializable(KafkaExchanges.key(origin.getMessage()), "keySerializer");
            Stream.of("CamelKafkaKey", "kafka.KEY").forEach(name -> headers.replace(name, key));
            // camel-kafka sends no header whose name starts with Camel.
            for (String name : REASON_HEADERS) {
                String plain = name.substring("Camel".length());
                headers.remove(plain);
                if (headers.containsKey(name)) {
                    headers.put(plain, headers.get(name));
                }
            }
        }
        try {
            template.send(endpoint, exchange);
        } catch (RuntimeException failure) {
            exchange.setException(failure);
        }
        if (exchange.isFailed() || exchange.isRollbackOnly()) {
            Exception failure = exchange.getException();
            throw DeadLetters.failure(
                    "deadLetterUri", failure == null ? new IllegalStateException("it was rolled back") : failure);
        }
    }

    void stop() {
        ServiceHelper.stopService(template);
    }
}
