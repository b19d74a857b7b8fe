package io.cameliceberg.internal.maintenance;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.MaintenanceReport;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.table.TableVersion;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides, after the commits of one endpoint to one table, what upkeep is due, and runs it. Most often nothing is, which
 * it sees with no I/O. Each kind rests in proportion to the time that it took. Only upkeep's thread uses it.
 */
final class AutoMaintenance {
    private static final Logger LOG = LoggerFactory.getLogger(AutoMaintenance.class);
    static final long NO_WAKE = Long.MAX_VALUE;

    private static final Duration LEAST_EXPIRY_REST = Duration.ofMillis(500);
    private static final Duration USUAL_EXPIRY_REST = Duration.ofMinutes(1);
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final int LONG_REST = 50;
    private static final int SHORT_REST = 3;
    private static final int COMMITS_THAT_HURRY = 4;
    private static final int COMMITS_PER_SWEEP = 50;

    /** A short load would pay for merging files that it is about to outgrow, so heavy work waits for it to go on. */
    private static final Duration SETTLING = Duration.ofSeconds(30);

    private static final long HEAVY_BYTES = 8 << 20;

    private final TableListener listener;
    private final long began = System.nanoTime();
    private final Pace expiry = new Pace();
    private final Pace compaction = new Pace();
    private final Pace idleSurvey = new Pace();
    private final SkippedFiles skipped = new SkippedFiles();
    private @Nullable Long surveyed;
    private long sweptAt;
    private long wake;

    AutoMaintenance(TableListener listener) {
        this.listener = listener;
    }

    /**
     * Returns the nanoseconds after which something is due even with no further commit, or {@link #NO_WAKE}.
     *
     * @param commits all that the endpoint has made
     * @param last whether the component is stopping, so that no rest is worth waiting for
     */
    long run(MaintenanceContext job, long commits, boolean last) {
        wake = NO_WAKE;
        attempt(job, compaction, table -> compact(job, table, last));
        attempt(job, expiry, table -> expire(job, table, last));
        if (commits - sweptAt >= COMMITS_PER_SWEEP) {
            sweptAt = commits;
            sweep(job);
        }
        return wake;
    }

    private void attempt(MaintenanceContext job, Pace pace, Consumer<TableVersion> work) {
        TableVersion table = job.table().current();
        if (table == null || Thread.currentThread().isInterrupted() || (pace.hasFailed() && pace.nanosLeft() > 0)) {
            return;
        }
        try {
            work.accept(table);
        } catch (RuntimeException | Error failure) {
            IcebergException coded = InternalErrors.report(listener, job.explain(failure));
            boolean lostRace = coded.code() == ErrorCode.COMMIT_CONFLICT || coded.code() == ErrorCode.NO_SUCH_TABLE;
            if (lostRace || Thread.currentThread().isInterrupted()) {
                LOG.debug("{}", coded.getMessage());
            } else {
                pace.fail();
                listener.upkeepFailed(job.name(), coded);
            }
        }
    }

    private boolean rests(Pace pace, boolean last) {
        long left = last ? 0 : pace.nanosLeft();
        wake = left > 0 ? Math.min(wake, left) : wake;
        return left > 0;
    }

    private void expire(MaintenanceContext job, TableVersion table, boolean last) {
        SnapshotRetention retention = SnapshotRetention.of(job, table.metadata(), false);
        if (!MaintenanceContext.mayDeleteFiles(table.metadata())
                || !retention.mayExpire(table.metadata(), System.currentTimeMillis())
                || rests(expiry, last)) {
            return;
        }
        long start = System.nanoTime();
        report(job, "expireSnapshots", new SnapshotExpiry(job, retention).run(table), start);
        long millis =
                Math.max(USUAL_EXPIRY_REST.toMillis(), LONG_REST * since(start).toMillis());
        expiry.rest(Duration.ofMillis(
                Math.max(LEAST_EXPIRY_REST.toMillis(), Math.min(millis, retention.maxAgeMillis() / 2))));
    }

