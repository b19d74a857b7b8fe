package io.cameliceberg.internal.camel.source.table;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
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
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.camel.Exchange;
import org.apache.camel.support.SynchronizationAdapter;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The exchanges of one running tail, from their sending until their rows have landed. Each is a record of a
 * {@link PartitionTracker}, as a Kafka record is, so the sink holds it while its rows are on their way, and stores its checkpoint
 * with them.
 *
 * <p>After any failure, the tail waits until nothing is on its way, reads the checkpoints of its tables, and goes on
 * from them under a new tracker. That is also what it does when it starts, and when another process has run the same tail.
 */
public final class TailTracker {
    private static final Logger LOG = LoggerFactory.getLogger(TailTracker.class);

    /** The least time between two checkpoints with no rows, each of which costs a metadata file. */
    private static final Duration BETWEEN_IDLE_CHECKPOINTS = Duration.ofMinutes(1);

    private static final Duration WAIT_AT_STOP = Duration.ofSeconds(10);
    private static final Duration PAUSE = Duration.ofMillis(5);

    /** One exchange, as the endpoints that it reaches see it. */
    final class Sent implements SourcePosition {
        private final PartitionTracker of;
        private final String exchangeId;
        private final @Nullable String tableUuid;
        private final String checkpoint;
        private final Set<String> coveredBy;

        private Sent(PartitionTracker of, String exchangeId, Tail.Batch batch) {
            this.of = of;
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
            if (!route().targets.meet(route().target(endpoint), table, stored)) {
                of.abandon(null);
            }
        }

        /** Has the exchange read again unless the tail knows what these tables hold. */
        void checkTablesOf(TailCheckpoints.Target target) {
            boolean isKnown = false;
            try {
                isKnown = !route().targets.hasNews(target, listsTables);
            } finally {
                if (!isKnown) {
                    of.abandon(null);
                }
            }
        }

        /** Gives up what has not landed, and stops the route. */
        IcebergException stop(IcebergException reason) {
            of.abandon(null);
            return consumer.stop(reason);
        }
    }

    private record Unsettled(long offset, Tail.Receipt receipt) {}

    private final Tail tail;
    private final String table;
    private final SourceConsumer consumer;

    /** Null for a polling consumer, whose exchanges belong to someone else's route. */
    private final @Nullable TailRoute route;

    /** With a position from its repository, a tail can learn of each table when it first writes to it. */
    private final boolean listsTables;

    private final Deque<Unsettled> unsettled = new ArrayDeque<>();
    private volatile PartitionTracker tracker;
    private volatile @Nullable Throwable reported;
    private volatile @Nullable SourceRecord latest;
    private boolean hasFoundEndpoints;
    private boolean wasFenced;
    private volatile boolean knowsTables;
    private volatile Tail.@Nullable Idle lastIdle;
    private volatile long nextIdleAt = System.nanoTime() + BETWEEN_IDLE_CHECKPOINTS.toNanos();

    TailTracker(Tail tail, String table, @Nullable TailRoute route, Consumer<IcebergException> stop) {
        this.tail = tail;
        this.table = table;
        this.route = route;
        this.listsTables = !tail.hasPosition();
        this.consumer =
                SourceConsumer.numbered(route == null ? "" : route.routeId(), (id, reason) -> stop.accept(reason));
        this.tracker = new PartitionTracker(consumer, table);
    }

    /** Checks the route, and notes what "latest" is. */
    void start() {
        boolean showsAll = route == null || route.findEndpoints();
        tail.start(showsAll && (route == null || route.targets.isEmpty()));
    }

    /** @param send sends the batch as an exchange that it has {@linkplain #track tracked}, and tells if it succeeded */
    int poll(BooleanSupplier isAllowed, Predicate<Tail.Batch> send) {
        settle();
        if (consumer.isStopping() || !recover()) {
            return 0;
        }
        AtomicInteger sent = new AtomicInteger();
        tail.poll(() -> hasRoom(isAllowed), batch -> {
            sent.addAndGet(send.test(batch) ? 1 : 0);
            settle();
            if (route != null && route.needsPromptCheckpoints()) {
                storeIdleCheckpoint();
            }
        });
        settle();
        if (route != null && (route.needsPromptCheckpoints() || System.nanoTime() - nextIdleAt > 0)) {
            storeIdleCheckpoint();
        }
        return sent.get();
    }

