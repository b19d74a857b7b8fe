package io.cameliceberg.internal.runtime;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.Loan;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Commit;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.Outage;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.table.TableVersion;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Knows what keeps rows from landing. Failures tell it of an outage, and commits of its end. A service that is not ready
 * gets no messages, so it also probes, but only while someone asks.
 */
public final class Readiness implements TableListener {
    /** Not meant to exist: any answer, also a refusal, shows that the catalog is up. */
    private static final TableIdentifier PROBED = TableIdentifier.of("camel_iceberg", "health_check");

    private static final int MOST_TABLES = 32;
    private static final Duration WHILE_UP = Duration.ofSeconds(5);
    private static final Duration WHILE_DOWN = Duration.ofSeconds(2);
    /** Longer than the wait between two attempts to commit, which say more than a probe. */
    private static final Duration WHILE_RETRYING = Duration.ofSeconds(10);
    /** A table that could not be created has no location to probe. */
    private static final Duration WITHOUT_PROOF = Duration.ofSeconds(30);

    /** No probe can show that the heap has room again, and a commit that lands may be a small one. */
    private static final Duration AFTER_AN_ERROR = Duration.ofSeconds(30);

    private record JvmError(String type, long at) {}

    /** The loans keep the tables of that name, and their clients, for the probes. */
    private record Down(Outage outage, String message, long at, Duration rest, List<Loan<TableHandle>> loans) {
        boolean hasRested(Duration time) {
            return System.nanoTime() - at >= time.toNanos();
        }
    }

    private final ComponentRuntime sink;
    private final Map<String, Down> down = new LinkedHashMap<>();
    private final Map<String, Long> stuck = new ConcurrentHashMap<>();
    /** By table or catalog: those under way, and for a while those of catalogs that have ended. */
    private final Map<Object, CompletableFuture<?>> probes = new HashMap<>();

    private volatile @Nullable JvmError lastError;

    Readiness(ComponentRuntime sink) {
        this.sink = sink;
    }

    @Override
    public void commitRetried(String table, int attempt, Throwable cause) {
        note(Outage.ofAttempt(attempt, cause), table, cause, WHILE_RETRYING);
    }

    @Override
    public void commitFailed(String table, IcebergException failure) {
        note(Outage.of(failure), table, failure, WHILE_DOWN);
    }

    @Override
    public void requestFailed(String table, IcebergException failure) {
        note(Outage.of(failure), table, failure, WHILE_DOWN);
    }

    private synchronized void note(@Nullable Outage outage, String table, Throwable failure, Duration rest) {
        Down known = down.get(table);
        if (outage != null && (known != null || down.size() < MOST_TABLES)) {
            List<Loan<TableHandle>> loans = known == null ? sink.lanes.borrowNamed(table) : known.loans();
            down.put(table, new Down(outage, String.valueOf(failure.getMessage()), System.nanoTime(), rest, loans));
        }
    }

    @Override
    public void committed(String table, Commit commit) {
        recovered(table);
    }

    @Override
    public synchronized void recovered(String table) {
        Down ended = down.remove(table);
        if (ended != null) {
            ended.loans().forEach(Loan::close);
        }
    }

    @Override
    public void partitionStuck(String partition, long offset) {
        stuck.put(partition, offset);
    }

    @Override
    public void partitionFreed(String partition) {
        stuck.remove(partition);
    }

    @Override
    public void internalError(IcebergException failure) {
        InternalErrors.errorIn(failure)
                .ifPresent(error -> lastError = new JvmError(error.getClass().getName(), System.nanoTime()));
    }

    /** The class of the {@link Error} that a thread has just met, if one has. */
    public @Nullable String recentError() {
        JvmError error = lastError;
        return error != null && System.nanoTime() - error.at() < AFTER_AN_ERROR.toNanos() ? error.type() : null;
    }

    /** The latest failure of each table in an outage. */
    public synchronized Map<String, String> outages() {
        Map<String, String> messages = new LinkedHashMap<>();
        down.forEach((table, failure) -> messages.put(table, failure.message()));
        return messages;
    }

    /** The offset at which each is stuck. */
    public Map<String, Long> stuckPartitions() {
        return new TreeMap<>(stuck);
    }

    /** Starts the probes that are due. Completes when those have ended. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public synchronized CompletableFuture<Void> probe() {
        List<CompletableFuture<?>> started = new ArrayList<>();
        probes.values().removeIf(CompletableFuture::isDone);
        Map.copyOf(down).forEach((table, failure) -> {
            if (failure.hasRested(failure.rest()) && !probes.containsKey(table)) {
                CompletableFuture<?> probe = start(() -> retry(table, failure));
                probes.put(table, probe);
                started.add(probe);
            }
        });
        for (CatalogOptions catalog : sink.lanes.borrowedCatalogs()) {
            if (!probes.containsKey(catalog) && !down.containsKey(PROBED.toString())) {
                CompletableFuture<?> probe = start(() -> ask(catalog));
                probes.put(catalog, probe.thenRunAsync(() -> {}, task -> sink.later(WHILE_UP, task)));
                started.add(probe);
            }
        }
        return CompletableFuture.allOf(started.toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<?> start(Runnable probe) {
        return CompletableFuture.runAsync(() -> sink.workers.runAndReport(probe), sink.replies());
    }

    private void ask(CatalogOptions catalog) {
        try (Loan<TableHandle> table = sink.borrow(catalog, PROBED)) {
            if (!table.get().client().isInProcess()) {
                answers(table.get(), null);
            }
        }
    }

    private void retry(String table, Down failure) {
        boolean over = failure.loans().stream().allMatch(loan -> answers(loan.get(), failure));
        synchronized (this) {
            if (over && failure.equals(down.get(table))) {
                sink.listener.recovered(table);
            }
        }
    }

    /** A failure reaches the listeners as any other does. */
    private boolean answers(TableHandle table, @Nullable Down failure) {
        try {
            TableVersion version = table.refresh();
            if (failure == null || failure.outage() == Outage.CATALOG) {
                return true;
            }
            return version == null ? failure.hasRested(WITHOUT_PROOF) : takesFiles(table, version);
        } catch (IcebergException answer) {
            return Outage.of(answer) == null;
        }
    }

    /** Only a write shows that a full disk has room again. */
    private boolean takesFiles(TableHandle table, TableVersion version) {
        String location = version.locations().newDataLocation("health-check-" + UUID.randomUUID());
        try {
            try (OutputStream file = version.io().newOutputFile(location).createOrOverwrite()) {
                file.write(0);
            } finally {
                version.io().deleteFile(location);
            }
            return true;
        } catch (IOException | RuntimeException e) {
            IcebergException coded = table.client().explain(CatalogAction.USE_MANIFESTS, table.id(), e);
            sink.listener.requestFailed(table.id().toString(), coded);
            return Outage.of(coded) == null;
        }
    }
}
