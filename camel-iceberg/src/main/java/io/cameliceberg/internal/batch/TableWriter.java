package io.cameliceberg.internal.batch;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.BatchPolicy.Size;
import io.cameliceberg.internal.batch.BatchScheduler.State;
import io.cameliceberg.internal.batch.PendingWrite.BatchKey;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.Threads;
import io.cameliceberg.internal.maintenance.MaintenanceOptions;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.operation.TableLayout;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.table.TableVersion;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes the pending writes of one table to their outcome. Its {@link BatchScheduler} decides what happens next; this
 * class holds the lock around the scheduler and the batches, and runs the work on the component's threads.
 *
 * <ul>
 *   <li>A component has one writer for each table, whatever endpoints write to it. An endpoint with
 *       {@code atomicTables} has one more, whose batches hold the rows of all its tables.
 *   <li>Every event is handled alike: change the state under the lock, leave the lock, and call {@link #advance}.
 *   <li>The lock is never held during I/O or a user's code, and no method blocks.
 *   <li>Every batch ends exactly once, in {@link #end}. Until its commit starts, anyone may fail it; from then on, only
 *       the commit may.
 * </ul>
 */
public final class TableWriter {
    /** A commit may have thousands of exchanges, and each reply runs the rest of a route. */
    private static final int MAX_REPLY_THREADS = 8;

    /** When the catalog was last asked for the table, as {@link Clock#nanoTime} counts. */
    public volatile long lastAsked;

    private final String name;
    private final TableHandle table;
    private final BatchContext context;
    private final Map<WriteOptions, TableLayout> layouts = new ConcurrentHashMap<>();

    /** By table. With {@code atomicTables} a table's own writer may be dropped and made anew while its rows wait here. */
    private final Map<String, AtomicLong> chunkCounts = new ConcurrentHashMap<>(2);

    /** The lock guards the batches in it too, except while a file thread or a commit thread has them. */
    @GuardedBy("this")
    private final BatchScheduler<Batch> scheduler;

    @GuardedBy("this")
    private OptionalLong timerDue = OptionalLong.empty();

    @GuardedBy("this")
    private @Nullable Future<?> timer;

    public TableWriter(TableHandle table, BatchContext context) {
        this.name = table.id().toString();
        this.table = table;
        this.context = context;
        this.scheduler =
                new BatchScheduler<>(context.clock(), context.memory().batchBytes(), key -> new Batch(key, context));
    }

    public String name() {
        return name;
    }

    public TableHandle table() {
        return table;
    }

    public TableLayout layout(TableVersion version, WriteOptions options) {
        TableLayout layout = layouts.get(options);
        if (layout == null || !layout.fits(version.metadata())) {
            layout = new TableLayout(name, version, options);
            layouts.put(options, layout);
        }
        return layout;
    }

    /** Numbers a table's chunks as they arrive, whichever batch they join, so that the last change of a key wins. */
    long nextChunkSequence(String tableName) {
        return chunkCounts.computeIfAbsent(tableName, any -> new AtomicLong()).incrementAndGet();
    }

    /** Whether it has no batch. While it has one, its commits keep the cached metadata of the table up to date. */
    public synchronized boolean isIdle() {
        return scheduler.isEmpty();
    }

    /** What the open batch of this policy holds so far. */
    public synchronized Size openSize(BatchPolicy policy) {
        return scheduler.openSize(policy);
    }

    synchronized long oldestAgeNanos() {
        return scheduler.oldestAgeNanos();
    }

    /** A future for each batch in the scope, which completes when the batch has landed or failed. */
    synchronized List<CompletableFuture<?>> batchEnds(FlushScope scope) {
        return scheduler.batches().stream()
                .filter(scope::includes)
                .<CompletableFuture<?>>map(batch -> batch.ended)
                .toList();
    }

    // Events from outside

    /** Adds the writes with no batch closing between them. If adding one fails, as for want of memory, all fail. */
    void submit(List<PendingWrite> writes) {
        Followup followup = null;
        boolean hasActions;
        boolean opened = false;
        synchronized (this) {
            hasActions = scheduler.closeAheadOf(writes.get(0).key());
            IcebergException failure = null;
            for (PendingWrite write : writes) {
                Batch batch = scheduler.openBatch(write.key());
                opened |= batch.isEmpty();
                try {
                    batch.add(write);
                    PendingWrite.Origin origin = write.origin();
                    hasActions |= scheduler.added(
                            batch,
                            write.rows().rows(),
                            origin.inputBytes(),
                            batch.pinnedBytes(),
                            origin.endsBatch() || batch.isFull());
                } catch (RuntimeException | Error thrown) {
                    failure = InternalErrors.of("write to " + name, thrown);
                }
            }
            if (failure != null) {
                followup = new Followup();
                for (BatchKey key :
                        writes.stream().map(PendingWrite::key).distinct().toList()) {
                    fail(scheduler.openBatch(key), failure, followup);
                }
                hasActions = true;
            }
        }
        if (opened) {
            context.listener().batchOpened(writes.get(0).table().name);
        }
        if (hasActions) {
            advance(followup == null ? new Followup() : followup);
        }
    }

    /** As {@link TableWriters#flush}, for this table. */
    public void flush(FlushScope scope) {
        synchronized (this) {
            for (Batch batch : scheduler.batches()) {
                if (scope.includes(batch)) {
                    scheduler.flush(batch);
                }
            }
        }
        advance(new Followup());
    }

    /** The memory pool is full. Each open batch sends its rows to its files if that helps, and otherwise closes. */
    void reclaimMemory() {
        Followup followup = new Followup();
        synchronized (this) {
            for (Batch batch : scheduler.batches()) {
                try {
                    if (scheduler.stateOf(batch) == State.OPEN && !batch.spill()) {
                        scheduler.flush(batch);
                    }
                } catch (RuntimeException | Error thrown) {
                    fail(batch, InternalErrors.of("write to " + name, thrown), followup);
                }
            }
        }
        advance(followup);
    }

    /** As {@link WriteHandle#cancel}. If the write's rows are mixed with others already, its whole batch fails. */
    boolean cancel(WriteHandle handle, IcebergException reason) {
        Followup followup = new Followup();
        synchronized (this) {
            Batch batch = handle.batch;
            State state = batch == null ? null : scheduler.stateOf(batch);
            if (batch == null || state == State.COMMITTING) {
                return handle.failedBeforeCommit;
            }
            if ((state == State.OPEN || state == State.CLOSED) && batch.canCancelOne()) {
                batch.cancel(handle, reason);
                followup.replies.add(handle::replyNow);
            } else {
                end(batch, reason, true, followup);
            }
        }
        advance(followup);
        return true;
    }

    /** Fails every batch whose commit has not started. */
    void stop(IcebergException reason) {
        Followup followup = new Followup();
        synchronized (this) {
            for (Batch batch : scheduler.batches()) {
                if (scheduler.stateOf(batch) != State.COMMITTING) {
                    fail(batch, reason, followup);
                }
            }
        }
        advance(followup);
    }

    // The scheduler's actions, and the events that end them

    /** Starts whatever can start, and then does what the event before has left to do. Called without the lock. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void advance(Followup followup) {
        BatchScheduler.Actions<Batch> actions;
        synchronized (this) {
            dropAbandoned(followup);
            actions = scheduler.nextActions();
            setTimer(actions.wakeAt());
        }
        followup.reports.forEach(Runnable::run);
        if (actions.warnCannotFill()) {
            context.listener().batchCannotFill(name);
        }
        for (Batch batch : actions.write()) {
            batch.writeFiles().whenComplete((written, failure) -> onWritten(batch, failure));
        }
        if (!actions.commit().isEmpty()) {
            try {
                context.threads().commits().execute(() -> commit(actions.commit()));
            } catch (OutOfMemoryError noThread) {
                // Nothing else would ever end these batches, or those behind them.
                report(InternalErrors.of("start a thread to commit to " + name, noThread));
                commit(actions.commit());
            }
        }
        reply(followup.replies);
    }

    /** Drops the batches whose source has rewound, and will deliver their records again. */
    @GuardedBy("this")
    private void dropAbandoned(Followup followup) {
        for (Batch batch : scheduler.batches()) {
            if (scheduler.stateOf(batch) != State.COMMITTING && batch.isAbandoned()) {
                IcebergException rewound = new IcebergException(
                        ErrorCode.COMMIT_CONFLICT,
                        "Cannot write to " + name + ": the records of this batch are being read again.");
                end(batch, rewound, false, followup);
            }
        }
    }

    @GuardedBy("this")
    private void setTimer(OptionalLong due) {
        if (due.equals(timerDue)) {
            return;
        }
        if (timer != null) {
            timer.cancel(false);
        }
        timerDue = due;
        timer = due.isEmpty()
                ? null
                : context.threads()
                        .schedule(
                                Duration.ofNanos(
                                        due.getAsLong() - context.clock().nanoTime()),
                                this::onTimer);
    }

    private void onTimer() {
        synchronized (this) {
            timerDue = OptionalLong.empty();
        }
        advance(new Followup());
    }

    private void onWritten(Batch batch, @Nullable Throwable failure) {
        Followup followup = new Followup();
        synchronized (this) {
            if (scheduler.stateOf(batch) == null) {
                // It failed while its files were being written, so they could not be deleted then.
                batch.abort();
            } else {
                batch.countDataFiles();
                scheduler.written(batch);
                if (failure != null) {
                    fail(batch, Failures.coded(failure, ErrorCode.STORAGE_UNAVAILABLE, name), followup);
                }
            }
        }
        advance(followup);
    }

    /** Runs on a commit thread. The commit protocol tells the listener of its own failures. */
    private void commit(List<Batch> batches) {
        Followup followup = new Followup();
        BatchCommit commit = new BatchCommit(name, batches, context);
        IcebergException failure = null;
        try {
            commit.run();
        } catch (IcebergException reported) {
            failure = reported;
        } catch (RuntimeException | Error bug) {
            // Nobody knows whether it came before the commit or after it.
            report(InternalErrors.of("commit to " + name, bug));
            failure = Failures.coded(bug, ErrorCode.COMMIT_UNKNOWN, name);
            for (Batch batch : batches) {
                reportFailure(batch, failure);
            }
        }
        synchronized (this) {
            for (Batch batch : batches) {
                end(batch, commit.leftOut.getOrDefault(batch, failure), true, followup);
            }
        }
        advance(followup);
    }

    // The end of a batch

    /** What an event leaves to be done once the lock is free. */
    private static final class Followup {
        /** These tell the listener, and those who await the batch. So the log and the health check know before the route. */
        final List<Runnable> reports = new ArrayList<>(0);

        /** These run users' code. */
        final List<Runnable> replies = new ArrayList<>(0);
    }

    @GuardedBy("this")
    private void fail(Batch batch, IcebergException failure, Followup followup) {
        followup.reports.add(() -> reportFailure(batch, failure));
        end(batch, failure, true, followup);
    }

    /**
     * @param failure null if the batch has landed
     * @param atFault false if the batch was only dropped because another one failed
     */
    @GuardedBy("this")
    private void end(Batch batch, @Nullable IcebergException failure, boolean atFault, Followup followup) {
        State state = scheduler.stateOf(batch);
        scheduler.remove(batch);
        // A commit owns the files that it was given, and onWritten deletes those that are still being written.
        if (state == State.COMMITTING ? batch.key.effect().holdsRows() : state != State.WRITING) {
            batch.abort();
        }
        followup.reports.add(() -> batch.ended.complete(null));
        followup.replies.addAll(batch.end(failure, atFault, state != State.COMMITTING));
    }

    private void reportFailure(Batch batch, IcebergException failure) {
        report(failure);
        batch.tableNames().forEach(each -> context.listener().commitFailed(each, failure));
    }

    private void report(IcebergException failure) {
        InternalErrors.report(context.listener(), failure);
    }

    private void reply(List<Runnable> replies) {
        AtomicInteger next = new AtomicInteger();
        for (int i = 0; i < MAX_REPLY_THREADS && i < replies.size() && next.get() < replies.size(); i++) {
            context.threads().blocking().execute(() -> {
                for (int reply = next.getAndIncrement(); reply < replies.size(); reply = next.getAndIncrement()) {
                    try {
                        replies.get(reply).run();
                    } catch (RuntimeException | Error thrown) {
                        report(InternalErrors.of("acknowledge a write to " + name, thrown));
                    }
                }
            });
        }
    }

    /**
     * What the table writers of a component share.
     *
     * @param afterCommit starts a table's maintenance if it is due; must not block
     */
    public record BatchContext(
            Clock clock,
            Threads threads,
            TableListener listener,
            MemoryPool memory,
            BiConsumer<TableHandle, MaintenanceOptions> afterCommit) {}
}
