package io.cameliceberg.internal.maintenance;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.CommitFiles;
import io.cameliceberg.internal.rewrite.FileRewriter;
import io.cameliceberg.internal.rewrite.PositionDeletes;
import io.cameliceberg.internal.rewrite.RowMoves;
import io.cameliceberg.internal.table.TableVersion;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.jspecify.annotations.Nullable;

/** Rewrites small files and those with deletes, one commit at a time, and adds up what it has done. */
final class Compaction {
    private static final Duration CLAIM_LEAST = Duration.ofSeconds(30);
    private static final long CLAIM_BYTES_PER_SECOND = 1 << 20;
    private static final int MAX_LOST_ROUNDS = 3;
    private static final long CLAIM_POLL_MILLIS = 250;

    enum Outcome {
        /** What was due is committed. */
        DONE,
        /** A commit was made or files were set aside, and more is due. */
        PARTLY_DONE,
        /** Nothing was worth rewriting, or rewriting did not help. */
        NO_USE,
        /** Another writer is compacting the table. */
        CLAIMED,
        /** The files changed in a way that could not be followed. The new ones are deleted. */
        LOST
    }

    private final MaintenanceContext job;
    private final CompactionClaim claim;
    private final SkippedFiles skipped;
    private final Map<String, Long> counts = new LinkedHashMap<>();
    private @Nullable Long snapshotId;
    private Duration rewriting = Duration.ZERO;

    Compaction(MaintenanceContext job) {
        this(job, new SkippedFiles());
    }

    Compaction(MaintenanceContext job, SkippedFiles skipped) {
        this.skipped = skipped;
        this.job = job;
        this.claim = new CompactionClaim(job);
        Stream.of(
                        "dataFilesRemoved",
                        "dataFilesAdded",
                        "deleteFilesRemoved",
                        "deleteFilesAdded",
                        "rowsWritten",
                        "bytesWritten",
                        "manifestsMerged")
                .forEach(name -> counts.put(name, 0L));
    }

    Map<String, Long> counts() {
        return counts;
    }

    /** Of the last commit of files. */
    @Nullable
    Long snapshotId() {
        return snapshotId;
    }

    /** The time that went on reading and writing files, and not on waiting for the catalog or for other writers. */
    Duration rewriting() {
        return rewriting;
    }

    /** Does all that there is to do. It waits for another writer who is at it. */
    void runAsked() throws InterruptedException {
        int lost = 0;
        for (Outcome outcome = Outcome.PARTLY_DONE; outcome != Outcome.DONE && outcome != Outcome.NO_USE; ) {
            TableVersion table = job.load();
            Snapshot head = branchHead(table.metadata());
            if (head == null) {
                return;
            }
            outcome = claim.isAnothers(table.metadata())
                    ? Outcome.CLAIMED
                    : round(new CompactionPlanner(
                            job, new CompactionPolicy(job, table.metadata(), true), skipped, table, head));
            if (outcome == Outcome.CLAIMED) {
                Thread.sleep(ThreadLocalRandom.current().nextLong(CLAIM_POLL_MILLIS, 4 * CLAIM_POLL_MILLIS));
            } else if (outcome == Outcome.LOST && ++lost == MAX_LOST_ROUNDS) {
                throw job.failure(
                        ErrorCode.COMMIT_CONFLICT, "other writers replaced its files each time. Compact it later.");
            }
        }
        mergeManifests(job.load(), true);
        skipped.takeRefusal().ifPresent(refusal -> {
            throw refusal;
        });
    }

    private @Nullable Snapshot branchHead(TableMetadata table) {
        String branch = job.options().commit().branch();
        SnapshotRef ref = table.ref(branch);
        if (ref == null ? !branch.equals(SnapshotRef.MAIN_BRANCH) : ref.isTag()) {
            throw job.failure(ErrorCode.INVALID_OPTION, "it has no branch " + branch + ". Check the option branch.");
        }
        return job.head(table);
    }

    void mergeManifests(TableVersion table, boolean asked) {
        count("manifestsMerged", new ManifestMerge(job, asked).run(table));
    }

