package io.cameliceberg.kafka;

import io.cameliceberg.internal.offsets.GapJudge;
import java.util.Map;
import org.apache.camel.Endpoint;
import org.apache.camel.Route;
import org.apache.camel.component.kafka.KafkaClientFactory;
import org.apache.camel.component.kafka.KafkaConfiguration;
import org.apache.camel.component.kafka.KafkaEndpoint;
import org.apache.camel.spi.InternalProcessor;
import org.jspecify.annotations.Nullable;

/**
 * The {@code kafka:} consumer of one route, whose offsets the component can take over. Its methods show no type of
 * Kafka, so that the component can be loaded without that library. Public only for the component; not API.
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

    public KafkaSource(Route route, Endpoint endpoint) {
        this.route = route;
        this.endpoint = (KafkaEndpoint) endpoint;
    }

    /**
     * Holds back the offsets of the consumer that is about to start.
     *
     * @param makesLists whether each exchange stands for all that a poll gave of one partition
     * @param startsAtEarliest whether a new group starts at the first record, whatever {@code autoOffsetReset} says
     */
    public void takeOver(boolean makesLists, boolean startsAtEarliest, GapJudge judge) {
        trackExchanges();
        TrackingClientFactory.on(endpoint).trackNextConsumer(route.getRouteId(), makesLists, startsAtEarliest, judge);
    }

    void trackExchanges() {
        if (!isTakenOver()) {
            ((InternalProcessor) route.getProcessor()).addAdvice(new RecordAdvice(route, endpoint));
            ErrorGuard.install(route);
        }
    }

    /** Lets the consumer that is about to start be as it is without us, even if another route shares its endpoint. */
    public void leaveAlone() {
        KafkaClientFactory factory = endpoint.getKafkaClientFactory();
        if (factory instanceof TrackingClientFactory || factory instanceof IcebergKafkaClientFactory) {
            TrackingClientFactory.on(endpoint).leaveNextConsumer();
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

    public @Nullable String groupId() {
        return endpoint.getConfiguration().getGroupId();
    }

    public boolean readsTopic(String name) {
        KafkaConfiguration options = endpoint.getConfiguration();
        return options.isTopicIsPattern()
                ? name.matches(options.getTopic())
                : ("," + options.getTopic().replace(" ", "") + ",").contains("," + name + ",");
    }

    public boolean hasOffsetRepository() {
        return endpoint.getConfiguration().getOffsetRepository() != null;
    }

    /** Whether camel-kafka's own {@code batching} is on. */
    public boolean isBatching() {
        return RecordAdvice.isBatching(endpoint);
    }

    /** With {@link #isBatching}, camel-kafka would count each of our lists as one record, and gather thousands. */
    public boolean asksForLists() {
        return Boolean.parseBoolean(String.valueOf(additionalProperties().get(LISTS))) && !isBatching();
    }

    /**
     * Whether {@code autoOffsetReset} is more than camel-kafka's default. A {@code latest} that was read from properties
     * is another instance than that default.
     */
    @SuppressWarnings("ReferenceEquality")
    public boolean setsOffsetReset() {
        return endpoint.getEndpointUri().contains("autoOffsetReset=")
                || additionalProperties().containsKey("auto.offset.reset")
                || endpoint.getConfiguration().getAutoOffsetReset() != new KafkaConfiguration().getAutoOffsetReset();
    }

    private Map<String, Object> additionalProperties() {
        return endpoint.getConfiguration().getAdditionalProperties();
    }
}
