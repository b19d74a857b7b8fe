package io.cameliceberg.internal.maintenance;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.TableListener.MaintenanceReport;
import io.cameliceberg.internal.event.Threads;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.row.ValueFormats;
import io.cameliceberg.internal.table.ProvisionalRows;
import io.cameliceberg.internal.table.TableVersion;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Maintains the tables of a component: in the background after their commits, and on the caller's thread when a route
 * asks.
 *
 * <p>Only one job runs at a time, so each may use the whole {@link MemoryPart#MAINTENANCE} part of the pool. A job
 * holds {@code oneJob} throughout. The monitor of this object is taken after it, and only briefly.
 */
public final class Maintenance implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);
    private static final int STOP_SECONDS = 5;

    /** A later check waits for the next commit instead, since the table's idle catalog client may be closed by then. */
    private static final Duration LONGEST_DELAY = Duration.ofMinutes(5);

    /** The background work for one table and one set of options. */
    private static final class Schedule {
        final AutoMaintenance work;
        long commits;

        /** Null while no run is due or planned, so that an idle schedule does not keep its table, a weak key, alive. */
        @Nullable
        MaintenanceContext context;

        @Nullable
        Future<?> timer;

        Schedule(AutoMaintenance work) {
            this.work = work;
        }
    }

    /** @param snapshotId of the last commit of files, if there was one */
    public record Compacted(
            MaintenanceReport report, @Nullable Long snapshotId) {}

    private final MemoryPool memory;
    private final Threads threads;
    private final Clock clock;
    private final TableListener listener;
    private final UUID instanceId = UUID.randomUUID();
    private final Lock oneJob = new ReentrantLock(true);

    @GuardedBy("this")
    private final Map<TableHandle, Map<MaintenanceOptions, Schedule>> schedules = new WeakHashMap<>();

    @GuardedBy("this")
    private final Set<Schedule> due = new LinkedHashSet<>();

    /** The task that works through {@link #due}. Null while there is none. */
    @GuardedBy("this")
    private @Nullable Future<?> worker;

    /** Counts down once the component is stopping and no worker is left. */
    private final CountDownLatch stopped = new CountDownLatch(1);

    private final Set<String> warnedTables = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    public Maintenance(MemoryPool memory, Threads threads, Clock clock, TableListener listener) {
        this.memory = memory;
        this.threads = threads;
        this.clock = clock;
        this.listener = listener;
    }

    /** Whether the snapshot is of an alter that changed values, although its operation is {@code replace}. */
    public static boolean changedValues(Snapshot snapshot) {
        return snapshot.summary() != null && snapshot.summary().containsKey(TableRewrite.CHANGED_VALUES);
    }

    /** Called after each commit of rows. It does not block. */
    public synchronized void afterCommit(TableHandle table, MaintenanceOptions options) {
        MaintenanceOptions background = options.forBackground();
        Schedule schedule = schedules
                .computeIfAbsent(table, any -> new HashMap<>())
                .computeIfAbsent(background, any -> new Schedule(new AutoMaintenance(clock, listener)));
        schedule.commits++;
        if (schedule.context == null) {
            schedule.context = context(table, background);
        }
        enqueue(schedule);
    }

    /** Merges every small file, and applies every delete file to its data files. */
    public Compacted compact(TableHandle table, MaintenanceOptions options) {
        MaintenanceContext context = context(table, options);
        Compaction compaction = new Compaction(context, new Compaction.SkippedFiles());
        return new Compacted(runOnDemand(context, "compact", compaction::runToEnd), compaction.snapshotId());
    }

    public MaintenanceReport expireSnapshots(TableHandle table, MaintenanceOptions options) {
        MaintenanceContext context = context(table, options);
        return runOnDemand(context, "expireSnapshots", () -> {
            TableVersion version = context.load();
            context.requireMayDeleteFiles(version.metadata());
            return new SnapshotExpiry(context, SnapshotRetention.of(context, version.metadata(), true)).run(version);
        });
    }

    /** @param found receives the location of each orphan */
    public MaintenanceReport removeOrphans(
            TableHandle table, MaintenanceOptions options, Duration olderThan, boolean dryRun, Consumer<String> found) {
        MaintenanceContext context = context(table, options);
        return runOnDemand(context, "removeOrphans", () -> new OrphanRemoval(context, dryRun, found).run(olderThan));
    }

    /**
     * Gives columns other types, by rewriting every file of {@code main}. A retyped column gets a new field id, and keeps
     * its doc and defaults.
     *
     * @param wanted has the field ids of {@code base}, with other types on some of them, and perhaps new columns
     * @return the table as it then is: unchanged by this call if another writer has changed its schema first
     * @throws IcebergException {@code TYPE_MISMATCH} if a stored value does not fit
     */
    public TableVersion retype(
            TableHandle table, TableMetadata base, Schema wanted, ValueFormats formats, MaintenanceOptions options) {
        MaintenanceContext context = context(table, options.forAlter());
        runOnDemand(context, "retype", () -> new Alteration(context).retype(base, wanted, formats));
        TableVersion after = table.current();
        return after != null ? after : context.load();
    }

    /**
     * @param changes each in a few words; empty if the table agreed with the options already
     * @param unmatched the paths of {@code exclude} that the table did not have
     */
    public record Altered(
            List<String> changes,
            List<String> unmatched,
            MaintenanceReport report,
            @Nullable Long snapshotId) {}

    /** Makes a table agree with the options, in one commit. */
    public Altered alter(TableHandle table, AlterOptions asked, MaintenanceOptions options) {
        MaintenanceContext context = context(table, options.forAlter());
        Alteration alteration = new Alteration(context);
        MaintenanceReport report = runOnDemand(context, "alter", () -> alteration.alter(asked));
        return new Altered(alteration.changes(), alteration.unmatched(), report, alteration.snapshotId());
    }

    /** Removes the rows that earlier tries of the load have written, and keeps those tries from writing more. */
    public void removeProvisionalRows(TableHandle table, MaintenanceOptions options, ProvisionalRows.Load load) {
        MaintenanceContext context = context(table, options.forBackground());
        runOnDemand(context, "removeProvisionalRows", new ProvisionalRowRemoval(context, load)::run);
    }

    private MaintenanceContext context(TableHandle table, MaintenanceOptions options) {
        return new MaintenanceContext(table, options, memory.limit(MemoryPart.MAINTENANCE), instanceId, clock);
    }

    private MaintenanceReport runOnDemand(
            MaintenanceContext context, String operation, Callable<Map<String, Long>> work) {
        try {
            return runAlone(context, () -> {
                long start = clock.nanoTime();
                MaintenanceReport report = new MaintenanceReport(operation, work.call(), context.since(start));
                listener.maintenanceDone(context.name(), report);
                return report;
            });
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw context.failure(ErrorCode.TIMEOUT, "the work was stopped.");
        } catch (Exception | LinkageError failure) {
            throw context.explain(failure);
        }
    }

    private <T> T runAlone(MaintenanceContext context, Callable<T> job) throws Exception {
        oneJob.lockInterruptibly();
        try {
            memory.add(MemoryPart.MAINTENANCE, context.memoryBytes());
            return job.call();
        } finally {
            memory.add(MemoryPart.MAINTENANCE, -context.memoryBytes());
            oneJob.unlock();
        }
    }

    private synchronized void enqueue(Schedule schedule) {
        if (closed || schedule.context == null) {
            return;
        }
        due.add(schedule);
        if (worker == null) {
            FutureTask<?> task = new FutureTask<>(this::runDue, true);
            threads.blocking().execute(task);
            worker = task;
        }
    }

    private record Run(Schedule schedule, MaintenanceContext context, long commits) {}

    private void runDue() {
        for (Run run = takeDue(); run != null; run = takeDue()) {
            planNext(run.schedule(), runInBackground(run));
        }
    }

    private synchronized @Nullable Run takeDue() {
        if (due.isEmpty() || Thread.currentThread().isInterrupted()) {
            worker = null;
            if (closed) {
                stopped.countDown();
            }
            return null;
        }
        Schedule schedule = due.iterator().next();
        due.remove(schedule);
        if (schedule.timer != null) {
            schedule.timer.cancel(false);
        }
        return new Run(schedule, Objects.requireNonNull(schedule.context), schedule.commits);
    }

    /** Returns the time after which to run again even without a commit. */
    private Duration runInBackground(Run run) {
        MaintenanceContext context = run.context();
        try {
            return runAlone(context, () -> {
                Duration next = run.schedule().work.run(context, run.commits(), closed);
                warnIfNobodyExpires(context);
                return next;
            });
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        } catch (Exception | Error failure) {
            LOG.debug("Cannot maintain {}", context.name(), InternalErrors.report(listener, context.explain(failure)));
        }
        return AutoMaintenance.NEVER;
    }

    private synchronized void planNext(Schedule schedule, Duration delay) {
        if (due.contains(schedule)) {
            return;
        }
        if (delay.compareTo(LONGEST_DELAY) <= 0 && !closed) {
            schedule.timer = threads.schedule(delay, () -> enqueue(schedule));
        } else {
            schedule.context = null;
        }
    }

    private void warnIfNobodyExpires(MaintenanceContext context) {
        TableVersion version = context.table().current();
        if (version == null || version.metadata().snapshots().size() <= SnapshotRetention.DEFAULT_MAX_SNAPSHOTS) {
            return;
        }
        TableMetadata table = version.metadata();
        boolean nobodyExpires = !context.isManaged(table)
                && !context.table().client().maintainsTables(table)
                && context.options().maxSnapshotAge() == null
                && context.options().maxSnapshots() == null;
        if (nobodyExpires && warnedTables.add(table.location())) {
            listener.snapshotsPileUp(context.name(), table.snapshots().size());
        }
    }

    /**
     * Runs what is planned at once, and gives it a few seconds before interrupting it. Otherwise a process that commits
     * once and exits would never maintain its tables.
     */
    @Override
    public void close() {
        Future<?> last;
        synchronized (this) {
            schedules.values().forEach(ofTable -> ofTable.values().forEach(this::enqueue));
            closed = true;
            last = worker;
        }
        if (last == null) {
            return;
        }
        try {
            if (!stopped.await(STOP_SECONDS, TimeUnit.SECONDS)) {
                last.cancel(true);
                if (!stopped.await(STOP_SECONDS, TimeUnit.SECONDS)) {
                    LOG.debug("Maintenance is still running, although it was interrupted");
                }
            }
        } catch (InterruptedException interrupt) {
            last.cancel(true);
            Thread.currentThread().interrupt();
        }
    }
}
