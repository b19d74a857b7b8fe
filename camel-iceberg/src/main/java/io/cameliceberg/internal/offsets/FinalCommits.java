package io.cameliceberg.internal.offsets;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.commit.TableHandle.TableChange;
import io.cameliceberg.internal.commit.ValidThrough;
import io.cameliceberg.internal.commit.ValidThrough.Progress;
import io.cameliceberg.internal.table.Ancestry;
import io.cameliceberg.internal.table.TableVersion;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings {@link ValidThrough} up to a table's last rows when the topics go quiet. The commit of those rows may have known
 * too little, as when another instance's batch was still open, and no next one follows. So it is followed by at most one
 * empty snapshot. Thread-safe.
 */
public final class FinalCommits {
    private static final Logger LOG = LoggerFactory.getLogger(FinalCommits.class);

    /** A topic that never goes quiet must not keep every table that it has ever written. */
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(10);

    /** A commit with Kafka's records. {@code executor} may block. */
    public record RowCommit(TableHandle table, CommitOptions options, long snapshotId, long time, Executor executor) {}

    private record Branch(TableHandle table, String name) {}

    private final GroupProgress group;

    @GuardedBy("this")
    private final Map<Branch, RowCommit> latest = new LinkedHashMap<>();

    FinalCommits(GroupProgress group) {
        this.group = group;
    }

    synchronized void add(RowCommit commit) {
        latest.put(new Branch(commit.table, commit.options.branch()), commit);
    }

    /** @param isFinal whether the consumer is quiet, and the whole group has landed the sample */
    void onSample(GroupProgress.Sample sample, boolean isFinal) {
        List<RowCommit> due = take(sample.time(), isFinal);
        if (!due.isEmpty()) {
            due.get(0).executor.execute(() -> due.forEach(rows -> commit(rows, Math.min(rows.time, sample.newest()))));
        }
    }

    private synchronized List<RowCommit> take(long now, boolean isFinal) {
        List<RowCommit> due = isFinal ? List.copyOf(latest.values()) : List.of();
        latest.values().removeIf(rows -> isFinal || now - rows.time > LONGEST_WAIT.toMillis());
        return due;
    }

    private void commit(RowCommit rows, long goal) {
        String name = rows.table.id().toString();
        String branch = rows.options.branch();
        CommitOptions options = new CommitOptions(branch, rows.options.retries(), false, Map.of());
        ValidThrough.Reporter reporter =
                (table, appends) -> GroupProgress.report(Set.of(group), List.of(), name, table, branch);
        Edit ifItHelps = new Edit() {
            @Override
            public boolean prepare(TableVersion version, List<Append> appends) {
                TableMetadata table = version.metadata();
                return Ancestry.of(table, branch, rows.snapshotId, 0) != Ancestry.ROLLED_BACK
                        && helps(ValidThrough.sources(table, branch), reporter.report(table, appends), goal);
            }

            @Override
            public SnapshotUpdate<?> update(Table table, List<DataFile> added) {
                return table.newFastAppend();
            }
        };
        try {
            TableVersion cached = rows.table.current();
            if (cached == null || isDone(ValidThrough.sources(cached.metadata(), branch), goal)) {
                return;
            }
            // Without another instance's last commit, the table would seem to lack records that the group has passed.
            TableVersion fresh = rows.table.refresh();
            if (fresh != null && ifItHelps.prepare(fresh, List.of())) {
                Append nothing = new Append(cached.metadata().uuid(), List.of(), null);
                TableHandle.commitMaintenance(
                        options, new TableChange(rows.table, List.of(nothing), ifItHelps, null, reporter));
            }
        } catch (RuntimeException failure) {
            LOG.info("The validThrough of {} stays as it is until the next rows. {}", name, failure.toString());
        }
    }

    /** Whether the report takes this group to the goal, or the last of the other sources. */
    private boolean helps(Map<String, Progress> stored, Map<String, Progress> report, long goal) {
        Map<String, Progress> after = new HashMap<>(stored);
        report.forEach((source, progress) -> after.merge(source, progress, Progress::max));
        return reaches(after, goal) && (!reaches(stored, goal) || (!allReach(stored, goal) && allReach(after, goal)));
    }

    private boolean isDone(Map<String, Progress> stored, long goal) {
        return reaches(stored, goal) && allReach(stored, goal);
    }

    private static boolean allReach(Map<String, Progress> sources, long goal) {
        return sources.values().stream().allMatch(source -> source.arrivedBefore() >= goal);
    }

    private boolean reaches(Map<String, Progress> sources, long goal) {
        return group.sources().stream()
                .allMatch(source -> sources.getOrDefault(source, Progress.NONE).time() >= goal);
    }
}
