package io.cameliceberg.internal.camel.source.table;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.CamelRuntime;
import io.cameliceberg.internal.camel.source.RouteStops;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.PartitionTracker;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourcePosition;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.read.Tail;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.support.SynchronizationAdapter;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tracks the exchanges of one running tail, from their sending until their rows have landed. Each exchange is a record
 * of a {@link PartitionTracker}, as a Kafka record is. So a writing endpoint holds it until the commit, and stores the
 * tail's checkpoint with its rows.
 *
 * <p>After any failure, the tail waits until no exchange is on its way, reads the checkpoints from its target tables,
 * and goes on from them under a new {@code PartitionTracker}. It does the same when it starts, and when another
 * process has run the same tail.
 */
public final class TailTracker {
    private static final Logger LOG = LoggerFactory.getLogger(TailTracker.class);

    /** The least time between two checkpoints with no rows, each of which costs a metadata file. */
    private static final Duration IDLE_CHECKPOINT_INTERVAL = Duration.ofMinutes(1);

    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(5);

    /** The tail's checkpoint after one exchange, for the endpoints that the exchange reaches. */
    final class Position implements SourcePosition {
        private final PartitionTracker sentUnder;
        private final String exchangeId;
        private final @Nullable String tableUuid;
        private final String checkpoint;
        private final Set<String> coveredBy;

        private Position(PartitionTracker sentUnder, String exchangeId, Tail.Batch batch) {
            this.sentUnder = sentUnder;
            this.exchangeId = exchangeId;
            this.tableUuid = batch.source().uuid();
            this.checkpoint = batch.checkpoint();
            this.coveredBy = batch.coveredBy();
        }

        TailRoute route() {
            return Objects.requireNonNull(route);
        }

        String exchangeId() {
            return exchangeId;
        }

        @Override
        public String name(EndpointId endpoint, @Nullable String sinkId) {
            return route().target(endpoint).name(tableUuid);
        }

        @Override
        public String text() {
            return checkpoint;
        }

        @Override
        public boolean isCoveredBy(String stored) {
            return coveredBy.contains(stored);
        }

        @Override
        public void found(EndpointId endpoint, TableIdentifier table, @Nullable String stored) {
            if (!route().checkpoints.noteTable(route().target(endpoint), table, stored)) {
                sentUnder.abandon(null);
            }
        }

        /**
         * For an endpoint that the tail meets late: has the exchange sent again if that endpoint's tables hold a
         * checkpoint.
         */
        void checkTablesOf(TailCheckpoints.Target target) {
            boolean isKnown = false;
            try {
                isKnown = !route().checkpoints.hasUnknownCheckpoint(target, listsTables);
            } finally {
                if (!isKnown) {
                    sentUnder.abandon(null);
                }
            }
        }

        /** Gives up what has not landed, and stops the route. */
        IcebergException stop(IcebergException reason) {
            sentUnder.abandon(null);
            return consumer.stop(reason);
        }
    }

    private record InFlight(long offset, Tail.Receipt receipt) {}

    private final Tail tail;
    private final String table;
    private final Clock clock;
    private final SourceConsumer consumer;

    /** Null for a polling consumer, whose exchanges belong to someone else's route. */
    private final @Nullable TailRoute route;

    /**
     * Whether the tail must look for its checkpoints in all tables that an endpoint could write to. With a position
     * from its repository, it can wait until it first writes to a table.
     */
    private final boolean listsTables;

    @GuardedBy("this")
    private final Deque<InFlight> inFlight = new ArrayDeque<>();

    private volatile PartitionTracker tracker;
    /** The failure of the latest exchange that failed in its route, where the error handler has seen it. */
    private volatile @Nullable Throwable reportedFailure;

    private volatile @Nullable SourceRecord latest;

    /** Held for a whole poll, since a scheduler may run several at once. It is taken before this. */
    private final Object pollLock = new Object();

    @GuardedBy("pollLock")
    private boolean hasFoundEndpoints;

    @GuardedBy("pollLock")
    private boolean wasFenced;

