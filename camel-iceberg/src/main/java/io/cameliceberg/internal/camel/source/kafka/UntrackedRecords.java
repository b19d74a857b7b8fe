package io.cameliceberg.internal.camel.source.kafka;

import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.source.RouteLinks;
import io.cameliceberg.internal.camel.source.RoutePaths;
import io.cameliceberg.internal.camel.source.RouteStops;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.processor.PollEnricher;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deals with Kafka records that reach an endpoint without their {@code SourceRecord}s. Either their route does not show the way
 * here, so that camel-kafka still commits its offsets, or a step has dropped the exchange's properties.
 */
public final class UntrackedRecords {
    private static final Logger LOG = LoggerFactory.getLogger(UntrackedRecords.class);

    private final IcebergEndpoint endpoint;
    /** The partitions that the log has a line about. */
    private final Set<String> reported = ConcurrentHashMap.newKeySet();

    public UntrackedRecords(IcebergEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    /**
     * @param message the exchange's first
     * @return whether it is from a Kafka route
     * @throws IcebergException if the exchange is a Kafka record that cannot be written safely; its route then stops
     */
    public boolean check(Exchange exchange, Exchange message) {
        KafkaExchanges.Position position = KafkaExchanges.position(message);
        KafkaRoute kafka = position == null && !KafkaExchanges.isKafka(exchange.getFromEndpoint())
                ? null
                : origin(exchange, position);
        if (kafka == null) {
            return false;
        }
        String routeId = kafka.route.getRouteId();
        if (!kafka.isTakenOver()) {
            throw stop(exchange.getContext(), routeId, position);
        }
        if (endpoint.options().producer().delivery().fence() != null) {
            IcebergException refusal = endpoint.options().producer().delivery().needsOffsets(endpoint.getTable());
            RouteStops.stop(exchange.getContext(), routeId, refusal);
            throw refusal;
        }
        return true;
    }

    /**
     * Past a queue or a Kamelet, only its topic tells which route a record is from. A reader whose steps cannot have sent
     * it here does not count, so that it is not stopped for what another has done.
     */
    private static @Nullable KafkaRoute origin(Exchange exchange, KafkaExchanges.@Nullable Position position) {
        CamelContext context = exchange.getContext();
        Route from = exchange.getFromRouteId() == null ? null : context.getRoute(exchange.getFromRouteId());
        KafkaRoute own = KafkaRoute.of(from);
        if (own != null || position == null) {
            return own;
        }
        // A ConsumerTemplate gives an exchange that has an endpoint and no route.
        Endpoint source = exchange.getFromEndpoint();
        List<KafkaRoute> readers = context.getRoutes().stream()
                .filter(route -> !KafkaExchanges.isKafka(source)
                        || RouteLinks.unwrap(route.getEndpoint()).equals(source))
                .map(KafkaRoute::of)
                .filter(Objects::nonNull)
                .filter(kafka -> kafka.readsTopic(position.topic()))
                .toList();
        if (readers.isEmpty() || (from != null && pollsKafka(from))) {
            return null;
        }
        return readers.stream()
                .filter(kafka -> kafka.isTakenOver())
                .findFirst()
                .or(() ->
                        readers.stream().filter(kafka -> mayWrite(kafka.route)).findFirst())
                .orElse(null);
    }

    private static boolean pollsKafka(Route route) {
        return RoutePaths.of(route).steps().stream()
                .anyMatch(step -> step.processor() instanceof PollEnricher poll
                        && String.valueOf(poll.getExpression()).contains("kafka:"));
    }

    private static boolean mayWrite(Route route) {
        RoutePaths paths = RoutePaths.of(route);
        return paths.reachesTable() || paths.mayHideWrite();
    }

    /** Until the route has stopped, camel-kafka passes over each record that fails, so each partition gets a line. */
    private IcebergException stop(CamelContext context, String routeId, KafkaExchanges.@Nullable Position position) {
        IcebergException refusal = OptionValues.invalid("The Kafka route " + routeId + " reaches " + endpoint.getTable()
                + " by a way that did not show at its start, so camel-kafka commits its offsets whether or not their"
                + " rows land. Send with to, toD(\"iceberg:...\") or direct:, or set kafkaClientFactory=#class:"
                + KafkaExchanges.FACTORY + " on the consumer. Then reset the group's offsets, to go on from "
                + (position == null ? "the first record that has not landed" : position) + ".");
        if (position != null && reported.add(routeId + " " + position.topic() + "-" + position.partition())) {
            LOG.error("Route {} has not written {} and the records after it.", routeId, position);
        }
        RouteStops.stop(context, routeId, refusal);
        return refusal;
    }
}
