package io.cameliceberg.internal.camel.source;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.source.debezium.DebeziumExchanges;
import io.cameliceberg.internal.camel.source.debezium.DebeziumRoute;
import io.cameliceberg.internal.camel.source.file.FileRoute;
import io.cameliceberg.internal.camel.source.kafka.KafkaRoute;
import java.util.Collection;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.Service;
import org.apache.camel.spi.PropertyConfigurerGetter;
import org.apache.camel.support.LifecycleStrategySupport;
import org.jspecify.annotations.Nullable;

/** Looks at each route before it takes messages: makes it safe to stop, and checks it if it reads a log. */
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
                    .noneMatch(service -> service instanceof RouteDrain drain && drain.isOf(component))) {
                route.addService(new RouteDrain(component, route.getRouteId()));
            }
            FileRoute.guardRunning(route, component.markRemover);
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
     * Gives each kind of source its turn. An exception fails the route's start. A route that starts again, or a second
     * component, brings the same route here once more.
     */
    private void beforeConsumerStarts(Route route, RoutePaths paths) {
        KafkaRoute.beforeConsumerStarts(route, paths);
        DebeziumRoute.guard(route, paths);
        FileRoute.guard(route, paths, component.markRemover);
    }

    public static @Nullable Object option(Endpoint endpoint, String name) {
        return endpoint.getComponent() != null
                        && endpoint.getComponent().getEndpointPropertyConfigurer()
                                instanceof PropertyConfigurerGetter options
                ? options.getOptionValue(endpoint, name, false)
                : null;
    }

    /** The same checks, for an endpoint that the exchange has reached by a way that its route does not show. */
    public static void checkSourceWithoutRecords(Exchange exchange, IcebergEndpoint endpoint) {
        Endpoint from = exchange.getFromEndpoint();
        if (endpoint.options().producer().delivery().isExactlyOnce()) {
            throw endpoint.options().producer().delivery().needsOffsets(endpoint.getTable());
        }
        if (DebeziumExchanges.isDebezium(from)) {
            throw DebeziumRoute.refuseUntracked(exchange, endpoint);
        }
    }
}
