package io.cameliceberg.internal.maintenance;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.MaintenanceReport;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.table.TableVersion;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The upkeep of a component's tables: beside the writes on a thread of its own, and when asked on the caller's. One
 * piece of work runs at a time, which keeps it within its memory.
 */
public final class Maintenance implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);
    private static final long LEAST_MEMORY_BYTES = 4 << 20;
    private static final int STOP_SECONDS = 5;
    private static final int IDLE_SECONDS = 30;

    /** Later than this, the table's catalog client may have been closed for want of use. */
    private static final long LATEST_WAKE_NANOS = TimeUnit.MINUTES.toNanos(5);

    /** It does not refer to its table, which is forgotten with its lane. Guarded by the upkeep. */
    private static final class Watch {
        final AutoMaintenance routine;
        long commits;
        boolean queued;

        /** Set while a run is queued, under way or planned. */
        @Nullable
        MaintenanceContext job;

        @Nullable
        Future<?> wake;

        Watch(AutoMaintenance routine) {
            this.routine = routine;
        }
    }

    private final long memoryBytes;
    private final TableListener listener;
    private final UUID worker = UUID.randomUUID();
    private final Lock working = new ReentrantLock(true);
    private final Map<TableHandle, Map<MaintenanceOptions, Watch>> watches = new WeakHashMap<>();
    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private final ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(1, task -> {
        Thread daemon = new Thread(task, "iceberg-upkeep");
        daemon.setDaemon(true);
        return daemon;
    });
    private volatile boolean closed;

    public Maintenance(long memoryBytes, TableListener listener) {
        this.memoryBytes = Math.max(LEAST_MEMORY_BYTES, memoryBytes);
        this.listener = listener;
        thread.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
        thread.allowCoreThreadTimeOut(true);
        thread.setRemoveOnCancelPolicy(true);
        thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    /** Called after each commit of rows. Neither blocks nor throws. */
    public synchronized void afterCommit(TableHandle table, MaintenanceOptions options) {
        Watch watch = watches.computeIfAbsent(table, any -> new HashMap<>())
                .computeIfAbsent(options.besideWrites(), any -> new Watch(new AutoMaintenance(listener)));
        watch.commits++;
        queue(watch, watch.job != null ? watch.job : job(table, options.besideWrites()));
    }

    /** Merges every small file and folds every delete. */
    public Compacted compact(TableHandle table, MaintenanceOptions options) {
        MaintenanceContext job = job(table, options);
        Compaction work = new Compaction(job);
        MaintenanceReport report = asked(job, "compact", () -> {
            work.runAsked();
            return work.counts();
        });
        return new Compacted(report, work.snapshotId());
    }

    /** @param snapshotId of the last commit of files, if there was one */
    public record Compacted(
            MaintenanceReport report, @Nullable Long snapshotId) {}

    public MaintenanceReport expireSnapshots(TableHandle table, MaintenanceOptions options) {
        MaintenanceContext job = job(table, options);
        return asked(job, "expireSnapshots", () -> {
            TableVersion version = job.load();
            job.requireMayDeleteFiles(version.metadata());
            return new SnapshotExpiry(job, SnapshotRetention.of(job, version.metadata(), true)).run(version);
        });
    }

    /** @param found gets the location of each orphan */
    public MaintenanceReport removeOrphans(
            TableHandle table, MaintenanceOptions options, Duration olderThan, boolean dryRun, Consumer<String> found) {
        MaintenanceContext job = job(table, options);
        return asked(job, "removeOrphans", () -> new OrphanRemoval(job, dryRun, found).run(olderThan));
    }

    private MaintenanceContext job(TableHandle table, MaintenanceOptions options) {
        return new MaintenanceContext(table, options, memoryBytes, worker);
    }

    private MaintenanceReport asked(MaintenanceContext job, String operation, Callable<Map<String, Long>> work) {
        try {
            working.lockInterruptibly();
            try {
                long start = System.nanoTime();
                MaintenanceReport report =
                        new MaintenanceReport(operation, work.call(), Duration.ofNanos(System.nanoTime() - start));
                listener.upkeepDone(job.name(), report);
                return report;
            } finally {
                working.unlock();
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
            throw job.failure(ErrorCode.TIMEOUT, "the work was stopped.");
        } catch (Exception | LinkageError failure) {
            throw job.explain(failure);
        }
    }

    private synchronized void queue(Watch watch, MaintenanceContext job) {
        if (!closed && !watch.queued) {
            watch.queued = true;
            watch.job = job;
            thread.execute(() -> run(watch, job));
        }
    }

    private void run(Watch watch, MaintenanceContext job) {
        long wake = AutoMaintenance.NO_WAKE;
        try {
            working.lockInterruptibly();
            try {
                wake = watch.routine.run(job, begin(watch), closed);
                warnOfSnapshots(job);
            } finally {
                working.unlock();
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        } catch (RuntimeException | Error failure) {
            LOG.debug("Cannot maintain {}", job.name(), InternalErrors.report(listener, job.explain(failure)));
        } finally {
            end(watch, job, wake);
        }
    }

    private synchronized long begin(Watch watch) {
        watch.queued = false;
        if (watch.wake != null) {
            watch.wake.cancel(false);
            watch.wake = null;
        }
        return watch.commits;
    }

    private synchronized void end(Watch watch, MaintenanceContext job, long wakeNanos) {
        if (watch.queued) {
            return;
        }
        if (wakeNanos <= LATEST_WAKE_NANOS && !closed) {
            watch.wake = thread.schedule(() -> queue(watch, job), wakeNanos, TimeUnit.NANOSECONDS);
        } else {
            watch.job = null;
        }
    }

    private void warnOfSnapshots(MaintenanceContext job) {
        TableVersion version = job.table().current();
        if (version == null || version.metadata().snapshots().size() <= SnapshotRetention.USUAL_MAX_SNAPSHOTS) {
            return;
        }
        TableMetadata table = version.metadata();
        boolean nobodyExpires = !job.isManaged(table)
                && !job.table().client().maintainsTables(table)
                && job.options().maxSnapshotAge() == null
                && job.options().maxSnapshots() == null;
        if (nobodyExpires && warned.add(table.location())) {
            listener.snapshotsPileUp(job.name(), table.snapshots().size());
        }
    }

    /** Gives what is due a few seconds, so that a process that commits once and ends still keeps its tables. */
    @Override
    public void close() {
        synchronized (this) {
            watches.values().stream().flatMap(all -> all.values().stream()).forEach(watch -> {
                if (watch.job != null) {
                    queue(watch, watch.job);
                }
            });
            closed = true;
        }
        thread.shutdown();
        try {
            if (!thread.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS)) {
                thread.shutdownNow();
                thread.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS);
            }
        } catch (InterruptedException gaveUp) {
            thread.shutdownNow();
            Thread.currentThread().interrupt();
        }
    }
}
