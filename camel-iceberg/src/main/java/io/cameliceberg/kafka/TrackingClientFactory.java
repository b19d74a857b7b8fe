package io.cameliceberg.kafka;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.offsets.GapJudge;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.CamelContext;
import org.apache.camel.component.kafka.DefaultKafkaClientFactory;
import org.apache.camel.component.kafka.KafkaClientFactory;
import org.apache.camel.component.kafka.KafkaConfiguration;
import org.apache.camel.component.kafka.KafkaEndpoint;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.Producer;
import org.jspecify.annotations.Nullable;

/**
 * Stands around the client factory of a {@code kafka:} endpoint, and tracks the consumers of the routes that write to a
 * table.
 *
 * <p>Routes can share an endpoint, and a factory is not told which of them it serves. But camel-kafka copies the
 * endpoint's properties as a route's consumer starts. So just before that, a mark is put into those properties or taken
 * out of them. It is removed again before they reach the user's factory.
 */
final class TrackingClientFactory implements KafkaClientFactory {
    /** Its value is the id of the route. */
    private static final String TRACKED = "iceberg.tracked";

    private static final String AS_LISTS = "iceberg.tracked.lists";
    private static final String FROM_EARLIEST = "iceberg.tracked.earliest";

    /** The factory that the endpoint had. */
    final KafkaClientFactory given;

    private final KafkaEndpoint endpoint;
    private final KafkaClientFactory clients;
    private final Map<String, GapJudge> judgesByRoute = new ConcurrentHashMap<>();

    private TrackingClientFactory(KafkaEndpoint endpoint) {
        this.endpoint = endpoint;
        this.given = endpoint.getKafkaClientFactory();
        this.clients = given instanceof IcebergKafkaClientFactory ? new DefaultKafkaClientFactory() : given;
    }

    static TrackingClientFactory on(KafkaEndpoint endpoint) {
        if (endpoint.getKafkaClientFactory() instanceof TrackingClientFactory installed) {
            return installed;
        }
        TrackingClientFactory factory = new TrackingClientFactory(endpoint);
        // The configuration may be a bean that other endpoints have too.
        endpoint.setConfiguration(endpoint.getConfiguration().copy());
        endpoint.setKafkaClientFactory(factory);
        return factory;
    }

    void trackNextConsumer(String routeId, boolean makesLists, boolean startsAtEarliest, GapJudge judge) {
        judgesByRoute.put(routeId, judge);
        mark(Map.of(TRACKED, routeId, AS_LISTS, "" + makesLists, FROM_EARLIEST, "" + startsAtEarliest));
    }

    void leaveNextConsumer() {
        mark(Map.of());
    }

    private void mark(Map<String, String> marks) {
        Map<String, Object> properties =
                new HashMap<>(endpoint.getConfiguration().getAdditionalProperties());
        properties.keySet().removeIf(TrackingClientFactory::isMark);
        properties.putAll(marks);
        endpoint.getConfiguration().setAdditionalProperties(properties);
    }

    private static boolean isMark(Object name) {
        return String.valueOf(name).startsWith(TRACKED);
    }

    private static Properties withoutMarks(Properties marked) {
        Properties properties = new Properties();
        properties.putAll(marked);
        properties.keySet().removeIf(TrackingClientFactory::isMark);
        return properties;
    }

    @Override
    public Consumer<?, ?> getConsumer(Properties marked) {
        if (!marked.containsKey(TRACKED)) {
            return clients.getConsumer(marked);
        }
        return track(
                clients,
                withoutMarks(marked),
                isTrue(marked.get(AS_LISTS)),
                isTrue(marked.get(FROM_EARLIEST)),
                judgesByRoute.getOrDefault(String.valueOf(marked.get(TRACKED)), GapJudge.NONE),
                endpoint.getCamelContext());
    }

    /** @param properties are changed */
    static Consumer<Object, Object> track(
            KafkaClientFactory clients,
            Properties properties,
            boolean makesLists,
            boolean startsAtEarliest,
            GapJudge judge,
            CamelContext context) {
        properties.remove(KafkaSource.LISTS);
        properties.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, "false");
        properties.putIfAbsent(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        if (startsAtEarliest) {
            properties.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        }
        String newGroupPolicy = StartPositions.takeOverResets(properties);
        TextOrBytesDeserializer.replaceStringDeserializers(properties);
        SettingsProbe.Built built = SettingsProbe.build(clients, properties);
        Properties settings = built.settings();
        if (!"false".equals(String.valueOf(settings.get(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG)))) {
            built.consumer().close();
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    clients.getClass().getName() + " turns enable.auto.commit on, so offsets would be committed before"
                            + " their rows. Leave that property as the factory gets it.");
        }
        boolean resetsItself = !"none".equals(settings.get(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG));
        if (resetsItself) {
            newGroupPolicy = StartPositions.takeOverResets(settings);
        }
        ConsumerEvents events =
                new ConsumerEvents(context, String.valueOf(settings.get(ConsumerConfig.GROUP_ID_CONFIG)));
        return ConsumerProxy.around(new TrackingConsumer(
                built.consumer(), new TopicIds(settings), newGroupPolicy, resetsItself, events, makesLists, judge));
    }

    private static boolean isTrue(@Nullable Object value) {
        return Boolean.parseBoolean(String.valueOf(value));
    }

    @Override
    public Producer<?, ?> getProducer(Properties marked) {
        return clients.getProducer(withoutMarks(marked));
    }

    @Override
    public String getBrokers(KafkaConfiguration configuration) {
        return clients.getBrokers(configuration);
    }
}
