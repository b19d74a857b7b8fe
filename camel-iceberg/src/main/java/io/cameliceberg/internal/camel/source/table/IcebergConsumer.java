package io.cameliceberg.internal.camel.source.table;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.batch.Loan;
import io.cameliceberg.internal.camel.options.CatalogSettings;
import io.cameliceberg.internal.camel.options.Operation;
import io.cameliceberg.internal.camel.options.ReadSettings;
import io.cameliceberg.internal.camel.source.RouteLinks;
import io.cameliceberg.internal.camel.source.RouteStops;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.format.SourceTable;
import io.cameliceberg.internal.read.Tail;
import io.cameliceberg.internal.read.TailOptions;
import java.util.Objects;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.Route;
import org.apache.camel.spi.StateRepository;
import org.apache.camel.support.ScheduledPollConsumer;
import org.jspecify.annotations.Nullable;

/** Tails a table. An exchange's completions move the position, so a step that takes them over holds it back. */
public final class IcebergConsumer extends ScheduledPollConsumer {
    private record Running(
            Loan<CatalogClient> client, RepositoryPosition position, TailTracker exchanges, TableListener listener) {}

    private final IcebergEndpoint endpoint;
    private final IcebergComponent component;
    private final CatalogOptions catalog;
    private final TailOptions options;
    private final StateRepository<String, String> inMemory;
    private volatile @Nullable Running running;

    public IcebergConsumer(
            IcebergEndpoint endpoint,
            IcebergComponent component,
            Processor processor,
            StateRepository<String, String> inMemory) {
        super(endpoint, processor);
        this.endpoint = endpoint;
        this.component = component;
        this.inMemory = inMemory;
        IcebergConfiguration given = endpoint.options().forOperation(Operation.TAIL);
        this.catalog = CatalogSettings.read(given);
        this.options = new ReadSettings(endpoint, given).tail(component.bufferBytes());
        setExceptionHandler(new PollFailures(getExceptionHandler()));
    }

    @Override
    protected void doStart() throws Exception {
        StateRepository<String, String> repository = endpoint.getConfiguration().getStateRepository();
        Route route = getRoute();
        boolean hasLastingId = route != null && (repository == null || route.isCustomId());
        RepositoryPosition position = RepositoryPosition.claim(
                repository == null ? inMemory : repository, hasLastingId ? getRouteId() : null, options);
        Loan<CatalogClient> client = component.sink().borrow(catalog);
        TailRoute writers = tailRoute();
        try {
            TailTracker exchanges = new TailTracker(
                    new Tail(client.get(), options, position),
                    options.table().toString(),
                    writers,
                    reason -> RouteStops.stop(
                            endpoint.getCamelContext(),
                            Objects.requireNonNull(writers).routeId(),
                            reason));
            exchanges.start();
            running = new Running(client, position, exchanges, component.sink().listener());
        } catch (RuntimeException failure) {
            if (writers != null) {
                writers.release();
            }
            position.release();
            client.close();
            throw failure;
        }
        super.doStart();
    }

    /** Null for a polling consumer. Under {@code master:}, the consumer is not told of its route. */
    private @Nullable TailRoute tailRoute() {
        Route route = getRoute() != null
                ? getRoute()
                : endpoint.getCamelContext().getRoutes().stream()
                        .filter(other -> !endpoint.equals(other.getEndpoint())
                                && endpoint.equals(RouteLinks.unwrap(other.getEndpoint())))
                        .findFirst()
                        .orElse(null);
        return route == null ? null : new TailRoute(route, endpoint.getConfiguration(), options);
    }

    @Override
    protected void doStop() throws Exception {
        Running stopped = running;
        running = null;
        try {
            super.doStop();
        } finally {
            if (stopped != null) {
                stopped.exchanges().stop();
                stopped.position().release();
                stopped.client().close();
            }
        }
    }

    /** Counts no failed exchange, which {@code greedy} would send again at once. */
    @Override
    @SuppressWarnings("ReferenceEquality")
    protected int poll() {
        Running parts = running;
        if (parts == null) {
            return 0;
        }
        // A scheduler may run several polls at once.
        synchronized (parts) {
            try {
                return parts.exchanges().poll(() -> running == parts && isPollAllowed(), batch -> {
                    // A poll lasts as long as there are rows.
                    forceConsumerAsReady();
                    return send(batch, parts.exchanges());
                });
            } catch (RuntimeException | Error failure) {
                throw InternalErrors.report(parts.listener(), "tail " + options.table(), failure);
            }
        }
    }

    /** For an exchange with no records. It does nothing unless the exchange is from a running tail. */
    static void restoreRecord(Exchange exchange) {
        Route from = exchange.getFromEndpoint() instanceof IcebergEndpoint && exchange.getFromRouteId() != null
                ? exchange.getContext().getRoute(exchange.getFromRouteId())
                : null;
        Running parts = from != null && from.getConsumer() instanceof IcebergConsumer tail ? tail.running : null;
        if (parts != null) {
            parts.exchanges().restoreRecord(exchange);
        }
    }

    private boolean send(Tail.Batch batch, TailTracker exchanges) {
        Exchange exchange = createExchange(false);
        TailTracker.Completion completion = exchanges.track(exchange, batch);
        boolean succeeded = false;
        try {
            exchange.getIn().setBody(batch.body());
            exchange.setProperty(SourceTable.PROPERTY, batch.source());
            exchange.getIn().setHeader(IcebergConstants.TABLE, options.table().toString());
            exchange.getIn().setHeader(IcebergConstants.SNAPSHOT_ID, batch.snapshotId());
            exchange.getIn().setHeader(IcebergConstants.ROW_COUNT, (long) batch.rows());
            exchange.getIn().setHeader(IcebergConstants.POSITION, batch.position());
            getProcessor().process(exchange);
            succeeded = TailTracker.hasSucceeded(exchange);
        } catch (Exception failure) {
            handleException("Cannot emit the rows of " + options.table(), failure);
        } finally {
            // An exchange that a stopping route turns away runs no completions.
            if (!succeeded) {
                completion.fail(exchange);
            }
            releaseExchange(exchange, false);
        }
        return succeeded;
    }
}
