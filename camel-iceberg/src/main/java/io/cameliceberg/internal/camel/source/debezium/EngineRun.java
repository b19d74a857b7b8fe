package io.cameliceberg.internal.camel.source.debezium;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.offsets.PartitionTracker;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run of Debezium's engine, from its stored offsets to its stop. The changes are numbered as they come, and are the
 * records of one tracker. So after a failure no later change is committed, and no later offset stored.
 *
 * <p>The engine offers offsets as soon as it has sent the changes. They wait here until those are committed, and a
 * watcher thread then passes them to the store. That thread also does the work of the {@link FirstSnapshot}.
 *
 * <p>PostgreSQL's connector resumes after the LSN of its stored offset, although several changes can have that LSN. An
 * offset is therefore stored only once all of them are committed. The last of them is known by the change that follows
 * it or, if none does, by the engine's silence.
 *
 * <p>Lock order: {@link #storeLock}, this, the tracker.
 */
final class EngineRun {
    private static final Logger LOG = LoggerFactory.getLogger(EngineRun.class);
    private static final Duration BETWEEN_CHECKS = Duration.ofMillis(20);
    private static final Duration BETWEEN_STORES = Duration.ofMillis(100);
    private static final Duration STORE_TIMEOUT = Duration.ofSeconds(10);

    /** What is not committed by then is read again. */
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(15);

    /** The server sends the changes of one LSN back to back, so after this long no more will come. */
    private static final Duration SILENCE = Duration.ofSeconds(2);

    private static final Duration BETWEEN_TABLE_UPDATES = Duration.ofSeconds(1);

    /** Further offers are merged into the last one. */
    private static final int MAX_OFFERS = 1024;

    /** After these the stored offsets are no longer those that the engine has started from, so it must load them again. */
    private static final Set<ErrorCode> SUPERSEDED =
            Set.of(ErrorCode.COMMIT_CONFLICT, ErrorCode.NO_SUCH_TABLE, ErrorCode.HISTORY_CHANGED);

    /** The route, as its run sees it. */
    interface Owner {
        /** Whether the route is known to lead to a table. */
        boolean writes();

        /** Whether the engine has been told to stop, so that its silence says nothing of the source. */
        boolean isStopping();

        /** The longest that the engine sleeps while changes wait for it. */
        Duration pollInterval();

        /** The least time between two writes to the store, by whether the offsets pass changes or only heartbeats. */
        Duration betweenStores(boolean passesChanges);

        /** Called once, on the watcher's thread, if the run's changes must be read again. */
        void failed(EngineRun run, @Nullable Throwable cause);
    }

    /** @param after how many changes the engine had sent by then */
    private record Offer(long after, Map<ByteBuffer, ByteBuffer> offsets) {}

    final SourceConsumer source;
    final FirstSnapshot snapshot;

    final String id = UUID.randomUUID().toString();

    private final Owner owner;
    private final @Nullable SourceChanges positions;
    private final Function<Map<ByteBuffer, ByteBuffer>, Future<?>> store;
    private final Clock clock;
    private final PartitionTracker tracker;
    private final CountDownLatch ended = new CountDownLatch(1);

    /** Held while the user's store is written, so that an older offset cannot overtake a newer one. */
    private final Object storeLock = new Object();

    private volatile boolean hasStored;

    /** Whether the engine has finished starting. Until then it refuses to be stopped. */
    private volatile boolean isPolling;

    /** The number of the latest event that has an operation. */
    private volatile long lastChange;

    // Only the watcher's thread uses these.
    private long tablesFailedAt;
    private @Nullable IcebergException tablesFailure;

    @GuardedBy("storeLock")
    private long storeTriedAt;

    /** How many events the stored offsets have passed, and how many those that are due. */
    @GuardedBy("storeLock")
    private long storedAfter;

    private volatile long dueAfter;

    @GuardedBy("storeLock")
    private final Map<ByteBuffer, ByteBuffer> due = new HashMap<>();

    @GuardedBy("storeLock")
    private boolean isStoreFailing;

    @GuardedBy("this")
    private final Deque<Offer> offers = new ArrayDeque<>();

    /** Whether more changes may come with the LSN of the last one. */
    @GuardedBy("this")
    private boolean lsnIsOpen;

    /** The event that the engine's thread is busy with. */
    @GuardedBy("this")
    private SourceChanges.@Nullable Event inRoute;

    @GuardedBy("this")
    private long lastChangeEnded;

    /** @param positions null if the connector's events have no position that is known here */
    EngineRun(
            Owner owner,
            SourceConsumer source,
            @Nullable SourceChanges positions,
            Function<Map<ByteBuffer, ByteBuffer>, Future<?>> store,
            FirstSnapshot snapshot,
            Clock clock) {
        this.snapshot = snapshot;
        this.storeTriedAt = clock.nanoTime();
        source.setProvisionalWrites(snapshot);
        this.owner = owner;
        this.source = source;
        this.positions = positions;
        this.store = store;
        this.clock = clock;
        this.tracker = new PartitionTracker(source, source.routeId());
    }

    /** Whether it has stored an offset, and so made progress. */
    boolean hasStored() {
        return hasStored;
    }

    /**
     * Numbers the next event. The engine cannot pause, so its thread waits here while the buffer is full and, after a
     * failure, until the engine is stopped. {@link #leave} must follow.
     *
     * @param block the event's {@code source} block
     */
    SourceRecord enter(@Nullable Object operation, @Nullable Map<?, ?> block, @Nullable Object key) {
        SourceChanges.Event event = positions == null ? null : positions.next(operation, block, key);
        if (event != null) {
            noteLsn(event);
        }
        isPolling = true;
        boolean isRunning = awaitRoom();
        boolean startsOver = isRunning && snapshot.startsOver(operation, block);
        SourceRecord record = null;
        while (record == null) {
            synchronized (this) {
                record = isRunning && snapshot.holdsEngine() ? null : tracker.add(tracker.next());
            }
            isRunning = isRunning && (record != null || awaitRoom());
        }
        if (operation != null) {
            lastChange = record.offset();
        }
        if (event != null) {
            record.setPosition(event);
        }
        if (!isRunning) {
            tracker.fail(record.offset(), null);
        } else if (startsOver) {
            tracker.fail(record.offset(), new IllegalStateException("Debezium has started its first snapshot over."));
        }
        return record;
    }

    /** Returns false if the run has ended meanwhile. */
    private boolean awaitRoom() {
        boolean isRunning = true;
        while (isRunning && (tracker.failure() != null || source.isFull() || snapshot.holdsEngine())) {
            isRunning = isRunningAfter(BETWEEN_CHECKS);
        }
        return isRunning;
    }

    private synchronized void noteLsn(SourceChanges.Event event) {
        if (lsnIsOpen && (!event.isChange() || event.hasLsnOfLastChange())) {
            // The offsets that were offered since the last change may lie inside its LSN, so they wait for this event
            // too.
            long next = tracker.next();
            Map<ByteBuffer, ByteBuffer> postponed = new HashMap<>();
            while (!offers.isEmpty() && offers.getLast().after() == next) {
                offers.removeLast().offsets().forEach(postponed::putIfAbsent);
            }
            if (!postponed.isEmpty()) {
                offers.add(new Offer(next + 1, postponed));
            }
        }
        lsnIsOpen = event.isChange() ? event.mayShareLsnWithNext() : lsnIsOpen;
        inRoute = event;
    }

    /** The engine's thread is done with the event that it last {@linkplain #enter entered} with. */
    synchronized void leave() {
        if (inRoute != null && inRoute.isChange()) {
            lastChangeEnded = clock.nanoTime();
        }
        inRoute = null;
    }

    /** The engine asks to store these offsets, which follow every change that it has sent. */
    synchronized void offer(Map<ByteBuffer, ByteBuffer> offsets) {
        Map<ByteBuffer, ByteBuffer> all = offers.size() < MAX_OFFERS
                ? new HashMap<>()
                : offers.removeLast().offsets();
        all.putAll(offsets);
        offers.add(new Offer(tracker.next(), all));
    }

    /** Removes the offers whose changes are all committed, and returns their latest offsets. */
    private synchronized Map<ByteBuffer, ByteBuffer> takeStorable() {
        if (lsnIsOpen
                && inRoute == null
                && clock.nanoTime() - lastChangeEnded
                        > SILENCE.plus(owner.pollInterval()).toNanos()
                && !owner.isStopping()) {
            lsnIsOpen = false;
        }
        long committed = Math.min(tracker.resumeOffset(), tracker.next() - (lsnIsOpen && owner.writes() ? 1 : 0));
        Map<ByteBuffer, ByteBuffer> storable = new HashMap<>();
        while (!offers.isEmpty() && offers.getFirst().after() <= committed) {
            dueAfter = offers.getFirst().after();
            storable.putAll(offers.removeFirst().offsets());
        }
        return storable;
    }

    /**
     * Passes the offsets of committed changes to the store. If that fails, a later call tries again.
     *
     * @param mayWait whether to leave them to a later call if the last write was recent
     */
    void storeCommitted(boolean mayWait) {
        source.completions().runDue();
        synchronized (storeLock) {
            due.putAll(takeStorable());
            try {
                if (!due.isEmpty() && !snapshot.holdsOffsets() && !(mayWait && isTooSoon())) {
                    storeTriedAt = clock.nanoTime();
                    store.apply(new HashMap<>(due)).get(STORE_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
                    snapshot.stored(due.values());
                    storedAfter = dueAfter;
                    due.clear();
                    isStoreFailing = false;
                    hasStored = true;
                }
            } catch (InterruptedException interrupt) {
                Thread.currentThread().interrupt();
            } catch (ExecutionException | TimeoutException | RuntimeException failure) {
                if (failure instanceof IcebergException coded && SUPERSEDED.contains(coded.code())) {
                    tracker.abandon(coded);
                } else if (!isStoreFailing) {
                    LOG.warn("Cannot store Debezium's offsets, so a restart would read more changes again.", failure);
                }
                isStoreFailing = true;
            }
        }
    }

    @GuardedBy("storeLock")
    private boolean isTooSoon() {
        Duration least = owner.betweenStores(lastChange >= storedAfter);
        return clock.nanoTime() - storeTriedAt < least.toNanos()
                && (isStoreFailing || !snapshot.isEndedBy(due.values()));
    }

    /** Moves the first snapshot on to its next phase, if that is due. */
    private void followSnapshot() {
        if (snapshot.isDraining()) {
            source.flush();
            synchronized (this) {
                if (tracker.isSettled()) {
                    snapshot.drained();
                }
            }
        }
        IcebergException earlier = tablesFailure;
        if (earlier != null && !earlier.retryable() && snapshot.holdsEngine()) {
            if (isPolling) {
                source.stop(earlier);
            }
        } else if (earlier == null || clock.nanoTime() - tablesFailedAt > BETWEEN_TABLE_UPDATES.toNanos()) {
            try {
                snapshot.updateTables();
                tablesFailure = null;
            } catch (IcebergException failure) {
                tablesFailure = failure;
                tablesFailedAt = clock.nanoTime();
                if (snapshot.holdsEngine() && failure.code() == ErrorCode.COMMIT_CONFLICT && isPolling) {
                    tracker.abandon(failure);
                } else if (earlier == null) {
                    LOG.warn("Route {} cannot check its tables yet. {}", source.routeId(), failure.getMessage());
                }
            }
        }
    }

    /** The work of the watcher's thread: it stores offsets until the run ends or fails. */
    void watch() {
        while (isRunningAfter(BETWEEN_STORES)) {
            try {
                storeCommitted(true);
                followSnapshot();
            } catch (RuntimeException | Error failure) {
                // Without this thread no offset would be stored again, so the engine is restarted.
                IcebergException cause = InternalErrors.of("store the offsets of route " + source.routeId(), failure);
                tracker.abandon(cause);
                owner.failed(this, cause);
                return;
            }
            PartitionTracker.Failure failure = tracker.failure();
            if (failure != null) {
                drain();
                owner.failed(this, failure.cause());
                return;
            }
        }
    }

    /** Waits so long by the clock, and returns false as soon as the run has ended. */
    boolean backOff(Duration time) {
        long until = clock.nanoTime() + time.toNanos();
        boolean isRunning = true;
        while (isRunning && clock.nanoTime() - until < 0) {
            isRunning = isRunningAfter(BETWEEN_CHECKS);
        }
        return isRunning;
    }

    private boolean isRunningAfter(Duration wait) {
        try {
            return !ended.await(wait.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private void drain() {
        source.drain(List.of(tracker), DRAIN_TIMEOUT, clock);
        storeCommitted(false);
    }

    /** Commits the changes that are on their way and stores their offsets, so that the next run repeats little. */
    void end() {
        ended.countDown();
        snapshot.end();
        try {
            drain();
            if (tracker.isSettled()) {
                snapshot.unmarkAtStop();
            }
        } finally {
            tracker.abandon(null);
            source.flush();
            source.completions().close();
        }
    }
}