    private volatile boolean hasLoadedCheckpoints;
    private volatile Tail.@Nullable Idle lastIdle;
    private volatile long nextIdleAt;

    TailTracker(Tail tail, String table, @Nullable TailRoute route, CamelContext context) {
        this.clock = CamelRuntime.clock(context);
        this.nextIdleAt = clock.nanoTime() + IDLE_CHECKPOINT_INTERVAL.toNanos();
        this.tail = tail;
        this.table = table;
        this.route = route;
        this.listsTables = !tail.hasPosition();
        this.consumer = SourceConsumer.numbered(
                route == null ? "" : route.routeId(), (id, reason) -> RouteStops.stop(context, id, reason));
        this.tracker = new PartitionTracker(consumer, table);
    }

    /** Checks the route, and fixes the snapshot that {@code startFrom=latest} stands for. */
    void start() {
        boolean foundAll = route == null || route.findEndpoints();
        tail.start(foundAll && (route == null || route.checkpoints.isEmpty()));
    }

    /** @param send sends the batch as an exchange that it has {@linkplain #track tracked}, and tells if it succeeded */
    int poll(BooleanSupplier isAllowed, Predicate<Tail.Batch> send) {
        synchronized (pollLock) {
            runCompletions();
            if (consumer.isStopping() || !recover()) {
                return 0;
            }
            AtomicInteger sent = new AtomicInteger();
            tail.poll(() -> awaitRoom(isAllowed), batch -> {
                sent.addAndGet(send.test(batch) ? 1 : 0);
                runCompletions();
                if (route != null && route.needsPromptCheckpoints()) {
                    storeIdleCheckpoint();
                }
            });
            runCompletions();
            if (route != null && (route.needsPromptCheckpoints() || clock.nanoTime() - nextIdleAt > 0)) {
                storeIdleCheckpoint();
            }
            return sent.get();
        }
    }

    /**
     * Goes back to the stored checkpoints at the start and after a failure. Returns false while exchanges from before
     * the failure are still on their way.
     */
    @GuardedBy("pollLock")
    private boolean recover() {
        PartitionTracker.Failure failure = tracker.failure();
        if (failure != null) {
            if (!tracker.isSettled()) {
                consumer.flush();
                return false;
            }
            rewind();
            hasLoadedCheckpoints = false;
            wasFenced =
                    failure.cause() instanceof IcebergException commit && commit.code() == ErrorCode.COMMIT_CONFLICT;
            // A commit that failed after its exchange had ended has not been reported yet.
            if (failure.cause() instanceof IcebergException late && !late.equals(reportedFailure)) {
                throw late;
            }
        }
        if (route != null && !hasLoadedCheckpoints) {
            if (!hasFoundEndpoints) {
                route.findEndpoints();
            }
            Set<String> checkpoints = route.checkpoints.load(listsTables);
            tail.continueFrom(checkpoints, wasFenced);
            Tail.Idle idle = tail.idle();
            lastIdle = idle != null && checkpoints.contains(idle.checkpoint()) ? idle : null;
            if (!hasFoundEndpoints && checkpoints.isEmpty()) {
                // With startFrom=latest, a restart before the first rows must not move the starting point.
                storeIdleCheckpoint();
            }
            hasFoundEndpoints = true;
            hasLoadedCheckpoints = true;
        }
        return true;
    }

    private void rewind() {
        runCompletions();
        synchronized (this) {
            inFlight.forEach(exchange -> exchange.receipt().failed());
            inFlight.clear();
            tracker = new PartitionTracker(consumer, table);
        }
    }

    /**
     * Waits while the memory pool is full. The writing endpoint never blocks an exchange that has a record, so its
     * source must.
     */
    private boolean awaitRoom(BooleanSupplier isAllowed) {
        while (isAllowed.getAsBoolean()
                && tracker.failure() == null
                && !Thread.currentThread().isInterrupted()) {
            if (!consumer.isFull()) {
                return true;
            }
            pause();
            runCompletions();
        }
        return false;
    }

