package io.cameliceberg.internal.camel.source;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.options.DeliveryOptions;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.source.debezium.DebeziumExchanges;
import io.cameliceberg.internal.camel.source.debezium.DebeziumRoute;
import io.cameliceberg.internal.camel.source.file.ConsumedFile;
import io.cameliceberg.internal.camel.source.kafka.KafkaExchanges;
import io.cameliceberg.internal.camel.source.kafka.KafkaRoute;
import io.cameliceberg.internal.camel.source.kafka.LazyMessages;
import io.cameliceberg.internal.camel.source.kafka.SinkIds;
import io.cameliceberg.internal.camel.source.kafka.UntrackedRecords;
import io.cameliceberg.internal.camel.source.table.TailRoute;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.processor.aggregate.AggregateProcessor;
import org.apache.camel.support.ConstantExpressionAdapter;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides for one writing endpoint whether the positions of a source, such as Kafka's offsets, are stored in the table
 * with their rows, which makes the route exactly once. With {@code delivery} unset they are, unless an option or a
 * step makes that impossible; one log line then says which. The decision is made at the first record of each route.
 */
public final class DeliveryGuarantees {
    private static final Logger LOG = LoggerFactory.getLogger(DeliveryGuarantees.class);

    /**
     * @param required whether the endpoint's options ask for exactly once, so that the route stops rather than do less
     * @param sinkId null only where the source names its positions itself
     */
    public record Guarantee(
            boolean exactlyOnce, boolean required, @Nullable String sinkId) {
        public static final Guarantee AT_LEAST_ONCE = new Guarantee(false, false, null);

        /** For an exchange whose {@link TailRoute.Mode} stores the position. */
        public static final Guarantee OF_TAIL = new Guarantee(true, false, null);
    }

    private final IcebergEndpoint endpoint;
    private final DeliveryOptions options;
    private final UntrackedRecords untracked;

    /** By the id of the route that the records come from. */
    private final Map<String, Guarantee> byRoute = new ConcurrentHashMap<>();

    /** The routes without records of which the log has said that they are at least once. */
    private final Set<String> logged = ConcurrentHashMap.newKeySet();

    public DeliveryGuarantees(IcebergEndpoint endpoint) {
        this.endpoint = endpoint;
        this.options = endpoint.options().producer().delivery();
        this.untracked = new UntrackedRecords(endpoint);
    }

    /** How an exchange from a tail is written. The tail's own adapter decides that, for each exchange anew. */
    public TailRoute.Mode tailMode(Exchange exchange) {
        List<SourceRecord> records = ExchangeRecords.of(exchange);
        boolean mayBeFromTail = records.isEmpty()
                ? exchange.getFromEndpoint() instanceof IcebergEndpoint
                : records.get(0).position() != null;
        return mayBeFromTail ? TailRoute.mode(exchange, endpoint) : TailRoute.Mode.NO_TAIL;
    }

    /**
     * Checks an exchange that carries no records, so that no position can be stored with its rows.
     *
     * @param message the exchange's first
     * @throws IcebergException if the endpoint asks for exactly once, or the source would lose the rows in a crash
     */
    public void checkWithoutRecords(Exchange exchange, Exchange message, TailRoute.Mode tail) {
        boolean isFromKafka = untracked.check(exchange, message);
        if (options.isExactlyOnce()) {
            throw options.needsOffsets(endpoint.getTable());
        }
        if (DebeziumExchanges.isDebezium(exchange.getFromEndpoint())) {
            throw DebeziumRoute.refuseUntracked(exchange, endpoint);
        }
        String routeId = exchange.getFromRouteId();
        boolean repeatsRows = options.isUnset() && options.operation().appends() && !options.hasIdempotencyKey();
        // A file has its marks, and a tail logs for itself.
        boolean isUnprotected = isFromKafka || (tail == TailRoute.Mode.NO_TAIL && ConsumedFile.of(message) == null);
        if (repeatsRows && isUnprotected && routeId != null && logged.add(routeId)) {
            logAtLeastOnce(
                    routeId,
                    endpoint,
                    isFromKafka
                            ? "a step has dropped the exchange's properties"
                            : "its source has no positions that a table could store. Set idempotencyKey");
        }
    }

    /**
     * The guarantee for an exchange that carries records.
     *
     * @param records held by the caller
     * @throws IcebergException if they cannot be written safely; they are then released, and their route stops
     */
    public Guarantee of(Exchange exchange, List<Exchange> messages, List<SourceRecord> records) {
        SourceRecord first = records.get(0);
        SourceConsumer consumer = first.tracker().consumer();
        String routeId = consumer.routeId();
        Guarantee guarantee = byRoute.get(routeId);
        try {
            refuseQueue(exchange, first);
            if (guarantee == null) {
                guarantee = byRoute.computeIfAbsent(routeId, id -> decide(id, first));
            }
        } catch (IcebergException refusal) {
            SourceRecord.release(records, refusal);
            throw consumer.stop(refusal);
        }
        if (guarantee.exactlyOnce() && !guarantee.required() && !hasARecordEach(messages)) {
            // The route stays at least once from now on: a position that was stored later would also stand for these
            // rows, which may not have landed.
            if (byRoute.replace(routeId, guarantee, Guarantee.AT_LEAST_ONCE)) {
                logAtLeastOnce(routeId, endpoint, "a step merges the bodies of several records");
            }
            return Guarantee.AT_LEAST_ONCE;
        }
        return guarantee;
    }

