package io.cameliceberg.internal.batch;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.Batch.State;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.ingest.Delivery;
import io.cameliceberg.internal.operation.Shape;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.internal.table.TableVersion;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Takes the batches of one table from their first rows to their outcome. The lock is never held during I/O or a reply. */
public final class TableWriter {
    /** How long one exchange may wait alone in a batch that has no period before that is reported. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    public final String name;
    public final TableHandle table;
    long arrivals;
    /** When the catalog was last asked for the table, as {@link System#nanoTime} counts. */
    public volatile long lastAsked;

    private final ComponentRuntime sink;
    private final Map<WriteOptions, Shape> shapes = new ConcurrentHashMap<>();
    private final BatchScheduler queue = new BatchScheduler();
    private final LoneSenders loneSenders;

    public TableWriter(String name, TableHandle table, ComponentRuntime sink) {
        this.name = name;
        this.table = table;
        this.sink = sink;
        this.loneSenders = new LoneSenders(name, sink.listener);
    }

    public Shape shape(TableVersion version, WriteOptions options) {
        Shape shape = shapes.get(options);
        if (shape == null || !shape.fits(version.metadata())) {
            shape = new Shape(name, version, options);
            shapes.put(options, shape);
        }
        return shape;
    }

    /** While it is not, its commits keep the table's metadata up to date. */
    public synchronized boolean isIdle() {
        return queue.isEmpty();
    }

    public synchronized long count(Predicate<Batch> which) {
        return queue.all().filter(which).count();
    }

    /** The age of its oldest batch; zero if it has none. */
    public synchronized long oldestNanos() {
        long now = System.nanoTime();
        return queue.all().mapToLong(batch -> now - batch.openedAt).max().orElse(0);
    }

    /** The rows and input bytes of the open batches of this style. */
    public synchronized Size openSize(Delivery.Style style) {
        return queue.open().stream()
                .filter(batch -> batch.terms.style().equals(style))
                .map(batch -> new Size(batch.rows(), batch.inputBytes()))
                .findFirst()
                .orElse(new Size(0, 0));
    }