    /** Returns false while exchanges from before a failure are still on their way. */
    private boolean recover() {
        PartitionTracker.Failure failure = tracker.failure();
        if (failure != null) {
            if (!tracker.isSettled()) {
                consumer.flush();
                return false;
            }
            rewind();
            knowsTables = false;
            wasFenced =
                    failure.cause() instanceof IcebergException commit && commit.code() == ErrorCode.COMMIT_CONFLICT;
            // An exchange has told the route of its own failure. One that had ended by then has told nobody.
            if (failure.cause() instanceof IcebergException late && !late.equals(reported)) {
                throw late;
            }
        }
        if (route != null && !knowsTables) {
            if (!hasFoundEndpoints) {
                route.findEndpoints();
            }
            Set<String> checkpoints = route.targets.load(listsTables);
            tail.continueFrom(checkpoints, wasFenced);
            Tail.Idle idle = tail.idle();
            lastIdle = idle != null && checkpoints.contains(idle.checkpoint()) ? idle : null;
            if (!hasFoundEndpoints && checkpoints.isEmpty()) {
                // Only "latest" has a position by now, and a restart before the first rows must not move it.
                storeIdleCheckpoint();
            }
            hasFoundEndpoints = true;
            knowsTables = true;
        }
        return true;
    }

    private void rewind() {
        settle();
        synchronized (this) {
            unsettled.forEach(exchange -> exchange.receipt().failed());
            unsettled.clear();
            tracker = new PartitionTracker(consumer, table);
        }
    }

    /** Waits while the sink is full. An exchange with records is never made to wait there. */
    private boolean hasRoom(BooleanSupplier isAllowed) {
        while (isAllowed.getAsBoolean()
                && tracker.failure() == null
                && !Thread.currentThread().isInterrupted()) {
            if (!consumer.isFull()) {
                return true;
            }
            LockSupport.parkNanos(PAUSE.toNanos());
            settle();
        }
        return false;
    }

    /** Makes the exchange a record of the tracker. Its completion must be told if the exchange never runs it. */
    synchronized Completion track(Exchange exchange, Tail.Batch batch) {
        SourceRecord record = tracker.add(tracker.next());
        unsettled.add(new Unsettled(record.offset(), batch.receipt()));
        if (route != null) {
            record.setPosition(new Sent(tracker, exchange.getExchangeId(), batch));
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
            reported = failure;
            end(failure == null ? new IllegalStateException("The exchange was rolled back") : failure);
        }

        private void end(@Nullable Exception failure) {
            if (!done.getAndSet(true)) {
                SourceRecord.release(List.of(record), failure);
                passLanded();
            }
        }
    }

    static boolean hasSucceeded(Exchange exchange) {
        return !exchange.isFailed() && !exchange.isRollbackOnly() && !exchange.isRollbackOnlyLast();
    }

    private void settle() {
        consumer.completions().runDue();
        passLanded();
    }

    /** Moves the tail's position past the exchanges that have ended well, and whose rows have landed. */
    private synchronized void passLanded() {
        long first = tracker.resumeOffset();
        while (!unsettled.isEmpty() && unsettled.getFirst().offset() < first) {
            unsettled.removeFirst().receipt().succeeded();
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
                    && route.targets.storeIdle(idle.tableUuid(), idle.checkpoint())) {
                lastIdle = idle;
            }
        } catch (IcebergException failure) {
            LOG.warn("The tail of {} cannot store how far it has come. {}", table, failure.getMessage());
        }
        nextIdleAt = System.nanoTime() + BETWEEN_IDLE_CHECKPOINTS.toNanos();
    }

    /** Lets the rows that are on their way land, so that a restart sends no exchange again. */
    void stop() {
        try {
            if (tracker.hasUncommittedRows()) {
                consumer.flush();
            }
            long deadline = System.nanoTime() + WAIT_AT_STOP.toNanos();
            while (tracker.hasUncommittedRows()
                    && System.nanoTime() - deadline < 0
                    && !Thread.currentThread().isInterrupted()) {
                LockSupport.parkNanos(PAUSE.toNanos());
            }
            passLanded();
            if (knowsTables) {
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
