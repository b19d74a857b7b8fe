package io.cameliceberg.internal.camel.source.kafka;

import io.cameliceberg.internal.offsets.GapCheck;
import io.cameliceberg.kafka.IcebergKafkaClientFactory;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.camel.Endpoint;
import org.apache.camel.Route;
import org.apache.camel.component.kafka.KafkaClientFactory;
import org.apache.camel.component.kafka.KafkaConfiguration;
import org.apache.camel.component.kafka.KafkaEndpoint;
import org.apache.camel.spi.InternalProcessor;
import org.jspecify.annotations.Nullable;

/**
 * The options of a route's {@code kafka:} endpoint, and the switch that takes its consumer over. Its methods show no type
 * of Kafka's, so that its callers load without that library.
 */
public final class KafkaSource {
    /** The consumer property that asks for an exchange for each partition of a poll. */
    static final String LISTS = "iceberg.batching";

    /** The exchange property with the bytes of a key that is not text, since a step may turn the header into text. */
    public static final String BINARY_KEY = "CamelIcebergKafkaKey";

    /** The exchange property with a value that came as bytes, which show whether a step has decoded it wrongly. */
    public static final String BINARY_VALUE = "CamelIcebergKafkaValue";

    private final Route route;
    private final KafkaEndpoint endpoint;

    KafkaSource(Route route, Endpoint endpoint) {
        this.route = route;
        this.endpoint = (KafkaEndpoint) endpoint;
    }

    /** Holds back the offsets of the consumer that is about to start; see {@link TrackingClientFactory.Takeover}. */
    void takeOver(boolean makesLists, boolean startsAtEarliest, Supplier<GapCheck> gapCheck) {
        if (!isTakenOver()) {
            RecordAdvice.install(route, endpoint);
        }
        TrackingClientFactory.on(endpoint)
                .prepareNextConsumer(
                        new TrackingClientFactory.Takeover(route.getRouteId(), makesLists, startsAtEarliest, gapCheck));
    }

    /** Leaves the consumer that is about to start as camel-kafka makes it, even if a tracked route shares its endpoint. */
    void leaveAlone() {
        if (endpoint.getKafkaClientFactory() instanceof TrackingClientFactory shared) {
            shared.prepareNextConsumer(null);
        }
    }

    public boolean isTakenOver() {
        return ((InternalProcessor) route.getProcessor()).getAdvice(RecordAdvice.class) != null;
    }

    /** Whether the consumer has {@link IcebergKafkaClientFactory}, from its endpoint, its component or autowiring. */
    public boolean hasOurFactory() {
        return givenFactory() instanceof IcebergKafkaClientFactory;
    }

    /** Whether {@link IcebergKafkaClientFactory} is set for this endpoint in particular. */
    public boolean namesOurFactory() {
        return hasOurFactory()
                && (endpoint.getEndpointUri().contains("kafkaClientFactory=")
                        || !givenFactory().equals(endpoint.getComponent().getKafkaClientFactory()));
    }

    private KafkaClientFactory givenFactory() {
        KafkaClientFactory factory = endpoint.getKafkaClientFactory();
        return factory instanceof TrackingClientFactory tracking ? tracking.given : factory;
    }

    @Nullable
    String groupId() {
        return endpoint.getConfiguration().getGroupId();
    }

    public boolean readsTopic(String name) {
        KafkaConfiguration options = endpoint.getConfiguration();
        return options.isTopicIsPattern()
                ? name.matches(options.getTopic())
                : ("," + options.getTopic().replace(" ", "") + ",").contains("," + name + ",");
    }

    boolean hasOffsetRepository() {
        return endpoint.getConfiguration().getOffsetRepository() != null;
    }

    /** Whether camel-kafka's own {@code batching} is on. */
    boolean isBatching() {
        return endpoint.getConfiguration().isBatching();
    }

    /** With {@link #isBatching}, camel-kafka would count each of our lists as one record, and gather thousands. */
    boolean asksForLists() {
        return Boolean.parseBoolean(String.valueOf(additionalProperties().get(LISTS))) && !isBatching();
    }

    /**
     * Whether the user has set {@code autoOffsetReset}. Only its identity tells a {@code latest} that was read from
     * properties from camel-kafka's default.
     */
    @SuppressWarnings("ReferenceEquality")
    boolean setsOffsetReset() {
        return endpoint.getEndpointUri().contains("autoOffsetReset=")
                || additionalProperties().containsKey("auto.offset.reset")
                || endpoint.getConfiguration().getAutoOffsetReset() != new KafkaConfiguration().getAutoOffsetReset();
    }

    private Map<String, Object> additionalProperties() {
        return endpoint.getConfiguration().getAdditionalProperties();
    }
}
