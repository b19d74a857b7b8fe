package io.cameliceberg.internal.camel.source.table;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.options.DeliveryOptions;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.producer.ExchangeMessages;
import io.cameliceberg.internal.camel.source.DeferredCompletions;
import io.cameliceberg.internal.camel.source.DeliveryGuarantees;
import io.cameliceberg.internal.camel.source.ExchangeRecords;
import io.cameliceberg.internal.camel.source.RouteLinks;
import io.cameliceberg.internal.camel.source.RoutePaths;
import io.cameliceberg.internal.camel.source.kafka.SinkIds;
import io.cameliceberg.internal.catalog.CatalogOptions;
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
import org.apache.camel.CamelContext;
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

/**
 * The adapter of a route that starts with a tail. It finds the writing endpoints that the route reaches, names the
 * checkpoint that each of them stores, and decides for each exchange whether its rows can be committed with that
 * checkpoint.
 */
public final class TailRoute {
    /** Of all running tails, so that two of them cannot share a checkpoint. */
    private static final Set<Claim> CLAIMED = ConcurrentHashMap.newKeySet();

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

    /**
     * A writing endpoint of the route.
     *
     * @param isWrittenOnce whether the route shows that an exchange can come to the endpoint only once
     * @param regroups whether a splitter and then an aggregator lie before it
     */
    private record Writer(TailCheckpoints.Target target, boolean isWrittenOnce, boolean regroups) {}

    /** Where one tail stores its checkpoints through one endpoint. */
    private record Claim(
            CamelContext context,
            String sourceCatalog,
            String prefix,
            CatalogOptions catalog,
            String table,
            String branch) {}

    final TailCheckpoints checkpoints = new TailCheckpoints();

    private final Route route;
    private final String filter;
    private final TailOptions options;

    @GuardedBy("this")
    private final Map<EndpointId, Writer> writers = new HashMap<>();

    private final Set<IcebergEndpoint> atLeastOnce = ConcurrentHashMap.newKeySet();

    @GuardedBy("this")
    private final List<Claim> claims = new ArrayList<>();

    TailRoute(Route route, TailOptions options, String filter) {
        this.route = route;
        this.filter = filter;
        this.options = options;
    }

    String routeId() {
        return route.getRouteId();
    }

    /**
     * Finds the endpoints that can be seen in the route. It is called again at the first poll, when the routes that it
     * links to have been built.
     *
     * @return whether those are all that the route can reach
     */
    synchronized boolean findEndpoints() {
        RoutePaths paths = RoutePaths.of(route);
        List<IcebergEndpoint> visible = visibleEndpoints(paths);
        for (IcebergEndpoint endpoint : visible) {
            if (!asksForAtLeastOnce(endpoint) && !writers.containsKey(endpoint)) {
                add(endpoint, paths, visible);
            }
        }
        if (!writers.isEmpty()) {
            DeferredCompletions.install(route, paths);
        }
        return !paths.hasUnknownDestination()
                && visible.size() == paths.writes().size();
    }

    /**
     * Lists each endpoint as often as the route writes to it. The URI of a {@code toD} counts, since we pass it on as
     * it is written.
     */
    private List<IcebergEndpoint> visibleEndpoints(RoutePaths paths) {
        List<IcebergEndpoint> visible = new ArrayList<>();
        paths.writes().stream()
                .map(RoutePaths.Write::endpoint)
                .filter(Objects::nonNull)
                .forEach(visible::add);
        for (RoutePaths.Step step : paths.steps()) {
            String uri = step.processor() instanceof WireTapProcessor tap
                    ? tap.getUri()
                    : step.processor() instanceof SendDynamicProcessor sender ? sender.getUri() : null;
            if (uri != null
                    && isTable(uri)
                    && route.getCamelContext().getEndpoint(uri) instanceof IcebergEndpoint endpoint
                    && endpoint.options().operation().writes()) {
                visible.add(endpoint);
            }
        }
        return visible;
    }

    private static boolean isTable(@Nullable String uri) {
        return String.valueOf(uri).startsWith("iceberg:");
    }

    private static boolean asksForAtLeastOnce(IcebergEndpoint endpoint) {
        return endpoint.options().producer().delivery().isAtLeastOnce();
    }

