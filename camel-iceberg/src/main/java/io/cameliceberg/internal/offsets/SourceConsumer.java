package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.table.ProvisionalRows;
import java.time.Duration;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One consumer of one route, as the write path sees it: a Kafka consumer, a run of Debezium's engine, or a tail. It is
 * the scope of a flush, of back-pressure and of a stop, and reaches only the holders that its own records have passed.
 */
public final class SourceConsumer {
    private static final Duration BETWEEN_FLUSHES = Duration.ofMillis(20);

    private final Set<RecordHolder> holders = new CopyOnWriteArraySet<>();
    private final PendingCompletions completions = new PendingCompletions();
    private final boolean hasOffsets;
    private final @Nullable String group;
    private final BiConsumer<String, IcebergException> stopRoute;
    private volatile String routeId;
    private volatile boolean stopping;
    private volatile @Nullable GroupProgress progress;
    private volatile ProvisionalWrites provisional = (endpoint, table) -> null;

    private SourceConsumer(
            String routeId,
            boolean hasOffsets,
            @Nullable String group,
            BiConsumer<String, IcebergException> stopRoute) {
        this.routeId = routeId;
        this.hasOffsets = hasOffsets;
        this.group = group;
        this.stopRoute = stopRoute;
    }

    /**
     * A consumer of a log such as Kafka's.
     *
     * @param group null unless the user chose it, since a random one is another after a restart
     * @param stopRoute is given the route's id and the reason, and must not wait for the stop
     */
    public static SourceConsumer ofGroup(
            String routeId, @Nullable String group, BiConsumer<String, IcebergException> stopRoute) {
        return new SourceConsumer(routeId, true, group, stopRoute);
    }

    /** A consumer whose records are only numbered. Tables can store their {@link SourcePosition}s instead. */
    public static SourceConsumer numbered(String routeId, BiConsumer<String, IcebergException> stopRoute) {
        return new SourceConsumer(routeId, false, null, stopRoute);
    }

    public String routeId() {
        return routeId;
    }

    /** For routes that share a {@code kafka:} endpoint, where only an exchange shows for sure whose consumer it is. */
    public void setRouteId(String routeId) {
        this.routeId = routeId;
    }

    @Nullable
    String group() {
        return group;
    }

    /** Called before the first record, by a source that can tell how far its whole group has landed. */
    public void setProgress(GroupProgress progress) {
        this.progress = progress;
    }

    /** As {@link GroupProgress#noteRead}. */
    public void noteRead(PartitionTracker tracker, long lastOffset, long timestamp, long now) {
        GroupProgress known = progress;
        if (known != null) {
            known.noteRead(GroupProgress.Partition.of(tracker), lastOffset, timestamp, now);
        }
    }

    @Nullable
    GroupProgress progress() {
        return progress;
    }

    /** Whether a record has the same offset when it is read again, so that a table can store it. */
    public boolean hasOffsets() {
        return hasOffsets;
    }

    /** The adapter runs those that are due before it hands out more records. */
    public PendingCompletions completions() {
        return completions;
    }

    /** Called before the first record. */
    public void setProvisionalWrites(ProvisionalWrites writes) {
        this.provisional = writes;
    }

    /** As {@link ProvisionalWrites#beforeWrite}. If the earlier rows cannot be told from others, the route stops. */
    public ProvisionalRows.@Nullable Load beforeWrite(EndpointId endpoint, TableHandle table) {
        try {
            return provisional.beforeWrite(endpoint, table);
        } catch (IcebergException failure) {
            throw failure.code() == ErrorCode.HISTORY_CHANGED ? stop(failure) : failure;
        }
    }

    public void add(RecordHolder holder) {
        holders.add(holder);
    }

    /** Flushes the holders in the order in which records first reached them, which is that of the route. */
    public void flush() {
        holders.forEach(RecordHolder::flush);
    }

    /** Flushes until the trackers are settled, the time is over, or the thread is interrupted. */
    public void drain(Collection<PartitionTracker> trackers, Duration timeout, Clock clock) {
        long deadline = clock.nanoTime() + timeout.toNanos();
        try {
            // An aggregator's group may reach its batch on another thread after the flush, so one is not enough.
            while (!trackers.stream().allMatch(PartitionTracker::isSettled) && deadline - clock.nanoTime() > 0) {
                flush();
                clock.sleep(BETWEEN_FLUSHES);
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }

    /** Whether the adapter should stop reading until rows have been committed. */
    public boolean isFull() {
        if (completions.isFull()) {
            flush();
            return true;
        }
        return holders.stream().anyMatch(RecordHolder::isFull);
    }

    /** See {@link RecordHolder#review}. */
    public void review() {
        for (RecordHolder holder : holders) {
            holder.review();
        }
    }

    /** Stops the route for a fault that reading again cannot mend, and returns the reason for the caller to throw. */
    public IcebergException stop(IcebergException reason) {
        if (!stopping) {
            stopping = true;
            stopRoute.accept(routeId, reason);
        }
        return reason;
    }

    public boolean isStopping() {
        return stopping;
    }
}
