package io.cameliceberg.internal.runtime;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.Batch;
import io.cameliceberg.internal.batch.Loan;
import io.cameliceberg.internal.batch.TableWriter;
import io.cameliceberg.internal.batch.TableWriters;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.Gauges;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.Listeners;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.Threads;
import io.cameliceberg.internal.ingest.Staging;
import io.cameliceberg.internal.maintenance.Maintenance;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.RecordHolder;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.operation.KeyIndex;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.row.RowWriterPool;
import io.cameliceberg.internal.table.ManifestWorkers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;

/** What all the endpoints of a component share: the memory budget, the threads, the catalog clients and the lanes. */
public final class ComponentRuntime implements Gauges, AutoCloseable {
    private static final Duration BETWEEN_SWEEPS = Duration.ofMinutes(10);
    private static final int STOP_SECONDS = 10;

    public final TableListener listener;
    public final MemoryPool budget;
    public final RowWriterPool<OperationContext.WriterKey> writers;
    public final Staging staging;
    public final ComponentThreads workers;
    public final TableWriters lanes;
    public final Maintenance upkeep;
    public final KeyIndex keyIndex;
    private final Clock clock;
    private final Readiness readiness = new Readiness(this);
    private volatile boolean closed;

    public ComponentRuntime(
            long maxBufferBytes, List<TableListener> listeners, Clock clock, ComponentThreads.PoolSource pools) {
        this.clock = clock;
        ManifestWorkers.prepare();
        this.listener = Listeners.of(
                Stream.concat(listeners.stream(), Stream.of(readiness)).toList());
        this.workers = new ComponentThreads(pools, clock, listener);
        this.budget = new MemoryPool(maxBufferBytes, this::makeRoom);
        this.writers = new RowWriterPool<>(budget);
        this.keyIndex = new KeyIndex(maxBufferBytes / 2);
        this.staging = new Staging(maxBufferBytes);
        this.upkeep = new Maintenance(maxBufferBytes / 4, listener);
        this.lanes = new TableWriters((client, table) ->
                new TableWriter(table.toString(), new TableHandle(client, table, listener, clock), this));
        scheduleSweep();
        listener.started(this);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void scheduleSweep() {
        workers.scheduleBlocking(BETWEEN_SWEEPS, () -> {
            scheduleSweep();
            lanes.sweep();
        });
    }

    public Clock clock() {
        return clock;
    }

    public Threads threads() {
        return workers;
    }

    public TableListener listener() {
        return listener;
    }

    /** Logs and counts the failure if it is an internal error, and returns it. */
    public IcebergException report(IcebergException failure) {
        return InternalErrors.report(listener, failure);
    }

    public Readiness readiness() {
        return readiness;
    }

    @Override
    public long maxBufferBytes() {
        return budget.maxBufferBytes();
    }

    @Override
    public long bufferedBytes() {
        return budget.bufferedBytes();
    }

    @Override
    public Duration oldestUncommitted(Predicate<String> tables) {
        return Duration.ofNanos(lanes.all().stream()
                .filter(lane -> tables.test(lane.name))
                .mapToLong(TableWriter::oldestNanos)
                .max()
                .orElse(0));
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public int outages() {
        readiness.probe();
        return readiness.outages().size();
    }

    @Override
    public int stuckPartitions() {
        return readiness.stuckPartitions().size();
    }

    public Maintenance upkeep() {
        return upkeep;
    }

    /** Lends a table, which may be missing, to a reader or to upkeep. No I/O. */
    public Loan<TableHandle> borrow(CatalogOptions catalog, TableIdentifier table) {
        TableWriters.LaneUse use = lanes.borrow(catalog, table);
        return new Loan<>(use.lane.table, () -> lanes.giveBack(use));
    }

    /** Lends the client that all endpoints with these options share. No I/O. */
    public Loan<CatalogClient> borrow(CatalogOptions catalog) {
        return lanes.borrow(catalog);
    }

    /** For work that may block or run the user's code. */
    public Executor replies() {
        return workers.replies;
    }

    /** Runs such work after a while. */
    public Future<?> later(Duration delay, Runnable task) {
        return workers.later(delay, () -> workers.replies.execute(task));
    }

    private void makeRoom() {
        lanes.all().forEach(TableWriter::makeRoom);
    }

    /** The sink as one consumer sees it. A flush closes only the batches that hold that consumer's records. */
    public RecordHolder holderFor(SourceConsumer feed) {
        return new FeedHolder(this, feed);
    }

    private record FeedHolder(ComponentRuntime sink, SourceConsumer feed) implements RecordHolder {
        /** A source that pauses does so early, since the records that it has polled are still to come. */
        @Override
        public boolean isFull() {
            return sink.budget.shouldPause();
        }

        @Override
        public void flush() {
            review();
            sink.flush(batch -> batch.isFrom(feed));
        }

        @Override
        public void review() {
            sink.staging.review();
        }
    }

    public void flushEndpoint(EndpointId endpoint) {
        flush(batch -> endpoint.equals(batch.terms.style().endpoint()));
    }

    /** Closes the batches that hold rows of a route, and those in which an exchange waits, which may be that route's. */
    public void flushRoute(String route, boolean andWaiting) {
        flush(batch -> batch.routes.contains(route)
                || (andWaiting && batch.terms.style().waits()));
    }

    /** Closes every batch, waits so long for them, and returns how many are left. */
    public int flushAll(Duration patience) throws InterruptedException {
        staging.review();
        flush(batch -> true);
        long flushed = System.nanoTime();
        return await(batch -> batch.openedAt - flushed <= 0, patience);
    }

    private void flush(Predicate<Batch> which) {
        lanes.all().forEach(lane -> lane.flush(which));
    }

    /** Waits so long for the batches that hold rows of a route, and returns how many are left. */
    public int awaitRoute(String route, Duration patience) throws InterruptedException {
        return await(batch -> batch.routes.contains(route), patience);
    }

    private int await(Predicate<Batch> which, Duration patience) throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        long left = 0;
        for (TableWriter lane : lanes.all()) {
            lane.awaitEnd(which, deadline);
            left += lane.count(which);
        }
        return (int) left;
    }

    public void checkRunning(String table) {
        if (closed) {
            throw stopped(table);
        }
    }

    private static IcebergException stopped(String table) {
        return new IcebergException(
                ErrorCode.TIMEOUT, "Cannot write to " + table + ": the component stopped before the commit started.");
    }

    /**
     * Camel has drained the routes by now, or given up on them. What cannot start its commit soon is withdrawn. A commit
     * that has started keeps its catalog until it ends.
     */
    @Override
    public void close() {
        closed = true;
        flush(batch -> true);
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(STOP_SECONDS);
        try {
            for (TableWriter lane : lanes.all()) {
                lane.awaitEnd(batch -> true, deadline);
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        } finally {
            lanes.all().forEach(lane -> lane.stop(stopped(lane.name)));
            upkeep.close();
            workers.stop(lanes::close);
            listener.stopped();
        }
    }
}
