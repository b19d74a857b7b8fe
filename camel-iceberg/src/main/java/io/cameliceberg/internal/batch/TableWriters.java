package io.cameliceberg.internal.batch;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriter.BatchContext;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.TableHandle;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * The table writers and catalog clients of a component. Endpoints with equal catalog options share a client, and so a
 * writer for each table. Both are made on first use, with no I/O, and dropped by a {@link #sweep} once nobody uses them.
 *
 * <p>This is no cache with an expiry, because a writer must stay while it has batches: a second one for the same table
 * would commit out of order.
 */
public final class TableWriters {
    private static final Duration SWEEP_PERIOD = Duration.ofMinutes(10);

    private static final class CatalogEntry {
        final CatalogClient client;
        final Map<TableIdentifier, TableEntry> tables = new LinkedHashMap<>();
        int loans;

        CatalogEntry(CatalogClient client) {
            this.client = client;
        }
    }

    private static final class TableEntry {
        final CatalogEntry catalog;
        final TableWriter writer;
        int loans;
        boolean usedSinceSweep;

        TableEntry(CatalogEntry catalog, TableWriter writer) {
            this.catalog = catalog;
            this.writer = writer;
        }
    }

    private final BatchContext context;

    /** The lock guards the fields of the entries too. */
    @GuardedBy("this")
    private final Map<CatalogOptions, CatalogEntry> catalogs = new HashMap<>();

    /** The options that were last looked up, and their entry. Hashing them for every exchange shows in a profile. */
    @GuardedBy("this")
    private Map.@Nullable Entry<CatalogOptions, CatalogEntry> latest;

    private volatile boolean stopping;

    public TableWriters(BatchContext context) {
        this.context = context;
    }

    public synchronized Loan<CatalogClient> borrow(CatalogOptions options) {
        CatalogEntry catalog = catalog(options);
        catalog.loans++;
        return new Loan<>(catalog.client, () -> giveBack(catalog));
    }

    /** The table need not exist. Keep the loan until the writes for it are submitted or discarded. */
    public synchronized Loan<TableWriter> borrow(CatalogOptions options, TableIdentifier id) {
        TableEntry table = table(options, id);
        return lend(table, table.writer);
    }

    /** For a read or for maintenance. The table need not exist. */
    public synchronized Loan<TableHandle> borrowTable(CatalogOptions options, TableIdentifier id) {
        TableEntry table = table(options, id);
        return lend(table, table.writer.table());
    }

    /** The tables of that name that have a writer, in whatever catalog. */
    public synchronized List<Loan<TableHandle>> borrowNamed(String name) {
        List<Loan<TableHandle>> loans = new ArrayList<>();
        for (TableEntry table : tables()) {
            if (table.writer.name().equals(name)) {
                loans.add(lend(table, table.writer.table()));
            }
        }
        return loans;
    }

    /** The catalogs whose client is lent, as it is to every running endpoint. */
    public synchronized List<CatalogOptions> borrowedCatalogs() {
        return catalogs.entrySet().stream()
                .filter(catalog -> catalog.getValue().loans > 0)
                .map(Map.Entry::getKey)
                .toList();
    }

    @GuardedBy("this")
    @SuppressWarnings("ReferenceEquality")
    private CatalogEntry catalog(CatalogOptions options) {
        if (latest == null || latest.getKey() != options) {
            CatalogEntry catalog = catalogs.computeIfAbsent(
                    options, any -> new CatalogEntry(new CatalogClient(options, context.clock(), context.threads())));
            latest = Map.entry(options, catalog);
        }
        return latest.getValue();
    }

    @GuardedBy("this")
    private TableEntry table(CatalogOptions options, TableIdentifier id) {
        CatalogEntry catalog = catalog(options);
        TableEntry table = catalog.tables.get(id);
        if (table == null) {
            TableHandle handle = new TableHandle(catalog.client, id, context.listener(), context.clock());
            table = new TableEntry(catalog, new TableWriter(handle, context));
            catalog.tables.put(id, table);
        }
        table.usedSinceSweep = true;
        return table;
    }

    @GuardedBy("this")
    private <T> Loan<T> lend(TableEntry table, T lent) {
        table.loans++;
        return new Loan<>(lent, () -> giveBack(table));
    }

    private synchronized void giveBack(CatalogEntry catalog) {
        catalog.loans--;
    }

    /** The writer of a table that does not exist goes at once, since messages can name any number of such tables. */
    private synchronized void giveBack(TableEntry table) {
        if (--table.loans == 0 && table.writer.table().current() == null && table.writer.isIdle()) {
            table.catalog.tables.remove(table.writer.table().id());
        }
    }

    private synchronized List<TableEntry> tables() {
        return catalogs.values().stream()
                .flatMap(catalog -> catalog.tables.values().stream())
                .toList();
    }

    /** Closes the open batches in the scope, without waiting for their limits or their outcome. */
    public void flush(FlushScope scope) {
        tables().forEach(table -> table.writer.flush(scope));
    }

    /** Waits for the batches that are in the scope now, and returns how many have not ended in time. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public int await(FlushScope scope, Duration timeout) throws InterruptedException {
        CompletableFuture<?>[] ends = batchEnds(scope);
        CountDownLatch over = new CountDownLatch(1);
        Future<?> alarm = context.threads().schedule(timeout, over::countDown);
        CompletableFuture.allOf(ends).thenRun(over::countDown);
        try {
            // The timer runs no more tasks once the component has stopped, so the wait has a bound of its own.
            over.await(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } finally {
            alarm.cancel(false);
        }
        return (int) Arrays.stream(ends).filter(end -> !end.isDone()).count();
    }

    private CompletableFuture<?>[] batchEnds(FlushScope scope) {
        return tables().stream()
                .flatMap(table -> table.writer.batchEnds(scope).stream())
                .toArray(CompletableFuture<?>[]::new);
    }

    /** The memory pool calls this when it is full. Every open batch gives way, since all of them share the pool. */
    public void reclaimMemory() {
        tables().forEach(table -> table.writer.reclaimMemory());
    }

    /** The age of the oldest batch of the tables with these names; zero if they have none. */
    public Duration oldestUncommitted(Predicate<String> names) {
        return Duration.ofNanos(tables().stream()
                .filter(table -> names.test(table.writer.name()))
                .mapToLong(table -> table.writer.oldestAgeNanos())
                .max()
                .orElse(0));
    }

    /** Goes on until the component's timer stops. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void sweepPeriodically() {
        context.threads().scheduleBlocking(SWEEP_PERIOD, () -> {
            sweepPeriodically();
            sweep();
        });
    }

    /** Drops the writers that nobody has used since the last sweep, and closes the clients that have none left. */
    private void sweep() {
        List<CatalogClient> unused = new ArrayList<>();
        synchronized (this) {
            for (TableEntry table : tables()) {
                if (!table.usedSinceSweep && table.loans == 0 && table.writer.isIdle()) {
                    table.catalog.tables.remove(table.writer.table().id());
                }
                table.usedSinceSweep = false;
            }
            latest = null;
            catalogs.values()
                    .removeIf(catalog -> catalog.tables.isEmpty() && catalog.loans == 0 && unused.add(catalog.client));
        }
        unused.forEach(CatalogClient::close);
    }

    /** @throws IcebergException if the component is stopping, and takes no more writes */
    public void checkRunning(String table) {
        if (stopping) {
            throw stopped(table);
        }
    }

    /** Commits what it can in that time, and then fails the batches whose commit has not started. */
    public void stop(Duration timeout) {
        stopping = true;
        flush(FlushScope.ALL);
        try {
            await(FlushScope.ALL, timeout);
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
        tables().forEach(table -> table.writer.stop(stopped(table.writer.name())));
    }

    private static IcebergException stopped(String table) {
        return new IcebergException(
                ErrorCode.TIMEOUT, "Cannot write to " + table + ": the component stopped before the commit started.");
    }

    /** Closes the catalog clients after the last commit: now, or else on the thread of that commit. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void close() {
        CompletableFuture.allOf(batchEnds(FlushScope.ALL)).thenRun(this::closeClients);
    }

    private void closeClients() {
        List<CatalogEntry> all;
        synchronized (this) {
            all = List.copyOf(catalogs.values());
            catalogs.clear();
            latest = null;
        }
        all.forEach(catalog -> catalog.client.close());
    }

    /** A table or catalog client that is borrowed, and stays open until the loan is closed. */
    public static final class Loan<T> implements AutoCloseable {
        private final T lent;
        private final Runnable giveBack;
        private final AtomicBoolean closed = new AtomicBoolean();

        private Loan(T lent, Runnable giveBack) {
            this.lent = lent;
            this.giveBack = giveBack;
        }

        public T get() {
            return lent;
        }

        @Override
        public void close() {
            if (!closed.getAndSet(true)) {
                giveBack.run();
            }
        }
    }
}
