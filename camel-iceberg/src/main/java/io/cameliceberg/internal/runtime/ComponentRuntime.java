package io.cameliceberg.internal.runtime;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.BatchContext;
import io.cameliceberg.internal.batch.FlushScope;
import io.cameliceberg.internal.batch.Loan;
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
import io.cameliceberg.internal.offsets.RecordHolder;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.operation.KeyIndex;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.row.RowWriterPool;
import io.cameliceberg.internal.table.ManifestWorkers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * Builds what all the endpoints of a component share, and closes it in the right order. Only the Camel layer holds it;
 * the packages below get the parts that they need in their constructors.
 */
public final class ComponentRuntime implements Gauges, AutoCloseable {
    private static final Duration SWEEP_PERIOD = Duration.ofMinutes(10);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);

    private final Clock clock;
    public final TableListener listener;
    private final ComponentThreads threads;
    public final MemoryPool budget;
    public final RowWriterPool<OperationContext.WriterKey> writers;
    public final KeyIndex keyIndex;
    public final Staging staging;
    private final Maintenance upkeep;
    private final TableWriters tables;
    private final Readiness readiness;

    public ComponentRuntime(
            long maxBufferBytes, List<TableListener> listeners, Clock clock, ComponentThreads.PoolSource pools) {
        ManifestWorkers.prepare();
        List<TableListener> allListeners = new CopyOnWriteArrayList<>(listeners);
        this.clock = clock;
        this.listener = Listeners.of(allListeners);
        this.threads = new ComponentThreads(pools, clock, listener);
        this.budget = new MemoryPool(maxBufferBytes, () -> tables().reclaimMemory());
        this.writers = new RowWriterPool<>(budget);
        this.keyIndex = new KeyIndex(budget);
        this.staging = new Staging(maxBufferBytes);
        this.upkeep = new Maintenance(budget, threads, clock, listener);
        this.tables = new TableWriters(
                new BatchContext(clock, threads, listener, budget, upkeep::afterCommit),
                options -> new CatalogClient(options, clock, threads));
        this.readiness = new Readiness(tables, clock, threads, listener);
        allListeners.add(readiness);
        scheduleSweep();
        listener.started(this);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void scheduleSweep() {
        threads.scheduleBlocking(SWEEP_PERIOD, () -> {
            scheduleSweep();
            tables.sweep();
        });
    }

    public Clock clock() {
        return clock;
    }

    public Threads threads() {
        return threads;
    }

    public TableListener listener() {
        return listener;
    }

    public MemoryPool memory() {
        return budget;
    }

    public TableWriters tables() {
        return tables;
    }

    public Maintenance upkeep() {
        return upkeep;
    }

    public Readiness readiness() {
        return readiness;
    }

    /** Logs and counts the failure if it is an internal error, and returns it. */
    public IcebergException report(IcebergException failure) {
        return InternalErrors.report(listener, failure);
    }

    public Loan<TableHandle> borrow(CatalogOptions catalog, TableIdentifier table) {
        return tables.borrowTable(catalog, table);
    }

    public Loan<CatalogClient> borrow(CatalogOptions catalog) {
        return tables.borrow(catalog);
    }

    public Executor replies() {
        return threads.blocking();
    }

    public Future<?> later(Duration delay, Runnable task) {
        return threads.scheduleBlocking(delay, task);
    }

    public RecordHolder holderFor(SourceConsumer feed) {
        return new FeedHolder(this, feed);
    }

    private record FeedHolder(ComponentRuntime sink, SourceConsumer feed) implements RecordHolder {
        @Override
        public boolean isFull() {
            return sink.budget.shouldPause();
        }

        @Override
        public void flush() {
            review();
            sink.tables.flush(FlushScope.source(feed));
        }

        @Override
        public void review() {
            sink.staging.review();
        }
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
    public Map<String, Long> memoryBytes() {
        return budget.usedByPart();
    }

    @Override
    public Duration oldestUncommitted(Predicate<String> names) {
        return tables.oldestUncommitted(names);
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

    /**
     * Camel has drained the routes by now, or has given up on them. A batch that cannot start its commit soon fails. A
     * commit that has started keeps its catalog client until it ends, even if that is after this has returned.
     */
    @Override
    public void close() {
        try {
            tables.stop(STOP_TIMEOUT);
        } finally {
            upkeep.close();
            tables.close();
            threads.stop();
            listener.stopped();
        }
    }
}