    private void pause() {
        try {
            clock.sleep(POLL_INTERVAL);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Makes the exchange a record of the tracker. If the exchange never runs its completions, the caller must fail the
     * result.
     */
    synchronized Completion track(Exchange exchange, Tail.Batch batch) {
        SourceRecord record = tracker.add(tracker.next());
        inFlight.add(new InFlight(record.offset(), batch.receipt()));
        if (route != null) {
            record.setPosition(new Position(tracker, exchange.getExchangeId(), batch));
            exchange.setProperty(SourceRecord.PROPERTY, List.of(record));
            latest = record;
        }
        Completion completion = new Completion(record);
        exchange.getExchangeExtension().addOnCompletion(completion);
        return completion;
    }

    /** Gives an exchange its record back, if a step has dropped its properties. Only one is in the route at a time. */
    void restoreRecord(Exchange exchange) {
        SourceRecord record = latest;
        if (record != null && record.isInRoute()) {
            exchange.setProperty(SourceRecord.PROPERTY, List.of(record));
        }
    }

    /** Ends an exchange's own hold on its record. A step that takes the completions over, as a queue does, delays that. */
    final class Completion extends SynchronizationAdapter {
        private final SourceRecord record;
        private final AtomicBoolean done = new AtomicBoolean();

        private Completion(SourceRecord record) {
            this.record = record;
        }

        @Override
        public void onDone(Exchange exchange) {
            if (hasSucceeded(exchange)) {
                end(null);
            } else {
                fail(exchange);
            }
        }

        void fail(Exchange exchange) {
            Exception failure = exchange.getException();
            reportedFailure = failure;
            end(failure == null ? new IllegalStateException("The exchange was rolled back") : failure);
        }

        private void end(@Nullable Exception failure) {
            if (!done.getAndSet(true)) {
                SourceRecord.release(List.of(record), failure);
                advancePosition();
            }
        }
    }

    static boolean hasSucceeded(Exchange exchange) {
        return !exchange.isFailed() && !exchange.isRollbackOnly() && !exchange.isRollbackOnlyLast();
    }

    private void runCompletions() {
        consumer.completions().runDue();
        advancePosition();
    }

    /** Moves the tail's position past the exchanges that have ended well, and whose rows have landed. */
    private synchronized void advancePosition() {
        long first = tracker.resumeOffset();
        while (!inFlight.isEmpty() && inFlight.getFirst().offset() < first) {
            inFlight.removeFirst().receipt().succeeded();
        }
    }

    /**
     * Stores how far the tail has come since its last rows. Otherwise a tail whose filter has matched nothing for long
     * would, after a restart, need snapshots that have expired. The next one makes up for one that fails.
     */
    private void storeIdleCheckpoint() {
        Tail.Idle idle = tail.idle();
        try {
            if (route != null
                    && idle != null
                    && !idle.equals(lastIdle)
                    && route.checkpoints.storeIdle(idle.tableUuid(), idle.checkpoint())) {
                lastIdle = idle;
            }
        } catch (IcebergException failure) {
            LOG.warn("The tail of {} cannot store how far it has come. {}", table, failure.getMessage());
        }
        nextIdleAt = clock.nanoTime() + IDLE_CHECKPOINT_INTERVAL.toNanos();
    }

    /** Ends a poll that is working out a snapshot's changes, which can take minutes. */
    void closeTail() {
        tail.close();
    }

    /** Lets the rows that are on their way land, so that a restart sends no exchange again. */
    void stop() {
        try {
            if (tracker.hasUncommittedRows()) {
                consumer.flush();
            }
            long deadline = clock.nanoTime() + STOP_TIMEOUT.toNanos();
            while (tracker.hasUncommittedRows()
                    && clock.nanoTime() - deadline < 0
                    && !Thread.currentThread().isInterrupted()) {
                pause();
            }
            advancePosition();
            if (hasLoadedCheckpoints) {
                storeIdleCheckpoint();
            }
        } catch (IcebergException failure) {
            LOG.warn("The tail of {} cannot store how far it has come. {}", table, failure.getMessage());
        } finally {
            consumer.completions().close();
            if (route != null) {
                route.release();
            }
        }
    }
}
