package io.cameliceberg.internal.camel.source;

import io.cameliceberg.error.IcebergException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.CamelContext;
import org.apache.camel.Route;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stops a route that cannot go on safely. */
public final class RouteStops {
    private static final Logger LOG = LoggerFactory.getLogger(RouteStops.class);
    private static final Set<Route> STOPPING = ConcurrentHashMap.newKeySet();

    private RouteStops() {}

    /** Returns at once: a route cannot be stopped from one of its own threads. */
    public static void stop(CamelContext context, String routeId, IcebergException reason) {
        Route route = context.getRoute(routeId);
        if (route == null || !STOPPING.add(route)) {
            return;
        }
        LOG.error("Stopping route {}. {}", routeId, reason.getMessage());
        Runnable stop = () -> {
            try {
                context.getRouteController().stopRoute(routeId, reason);
            } catch (Exception failure) {
                LOG.error("Cannot stop route {}", routeId, failure);
            } finally {
                STOPPING.remove(route);
            }
        };
        context.getExecutorServiceManager()
                .newThread("iceberg-stop-" + routeId, stop)
                .start();
    }
}
