package io.cameliceberg.internal.camel.source.table;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.options.DeliveryOptions;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.producer.ExchangeMessages;
import io.cameliceberg.internal.camel.source.DeferredCompletions;
import io.cameliceberg.internal.camel.source.DeliveryGuarantees;
import io.cameliceberg.internal.camel.source.RouteLinks;
import io.cameliceberg.internal.camel.source.RoutePaths;
import io.cameliceberg.internal.camel.source.SinkIds;
import io.cameliceberg.internal.camel.source.kafka.KafkaExchanges;
import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.read.TailOptions;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Endpoint;
import org.apache.camel.EndpointAware;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Route;
import org.apache.camel.processor.Enricher;
import org.apache.camel.processor.SendDynamicProcessor;
import org.apache.camel.processor.WireTapProcessor;
import org.apache.camel.util.URISupport;
import org.jspecify.annotations.Nullable;

/** The writing endpoints that a tail's route reaches, and how each of them takes the tail's rows. */
public final class TailRoute {
    /** The places where running tails store checkpoints. Of all contexts; each entry names its own. */
    private static final Set<List<Object>> CLAIMED = ConcurrentHashMap.newKeySet();

    /** How the rows of one exchange reach their table. */
    public enum Mode {
        /** The exchange is not from a tail. */
        NO_TAIL,
        /** It is the endpoint's only write for the tail's exchange, so it commits with the position while it waits. */
        WAITS,
        /** More may follow, as from a splitter. All are committed with the position once the tail's exchange has ended. */
        STAGED,
        /** The rows land as any others do, and no position with them. */
        AT_LEAST_ONCE;

        public boolean storesPosition() {
            return this == WAITS || this == STAGED;
        }
    }

    /** @param isWrittenOnce whether the route shows that an exchange can come to the endpoint only once */
    private record Writer(TailCheckpoints.Target target, boolean isWrittenOnce, boolean regroups) {}

    final TailCheckpoints targets = new TailCheckpoints();

    private final Route route;
    private final IcebergConfiguration source;
    private final TailOptions options;
    private final Map<IcebergEndpoint, Writer> writers = new HashMap<>();
    private final Set<IcebergEndpoint> atLeastOnce = ConcurrentHashMap.newKeySet();
    private final List<List<Object>> claims = new ArrayList<>();

    TailRoute(Route route, IcebergConfiguration source, TailOptions options) {
        this.route = route;
        this.source = source;
        this.options = options;
    }

    String routeId() {
        return route.getRouteId();
    }

    /**
     * Finds the endpoints that the route shows. It is called again at the first poll, when the routes that it links to
     * have been built.
     *
     * @return whether it has found all that the route can reach
     */
    synchronized boolean findEndpoints() {
        RoutePaths paths = RoutePaths.of(route);
        List<IcebergEndpoint> shown = shownEndpoints(paths);
        for (IcebergEndpoint endpoint : shown) {
            if (!asksForAtLeastOnce(endpoint) && !writers.containsKey(endpoint)) {
                add(endpoint, paths, shown);
            }
        }
        if (!writers.isEmpty()) {
            DeferredCompletions.install(route, paths);
        }
        return !paths.hasUnknownDestination() && shown.size() == paths.writes().size();
    }

    /** Each as often as the route writes to it. {@code toD} passes an iceberg URI on as it is written. */
    private List<IcebergEndpoint> shownEndpoints(RoutePaths paths) {
        List<IcebergEndpoint> shown = new ArrayList<>();
        paths.writes().stream()
                .map(RoutePaths.Write::endpoint)
                .filter(Objects::nonNull)
                .forEach(shown::add);
        for (RoutePaths.Step step : paths.steps()) {
            String uri = step.processor() instanceof WireTapProcessor tap
                    ? tap.getUri()
                    : step.processor() instanceof SendDynamicProcessor sender ? sender.getUri() : null;
            if (uri != null
                    && isTable(uri)
                    && route.getCamelContext().getEndpoint(uri) instanceof IcebergEndpoint endpoint
                    && endpoint.options().operation().writes()) {
                shown.add(endpoint);
            }
        }
        return shown;
    }

    private static boolean isTable(@Nullable String uri) {
        return String.valueOf(uri).startsWith("iceberg:");
    }

