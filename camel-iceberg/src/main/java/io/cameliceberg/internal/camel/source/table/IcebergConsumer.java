package io.cameliceberg.internal.camel.source.table;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.camel.CamelRuntime;
import io.cameliceberg.internal.camel.options.CatalogSettings;
import io.cameliceberg.internal.camel.options.Operation;
import io.cameliceberg.internal.camel.options.ReadSettings;
import io.cameliceberg.internal.camel.source.RouteLinks;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.format.copy.SourceTable;
import io.cameliceberg.internal.read.Tail;
import io.cameliceberg.internal.read.TailOptions;
import java.time.Duration;
import java.util.Objects;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.Route;
import org.apache.camel.spi.ExceptionHandler;
import org.apache.camel.spi.StateRepository;
import org.apache.camel.support.ScheduledPollConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The consumer of {@code from("iceberg:...")}. Each poll sends the table's new rows as exchanges. {@link TailTracker}
 * moves the tail's position once an exchange has completed and its rows have landed, so a step that takes an
 * exchange's completions over, such as a queue, holds the position back.
 */
public final class IcebergConsumer extends ScheduledPollConsumer {
    private record Running(
            Loan<CatalogClient> client, RepositoryPosition position, TailTracker tracker, TableListener listener) {}

    private final IcebergEndpoint endpoint;
    private final IcebergComponent component;
    private final CatalogOptions catalog;
    private final TailOptions options;
    private final String filter;
    private final StateRepository<String, String> repository;
    private final boolean hasUsersRepository;

    private volatile @Nullable Running running;

    /** @param inMemory keeps the position if the endpoint has no {@code stateRepository} */
    public IcebergConsumer(
            IcebergEndpoint endpoint,
            IcebergComponent component,
            Processor processor,
            StateRepository<String, String> inMemory) {
        super(endpoint, processor);
        this.endpoint = endpoint;
        this.component = component;

        IcebergConfiguration given = endpoint.options().forOperation(Operation.TAIL);
        this.filter = Objects.requireNonNullElse(given.getFilter(), "").strip();
        this.repository = Objects.requireNonNullElse(given.getStateRepository(), inMemory);
        this.hasUsersRepository = given.getStateRepository() != null;
        this.catalog = CatalogSettings.read(given);
        this.options = new ReadSettings(endpoint, given)
                .tail(component.runtime().bufferBytes(), component.runtime().spillPath());
        setExceptionHandler(new PollFailures(getExceptionHandler(), CamelRuntime.clock(endpoint.getCamelContext())));
    }

    @Override
    protected void doStart() throws Exception {

        Route route = getRoute();
        // A generated route id lasts as long as the positions in memory, but may be another after a restart.
        boolean hasLastingId = route != null && (!hasUsersRepository || route.isCustomId());
        RepositoryPosition position = RepositoryPosition.claim(repository, hasLastingId ? getRouteId() : null, options);
        Loan<CatalogClient> client = component.runtime().get().tables().borrow(catalog);
        TailRoute writers = tailRoute();
        try {
            TailTracker tracker = new TailTracker(
                    new Tail(
                            client.get(),
                            options,
                            position,
                            component.runtime().get().memory(),
                            component.runtime().get().clock()),
                    options.table().toString(),
                    writers,
                    endpoint.getCamelContext());
            tracker.start();
            running = new Running(
                    client, position, tracker, component.runtime().get().listener());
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

    /** Null for a polling consumer, which has no route. Under {@code master:} the route has to be looked up. */
    private @Nullable TailRoute tailRoute() {
        Route route = getRoute() != null
                ? getRoute()
                : endpoint.getCamelContext().getRoutes().stream()
                        .filter(other -> !endpoint.equals(other.getEndpoint())
                                && endpoint.equals(RouteLinks.unwrap(other.getEndpoint())))
                        .findFirst()
                        .orElse(null);
        return route == null ? null : new TailRoute(route, options, filter);
    }

    @Override
    protected void doStop() throws Exception {
        Running stopped = running;
        running = null;
        try {
            if (stopped != null) {
                stopped.tracker().closeTail();
            }
            super.doStop();
        } finally {
            if (stopped != null) {
                stopped.tracker().stop();
                stopped.position().release();
                stopped.client().close();
            }
        }
    }

    /**
     * Returns the number of exchanges that succeeded. If a failed one counted, {@code greedy} would send it again at
     * once.
     */
    @Override
    @SuppressWarnings("ReferenceEquality")
    protected int poll() {
        Running parts = running;
        if (parts == null) {
            return 0;
        }
        try {
            return parts.tracker().poll(() -> running == parts && isPollAllowed(), batch -> {
                // Camel would report the consumer as ready only after the poll, which lasts as long as there are rows.
                forceConsumerAsReady();
                return send(batch, parts.tracker());
            });
        } catch (RuntimeException | Error failure) {
            throw InternalErrors.report(parts.listener(), "tail " + options.table(), failure);
        }
    }

    /** Gives an exchange from a tail its record back, if a step has dropped its properties. */
    static void restoreRecord(Exchange exchange) {
        Route from = exchange.getFromEndpoint() instanceof IcebergEndpoint && exchange.getFromRouteId() != null
                ? exchange.getContext().getRoute(exchange.getFromRouteId())
                : null;
        Running parts = from != null && from.getConsumer() instanceof IcebergConsumer tail ? tail.running : null;
        if (parts != null) {
            parts.tracker().restoreRecord(exchange);
        }
    }

    private boolean send(Tail.Batch batch, TailTracker tracker) {
        Exchange exchange = createExchange(false);
        TailTracker.Completion completion = tracker.track(exchange, batch);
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

    /** Passes on a failure that repeats at every poll only once a minute, so that it does not flood the log. */
    private static final class PollFailures implements ExceptionHandler {
        private static final Logger LOG = LoggerFactory.getLogger(IcebergConsumer.class);
        private static final long QUIET_NANOS = Duration.ofMinutes(1).toNanos();

        private final ExceptionHandler log;
        private final Clock clock;

        @GuardedBy("this")
        private String last = "";

        @GuardedBy("this")
        private long lastAt;

        PollFailures(ExceptionHandler log, Clock clock) {
            this.log = log;
            this.clock = clock;
        }

        @Override
        public void handleException(Throwable failure) {
            handleException(null, null, failure);
        }

        @Override
        public void handleException(@Nullable String message, Throwable failure) {
            handleException(message, null, failure);
        }

        @Override
        public synchronized void handleException(
                @Nullable String message, @Nullable Exchange exchange, Throwable failure) {
            if (!failure.toString().equals(last) || clock.nanoTime() - lastAt > QUIET_NANOS) {
                last = failure.toString();
                lastAt = clock.nanoTime();
                if (failure instanceof IcebergException) {
                    // Camel's own line would add a stack trace and, for a Kamelet, a URI that fills pages.
                    LOG.warn("A poll failed, and is tried again. {}", failure.getMessage());
                } else {
                    log.handleException(message, exchange, failure);
                }
            }
        }
    }
}
