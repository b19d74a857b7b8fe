package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.source.CamelReflection;
import io.cameliceberg.internal.camel.source.DeferredCompletions;
import io.cameliceberg.internal.camel.source.RoutePaths;
import io.cameliceberg.internal.camel.source.RouteStops;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.offsets.ChangeStream;
import io.cameliceberg.internal.offsets.EngineRun;
import io.cameliceberg.internal.offsets.PostgresChanges;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.EndpointAware;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.ServiceStatus;
import org.apache.camel.StatefulService;
import org.apache.camel.processor.SendDynamicProcessor;
import org.apache.camel.spi.CamelInternalProcessorAdvice;
import org.apache.camel.spi.InternalProcessor;
import org.apache.camel.support.service.ServiceHelper;
import org.apache.camel.util.ObjectHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands at the start of a route from one of Camel's Debezium components, which takes each change as done whatever
 * became of it. It holds the engine's offsets back, and after a failure starts the engine again from them.
 */
public final class DebeziumRoute implements CamelInternalProcessorAdvice<SourceRecord>, ChangeStream.Owner {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");
    private static final String PROPERTIES = "additionalProperties";
    private static final String PLACEHOLDER = "__debezium_unavailable_value";
    private static final long FIRST_WAIT_MILLIS = 500;
    private static final long LONGEST_WAIT_MILLIS = 30_000;

    private final Route route;
    private final ChangeStream stream;
    private final @Nullable DebeziumPositionNames names;
    /** A route that may never reach an iceberg endpoint carries on after a failure, as it would without us. */
    private volatile boolean writes;

    private volatile long waitMillis;

    private DebeziumRoute(Route route, RoutePaths paths) {
        this.route = route;
        this.writes = paths.reachesTable();
        this.names = isPostgres(route.getEndpoint()) ? new DebeziumPositionNames(route, paths.endpoints()) : null;
        long pollMillis =
                CamelReflection.option(route.getEndpoint(), "pollIntervalMs") instanceof Long given ? given : 0;
        this.stream = new ChangeStream(route.getRouteId(), Duration.ofMillis(pollMillis), this);
    }

    /** Guards a route that is about to start, if it is from Debezium and may lead to a table. */
    public static void guard(Route route, RoutePaths paths) {
        Endpoint source = route.getEndpoint();
        if (!DebeziumExchanges.isDebezium(source)
                || !(route.getProcessor() instanceof InternalProcessor processor)
                || CamelReflection.option(source, "offsetStorage") == null) {
            return;
        }
        Map<?, ?> given = CamelReflection.option(source, PROPERTIES) instanceof Map<?, ?> map ? map : Map.of();
        if (paths.reachesTable()) {
            check(source, given, paths);
        } else if (isUnordered(given) || !mayReachTable(paths)) {
            return;
        }
        if (processor.getAdvice(DebeziumRoute.class) == null) {
            DebeziumRoute guard = new DebeziumRoute(route, paths);
            // The given map may be shared with the component and its other endpoints.
            String store = String.valueOf(CamelReflection.option(source, "offsetStorage"));
            set(source, PROPERTIES, guard.stream.engineProperties(given, store));
            processor.addAdvice(guard);
        }
        if (mirrors(paths) && skipsTruncatesByDefault(source)) {
            set(source, "skippedOperations", "none");
        }
        DeferredCompletions.install(route, paths);
    }

    private static void set(Endpoint source, String option, Object value) {
        Objects.requireNonNull(Objects.requireNonNull(source.getComponent()).getEndpointPropertyConfigurer())
                .configure(source.getCamelContext(), source, option, value, false);
    }