    private void compact(MaintenanceContext job, TableVersion table, boolean last) {
        TableMetadata metadata = table.metadata();
        Snapshot head = job.head(metadata);
        if (head == null
                || !Objects.requireNonNullElse(job.options().autoCompact(), job.isManaged(metadata))
                || !mayHaveWork(head)
                || new CompactionClaim(job).isAnothers(metadata)) {
            return;
        }
        int unseen = commitsSinceSurvey(metadata, head);
        if (unseen == 0 || rests(compaction, last) || (unseen < COMMITS_THAT_HURRY && rests(idleSurvey, last))) {
            return;
        }
        long start = System.nanoTime();
        CompactionPlanner survey =
                new CompactionPlanner(job, new CompactionPolicy(job, metadata, false), skipped, table, head);
        Duration surveying = since(start);
        idleSurvey.rest(SECOND.plus(surveying.multipliedBy(LONG_REST)));
        Duration unsettled = SETTLING.minus(since(began));
        if (survey.bytes() > HEAVY_BYTES && (last || !unsettled.isNegative())) {
            compaction.rest(unsettled);
            rests(compaction, last);
            return;
        }
        Compaction work = new Compaction(job, skipped);
        Compaction.Outcome outcome = work.round(survey);
        work.mergeManifests(Objects.requireNonNullElse(job.table().current(), table), false);
        report(job, "compact", work.counts(), start);
        // Lost races earn no rest: the busier the writers, the more there are, and the sooner the next round is due.
        // Nor does the first second, so that small files go as fast as they come.
        Duration working = work.rewriting().minus(SECOND);
        Duration rest = (working.compareTo(surveying) > 0 ? working : surveying).multipliedBy(SHORT_REST);
        if (outcome == Compaction.Outcome.NO_USE) {
            surveyed = head.snapshotId();
            pauseAfterNoUse(work, rest);
        } else {
            // Files that came meanwhile, from any writer, are this one's to look at.
            surveyed = null;
            compaction.rest(outcome == Compaction.Outcome.CLAIMED ? rest.plus(jitter()) : rest);
            wake = Math.min(wake, Math.max(0, compaction.nanosLeft()));
        }
        skipped.takeRefusal().ifPresent(refusal -> listener.upkeepFailed(job.name(), refusal));
    }

    /** Files that a rewrite has not made fewer would be rewritten again and again. */
    private void pauseAfterNoUse(Compaction work, Duration rest) {
        if (work.snapshotId() != null) {
            compaction.fail();
        } else {
            compaction.rest(rest);
        }
    }

    private static boolean mayHaveWork(Snapshot head) {
        return MaintenanceContext.total(head, SnapshotSummary.TOTAL_DATA_FILES_PROP, Long.MAX_VALUE)
                        >= CompactionPolicy.MANY_FILES
                || MaintenanceContext.total(head, SnapshotSummary.TOTAL_DELETE_FILES_PROP, 0) > 0;
    }

    /** Of all writers, up to the number that hurries. */
    private int commitsSinceSurvey(TableMetadata table, Snapshot head) {
        int commits = 0;
        for (Long id = head.snapshotId(); !id.equals(surveyed); commits++) {
            Snapshot snapshot = table.snapshot(id);
            id = snapshot == null ? null : snapshot.parentId();
            if (id == null || commits == COMMITS_THAT_HURRY) {
                return COMMITS_THAT_HURRY;
            }
        }
        return commits;
    }

    /** A store may refuse to list, and the files are few, so a failure is not worth a warning. */
    private void sweep(MaintenanceContext job) {
        TableVersion table = job.table().current();
        try {
            if (table != null
                    && job.isManaged(table.metadata())
                    && MaintenanceContext.mayDeleteFiles(table.metadata())) {
                long start = System.nanoTime();
                long deleted = MetadataJsonFiles.deleteOld(job, table);
                report(job, "expireSnapshots", Map.of("filesDeleted", deleted), start);
            }
        } catch (RuntimeException | Error failure) {
            LOG.debug(
                    "{}", InternalErrors.report(listener, job.explain(failure)).getMessage());
        }
    }

    private void report(MaintenanceContext job, String operation, Map<String, Long> counts, long start) {
        MaintenanceReport report = new MaintenanceReport(operation, counts, since(start));
        if (report.didAnything()) {
            listener.upkeepDone(job.name(), report);
        }
    }

    private static Duration jitter() {
        return Duration.ofMillis(ThreadLocalRandom.current().nextLong(SECOND.toMillis()));
    }

    private static Duration since(long nanos) {
        return Duration.ofNanos(System.nanoTime() - nanos);
    }
}
