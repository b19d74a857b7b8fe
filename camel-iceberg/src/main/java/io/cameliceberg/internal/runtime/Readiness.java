package io.cameliceberg.internal.runtime;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriters;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.Outage;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.Threads;
import io.cameliceberg.internal.table.TableVersion;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Knows what keeps rows from landing: an outage of a catalog or store, a stuck partition, or an error of the JVM. A
 * failure begins a table's outage, and a commit ends it. A service that is not ready gets no messages and so makes no
 * commits, which is why this also sends probes. It does that only while someone asks, such as the health check.
 */
public final class Readiness implements TableListener {
    /** Not meant to exist: any answer, even a refusal, shows that the catalog is up. */
    private static final TableIdentifier PROBE_TABLE = TableIdentifier.of("camel_iceberg", "health_check");

    private static final int MAX_TABLES = 32;
    private static final Duration PROBE_PERIOD_WHILE_UP = Duration.ofSeconds(5);
    private static final Duration PROBE_DELAY_AFTER_FAILURE = Duration.ofSeconds(2);

    /** Longer than the back-off between two attempts to commit, since an attempt shows more than a probe. */
    private static final Duration PROBE_DELAY_AFTER_RETRY = Duration.ofSeconds(10);

    /** A table that could not be created has no location to probe, so its store counts as up again after this. */
    private static final Duration UNPROBED_OUTAGE = Duration.ofSeconds(30);

    /** No probe can show that the heap has room again, and a commit that lands may be a small one. */
    private static final Duration DOWN_AFTER_JVM_ERROR = Duration.ofSeconds(30);

    private record JvmError(String type, long at) {}

    /** @param loans keep the tables of that name, and their clients, for the probes */
    private record Failure(
            Outage outage, String message, long at, Duration probeDelay, List<Loan<TableHandle>> loans) {}

    private final TableWriters tables;
    private final Clock clock;
    private final Threads threads;
    private final TableListener listener;
    private final Map<String, Long> stuckOffsets = new ConcurrentHashMap<>();
    private volatile @Nullable JvmError lastError;

    /** The latest failure of each table that is in an outage. */
    @GuardedBy("this")
    private final Map<String, Failure> failures = new LinkedHashMap<>();

    @GuardedBy("this")
    private final Set<String> tablesBeingProbed = new HashSet<>();

    /** Each gives the time at which the probe ended. */
    @GuardedBy("this")
    private final Map<CatalogOptions, CompletableFuture<Long>> catalogProbes = new HashMap<>();

    /** @param listener all the component's listeners, this one included */
    Readiness(TableWriters tables, Clock clock, Threads threads, TableListener listener) {
        this.tables = tables;
        this.clock = clock;
        this.threads = threads;
        this.listener = listener;
    }

    @Override
    public void commitRetried(String table, int attempt, Throwable cause) {
        recordFailure(Outage.ofAttempt(attempt, cause), table, cause, PROBE_DELAY_AFTER_RETRY);
    }

    @Override
    public void commitFailed(String table, IcebergException failure) {
        requestFailed(table, failure);
    }

    @Override
    public void requestFailed(String table, IcebergException failure) {
        recordFailure(Outage.of(failure), table, failure, PROBE_DELAY_AFTER_FAILURE);
    }

    private synchronized void recordFailure(
            @Nullable Outage outage, String table, Throwable cause, Duration probeDelay) {
        Failure earlier = failures.get(table);
        if (outage != null && (earlier != null || failures.size() < MAX_TABLES)) {
            List<Loan<TableHandle>> loans = earlier == null ? tables.borrowNamed(table) : earlier.loans;
            failures.put(
                    table,
                    new Failure(outage, String.valueOf(cause.getMessage()), clock.nanoTime(), probeDelay, loans));
        }
    }

    @Override
    public void committed(String table, Commit commit) {
        recovered(table);
    }

    @Override
    public synchronized void recovered(String table) {
        Failure ended = failures.remove(table);
        if (ended != null) {
            ended.loans.forEach(Loan::close);
        }
    }

    @Override
    public void partitionStuck(String partition, long offset) {
        stuckOffsets.put(partition, offset);
    }

    @Override
    public void partitionFreed(String partition) {
        stuckOffsets.remove(partition);
    }

