package io.cameliceberg.internal.runtime;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriter.BatchContext;
import io.cameliceberg.internal.batch.TableWriters;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.camel.CamelThreads;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.Listeners;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.TableListener.Gauges;
import io.cameliceberg.internal.event.Threads;
import io.cameliceberg.internal.ingest.Ingestor;
import io.cameliceberg.internal.ingest.RouteExitGate;
import io.cameliceberg.internal.maintenance.Maintenance;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.operation.KeyIndex;
import io.cameliceberg.internal.operation.OperationContext.OperationResources;
import io.cameliceberg.internal.row.RowWriterPool;
import io.cameliceberg.internal.table.ManifestWorkers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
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
    private final TableListener listener;
    private final CamelThreads threads;
    private final MemoryPool memory;
    private final Ingestor.Resources ingestResources;
    private final Maintenance maintenance;
    private final TableWriters tables;
    private final Readiness readiness;

    public ComponentRuntime(
            long maxBufferBytes, List<TableListener> listeners, Clock clock, CamelThreads.PoolSource pools) {
        ManifestWorkers.prepare();
        List<TableListener> allListeners = new CopyOnWriteArrayList<>(listeners);
        this.clock = clock;
        this.listener = Listeners.of(allListeners);
        this.threads = new CamelThreads(pools, clock, listener);
        this.memory = new MemoryPool(maxBufferBytes, () -> tables().reclaimMemory());
        this.maintenance = new Maintenance(memory, threads, clock, listener);
        this.tables = new TableWriters(
                new BatchContext(clock, threads, listener, memory, maintenance::afterCommit),
                options -> new CatalogClient(options, clock, threads));
        OperationResources operations =
                new OperationResources(memory, new RowWriterPool<>(memory), threads.files(), new KeyIndex(memory));
        this.ingestResources =
                new Ingestor.Resources(clock, threads, listener, tables, new RouteExitGate(memory), operations);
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
        return memory;
    }

    public TableWriters tables() {
        return tables;
    }

    public Maintenance maintenance() {
        return maintenance;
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

    public Ingestor.Resources ingestResources() {
        return ingestResources;
    }

    @Override
    public long maxBufferBytes() {
        return memory.maxBufferBytes();
    }

    @Override
    public long bufferedBytes() {
        return memory.bufferedBytes();
    }

    @Override
    public Map<String, Long> memoryBytes() {
        return memory.usedByPart();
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
            maintenance.close();
            tables.close();
            threads.stop();
            listener.stopped();
        }
    }
}
