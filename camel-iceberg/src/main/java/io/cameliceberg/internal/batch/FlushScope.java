package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.SourceConsumer;
import java.util.Set;
import java.util.function.Predicate;

/** The batches that a flush closes. Every flush has a scope, so that one route's rebalance leaves the others alone. */
public final class FlushScope {
    /** Only for the component's own stop, and its {@code flush()}. */
    public static final FlushScope ALL = new FlushScope(batch -> true);

    /** The last resort of a stopping route whose exchanges wait somewhere that Camel does not show, as behind a bean. */
    public static final FlushScope WAITING_EXCHANGES =
            new FlushScope(batch -> batch.key.policy().ack().waits());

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

    /** The batches that hold rows of exchanges which began in a route, or reached their endpoint in it. */
    public static FlushScope route(String routeId) {
        return new FlushScope(batch -> batch.hasRowsOf(routeId));
    }

    /** The batches in which exchanges wait, and which hold rows of one of these routes. */
    public static FlushScope waitingIn(Set<String> routeIds) {
        return new FlushScope(
                batch -> WAITING_EXCHANGES.includes(batch) && routeIds.stream().anyMatch(batch::hasRowsOf));
    }

    boolean includes(Batch batch) {
        return batches.test(batch);
    }
}
