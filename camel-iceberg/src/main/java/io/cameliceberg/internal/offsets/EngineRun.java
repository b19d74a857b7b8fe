package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.InternalErrors;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One run of Debezium's engine, from its stored offsets to its stop. Its changes are numbered as they come and are the
 * records of one lease, so after a failure no later change lands and no later offset is stored.
 *
 * <p>PostgreSQL's connector resumes after the LSN of its stored offset, although several changes can have that LSN. An
 * offset is therefore stored only once all of them have landed. The last of them is known by the change that follows
 * it or, if none does, by the engine's silence.
 */
public final class EngineRun {
    private static final Duration GLANCE = Duration.ofMillis(20);
    private static final Duration BETWEEN_STORES = Duration.ofMillis(100);
    /** What has not landed by then is read again. */
    private static final Duration LONGEST_DRAIN = Duration.ofSeconds(15);

    /** The server sends the changes of one LSN back to back. */
    private static final Duration SILENCE = Duration.ofSeconds(2);

    private final ChangeStream stream;
    private final @Nullable PostgresChanges positions;
    private final HeldOffsets offsets;
    private final PartitionTracker lease;
    private final PendingCompletions completions;
    private final CountDownLatch ended = new CountDownLatch(1);
    private volatile boolean hasAdvanced;

    /** Whether more changes may come with the LSN of the last one. Guarded by this, as are the next three. */
    private boolean lsnIsOpen;

    private boolean isInRoute;
    private long lastChangeEnded;
    private boolean lastEventWasChange;

    EngineRun(ChangeStream stream, HeldOffsets offsets) {
        SourceConsumer feed = SourceConsumer.numbered();
        feed.setNames(stream.names);
        this.completions = feed.deferCompletions();
        this.stream = stream;
        this.offsets = offsets;
        this.positions = stream.owner.newPositions();
        this.lease = new PartitionTracker(feed, stream.names.routeId(), "", 0, 0);
    }

    public SourceConsumer feed() {
        return lease.feed();
    }

    /** Whether it has stored an offset. */
    public boolean hasAdvanced() {
        return hasAdvanced;
    }

    /**
     * Numbers the next change. The engine cannot pause, so its thread waits here while the buffer is full and, after a
     * failure, until the engine is stopped. {@link #leave} must follow.
     *
     * @param source the event's {@code source} block
     */
    public SourceRecord admit(@Nullable Object operation, @Nullable Map<?, ?> source, @Nullable Object key) {
        PostgresChanges.Event event = positions == null ? null : positions.next(operation, source, key);
        if (event != null) {
            enter(event);
        }
        boolean goesOn = true;
        while (goesOn && (lease.failure() != null || feed().isFull())) {
            goesOn = outlasts(GLANCE);
        }
        synchronized (lease) {
            SourceRecord record = lease.add(lease.next());
            if (event != null) {
                record.setPosition(event);
            }
            if (!goesOn) {
                lease.fail(record.offset(), new PartitionTracker.Failure(record.offset(), null));
            }
            return record;
        }
    }

    private synchronized void enter(PostgresChanges.Event event) {
        if (lsnIsOpen && (!event.isChange() || event.hasLsnOfLastChange())) {
            offsets.postpone(lease.next());
        }
        lsnIsOpen = event.isChange() ? event.mayShareLsnWithNext() : lsnIsOpen;
        lastEventWasChange = event.isChange();
        isInRoute = true;
    }

    /** The engine's thread is done with the event that it was last {@linkplain #admit admitted} for. */
    public synchronized void leave() {
        isInRoute = false;
        lastChangeEnded = lastEventWasChange ? System.nanoTime() : lastChangeEnded;
    }

    /** How many changes an offset may follow, if it is to be stored now. */
    private synchronized long storable() {
        if (lsnIsOpen
                && !isInRoute
                && System.nanoTime() - lastChangeEnded
                        > SILENCE.plus(stream.pollInterval).toNanos()
                && !stream.owner.isStopping()) {
            lsnIsOpen = false;
        }
        return Math.min(lease.resumeOffset(), lease.next() - (lsnIsOpen && stream.owner.writes() ? 1 : 0));
    }

    /** Waits so long, and tells whether the run goes on. */
    public boolean outlasts(Duration wait) {
        try {
            return !ended.await(wait.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** The engine asks to store these, as the offsets after every change that it has sent. */
    public void offer(Map<ByteBuffer, ByteBuffer> reached) {
        if (!stream.owner.isTurningAway()) {
            offsets.offer(lease.next(), reached);
        }
    }

    void watch() {
        Thread watcher = new Thread(this::follow, "iceberg-offsets-" + stream.names.routeId());
        watcher.setDaemon(true);
        watcher.start();
    }

    private void follow() {
        while (outlasts(BETWEEN_STORES)) {
            try {
                storeLanded();
            } catch (RuntimeException | Error failure) {
                // Without this thread no offset would be stored again, so the engine is started anew.
                IcebergException cause =
                        InternalErrors.of("store the offsets of route " + stream.names.routeId(), failure);
                lease.abandon(cause);
                stream.owner.failed(this, cause);
                return;
            }
            PartitionTracker.Failure failure = lease.failure();
            if (failure != null) {
                drain();
                stream.owner.failed(this, failure.cause());
                return;
            }
        }
    }

    private void storeLanded() {
        completions.runDue();
        if (offsets.storeUpTo(storable())) {
            hasAdvanced = true;
        }
    }

    private void drain() {
        long deadline = System.nanoTime() + LONGEST_DRAIN.toNanos();
        // A group that is flushed may reach its batch on another thread, so once is not enough.
        while (!lease.isSettled()
                && deadline - System.nanoTime() > 0
                && !Thread.currentThread().isInterrupted()) {
            feed().flush();
            LockSupport.parkNanos(GLANCE.toNanos());
        }
        storeLanded();
    }

    /** Lets the changes land and stores their offsets, so that the next run repeats little. */
    public void end() {
        ended.countDown();
        try {
            drain();
        } finally {
            lease.abandon(null);
            feed().flush();
            completions.close();
        }
    }
}
