package io.cameliceberg.internal.maintenance;

import io.cameliceberg.internal.maintenance.Compaction.SkippedFiles;
import io.cameliceberg.internal.table.ProvisionalRows;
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

/**
 * Chooses the files to compact, in two scans. The constructor only counts the candidates of each partition, since
 * usually none needs work. {@link #plan} then collects the files of those that do.
 */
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

    private static final class PartitionStats {
        int smallFiles;
        int files;
        long bytes;
        boolean hasManyDeletes;
    }

    private final MaintenanceContext context;
    private final CompactionPolicy policy;
    private final SkippedFiles skipped;
    private final PartitionMap<PartitionStats> due;
    private final List<ProvisionalRows> provisional;
    private final int onlySpec;
    private final boolean hasDanglingDeletes;

    CompactionPlanner(
            MaintenanceContext context,
            CompactionPolicy policy,
            SkippedFiles skipped,
            TableVersion table,
            Snapshot head) {
        this.context = context;
        this.policy = policy;
        this.skipped = skipped;
        this.provisional = ProvisionalRows.besideOtherRows(table.metadata(), head);
        this.due = PartitionMap.create(table.metadata().specsById());
        // Later equality deletes cannot follow a row into another partition spec, so each would make such a rewrite
        // fail.
        boolean equalityDeletes = MaintenanceContext.total(head, SnapshotSummary.TOTAL_EQ_DELETES_PROP, 0) > 0;
        this.onlySpec =
                equalityDeletes && !policy.isOnDemand() ? table.metadata().defaultSpecId() : -1;
        DeleteFileSet applying = DeleteFileSet.create();
        PartitionMap<PartitionStats> all = PartitionMap.create(table.metadata().specsById());
        context.forEachFile(table, head, task -> {
            applying.addAll(task.deletes());
            if (isCandidate(task)) {
                PartitionStats stats =
                        all.computeIfAbsent(task.file().specId(), task.file().partition(), PartitionStats::new);
                stats.smallFiles += policy.isSmall(task) ? 1 : 0;
                stats.files++;
                stats.bytes += task.file().fileSizeInBytes();
                stats.hasManyDeletes |= policy.needsDeletesApplied(task);
            }
        });
        all.forEach((partition, stats) -> {
            if (stats.hasManyDeletes || stats.smallFiles >= policy.leastFiles()) {
                due.put(partition, stats);
            }
        });
        long dangling = MaintenanceContext.total(head, SnapshotSummary.TOTAL_DELETE_FILES_PROP, 0) - applying.size();
        this.hasDanglingDeletes = dangling >= (policy.isOnDemand() ? 1 : CompactionPolicy.MANY_FILES);
    }

    private boolean isCandidate(FileScanTask task) {
        return (onlySpec < 0 || task.file().specId() == onlySpec)
                && policy.isCandidate(task)
                && !skipped.contains(task)
                && provisional.stream().noneMatch(rows -> rows.hasFile(task.file()));
    }

    boolean hasWork() {
        return hasDanglingDeletes || !due.isEmpty();
    }

    /** Whether there are enough delete files that apply to no data file for a commit of their own. */
    boolean hasDanglingDeletes() {
        return hasDanglingDeletes;
    }

    /** An upper estimate of what one round will read. */
    long bytes() {
        long bytes = due.values().stream().mapToLong(stats -> stats.bytes).sum();
        return Math.min(bytes, 2 * Math.min(policy.roundBytes(), Long.MAX_VALUE / 2));
    }

    /** Chooses the files, from a version that may be newer. The most crowded partitions go first. */
    Plan plan(TableVersion table, Snapshot head) {
        long room = Math.min(MAX_FILES, context.memoryBytes() / 4 / TASK_BYTES);
        PartitionMap<Map<String, FileScanTask>> candidates =
                PartitionMap.create(table.metadata().specsById());
        List<Map<String, FileScanTask>> inOrder = new ArrayList<>();
        long files = 0;
        for (Map.Entry<Pair<Integer, StructLike>, PartitionStats> partition : due.entrySet().stream()
                .sorted(Comparator.comparingInt(entry -> -entry.getValue().files))
                .toList()) {
            if (files < room) {
                files += partition.getValue().files;
                inOrder.add(new LinkedHashMap<>());
                candidates.put(partition.getKey(), inOrder.get(inOrder.size() - 1));
            }
        }
        Set<String> listedTwice = new HashSet<>();
        context.forEachFile(table, head, task -> {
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
            // If a table lists a file twice, a commit removes both entries, and a position cannot tell their rows
            // apart.
            group.keySet().removeAll(listedTwice);
            List<FileScanTask> chosen = bytes < policy.roundBytes() ? policy.choose(group.values()) : List.of();
            if (!chosen.isEmpty()) {
                groups.add(inCommitOrder(chosen));
                bytes += chosen.stream().mapToLong(FileScanTask::length).sum();
            }
        }
        return new Plan(groups, files >= room || bytes >= policy.roundBytes());
    }

    /** Keeps rows in the order of their commits, which keeps the bounds of the row groups narrow. */
    private static List<FileScanTask> inCommitOrder(List<FileScanTask> tasks) {
        return tasks.stream()
                .sorted(Comparator.comparing(
                        task -> Objects.requireNonNullElse(task.file().dataSequenceNumber(), 0L)))
                .toList();
    }
}