    @GuardedBy("this")
    private Writer add(IcebergEndpoint endpoint, RoutePaths paths, List<IcebergEndpoint> visible) {
        List<RoutePaths.Way> ways = paths.writes().stream()
                .filter(write -> write.endpoint() == null
                        ? write.table().equals(endpoint.getTable())
                        : endpoint.equals(write.endpoint()))
                .map(RoutePaths.Write::way)
                .toList();
        for (RoutePaths.Way way : ways) {
            if (way.asyncStep() != null) {
                throw asynchronous(endpoint, way.asyncStep().name());
            } else if (way.parallelSplit()
                    && options.emitsChanges()
                    && endpoint.options().operation().hasKeys()) {
                throw OptionValues.invalid("The changes of " + options.table() + " reach " + endpoint.getTable()
                        + " through a splitter with parallelProcessing, so a row's delete could overtake its insert."
                        + " Turn parallelProcessing off.");
            }
        }
        TailCheckpoints.Target target =
                new TailCheckpoints.Target(endpoint, tailName(endpoint), writerName(endpoint, visible));
        claim(endpoint, target);
        Writer writer = new Writer(
                target,
                visible.stream().filter(endpoint::equals).count() == 1 && !mayRepeatALink(paths),
                ways.stream().anyMatch(way -> way.split() && way.aggregated()));
        writers.put(endpoint, writer);
        checkpoints.add(target);
        return writer;
    }

    private IcebergException asynchronous(IcebergEndpoint endpoint, String step) {
        return OptionValues.invalid("The tail of " + options.table() + " reaches " + endpoint.getTable() + " through "
                + step
                + ", so its position could be stored before its rows. Use direct: in place of a queue, no wireTap,"
                + " and IcebergAggregationStrategy in an aggregator; or set delivery=atLeastOnce on that endpoint.");
    }

    /** What tells this tail from others in the name of a checkpoint. Tables store it, so its parts must not change. */
    private String tailName(IcebergEndpoint endpoint) {
        String sinkId = endpoint.options().producer().delivery().sinkId();
        return digest(
                sinkId == null ? SinkIds.routeName(route) : sinkId,
                options.table().toString(),
                options.branch(),
                filter);
    }

    /**
     * What tells the endpoint from others of the route that write to the same table. It is a number where possible, so
     * that the endpoint's options can change without losing its checkpoint.
     */
    private static String writerName(IcebergEndpoint endpoint, List<IcebergEndpoint> visible) {
        int number = visible.stream()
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

    /** Refuses a second route with the same checkpoint name. Each of the two would skip what the other has written. */
    @GuardedBy("this")
    private void claim(IcebergEndpoint endpoint, TailCheckpoints.Target target) {
        Claim place = new Claim(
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
        if (ExchangeRecords.of(exchange).isEmpty()) {
            IcebergConsumer.restoreRecord(exchange);
        }
        List<SourceRecord> records = ExchangeRecords.of(exchange);
        if (records.isEmpty() || !(records.get(0).position() instanceof TailTracker.Position sent)) {
            return Mode.NO_TAIL;
        }
        if (asksForAtLeastOnce(endpoint)) {
            return Mode.AT_LEAST_ONCE;
        }
        TailRoute route = sent.route();
        Writer writer = route.writer(exchange, endpoint, sent);
        DeliveryOptions options = endpoint.options().producer().delivery();
        boolean isOnlyWrite = writer.isWrittenOnce()
                && exchange.getExchangeId().equals(sent.exchangeId())
                && exchange.getProperty(ExchangePropertyKey.LOOP_INDEX) == null
                && ExchangeMessages.of(exchange).get(0).equals(exchange);
        if (isOnlyWrite && !Boolean.FALSE.equals(options.waitForCommit())) {
            return Mode.WAITS;
        }
        String obstacle = obstacle(exchange, options, writer, isOnlyWrite);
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
            Exchange exchange, DeliveryOptions options, Writer writer, boolean isOnlyWrite) {
        if (options.obstacle() != null) {
            return options.obstacle();
        } else if (!isOnlyWrite && options.operation().overwrites()) {
            return "each piece of a tail's exchange is an overwrite of its own";
        } else if (writer.regroups()) {
            return "its aggregator regroups the pieces of a split, so no position stands for a group";
        }
        return DeliveryGuarantees.hasARecordEach(ExchangeMessages.of(exchange))
                ? null
                : "a step merges the bodies of several exchanges";
    }

    /**
     * The endpoint's entry. One that only an exchange names, as in a recipient list, is added now, and its tables may
     * hold a checkpoint that the tail must move to.
     */
    private synchronized Writer writer(Exchange exchange, IcebergEndpoint endpoint, TailTracker.Position sent) {
        Endpoint from = exchange.getFromEndpoint();
        Writer writer = writers.get(endpoint);
        try {
            if (from != null && RouteLinks.isQueue(from) && writer == null) {
                throw asynchronous(endpoint, RouteLinks.name(from));
            } else if (writer != null) {
                return writer;
            }
            RoutePaths paths = RoutePaths.of(route);
            writer = add(endpoint, paths, visibleEndpoints(paths));
        } catch (IcebergException refusal) {
            throw sent.stop(refusal);
        }
        sent.checkTablesOf(writer.target());
        return writer;
    }
}