    Outcome round(CompactionPlanner survey) {
        if (!survey.findsWork()) {
            return Outcome.NO_USE;
        }
        try {
            TableVersion table = claim.take(CLAIM_LEAST.plusSeconds(survey.bytes() / CLAIM_BYTES_PER_SECOND));
            Snapshot head = table == null ? null : job.head(table.metadata());
            if (table == null || head == null) {
                return table == null ? Outcome.CLAIMED : Outcome.LOST;
            }
            CompactionPlanner.Plan plan = survey.plan(table, head);
            return plan.groups().isEmpty() && !survey.hasIdleDeletes()
                    ? Outcome.NO_USE
                    : replaceOrSkip(table, head, plan);
        } finally {
            claim.end();
        }
    }

    private Outcome replaceOrSkip(TableVersion table, Snapshot head, CompactionPlanner.Plan plan) {
        try {
            return replace(table, head, plan);
        } catch (IcebergException failure) {
            if (failure.code() != ErrorCode.UNREADABLE_FILE) {
                throw failure;
            }
            List<FileScanTask> tasks =
                    plan.groups().stream().flatMap(List::stream).toList();
            skipped.findAmong(tasks, rewriter(table));
            if (tasks.stream().noneMatch(skipped::contains)) {
                throw failure;
            }
            return Outcome.PARTLY_DONE;
        }
    }

    private Outcome replace(TableVersion table, Snapshot head, CompactionPlanner.Plan plan) {
        long start = System.nanoTime();
        Map<String, CompactionEdit.Source> sources = new LinkedHashMap<>();
        for (FileScanTask task : plan.groups().stream().flatMap(List::stream).toList()) {
            PositionDeleteIndex deleted = PositionDeletes.read(table.io(), task.file(), task.deletes());
            sources.put(task.file().location(), new CompactionEdit.Source(task, deleted));
        }
        try (RowMoves moves = new RowMoves(job.options().files().spillDirectory())) {
            List<DataFile> files = rewrite(table, plan, moves);
            rewriting = rewriting.plusNanos(System.nanoTime() - start);
            CompactionEdit replacement = new CompactionEdit(job, claim, head, sources, moves);
            Append append = new Append(table.metadata().uuid(), files, null);
            Long committed = job.table().commitUpkeep(job.options().commit(), append, replacement);
            if (committed == null) {
                return sources.isEmpty() ? Outcome.NO_USE : Outcome.LOST;
            }
            snapshotId = committed;
            count("dataFilesRemoved", sources.size());
            count("dataFilesAdded", files.size());
            count("deleteFilesRemoved", replacement.deleteFilesRemoved());
            count("deleteFilesAdded", replacement.deleteFilesAdded());
            count("rowsWritten", files.stream().mapToLong(DataFile::recordCount).sum());
            count(
                    "bytesWritten",
                    files.stream().mapToLong(DataFile::fileSizeInBytes).sum());
            int specId = table.metadata().defaultSpecId();
            boolean helped = files.size() < sources.size()
                    || replacement.deleteFilesRemoved() > 0
                    || sources.values().stream()
                            .map(CompactionEdit.Source::task)
                            .anyMatch(task ->
                                    !task.deletes().isEmpty() || task.file().specId() != specId);
            return !helped ? Outcome.NO_USE : plan.isPartial() ? Outcome.PARTLY_DONE : Outcome.DONE;
        }
    }

    private FileRewriter rewriter(TableVersion table) {
        return new FileRewriter(job.name(), table, job.options().files(), bytes -> bytes <= job.memoryBytes() / 2);
    }

    private List<DataFile> rewrite(TableVersion table, CompactionPlanner.Plan plan, RowMoves moves) {
        FileRewriter rewriter = rewriter(table);
        // Rows from partitions of an old spec may meet in the same new one.
        Map<Integer, List<FileScanTask>> byWriter = new LinkedHashMap<>();
        for (List<FileScanTask> group : plan.groups()) {
            boolean staysPut = group.get(0).file().specId() == table.metadata().defaultSpecId();
            byWriter.computeIfAbsent(staysPut ? byWriter.size() : -1, any -> new ArrayList<>())
                    .addAll(group);
        }
        List<DataFile> files = new ArrayList<>();
        try {
            byWriter.values().forEach(tasks -> files.addAll(rewriter.rewrite(tasks, moves)));
            return files;
        } catch (RuntimeException | Error failure) {
            CommitFiles.delete(
                    table.io(), files.stream().map(DataFile::location).toList());
            throw failure;
        }
    }

    private void count(String name, long more) {
        counts.merge(name, more, Long::sum);
    }
}
