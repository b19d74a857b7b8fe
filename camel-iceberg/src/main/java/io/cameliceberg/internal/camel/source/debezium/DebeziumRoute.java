package io.cameliceberg.internal.camel.source.debezium;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.CamelRuntime;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.source.CamelReflection;
import io.cameliceberg.internal.camel.source.DeferredCompletions;
import io.cameliceberg.internal.camel.source.ExchangeRecords;
import io.cameliceberg.internal.camel.source.RoutePaths;
import io.cameliceberg.internal.camel.source.RouteStops;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.offsets.StoredPositions;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.ServiceStatus;
import org.apache.camel.StatefulService;
import org.apache.camel.processor.SendDynamicProcessor;
import org.apache.camel.spi.CamelInternalProcessorAdvice;
import org.apache.camel.spi.InternalProcessor;
import org.apache.camel.support.service.ServiceHelper;
import org.apache.camel.support.service.ServiceSupport;
import org.apache.camel.util.ObjectHelper;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs around a route from one of Camel's Debezium components, which take each change as done whatever became of it. It
 * holds the engine's offsets back, and after a failure restarts the engine from them.
 */
public final class DebeziumRoute
        implements CamelInternalProcessorAdvice<SourceRecord>, EngineRun.Owner, FirstSnapshot.Mirror {
    /** The engine property by which the offset store, which the engine makes from a class name, finds its route. */
    static final String TOKEN = "camel-iceberg.stream";

    /** The engine property that names the user's offset store. */
    static final String USERS_STORE = "camel-iceberg.offset.storage";

    private static final Logger LOG = LoggerFactory.getLogger(DebeziumRoute.class);
    private static final Cache<String, DebeziumRoute> BY_TOKEN =
            Caffeine.newBuilder().weakValues().executor(Runnable::run).build();
    static final String STORE = "offset.storage";
    private static final String PROPERTIES = "additionalProperties";
    private static final String PLACEHOLDER = "__debezium_unavailable_value";
    private static final Duration BETWEEN_CHECKS = Duration.ofMillis(50);
    private static final int CHECKS_FOR_ROUTES = 100;
    private static final long FIRST_BACKOFF_MILLIS = 500;
    private static final long MAX_BACKOFF_MILLIS = 30_000;

    private static final Set<String> MODES_WITH_ROWS = Set.of("initial", "initial_only", "always", "when_needed");

    /** The options that pick a snapshot's tables and rows, and their names among the additional properties. */
    private static final List<String> SELECTING_OPTIONS = List.of(
            "databaseIncludeList",
            "databaseExcludeList",
            "schemaIncludeList",
            "schemaExcludeList",
            "tableIncludeList",
            "tableExcludeList",
            "snapshotIncludeCollectionList",
            "snapshotSelectStatementOverrides");

    private static final Pattern SELECTING_PROPERTY = Pattern.compile("(database|schema|table)\\.(in|ex)clude\\.list"
            + "|snapshot\\.(include\\.collection\\.list|select\\.statement\\.overrides.*)");

    final CatalogState state;

    private final Route route;
    private final @Nullable DebeziumPositionNames names;
    private final Duration pollInterval;
    private final EngineFailures engineFailures;

    /** Null if the engine was started without our store. */
    private volatile @Nullable EngineRun run;

    /** Until the route is known to reach a table, it goes on after a failure, as it would without us. */
    private volatile boolean writes;

    private volatile long backoffMillis;

    /** The latest run when an engine last died. An engine that cannot connect dies before it starts another. */
    private volatile @Nullable EngineRun runAtLastDeath;

    private DebeziumRoute(Route route, RoutePaths paths) {
        this.route = route;
        this.engineFailures = new EngineFailures(route, this::engineDied);
        this.state = new CatalogState(route, additionalProperties(route.getEndpoint()));
        this.writes = paths.reachesTable();
        this.names = hasPositions(route.getEndpoint()) ? new DebeziumPositionNames(route, paths.endpoints()) : null;
        this.pollInterval = Duration.ofMillis(
                CamelReflection.option(route.getEndpoint(), "pollIntervalMs") instanceof Long given ? given : 0);
    }

    /** Takes over the offsets of a route that is about to start, if it is from Debezium and may lead to a table. */
    public static void guard(Route route, RoutePaths paths) {
        Endpoint source = route.getEndpoint();
        if (!DebeziumExchanges.isDebezium(source)
                || !(route.getProcessor() instanceof InternalProcessor processor)
                || CamelReflection.option(source, "offsetStorage") == null) {
            return;
        }
        Map<?, ?> given = additionalProperties(source);
        if (paths.reachesTable()) {
            check(source, given, paths);
        } else {
            CatalogState.requireOffsetStore(route);
            if (isUnordered(given) || !paths.mayHideWrite()) {
                return;
            }
        }
        if (processor.getAdvice(DebeziumRoute.class) == null) {
            DebeziumRoute guard = new DebeziumRoute(route, paths);
            guard.checkHasNoTwin();
            set(source, PROPERTIES, guard.engineProperties(given));
            processor.addAdvice(guard);
            guard.engineFailures.watch();
        }
        if (mirrors(paths) && skipsTruncatesByDefault(source)) {
            set(source, "skippedOperations", "none");
        }
        DeferredCompletions.install(route, paths);
    }

    static Map<?, ?> additionalProperties(Endpoint source) {
        return CamelReflection.option(source, PROPERTIES) instanceof Map<?, ?> map ? map : Map.of();
    }

    /** Only routes without ids can be twins. Each would resume from the other's offset. */
    private void checkHasNoTwin() {
        for (Route other : route.getCamelContext().getRoutes()) {
            DebeziumRoute twin = other.getProcessor() instanceof InternalProcessor processor
                    ? processor.getAdvice(DebeziumRoute.class)
                    : null;
            if (twin != null
                    && state.isUsed()
                    && twin.state.isUsed()
                    && twin.state.source().equals(state.source())) {
                throw OptionValues.invalid("Route " + other.getRouteId() + " has the same connector name and database,"
                        + " so both would keep their offsets in one table. Give each route an id.");
            }
        }
    }

    /** A copy of the given ones, which other endpoints may share, with our store in front of the user's. */
    private Map<String, Object> engineProperties(Map<?, ?> given) {
        String token = UUID.randomUUID().toString();
        BY_TOKEN.put(token, this);
        Map<String, Object> properties = new HashMap<>();
        given.forEach((name, value) -> properties.put(String.valueOf(name), value));
        String usersStore = String.valueOf(CamelReflection.option(route.getEndpoint(), "offsetStorage"));
        properties.putIfAbsent(USERS_STORE, properties.getOrDefault(STORE, usersStore));
        // By name, since the class needs Kafka Connect to load.
        properties.put(STORE, DebeziumRoute.class.getPackageName() + ".ConnectOffsetStore");
        properties.put(TOKEN, token);
        state.configure(properties, token);
        // An offer costs nothing, and with one after each poll the stored offset keeps close behind the table.
        properties.put("offset.flush.interval.ms", "0");
        if (MySqlSettings.isMySql(route.getEndpoint())) {
            MySqlSettings.apply(route.getEndpoint(), properties, writes);
        }
        return properties;
    }

    static DebeziumRoute of(@Nullable String token) {
        DebeziumRoute route = token == null ? null : BY_TOKEN.getIfPresent(token);
        if (route == null) {
            throw OptionValues.invalid(
                    "The iceberg component sets this offset store by itself. Set offsetStorage to the store"
                            + " that is to keep the offsets.");
        }
        return route;
    }

    /**
     * Loads the state that the catalog keeps, on the engine's thread. It waits out an outage, which must never look like
     * a route with no offset. After any other failure it stops the route.
     */
    StateTable awaitState() {
        CamelContext context = route.getCamelContext();
        IcebergException failure = null;
        long pause = 0;
        try {
            // The route may lead through others that are not built yet.
            int checks = 0;
            boolean isRunning = true;
            while (isRunning
                    && (context.isStarting() || (checks++ < CHECKS_FOR_ROUTES && !RouteTables.areKnown(route)))) {
                isRunning = isRunningAfter(BETWEEN_CHECKS.toMillis());
            }
            do {
                if (failure == null || failure.retryable()) {
                    try {
                        return state.open();
                    } catch (IcebergException thrown) {
                        failure = thrown;
                    }
                    pause = Math.max(FIRST_BACKOFF_MILLIS, Math.min(MAX_BACKOFF_MILLIS, 2 * pause));
                    if (failure.retryable()) {
                        LOG.warn("Route {} waits for its stored offset. {}", route.getRouteId(), failure.getMessage());
                    }
                }
                if (!failure.retryable() && !isStopping()) {
                    RouteStops.stop(context, route.getRouteId(), failure);
                }
            } while (isRunningAfter(failure.retryable() ? pause : BETWEEN_CHECKS.toMillis()));
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
        throw Objects.requireNonNull(failure);
    }

    /** Camel fails to stop an engine that has ended by itself, so the engine's thread waits until it is told to stop. */
    private boolean isRunningAfter(long millis) throws InterruptedException {
        Clock clock = CamelRuntime.clock(route.getCamelContext());
        long until = clock.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        while (clock.nanoTime() - until < 0) {
            boolean wasStopping =
                    route.getConsumer() instanceof ServiceSupport consumer && consumer.isStoppingOrStopped();
            clock.sleep(BETWEEN_CHECKS);
            if (wasStopping) {
                return false;
            }
        }
        return true;
    }

    /** Called as the engine starts its offset store. */
    EngineRun startRun(Function<Map<ByteBuffer, ByteBuffer>, Future<?>> usersStore) {
        CamelContext context = route.getCamelContext();
        EngineRun started = new EngineRun(
                this,
                SourceConsumer.numbered(route.getRouteId(), (id, reason) -> RouteStops.stop(context, id, reason)),
                names == null ? null : changes(names),
                usersStore,
                new FirstSnapshot(this),
                CamelRuntime.clock(context));
        run = started;
        context.getExecutorServiceManager()
                .newThread("iceberg-offsets-" + route.getRouteId(), started::watch)
                .start();
        return started;
    }

    private SourceChanges changes(DebeziumPositionNames positionNames) {
        if (MySqlSettings.isMySql(route.getEndpoint())) {
            return new MySqlChanges(positionNames::of);
        }
        boolean hasUniqueKeys = CamelReflection.option(route.getEndpoint(), "messageKeyColumns") == null
                && !additionalProperties(route.getEndpoint()).containsKey("message.key.columns");
        return new PostgresChanges(positionNames::of, hasUniqueKeys);
    }

    private static void set(Endpoint source, String option, Object value) {
        Objects.requireNonNull(Objects.requireNonNull(source.getComponent()).getEndpointPropertyConfigurer())
                .configure(source.getCamelContext(), source, option, value, false);
    }

    private static boolean isUnordered(Map<?, ?> properties) {
        return "unordered".equalsIgnoreCase(String.valueOf(properties.get("record.processing.order")));
    }

    private static void check(Endpoint source, Map<?, ?> properties, RoutePaths paths) {
        RoutePaths.Write late = paths.asynchronousWrite();
        if (late != null) {
            throw OptionValues.invalid("Debezium's changes reach " + late.table() + " through "
                    + late.way().asyncStep() + ", so its offsets would be stored before their rows. Keep the way"
                    + " synchronous: use direct: in place of seda:, no wireTap, and IcebergAggregationStrategy in an"
                    + " aggregator.");
        }
        if (isUnordered(properties)) {
            throw OptionValues.invalid(
                    "record.processing.order=UNORDERED could leave an old value in the table. Remove it.");
        }
        if (!hasPositions(source)
                && paths.endpoints().stream()
                        .anyMatch(to -> to.options().producer().delivery().isExactlyOnce())) {
            throw OptionValues.invalid("delivery=exactlyOnce needs the position of each change, which of Debezium's"
                    + " connectors is known only for PostgreSQL's and MySQL's. Remove it, or use operation=upsert.");
        }
        Object placeholder = CamelReflection.option(source, "unavailableValuePlaceholder");
        if (placeholder != null && !placeholder.equals(PLACEHOLDER) && mirrors(paths)) {
            throw OptionValues.invalid("unavailableValuePlaceholder must be left at " + PLACEHOLDER
                    + ". Any other text would be stored in place of the large values that it stands for.");
        }
    }

    private static boolean hasPositions(Endpoint source) {
        return CamelReflection.option(source, "slotName") != null || MySqlSettings.isMySql(source);
    }

    /** Whether an endpoint applies the changes, with {@code cdcFormat}. */
    private static boolean mirrors(RoutePaths paths) {
        return paths.endpoints().stream()
                        .anyMatch(to -> to.options().producer().expressions().debezium())
                || paths.steps().stream()
                        .anyMatch(step -> step.processor() instanceof SendDynamicProcessor dynamic
                                && String.valueOf(dynamic.getUri()).contains("cdcFormat"));
    }

    /** With that default, a mirror would keep the rows of a source table that is truncated. */
    private static boolean skipsTruncatesByDefault(Endpoint source) {
        return "t".equals(CamelReflection.option(source, "skippedOperations"))
                && !source.getEndpointUri().contains("skippedOperations");
    }

    /** Stops the route of a change that has reached an endpoint without its record, and returns the reason. */
    public static IcebergException refuseUntracked(Exchange exchange, IcebergEndpoint endpoint) {
        IcebergException reason = OptionValues.invalid("A change from Debezium has reached " + endpoint.getTable()
                + " without its position, so one that failed would be passed over. Reach the endpoint with to, toD or"
                + " direct:, and keep the exchange's properties.");
        String routeId = exchange.getFromRouteId();
        Route from = routeId == null ? null : exchange.getContext().getRoute(routeId);
        if (from != null) {
            DebeziumRoute guard = from.getProcessor() instanceof InternalProcessor processor
                    ? processor.getAdvice(DebeziumRoute.class)
                    : null;
            if (guard != null) {
                guard.writes = true;
            }
            RouteStops.stop(exchange.getContext(), from.getRouteId(), reason);
        }
        return reason;
    }

    @Override
    public @Nullable SourceRecord before(Exchange exchange) {
        EngineRun current = run;
        if (current == null) {
            return null;
        }
        SourceRecord record = DebeziumExchanges.enter(exchange, current);
        exchange.setProperty(SourceRecord.PROPERTY, List.of(record));
        boolean isRepeat = writes && record.position() instanceof SourceChanges.Event event && event.isRepeat();
        boolean isHidden = false;
        if (writes && MySqlSchemaChanges.is(exchange.getMessage())) {
            MySqlSchemaChanges.warnOfUnloggedRows(exchange.getMessage(), route.getRouteId());
            // It has no row, and often no table to be routed by. A user who asks for these events gets them.
            isHidden = !CamelReflection.isInUri(route.getEndpoint(), "includeSchemaChanges");
        }
        exchange.setRouteStop(record.isGivenUp() || isRepeat || isHidden);
        return record;
    }

    @Override
    public void after(Exchange exchange, @Nullable SourceRecord record) {
        if (record != null) {
            if (!writes && record.tracker().hasReachedEndpoint()) {
                writes = true;
            }

            SourceRecord.release(List.of(record), writes ? ExchangeRecords.failure(exchange) : null);
            Objects.requireNonNull(run).leave();
        }
    }

    /** Camel then turns exchanges away before any advice sees them, so the engine's offsets may pass unseen changes. */
    boolean isForcedToStop() {
        return route.getCamelContext().getShutdownStrategy().isForceShutdown();
    }

    @Override
    public boolean writes() {
        return writes;
    }

    @Override
    public boolean isStopping() {
        return route.getConsumer() instanceof StatefulService consumer && !consumer.isStarted();
    }

    @Override
    public Duration pollInterval() {
        return pollInterval;
    }

    @Override
    public Duration betweenStores(boolean passesChanges) {
        return state.betweenStores(passesChanges);
    }

    /** With what tells apart the readers of one MySQL, SQL Server or Oracle server, which may each mirror another database. */
    @Override
    public String source() {
        return state.source() + " " + valuesOf(List.of("databaseServerId", "databaseNames", "databasePdbName"));
    }

    @Override
    public String selection() {
        return valuesOf(SELECTING_OPTIONS) + " "
                + additionalProperties(route.getEndpoint()).entrySet().stream()
                        .filter(property -> SELECTING_PROPERTY
                                .matcher(String.valueOf(property.getKey()))
                                .matches())
                        .map(property -> property.getKey() + "=" + property.getValue())
                        .sorted()
                        .toList();
    }

    private List<String> valuesOf(List<String> options) {
        return options.stream()
                .map(option -> String.valueOf(CamelReflection.option(route.getEndpoint(), option)))
                .toList();
    }

    @Override
    public List<IcebergEndpoint> endpoints() {
        return RouteTables.endpoints(route);
    }

    @Override
    public boolean takesSnapshot() {
        String mode = String.valueOf(CamelReflection.option(route.getEndpoint(), "snapshotMode"));
        return MODES_WITH_ROWS.contains(mode.strip().toLowerCase(Locale.ROOT));
    }

    @Override
    public boolean takesPartialSnapshot() {
        Map<?, ?> more = additionalProperties(route.getEndpoint());
        return CamelReflection.option(route.getEndpoint(), "snapshotIncludeCollectionList") != null
                || CamelReflection.option(route.getEndpoint(), "snapshotSelectStatementOverrides") != null
                || more.containsKey("snapshot.include.collection.list")
                || more.containsKey("snapshot.select.statement.overrides");
    }

    @Override
    public void claimSnapshot(Map<RouteTables.Place, TableMetadata> tables) {
        if (state.keepsOffsets) {
            state.claim(tables.entrySet().stream()
                    .filter(table -> hasPosition(table.getKey(), table.getValue()))
                    .map(Map.Entry::getKey)
                    .findFirst()
                    .orElse(null));
        }
    }

    private boolean hasPosition(RouteTables.Place place, TableMetadata table) {
        String sinkId = place.endpoint().options().producer().delivery().sinkId();
        return names != null
                && !StoredPositions.names(table, place.settings().commit().branch(), names.of(place.endpoint(), sinkId))
                        .isEmpty();
    }

    @Override
    public void failed(EngineRun failed, @Nullable Throwable cause) {
        IcebergException coded = cause == null ? null : ObjectHelper.getException(IcebergException.class, cause);
        if (coded != null) {
            InternalErrors.report(CamelRuntime.listener(route.getCamelContext()), coded);
        }
        if (coded != null && (coded.isRowError() || coded.code() == ErrorCode.INVALID_OPTION)) {
            // Each new try would fail alike, and write the changes since the stored offset once more.
            RouteStops.stop(route.getCamelContext(), route.getRouteId(), coded);
        } else if (!failed.source.isStopping()) {
            nextBackoff(failed.hasStored());
            // A failure without a cause is usually the engine's own stop, which has cut a change short.
            if (cause != null) {
                LOG.warn(
                        "Route {} goes back to its stored offset in {} ms. {}",
                        route.getRouteId(),
                        backoffMillis,
                        cause.getMessage() == null ? cause : cause.getMessage());
            }
            if (failed.backOff(Duration.ofMillis(backoffMillis))) {
                restart();
            }
        }
    }

    private void nextBackoff(boolean hasMadeProgress) {
        long millis = hasMadeProgress ? 0 : Math.min(MAX_BACKOFF_MILLIS, 2 * backoffMillis);
        backoffMillis = Math.max(FIRST_BACKOFF_MILLIS, millis);
    }

    /** Runs on the dead engine's thread. Its run has ended, so the changes that it sent have had their time to land. */
    private void engineDied(Throwable failure) {
        CamelContext context = route.getCamelContext();
        try {
            do {
                if (!writes || !isRunningAfter(BETWEEN_CHECKS.toMillis())) {
                    return;
                }
            } while (context.isStarting());
            if (!EngineFailures.canPass(failure)) {
                RouteStops.stop(context, route.getRouteId(), EngineFailures.coded(failure));
                return;
            }
            EngineRun last = run;
            nextBackoff(last != null && !last.equals(runAtLastDeath) && last.hasStored());
            runAtLastDeath = last;
            LOG.warn(
                    "Route {} starts Debezium's engine again in {} ms. {}",
                    route.getRouteId(),
                    backoffMillis,
                    EngineFailures.reason(failure));
            if (isRunningAfter(backoffMillis)) {
                // The consumer's stop waits for this thread.
                context.getExecutorServiceManager()
                        .newThread("iceberg-restart-" + route.getRouteId(), this::restart)
                        .start();
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    private void restart() {
        CamelContext context = route.getCamelContext();
        try {
            ServiceHelper.stopService(route.getConsumer());
            if (!context.isStopping()
                    && context.getRouteController().getRouteStatus(route.getRouteId()) == ServiceStatus.Started) {
                ServiceHelper.startService(route.getConsumer());
            }
        } catch (RuntimeException failure) {
            RouteStops.stop(
                    context,
                    route.getRouteId(),
                    new IcebergException(
                            ErrorCode.INVALID_OPTION, "Cannot start Debezium's engine again: " + failure, failure));
        }
    }
}