    @Override
    public void internalError(IcebergException failure) {
        InternalErrors.errorIn(failure)
                .ifPresent(error -> lastError = new JvmError(error.getClass().getName(), clock.nanoTime()));
    }

    /** The number of tables in an outage. Starts the probes that are due, but does not wait for them. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public int countOutages() {
        probe();
        return outages().size();
    }

    public boolean isReady() {
        return countOutages() == 0 && stuckOffsets.isEmpty() && recentError() == null;
    }

    /** The class of the {@link Error} that a thread has just met, if one has. */
    public @Nullable String recentError() {
        JvmError error = lastError;
        return error == null || hasPassed(DOWN_AFTER_JVM_ERROR, error.at) ? null : error.type;
    }

    /** The message of the latest failure, for each table in an outage. */
    public synchronized Map<String, String> outages() {
        Map<String, String> messages = new LinkedHashMap<>();
        failures.forEach((table, failure) -> messages.put(table, failure.message));
        return messages;
    }

    /** The offset at which each is stuck. */
    public Map<String, Long> stuckPartitions() {
        return new TreeMap<>(stuckOffsets);
    }

    /** Starts the probes that are due. Completes when those have ended. */
    public CompletableFuture<Void> probe() {
        List<Runnable> probes = new ArrayList<>();
        synchronized (this) {
            for (Map.Entry<String, Failure> entry : failures.entrySet()) {
                String table = entry.getKey();
                Failure failure = entry.getValue();
                if (hasPassed(failure.probeDelay, failure.at) && tablesBeingProbed.add(table)) {
                    probes.add(() -> probeTable(table, failure));
                }
            }
            catalogProbes.values().removeIf(probe -> probe.isDone() && hasPassed(PROBE_PERIOD_WHILE_UP, probe.join()));
            for (CatalogOptions catalog : tables.borrowedCatalogs()) {
                // While the probe's own table is in an outage, it is probed as any such table is.
                if (!catalogProbes.containsKey(catalog) && !failures.containsKey(PROBE_TABLE.toString())) {
                    CompletableFuture<Long> ended = new CompletableFuture<>();
                    catalogProbes.put(catalog, ended);
                    probes.add(() -> probeCatalog(catalog, ended));
                }
            }
        }
        return CompletableFuture.allOf(probes.stream().map(this::start).toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<?> start(Runnable probe) {
        CompletableFuture<?> ended = new CompletableFuture<>();
        threads.blocking().execute(() -> {
            try {
                probe.run();
            } finally {
                ended.complete(null);
            }
        });
        return ended;
    }

    private boolean hasPassed(Duration time, long since) {
        return clock.nanoTime() - since >= time.toNanos();
    }

    private void probeCatalog(CatalogOptions catalog, CompletableFuture<Long> ended) {
        try (Loan<TableHandle> table = tables.borrowTable(catalog, PROBE_TABLE)) {
            if (!table.get().client().isInProcess()) {
                isUp(table.get(), null);
            }
        } finally {
            ended.complete(clock.nanoTime());
        }
    }

    private void probeTable(String table, Failure failure) {
        boolean isUp = false;
        try {
            isUp = failure.loans.stream().allMatch(loan -> isUp(loan.get(), failure));
        } finally {
            synchronized (this) {
                tablesBeingProbed.remove(table);
                // A failure that came during the probe is newer than its answer.
                if (isUp && failure.equals(failures.get(table))) {
                    listener.recovered(table);
                }
            }
        }
    }

    /** A probe that fails reaches the listeners as any failed request does. */
    private boolean isUp(TableHandle table, @Nullable Failure failure) {
        try {
            TableVersion version = table.refresh();
            if (failure == null || failure.outage == Outage.CATALOG) {
                return true;
            }
            return version == null ? hasPassed(UNPROBED_OUTAGE, failure.at) : canWriteFile(table, version);
        } catch (IcebergException answer) {
            return Outage.of(answer) == null;
        }
    }

    /** Only a write shows that a full disk has room again. */
    private boolean canWriteFile(TableHandle table, TableVersion version) {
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
            listener.requestFailed(table.id().toString(), coded);
            return Outage.of(coded) == null;
        }
    }
}
