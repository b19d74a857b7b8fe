package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.SourceConsumer;
import java.util.function.Predicate;

/** The batches that a flush closes. Every flush has a scope, so that one route's rebalance leaves the others alone. */
public final class FlushScope {
    /** Only for the component's own stop, and its {@code flush()}. */
    public static final FlushScope ALL = new FlushScope(batch -> true);

    private final Predicate<Batch> batches;

    private FlushScope(Predicate<Batch> batches) {
        this.batches = batches;
    }

    /** The batches that hold records of one consumer. */
    public static FlushScope source(SourceConsumer source) {
        return new FlushScope(batch -> batch.hasRecordsOf(source));
    }

    public static FlushScope endpoint(EndpointId endpoint) {
        return new FlushScope(batch -> endpoint.equals(batch.key.policy().endpoint()));
    }

    /**
     * The batches that hold rows of exchanges which began in a route, or reached their endpoint in it.
     *
     * @param andWaiting whether to add every batch in which an exchange waits. A stopping route with exchanges in flight
     *     needs that: they may be waiting behind a {@code seda:} queue or a bean, where Camel does not name the route
     */
    public static FlushScope route(String routeId, boolean andWaiting) {
        return new FlushScope(batch -> batch.hasRowsOf(routeId)
                || (andWaiting && batch.key.policy().ack().waits()));
    }

    boolean includes(Batch batch) {
        return batches.test(batch);
    }
}
