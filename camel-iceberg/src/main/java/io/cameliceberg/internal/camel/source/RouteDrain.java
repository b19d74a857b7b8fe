package io.cameliceberg.internal.camel.source;

import io.cameliceberg.IcebergComponent;
import java.time.Duration;
import org.apache.camel.NonManagedService;
import org.apache.camel.ShutdownRunningTask;
import org.apache.camel.spi.ShutdownAware;
import org.apache.camel.support.service.ServiceSupport;

/**
 * Commits a route's open batches when it stops or is suspended, without waiting for their period. Camel asks a route's
 * own services what is pending while it drains, but never a producer.
 */
final class RouteDrain extends ServiceSupport implements ShutdownAware, NonManagedService {
    /** Camel sleeps a second between two questions, so a short wait here spares that. */
    private static final Duration BETWEEN_QUESTIONS = Duration.ofMillis(900);

    private static final Duration AT_LAST = Duration.ofSeconds(10);

    private final IcebergComponent component;
    private final String routeId;

    RouteDrain(IcebergComponent component, String routeId) {
        this.component = component;
        this.routeId = routeId;
    }

    boolean isOf(IcebergComponent other) {
        return component.equals(other);
    }

    @Override
    public boolean deferShutdown(ShutdownRunningTask task) {
        return false;
    }

    @Override
    public int getPendingExchangesSize() {
        return component.drain(routeId, BETWEEN_QUESTIONS);
    }

    /** For what came last, such as the groups that an aggregator has just been made to complete. */
    @Override
    public void prepareShutdown(boolean suspendOnly, boolean forced) {
        component.drain(routeId, forced ? Duration.ZERO : AT_LAST);
    }
}
