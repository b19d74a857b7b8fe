package io.cameliceberg.internal.batch;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.ingest.Delivery;
import io.cameliceberg.internal.maintenance.MaintenanceOptions;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.operation.Effect;
import io.cameliceberg.internal.operation.RowChunk;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Exchanges whose files are written together, and which land together or not at all. Its lane's lock guards it. */
public final class Batch {
    /** What Camel keeps for an exchange that waits, or whose completions are held, beside its body. */
    private static final int EXCHANGE_BYTES = 1024;

    private static final int FILE_GROUP_BYTES = 4096;

    /**
     * What exchanges must have in common to share a batch. One that times out after its rows have gone to a file takes
     * the others with it, so they have the same timeout.
     */
    public record Terms(
            @Nullable String tableUuid,
            CommitOptions commit,
            int maxInFlight,
            Duration timeout,
            Duration keyWindow,
            MaintenanceOptions upkeep,
            Delivery.Style style,
            Effect effect,
            @Nullable Object exchange) {
        boolean sharesCommitWith(Terms other) {
            return Objects.equals(tableUuid, other.tableUuid)
                    && commit.equals(other.commit)
                    && effect.equals(other.effect)
                    && Objects.equals(exchange, other.exchange);
        }
    }

    enum State {
        OPEN,
        CLOSED,
        WRITING,
        WRITTEN,
        COMMITTING,
        ENDED
    }

    public final Terms terms;
    final List<WriteHandle> submissions = new ArrayList<>();
    public final Set<String> routes = new HashSet<>(2);
    public final long openedAt = System.nanoTime();
    State state = State.OPEN;
    /** Whether it has reached a limit, and is open only because its lane has no room. */
    boolean due;

    /** Set if moving rows into it has failed halfway, as for want of memory. Then it must never be written. */
    @Nullable
    IcebergException damage;

    boolean closedByPeriod;
    long closedAt;
    int withdrawn;

    /** The same for the batches that closed together, and must be committed together. */
    Object wave = this;

    @Nullable
    Future<?> alarm;

    private final ComponentRuntime sink;
    private final MemoryPool budget;
    private final Map<TableWriter, TableBatch> tables = new LinkedHashMap<>(2);
    private long rows;
    private long inputBytes;
    /** The heap that only the batch's end frees: that of its exchanges and its files' descriptions. */
    private long pinnedBytes;

    Batch(Terms terms, ComponentRuntime sink) {
        this.terms = terms;
        this.sink = sink;
        this.budget = sink.budget;
    }

    BatchLimits limits() {
        return terms.style().limits();
    }

    void add(PendingWrite parcel) {
        WriteHandle waiting = terms.style().waits() ? parcel.submission() : null;
        if (waiting != null) {
            waiting.batch = this;
            submissions.add(waiting);
        }
        TableBatch table = tables.computeIfAbsent(parcel.target().lane(), any -> new TableBatch(this, parcel));
        // Before the rows, so that the sources hear of it if adding those fails.
        table.checkpoint.add(parcel.progress(), waiting != null);
        int acknowledgements = 0;
        for (Acknowledgement each : parcel.delivery().acknowledgements()) {
            if (table.acknowledgements.add(each)) {
                each.retain();
                acknowledgements++;
            }
        }
        for (RowChunk piece : parcel.pieces()) {
            if (table.add(piece, parcel.submission(), waiting != null) > 0) {
                pin(FILE_GROUP_BYTES);
            }
            rows += piece.rows();
        }

        inputBytes += parcel.inputBytes();
        routes.addAll(parcel.delivery().routes());
        if (acknowledgements > 0 || waiting != null) {
            pin(EXCHANGE_BYTES + Math.min(parcel.inputBytes(), budget.batchBytes()));
        }
        // Changes by key cannot go to files as they come, so their batch ends while the next one still has room.
        due |= parcel.delivery().endsBatch()
                || (terms.effect().ordered() && inputBytes >= 2 * budget.batchBytes())
                || (limits().isSet()
                        ? limits().areReachedBy(rows, inputBytes)
                        : Math.max(inputBytes, pinnedBytes) >= budget.batchBytes());
    }

    private void pin(long bytes) {
        pinnedBytes += bytes;
        budget.add(MemoryPart.BATCHES, bytes);
    }

    long rows() {
        return rows;
    }

    long inputBytes() {
        return inputBytes;
    }

    /** Whether flushing frees its memory. If exchanges take that, only closing does. */
    boolean canStayOpenWhenFull() {
        return limits().isSet()
                && !terms.effect().ordered()
                && submissions.isEmpty()
                && pinnedBytes
                        <= FILE_GROUP_BYTES
                                        * tables().stream()
                                                .mapToLong(TableBatch::sharedGroups)
                                                .sum()
                                + 4L * EXCHANGE_BYTES * tables.size();
    }

    void release() {
        groups().forEach(RowGroup::release);
    }

    /** Not from several tables, in some of which the exchange could no longer be taken out. */
    boolean canWithdrawOne() {
        return tables.size() == 1
                && (state == State.OPEN || state == State.CLOSED)
                && groups().noneMatch(RowGroup::isMixed);
    }

    private Stream<RowGroup> groups() {
        return tables().stream().flatMap(TableBatch::groups);
    }

    Collection<TableBatch> tables() {
        return tables.values();
    }

    /** Whether its records will be read again, so that writing it would at best waste time. */
    boolean isAbandoned() {
        return tables().stream().anyMatch(table -> table.checkpoint.isAbandoned());
    }

    public boolean isFrom(SourceConsumer consumer) {
        return tables().stream().anyMatch(table -> table.checkpoint.isFrom(consumer));
    }

    /** Writes the files on a worker, once the rows that are on their way there have arrived. Never throws. */
    CompletableFuture<Void> write() {
        if (damage != null) {
            return CompletableFuture.failedFuture(damage);
        }
        try {
            return CompletableFuture.allOf(groups().map(RowGroup::close).toArray(CompletableFuture<?>[]::new))
                    .thenRunAsync(() -> tables().forEach(TableBatch::finishFiles), sink.workers.files);
        } catch (RuntimeException | Error failure) {
            return CompletableFuture.failedFuture(failure);
        }
    }

    /** Deletes the files and frees the rows. Once the commit has started, the files are its own. */
    void abort() {
        groups().forEach(RowGroup::abort);
    }

    void end() {
        state = State.ENDED;
        pin(-pinnedBytes);
        if (terms.effect().ordered()) {
            abort();
        }
        if (alarm != null) {
            alarm.cancel(false);
        }
    }
}