    /** The user's own code can pass an exchange on with a {@code ProducerTemplate}. */
    private static boolean mayReachTable(RoutePaths paths) {
        return paths.hasUnknownDestination()
                || paths.steps().stream()
                        .map(step -> step.processor() instanceof EndpointAware sender && sender.getEndpoint() != null
                                ? sender.getEndpoint()
                                : step.processor())
                        .map(step -> step.getClass().getName())
                        .anyMatch(name -> !name.startsWith("org.apache.camel.")
                                || name.startsWith("org.apache.camel.component.bean."));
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
        if (!isPostgres(source)
                && paths.endpoints().stream()
                        .anyMatch(to -> to.options().producer().delivery().isExactlyOnce())) {
            throw OptionValues.invalid("delivery=exactlyOnce needs the position of each change, which of Debezium's"
                    + " connectors is known only for PostgreSQL's. Remove it, or use operation=upsert.");
        }
        Object placeholder = CamelReflection.option(source, "unavailableValuePlaceholder");
        if (placeholder != null && !placeholder.equals(PLACEHOLDER) && mirrors(paths)) {
            throw OptionValues.invalid("unavailableValuePlaceholder must be left at " + PLACEHOLDER
                    + ". Any other text would be stored in place of the large values that it stands for.");
        }
    }

    private static boolean isPostgres(Endpoint source) {
        return CamelReflection.option(source, "slotName") != null;
    }

    /** Whether an endpoint applies the changes, with {@code cdcFormat}. */
    private static boolean mirrors(RoutePaths paths) {
        return paths.endpoints().stream()
                        .anyMatch(to -> to.options().producer().expressions().debezium())
                || paths.steps().stream()
                        .anyMatch(step -> step.processor() instanceof SendDynamicProcessor dynamic
                                && String.valueOf(dynamic.getUri()).contains("cdcFormat"));
    }

    /** A mirror would then keep the rows of a table that is truncated. */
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
        EngineRun run = stream.run();
        if (run == null) {
            return null;
        }
        SourceRecord record = DebeziumExchanges.admit(exchange, run);
        exchange.setProperty(SourceRecord.PROPERTY, List.of(record));
        boolean isRepeat = writes && record.position() instanceof PostgresChanges.Event event && event.isRepeat();
        exchange.setRouteStop(record.isGivenUp() || isRepeat);
        return record;
    }

    @Override
    public void after(Exchange exchange, @Nullable SourceRecord record) {
        if (record != null) {
            if (!writes && record.lease().feed().canStop()) {
                writes = true;
            }
            Exception failure = exchange.getException();
            if (failure == null && exchange.isRollbackOnly()) {
                failure = new IllegalStateException("The exchange was rolled back");
            }
            SourceRecord.release(List.of(record), writes ? failure : null);
            Objects.requireNonNull(stream.run()).leave();
        }
    }

    /** Camel then refuses exchanges before any advice sees them. */
    @Override
    public boolean isTurningAway() {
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
    public @Nullable PostgresChanges newPositions() {
        boolean hasUniqueKeys = CamelReflection.option(route.getEndpoint(), "messageKeyColumns") == null
                && !(CamelReflection.option(route.getEndpoint(), PROPERTIES) instanceof Map<?, ?> more
                        && more.containsKey("message.key.columns"));
        return names == null ? null : new PostgresChanges(names::of, hasUniqueKeys);
    }

    @Override
    public void failed(EngineRun run, @Nullable Throwable cause) {
        IcebergException coded = cause == null ? null : ObjectHelper.getException(IcebergException.class, cause);
        TableListener listener =
                route.getCamelContext().getCamelContextExtension().getContextPlugin(TableListener.class);
        if (coded != null && listener != null) {
            InternalErrors.report(listener, coded);
        }
        if (coded != null && (coded.isRowError() || coded.code() == ErrorCode.INVALID_OPTION)) {
            // Each new try would fail alike, and write the changes since the stored offset once more.
            RouteStops.stop(route.getCamelContext(), route.getRouteId(), coded);
        } else if (!run.feed().isStopping()) {
            long millis = run.hasAdvanced() ? 0 : Math.min(LONGEST_WAIT_MILLIS, 2 * waitMillis);
            waitMillis = Math.max(FIRST_WAIT_MILLIS, millis);
            // With no cause, it is mostly the engine's own stop that has cut a change short.
            if (cause != null) {
                LOG.warn(
                        "Route {} goes back to its stored offset in {} ms. {}",
                        route.getRouteId(),
                        waitMillis,
                        cause.getMessage() == null ? cause : cause.getMessage());
            }
            if (run.outlasts(Duration.ofMillis(waitMillis))) {
                restart();
            }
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
