package io.cameliceberg.internal.maintenance;

import io.cameliceberg.internal.table.TableVersion;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.util.DeleteFileSet;
import org.apache.iceberg.util.Pair;
import org.apache.iceberg.util.PartitionMap;

/** Finds the partitions that need compacting. It keeps a count for each, and no files, since most need nothing. */
final class CompactionPlanner {
    /** A file of a plan takes about this much heap. */
    private static final int TASK_BYTES = 2048;

    private static final int MAX_FILES = 4096;

    /**
     * The files to rewrite for one commit.
     *
     * @param groups each of one partition
     * @param isPartial whether more are due than one commit takes
     */
    record Plan(List<List<FileScanTask>> groups, boolean isPartial) {}

    private static final class Tally {
        int smallFiles;
        int files;
        long bytes;
        boolean folds;
    }

    private final MaintenanceContext job;
    private final CompactionPolicy policy;
    private final SkippedFiles skipped;
    private final PartitionMap<Tally> due;
    private final int onlySpec;
    private final boolean hasIdleDeletes;

    CompactionPlanner(
            MaintenanceContext job, CompactionPolicy policy, SkippedFiles skipped, TableVersion table, Snapshot head) {
        this.job = job;
        this.policy = policy;
        this.skipped = skipped;
        this.due = PartitionMap.create(table.metadata().specsById());
        // Rows that change their spec cannot be followed by equality deletes, so each such commit would undo the work.
        boolean equalityDeletes = MaintenanceContext.total(head, SnapshotSummary.TOTAL_EQ_DELETES_PROP, 0) > 0;
        this.onlySpec = equalityDeletes && !policy.isAsked() ? table.metadata().defaultSpecId() : -1;
        DeleteFileSet applying = DeleteFileSet.create();
        PartitionMap<Tally> all = PartitionMap.create(table.metadata().specsById());
        job.forEachFile(table, head, task -> {
            applying.addAll(task.deletes());
            if (isCandidate(task)) {
                Tally tally =
                        all.computeIfAbsent(task.file().specId(), task.file().partition(), Tally::new);
                tally.smallFiles += policy.isSmall(task) ? 1 : 0;
                tally.files++;
                tally.bytes += task.file().fileSizeInBytes();
                tally.folds |= policy.needsFolding(task);
            }
        });
        all.forEach((partition, tally) -> {
            if (tally.folds || tally.smallFiles >= policy.leastFiles()) {
                due.put(partition, tally);
            }
        });
        long idle = MaintenanceContext.total(head, SnapshotSummary.TOTAL_DELETE_FILES_PROP, 0) - applying.size();
        this.hasIdleDeletes = idle >= (policy.isAsked() ? 1 : CompactionPolicy.MANY_FILES);
    }

    private boolean isCandidate(FileScanTask task) {
        return (onlySpec < 0 || task.file().specId() == onlySpec)
                && policy.isCandidate(task)
                && !skipped.contains(task);
    }

    boolean findsWork() {
        return hasIdleDeletes || !due.isEmpty();
    }

    /** Whether there are enough delete files that apply to no data file for a commit of their own. */
    boolean hasIdleDeletes() {
        return hasIdleDeletes;
    }

    /** At least what one commit will read. */
    long bytes() {
        long bytes = due.values().stream().mapToLong(tally -> tally.bytes).sum();
        return Math.min(bytes, 2 * Math.min(policy.roundBytes(), Long.MAX_VALUE / 2));
    }

    /** Chooses the files, from a version that may be newer. The most crowded partitions go first. */
    Plan plan(TableVersion table, Snapshot head) {
        long room = Math.min(MAX_FILES, job.memoryBytes() / 4 / TASK_BYTES);
        PartitionMap<Map<String, FileScanTask>> candidates =
                PartitionMap.create(table.metadata().specsById());
        List<Map<String, FileScanTask>> inOrder = new ArrayList<>();
        long files = 0;
        for (Map.Entry<Pair<Integer, StructLike>, Tally> partition : due.entrySet().stream()
                .sorted(Comparator.comparingInt(entry -> -entry.getValue().files))
                .toList()) {
            if (files < room) {
                files += partition.getValue().files;
                inOrder.add(new LinkedHashMap<>());
                candidates.put(partition.getKey(), inOrder.get(inOrder.size() - 1));
            }
        }
        Set<String> listedTwice = new HashSet<>();
        job.forEachFile(table, head, task -> {
            Map<String, FileScanTask> group =
                    candidates.get(task.file().specId(), task.file().partition());
            if (group != null && group.containsKey(task.file().location())) {
                listedTwice.add(task.file().location());
            } else if (group != null && group.size() < room && isCandidate(task)) {
                group.put(task.file().location(), task);
            }
        });
        List<List<FileScanTask>> groups = new ArrayList<>();
        long bytes = 0;
        for (Map<String, FileScanTask> group : inOrder) {
            // A commit removes both entries of such a file, and a position cannot tell their rows apart.
            group.keySet().removeAll(listedTwice);
            List<FileScanTask> chosen = bytes < policy.roundBytes() ? policy.choose(group.values()) : List.of();
            if (!chosen.isEmpty()) {
                groups.add(inCommitOrder(chosen));
                bytes += chosen.stream().mapToLong(FileScanTask::length).sum();
            }
        }
        return new Plan(groups, files >= room || bytes >= policy.roundBytes());
    }

    /** Rows that came together stay together, which keeps the bounds of the row groups narrow. */
    private static List<FileScanTask> inCommitOrder(List<FileScanTask> tasks) {
        return tasks.stream()
                .sorted(Comparator.comparing(
                        task -> Objects.requireNonNullElse(task.file().dataSequenceNumber(), 0L)))
                .toList();
    }
}
