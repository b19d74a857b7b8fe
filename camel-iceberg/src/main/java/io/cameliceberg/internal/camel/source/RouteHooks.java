package io.cameliceberg.internal.camel.source;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.source.debezium.DebeziumRoute;
import io.cameliceberg.internal.camel.source.file.FileRoute;
import io.cameliceberg.internal.camel.source.kafka.KafkaRoute;
import io.cameliceberg.internal.camel.source.stream.StreamSpooling;
import java.time.Duration;
import java.util.Collection;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.NonManagedService;
import org.apache.camel.Route;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.Service;
import org.apache.camel.ShutdownRunningTask;
import org.apache.camel.spi.ShutdownAware;
import org.apache.camel.support.LifecycleStrategySupport;
import org.apache.camel.support.service.ServiceSupport;
import org.jspecify.annotations.Nullable;

/**
 * Prepares each route of the context before it takes messages. Every route gets a service that commits its batches
 * when it stops. A route from Kafka, Debezium or files is also handed to the adapter of that source, and one
 * that reaches a table has its large streams spooled.
 */
public final class RouteHooks extends LifecycleStrategySupport {
    private final IcebergComponent component;

    public RouteHooks(IcebergComponent component) {
        this.component = component;
    }

    @Override
    public void onRoutesAdd(Collection<Route> routes) {
        for (Route route : routes) {
            // Any route may lead here, through direct: or toD.
            if (route.getServices().stream()
                    .noneMatch(service -> service instanceof RouteDrain drain && drain.component.equals(component))) {
                route.addService(new RouteDrain(component, route));
            }
            FileRoute.guardRunning(route, component.runtime());
        }
    }

    /** Camel calls this just before it starts a route's consumer, each time that the route starts. */
    @Override
    public void onServiceAdd(CamelContext context, Service service, @Nullable Route route) {
        if (route != null && service instanceof Consumer && service.equals(route.getConsumer())) {
            try {
                beforeConsumerStarts(route, RoutePaths.of(route));
            } catch (IcebergException refusal) {
                throw new RuntimeCamelException(
                        "Failed to start route " + route.getRouteId() + ": " + refusal.getMessage(), refusal);
            }
        }
    }

    /**
     * Lets each adapter look at the route; an exception fails its start. Adapters must expect the same route more than
     * once: it comes again at each restart, and for a second component.
     */
    private void beforeConsumerStarts(Route route, RoutePaths paths) {
        KafkaRoute.beforeConsumerStarts(route, paths);
        DebeziumRoute.guard(route, paths);
        FileRoute.guard(route, paths, component.runtime());
        StreamSpooling.install(route, paths, component.runtime());
    }

    /**
     * Commits a route's open batches when it stops or is suspended, without waiting for their period. It is a service
     * of the route, because a graceful shutdown asks those for pending work, but never a producer.
     */
    private static final class RouteDrain extends ServiceSupport implements ShutdownAware, NonManagedService {
        /**
         * Camel sleeps a second after each check that finds pending work. Waiting here ends as soon as the commit
         * does.
         */
        private static final Duration WAIT_PER_CHECK = Duration.ofMillis(900);

        private static final Duration FINAL_WAIT = Duration.ofSeconds(10);

        private final IcebergComponent component;
        private final Route route;
        private volatile boolean ownBatchesEnded;

        RouteDrain(IcebergComponent component, Route route) {
            this.component = component;
            this.route = route;
        }

        @Override
        public boolean deferShutdown(ShutdownRunningTask task) {
            return false;
        }

        @Override
        public int getPendingExchangesSize() {
            // A batch knows only the first and the last route of an exchange. If exchanges are still in flight a
            // second after the route's own batches have ended, it may be a route in between.
            String routeId = route.getRouteId();
            if (ownBatchesEnded
                    && route.getCamelContext().getInflightRepository().size(routeId) > 0) {
                component.runtime().flushWaitingExchanges(RoutePaths.of(route));
            }
            int pending = component.runtime().drain(routeId, WAIT_PER_CHECK);
            ownBatchesEnded = pending == 0;
            return pending;
        }

        /**
         * Commits what arrived after the last check, such as the groups that an aggregator was just forced to
         * complete.
         */
        @Override
        public void prepareShutdown(boolean suspendOnly, boolean forced) {
            ownBatchesEnded = false;
            component.runtime().drain(route.getRouteId(), forced ? Duration.ZERO : FINAL_WAIT);
        }
    }
}