    /** @param deadline as {@link System#nanoTime} counts */
    public synchronized void awaitEnd(Predicate<Batch> which, long deadline) throws InterruptedException {
        while (queue.all().anyMatch(which) && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
    }

    /** Adds the parcels with no batch closing between them. */
    void submit(List<PendingWrite> parcels) {
        boolean closes;
        boolean opens = false;
        IcebergException damage = null;
        synchronized (this) {
            closes = queue.closeAheadOf(parcels.get(0).terms());
            for (PendingWrite parcel : parcels) {
                Batch batch = queue.openFor(parcel.terms(), this::open);
                opens |= batch.rows() == 0;
                try {
                    batch.add(parcel);
                } catch (RuntimeException | Error failure) {
                    damage = InternalErrors.of("write to " + name, failure);
                }
                closes |= queue.mayClose(batch);
            }
            if (damage != null) {
                // The parcels land together or not at all.
                for (PendingWrite parcel : parcels) {
                    queue.openFor(parcel.terms(), this::open).damage = damage;
                }
                closeDamaged();
            }
        }
        if (opens) {
            sink.listener.batchOpened(parcels.get(0).target().lane().name);
        }
        if (closes || damage != null) {
            advance();
        }
    }

    /** They fail when it is their turn to be written. */
    private void closeDamaged() {
        queue.open().stream().filter(batch -> batch.damage != null).forEach(queue::close);
    }

    private Batch open(Batch.Terms terms) {
        Batch batch = new Batch(terms, sink);
        Duration period = terms.style().limits().period();
        if (loneSenders.cannotFill(batch)) {
            batch.due = true;
            batch.closedByPeriod = true;
        } else if (terms.style().limits().isSet()) {
            batch.alarm =
                    sink.workers.later(period.isZero() ? PATIENCE : period, () -> onAlarm(batch, !period.isZero()));
        }
        return batch;
    }

    private void onAlarm(Batch batch, boolean periodIsOver) {
        synchronized (this) {
            if (batch.state == State.OPEN && periodIsOver) {
                batch.closedByPeriod = !batch.due;
                batch.due = true;
            } else if (batch.state == State.OPEN && LoneSenders.isAlone(batch)) {
                loneSenders.warn();
            }
        }
        advance();
    }

    /** Closes open batches, however many are ahead of them. */
    public void flush(Predicate<Batch> which) {
        synchronized (this) {
            queue.open().stream().filter(which).forEach(queue::close);
        }
        advance();
    }

    /** Frees memory: an open batch sends its rows to files if that helps, and otherwise closes. */
    public void makeRoom() {
        synchronized (this) {
            for (Batch batch : queue.open()) {
                try {
                    if (batch.canStayOpenWhenFull()) {
                        batch.release();
                    }
                } catch (RuntimeException | Error failure) {
                    batch.damage = InternalErrors.of("write to " + name, failure);
                }
            }
            closeDamaged();
        }
        flush(batch -> !batch.canStayOpenWhenFull());
    }

    /** Starts whatever can start. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void advance() {
        List<Batch> toWrite;
        List<Batch> toCommit;
        List<Batch> abandoned;
        synchronized (this) {
            abandoned = queue.all()
                    .filter(batch -> batch.state != State.COMMITTING && batch.isAbandoned())
                    .toList();
        }
        abandoned.forEach(batch -> drop(batch, rewound(), false));
        synchronized (this) {
            queue.open().stream().filter(queue::mayClose).toList().forEach(queue::close);
            toWrite = queue.startWriting();
            toCommit = queue.startCommit();
        }
        toWrite.forEach(batch -> batch.write().whenComplete((written, failure) -> onWritten(batch, failure)));
        if (!toCommit.isEmpty()) {
            try {
                sink.workers.commits.execute(() -> commit(toCommit));
            } catch (OutOfMemoryError noThread) {
                // Nothing else would ever end these batches, or those behind them.
                sink.report(InternalErrors.of("start a thread to commit to " + name, noThread));
                commit(toCommit);
            }
        }
    }

    private IcebergException rewound() {
        return new IcebergException(
                ErrorCode.COMMIT_CONFLICT,
                "Cannot write to " + name + ": the records of this batch are being read again.");
    }

    private void onWritten(Batch batch, @Nullable Throwable failure) {
        boolean dropped;
        synchronized (this) {
            dropped = batch.state == State.ENDED;
            batch.state = dropped ? State.ENDED : failure == null ? State.WRITTEN : State.WRITING;
        }
        if (failure != null && !dropped) {
            IcebergException coded = Failures.coded(failure, ErrorCode.STORAGE_UNAVAILABLE, name);
            reportFailure(batch, coded);
            drop(batch, coded, true);
        }
        if (failure != null || dropped) {
            batch.abort();
        }
        advance();
    }

    private void reportFailure(Batch batch, IcebergException failure) {
        sink.report(failure);
        batch.tables().forEach(each -> sink.listener.commitFailed(each.lane.name, failure));
    }

    private void commit(List<Batch> batches) {
        Map<Batch, IcebergException> leftOut = Map.of();
        IcebergException failure = null;
        try {
            leftOut = new BatchCommit(sink, batches).run(this::fenced);
        } catch (IcebergException reported) {
            failure = reported;
        } catch (RuntimeException | Error outsideTheCommit) {
            // It may have come before the commit or after it.
            sink.report(InternalErrors.of("commit to " + name, outsideTheCommit));
            failure = Failures.coded(outsideTheCommit, ErrorCode.COMMIT_UNKNOWN, name);
            for (Batch batch : batches) {
                reportFailure(batch, failure);
            }
        }
        List<Runnable> replies = new ArrayList<>();
        for (Batch batch : batches) {
            replies.addAll(end(batch, leftOut.getOrDefault(batch, failure), true));
        }
        advance();
        sink.workers.reply(replies);
    }

    private IcebergException fenced() {
        return new IcebergException(
                ErrorCode.COMMIT_CONFLICT,
                "Cannot commit to " + name + ": it holds other offsets than this batch follows, as when another"
                        + " consumer has had its partitions.");
    }

    /** Takes a batch out of the lane, and returns the replies to those that wait for it. */
    private synchronized List<Runnable> end(Batch batch, @Nullable IcebergException failure, boolean atFault) {
        List<Runnable> replies = new ArrayList<>();
        for (TableBatch each : batch.tables()) {
            if (failure == null) {
                each.checkpoint.committed();
            } else {
                each.checkpoint.failed(failure, atFault);
            }
            each.acknowledgements.forEach(held -> replies.add(() -> held.release(failure)));
        }
        for (WriteHandle submission : batch.submissions) {
            // An exchange may keep its submission for a redelivery, and must not keep the whole batch with it.
            submission.batch = null;
            submission.dropped = batch.state != State.COMMITTING;
            if (!submission.withdrawn) {
                submission.reply = failure == null
                        ? () -> submission.outcome.complete(submission.landing)
                        : () -> submission.outcome.completeExceptionally(failure);
                replies.add(submission.reply);
            }
        }
        batch.end();
        queue.remove(batch);
        loneSenders.ended(batch);
        notifyAll();
        return replies;
    }

    /** Fails a whole batch, unless its commit has started. */
    private boolean drop(Batch batch, IcebergException reason, boolean atFault) {
        List<Runnable> replies;
        synchronized (this) {
            if (batch.state == State.COMMITTING || batch.state == State.ENDED) {
                return false;
            }
            // A batch that is being written deletes its own files when it sees that it has ended.
            if (batch.state != State.WRITING) {
                batch.abort();
            }
            replies = end(batch, reason, atFault);
        }
        sink.workers.reply(replies);
        return true;
    }

    /** Takes an exchange's rows back and fails it, unless their commit has started. */
    public boolean withdraw(WriteHandle submission, IcebergException reason) {
        Batch batch;
        boolean alone;
        synchronized (this) {
            if (submission.dropped) {
                return true;
            }
            batch = submission.batch;
            alone = batch != null && batch.canWithdrawOne() && ++batch.withdrawn < batch.submissions.size();
            submission.withdrawn |= alone;
            if (alone && submission.progress != null) {
                submission.progress.withdraw();
            }
            submission.batch = alone ? null : batch;
        }
        if (alone) {
            sink.workers.reply(List.of(() -> submission.outcome.completeExceptionally(reason)));
            return true;
        }
        boolean dropped = batch != null && drop(batch, reason, true);
        advance();
        return dropped;
    }

    /** Fails every batch whose commit has not started. */
    public void stop(IcebergException reason) {
        List<Batch> batches;
        synchronized (this) {
            batches = queue.all().toList();
        }
        for (Batch batch : batches) {
            if (drop(batch, reason, true)) {
                reportFailure(batch, reason);
            }
        }
    }
}