    /**
     * Refuses a Kafka record that came through a queue. This one may still be uncommitted by chance, but the next need
     * not be.
     */
    private void refuseQueue(Exchange exchange, SourceRecord first) {
        Endpoint from = exchange.getFromEndpoint();
        if (first.tracker().consumer().hasOffsets()
                && from != null
                && !KafkaExchanges.isKafka(from)
                && !exchange.getPattern().isOutCapable()
                && RouteLinks.isQueue(from)) {
            throw OptionValues.invalid("The record at " + first + " has reached " + endpoint.getTable() + " through "
                    + RouteLinks.name(from) + ", so its offset could be committed before its rows. "
                    + KafkaExchanges.KEEP_SYNCHRONOUS + " Then go on from " + first
                    + ": reset the group to it, if it has moved past.");
        }
    }

    private Guarantee decide(String routeId, SourceRecord record) {
        boolean hasOffsets = record.tracker().consumer().hasOffsets();
        boolean hasPositions = hasOffsets || record.position() != null;
        boolean required = hasOffsets ? options.fence() != null : options.isExactlyOnce();
        if (required) {
            IcebergException refusal =
                    hasPositions ? options.conflictWithFence() : options.needsOffsets(endpoint.getTable());
            if (refusal != null) {
                throw refusal;
            }
        } else if (!options.isUnset()) {
            return Guarantee.AT_LEAST_ONCE;
        }
        Route route = endpoint.getCamelContext().getRoute(routeId);
        if (route == null) {
            throw OptionValues.invalid("The route " + routeId + " was removed while its records were on their way.");
        }
        RoutePaths paths = RoutePaths.of(route);
        String obstacle =
                hasPositions ? obstacle(paths, options) : "its source has no positions that a table could store";
        if (!required && obstacle != null) {
            logAtLeastOnce(routeId, endpoint, obstacle);
            return Guarantee.AT_LEAST_ONCE;
        }
        KafkaRoute kafka = KafkaRoute.of(route);
        String sinkId = options.sinkId();
        return new Guarantee(
                true, required, sinkId == null && kafka != null ? SinkIds.defaultFor(kafka, paths, endpoint) : sinkId);
    }

    /** The sinkId under which the endpoint stores the offsets of a Kafka route; null if it stores none. */
    public static @Nullable String offsetsName(KafkaRoute kafka, RoutePaths paths, IcebergEndpoint endpoint) {
        DeliveryOptions options = endpoint.options().producer().delivery();
        if (options.fence() == null && (!options.isUnset() || obstacle(paths, options) != null)) {
            return null;
        }
        String given = options.sinkId();
        return given == null ? SinkIds.defaultFor(kafka, paths, endpoint) : given;
    }

    private static @Nullable String obstacle(RoutePaths paths, DeliveryOptions options) {
        if (options.obstacle() != null) {
            // Only the user can know that a processor merges no records.
            boolean onlyProcessor = !Boolean.TRUE.equals(options.waitForCommit()) && !options.hasIdempotencyKey();
            return options.obstacle() + (onlyProcessor ? ". If it does not, set delivery=exactlyOnce" : "");
        }
        for (RoutePaths.Step step : paths.steps()) {
            if (step.processor() instanceof AggregateProcessor aggregator
                    && aggregator.getAggregationStrategy() instanceof IcebergAggregationStrategy) {
                if (!(aggregator.getCorrelationExpression() instanceof ConstantExpressionAdapter)) {
                    return "the key of its aggregator splits a partition, so an offset cannot stand for all rows before it";
                } else if (step.way().split()) {
                    return "its aggregator can end a group between the pieces of a record. Use the endpoint's batching";
                }
            }
        }
        return null;
    }

    /** False if a step has merged the bodies of several records into one message. */
    public static boolean hasARecordEach(List<Exchange> messages) {
        for (int i = 0; i < messages.size(); i++) {
            if (LazyMessages.unmade(messages, i) == null
                    && ExchangeRecords.of(messages.get(i)).size() != 1) {
                return false;
            }
        }
        return true;
    }

    public static void logAtLeastOnce(String routeId, IcebergEndpoint endpoint, String reason) {
        LOG.info(
                "Route {} writes to {} at least once, so a crash can repeat its last rows: {}.",
                routeId,
                endpoint.getTable(),
                reason);
    }
}