    private static boolean asksForAtLeastOnce(IcebergEndpoint endpoint) {
        return endpoint.options().producer().delivery().isAtLeastOnce();
    }

    private Writer add(IcebergEndpoint endpoint, RoutePaths paths, List<IcebergEndpoint> shown) {
        List<RoutePaths.Way> ways = paths.writes().stream()
                .filter(write -> write.endpoint() == null
                        ? write.table().equals(endpoint.getTable())
                        : endpoint.equals(write.endpoint()))
                .map(RoutePaths.Write::way)
                .toList();
        for (RoutePaths.Way way : ways) {
            if (way.asyncStep() != null) {
                throw asynchronous(endpoint, way.asyncStep().name());
            }
        }
        TailCheckpoints.Target target =
                new TailCheckpoints.Target(endpoint, tailName(endpoint), writerName(endpoint, shown));
        claim(endpoint, target);
        Writer writer = new Writer(
                target,
                shown.stream().filter(endpoint::equals).count() == 1 && !mayRepeatALink(paths),
                ways.stream().anyMatch(way -> way.split() && way.aggregated()));
        writers.put(endpoint, writer);
        targets.add(target);
        return writer;
    }

    private IcebergException asynchronous(IcebergEndpoint endpoint, String step) {
        return OptionValues.invalid("The tail of " + options.table() + " reaches " + endpoint.getTable() + " through "
                + step
                + ", so its position could be stored before its rows. Use direct: in place of a queue, no wireTap,"
                + " and IcebergAggregationStrategy in an aggregator; or set delivery=atLeastOnce on that endpoint.");
    }

    /** What tells the tail from others. The tailed table's UUID follows it in the checkpoint's name. */
    private String tailName(IcebergEndpoint endpoint) {
        String sinkId = endpoint.options().producer().delivery().sinkId();
        return digest(
                sinkId == null ? SinkIds.routeName(route) : sinkId,
                options.table().toString(),
                options.branch(),
                Objects.requireNonNullElse(source.getFilter(), "").strip());
    }

    /** A number rather than a digest where the route shows the endpoint, so that its options can change. */
    private static String writerName(IcebergEndpoint endpoint, List<IcebergEndpoint> shown) {
        int number = shown.stream()
                .filter(other -> other.getTable().equals(endpoint.getTable()))
                .distinct()
                .toList()
                .indexOf(endpoint);
        return number < 0 ? digest(URISupport.sanitizeUri(endpoint.getEndpointUri())) : Integer.toString(number);
    }

    public static String digest(@Nullable String... parts) {
        byte[] text = String.join(
                        "\0", Arrays.stream(parts).map(String::valueOf).toList())
                .getBytes(StandardCharsets.UTF_8);
        return Long.toHexString(UUID.nameUUIDFromBytes(text).getMostSignificantBits());
    }

    /** Two routes that differ only in their steps would each skip what the other has written. */
    private void claim(IcebergEndpoint endpoint, TailCheckpoints.Target target) {
        List<Object> place = List.of(
                route.getCamelContext(),
                options.catalog(),
                target.prefix,
                target.settings.catalog(),
                endpoint.getTable(),
                target.settings.commit().branch());
        if (!claims.contains(place)) {
            if (!CLAIMED.add(place)) {
                throw OptionValues.invalid("Two routes tail " + options.table() + " into " + endpoint.getTable()
                        + " with the same filter, and would move each other's position. Give each route an id of its"
                        + " own, and no sinkId that the other has.");
            }
            claims.add(place);
        }
    }

    synchronized void release() {
        claims.forEach(CLAIMED::remove);
        claims.clear();
    }

    /** Whether an exchange could enter a linked route twice, which {@link RoutePaths} shows only once. */
    private static boolean mayRepeatALink(RoutePaths paths) {
        Set<String> links = new HashSet<>();
        for (RoutePaths.Step step : paths.steps()) {
            Object processor = step.processor();
            Endpoint to = processor instanceof EndpointAware sender ? sender.getEndpoint() : null;
            String name = to == null ? "" : RouteLinks.name(RouteLinks.unwrap(to));
            if (processor instanceof Enricher
                    || (processor instanceof SendDynamicProcessor sender && !isTable(sender.getUri()))
                    || (name.matches("(direct|seda|kamelet):.*") && !links.add(name))) {
                return true;
            }
        }
        return paths.hasUnknownDestination();
    }

    synchronized TailCheckpoints.Target target(EndpointId endpoint) {
        return Objects.requireNonNull(writers.get(endpoint)).target();
    }

    /** Whether some rows land without the position, so that only a checkpoint after them limits what a crash repeats. */
    boolean needsPromptCheckpoints() {
        return !atLeastOnce.isEmpty();
    }

    /** @throws IcebergException if the exchange cannot be written as its endpoint asks; its route then stops */
    public static Mode mode(Exchange exchange, IcebergEndpoint endpoint) {
        if (KafkaExchanges.records(exchange).isEmpty()) {
            IcebergConsumer.restoreRecord(exchange);
        }
        List<SourceRecord> records = KafkaExchanges.records(exchange);
        if (records.isEmpty() || !(records.get(0).position() instanceof TailTracker.Sent sent)) {
            return Mode.NO_TAIL;
        }
        if (asksForAtLeastOnce(endpoint)) {
            return Mode.AT_LEAST_ONCE;
        }
        TailRoute route = sent.route();
        Writer writer = route.writer(exchange, endpoint, sent);
        DeliveryOptions options = endpoint.options().producer().delivery();
        boolean isSole = writer.isWrittenOnce()
                && exchange.getExchangeId().equals(sent.exchangeId())
                && exchange.getProperty(ExchangePropertyKey.LOOP_INDEX) == null
                && ExchangeMessages.of(exchange).get(0).equals(exchange);
        if (isSole && !Boolean.FALSE.equals(options.waitForCommit())) {
            return Mode.WAITS;
        }
        String obstacle = obstacle(exchange, options, writer, isSole);
        if (obstacle == null && !route.atLeastOnce.contains(endpoint)) {
            return Mode.STAGED;
        }
        if (options.isExactlyOnce()) {
            throw sent.stop(OptionValues.invalid(
                    "Cannot write to " + endpoint.getTable() + " with delivery=exactlyOnce: " + obstacle + "."));
        }
        if (route.atLeastOnce.add(endpoint)) {
            DeliveryGuarantees.logAtLeastOnce(route.routeId(), endpoint, String.valueOf(obstacle));
        }
        return Mode.AT_LEAST_ONCE;
    }

    private static @Nullable String obstacle(
            Exchange exchange, DeliveryOptions options, Writer writer, boolean isSole) {
        if (Boolean.TRUE.equals(options.waitForCommit())) {
            return "with waitForCommit=true, each piece of a tail's exchange has a commit of its own";
        } else if (options.hasIdempotencyKey()) {
            return "idempotencyKey tells the pieces of a tail's exchange apart, in place of its position";
        } else if (options.hasBatchProcessor()) {
            return "batchProcessor may merge the tail's exchanges";
        } else if (!isSole && writer.target().settings.operation().overwrites()) {
            return "each piece of a tail's exchange is an overwrite of its own";
        } else if (writer.regroups()) {
            return "its aggregator regroups the pieces of a split, so no position stands for a group";
        }
        boolean merged = ExchangeMessages.of(exchange).stream()
                .anyMatch(message -> KafkaExchanges.records(message).size() != 1);
        return merged ? "a step merges the bodies of several exchanges" : null;
    }

    /** An endpoint that only an exchange names may hold a position that the tail must go back or on to. */
    private synchronized Writer writer(Exchange exchange, IcebergEndpoint endpoint, TailTracker.Sent sent) {
        Endpoint from = exchange.getFromEndpoint();
        Writer writer = writers.get(endpoint);
        try {
            if (from != null && RouteLinks.isQueue(from) && writer == null) {
                throw asynchronous(endpoint, RouteLinks.name(from));
            } else if (writer != null) {
                return writer;
            }
            RoutePaths paths = RoutePaths.of(route);
            writer = add(endpoint, paths, shownEndpoints(paths));
        } catch (IcebergException refusal) {
            throw sent.stop(refusal);
        }
        sent.checkTablesOf(writer.target());
        return writer;
    }
}
