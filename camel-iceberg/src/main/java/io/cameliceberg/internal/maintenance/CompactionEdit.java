package io.cameliceberg.internal.maintenance;

import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.rewrite.PositionDeletes;
import io.cameliceberg.internal.rewrite.RowMoves;
import io.cameliceberg.internal.scan.FileTasks;
import io.cameliceberg.internal.table.RetypedColumns;
import io.cameliceberg.internal.table.TableVersion;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.util.DeleteFileSet;
import org.jspecify.annotations.Nullable;

/**
 * The snapshot of a compaction: it swaps the rewritten files for their sources, and keeps whatever has been deleted
 * from those since they were read.
 *
 * <p>New position deletes are carried over to the new files. Equality deletes need not be: the new files take the
 * sequence number of the snapshot that was read, so exactly the later ones apply to them. Delete files that then apply
 * to no data file are removed.
 */
final class CompactionEdit implements Edit {
    private static final PositionDeletes.Change NO_DELETES = new PositionDeletes.Change(List.of(), List.of());

    private final MaintenanceContext context;
    private final CompactionClaim claim;
    private final Snapshot read;
    private final Schema written;
    private final Map<String, Source> sources;
    private final RowMoves moves;
    private final Set<DeleteFile> removedDeletes = DeleteFileSet.create();
    private List<DataFile> removedFiles;
    private PositionDeletes.Change carried = NO_DELETES;
    private long headId;

    /** The snapshot that the files above were worked out for. They still hold if only appends have followed it. */
    private @Nullable Long computedFor;

    /**
     * @param deleted the positions that were deleted when it was read. They are kept because their delete files may
     *     expire
     */
    record Source(FileScanTask task, PositionDeleteIndex deleted) {
        long liveRows() {
            return task.file().recordCount() - (deleted.isEmpty() ? 0 : deleted.cardinality());
        }
    }

    CompactionEdit(
            MaintenanceContext context,
            CompactionClaim claim,
            Snapshot read,
            Schema written,
            Map<String, Source> sources,
            RowMoves moves) {
        this.context = context;
        this.claim = claim;
        this.read = read;
        this.written = written;
        this.sources = sources;
        this.moves = moves;
        this.removedFiles =
                sources.values().stream().map(source -> source.task().file()).toList();
        if (MaintenanceContext.total(read, SnapshotSummary.TOTAL_DELETE_FILES_PROP, 1) == 0) {
            this.computedFor = read.snapshotId();
        }
    }

    @Override
    public boolean prepare(TableVersion table, List<Append> appends) {
        Snapshot head = context.head(table.metadata());
        // A retype or an exclusion may leave some sources as they are, but our copies of them hold the old column.
        if (head == null
                || RetypedColumns.of(table.metadata())
                        .hasRetired(written, table.metadata().schema())) {
            return false;
        }
        headId = head.snapshotId();
        if (!hasOnlyAppendsSinceComputed(table.metadata(), head)) {
            computedFor = null;
            if (!compute(table, head, appends.get(0).files())) {
                return false;
            }
        }
        computedFor = headId;
        return !removedFiles.isEmpty() || !removedDeletes.isEmpty();
    }

    private boolean hasOnlyAppendsSinceComputed(TableMetadata table, Snapshot head) {
        Snapshot snapshot = head;
        while (snapshot != null && !Objects.equals(computedFor, snapshot.snapshotId())) {
            boolean appends = DataOperations.APPEND.equals(snapshot.operation()) && snapshot.parentId() != null;
            snapshot = appends ? table.snapshot(snapshot.parentId()) : null;
        }
        return snapshot != null;
    }

    private boolean compute(TableVersion table, Snapshot head, List<DataFile> targets) {
        Map<String, FileScanTask> present = new HashMap<>();
        Set<DeleteFile> needed = DeleteFileSet.create();
        context.forEachFile(table, head, task -> {
            if (sources.containsKey(task.file().location())) {
                present.put(task.file().location(), task);
            } else {
                needed.addAll(task.deletes());
            }
        });
        removedFiles = present.values().stream().map(FileScanTask::file).toList();
        removedDeletes.clear();
        boolean hasLaterEqualityDeletes = false;
        for (DeleteFile file : deleteFiles(table, head)) {
            if (isLaterEquality(file)) {
                hasLaterEqualityDeletes = true;
            } else if (!needed.contains(file)) {
                removedDeletes.add(file);
            }
        }
        Map<String, LongPredicate> deleted = new HashMap<>();
        long rows = 0;
        long rowsOfLostFiles = 0;
        for (Map.Entry<String, Source> entry : sources.entrySet()) {
            Source source = entry.getValue();
            FileScanTask now = present.get(entry.getKey());
            rows += source.liveRows();
            if (now == null) {
                // Another writer has removed or rewritten the file, so the copies of all its rows must be deleted.
                rowsOfLostFiles += source.liveRows();
                deleted.put(entry.getKey(), position -> true);
            } else if (!hasSameEqualityDeletes(source.task(), now)
                    || (hasLaterEqualityDeletes
                            && targets.stream()
                                    .anyMatch(
                                            file -> file.specId() != now.file().specId()))
                    || !findNewPositions(table, source, now, deleted)) {
                return false;
            }
        }
        boolean worthIt = rowsOfLostFiles <= rows / 2 && (!present.isEmpty() || sources.isEmpty());
        // Iceberg refuses a rewrite that adds delete files without removing any, and one that adds more rows than it
        // removes, even if the extra rows are deleted.
        if (!worthIt || records(targets) > records(removedFiles) || (!deleted.isEmpty() && removedDeletes.isEmpty())) {
            return false;
        }
        carried = carry(table, targets, moves, deleted);
        return true;
    }

    private static long records(List<DataFile> files) {
        return files.stream().mapToLong(DataFile::recordCount).sum();
    }

    private boolean isLaterEquality(DeleteFile file) {
        return file.content() == FileContent.EQUALITY_DELETES && file.dataSequenceNumber() > read.sequenceNumber();
    }

    /** False after a rollback, or if another engine has rewritten them. */
    private boolean hasSameEqualityDeletes(FileScanTask then, FileScanTask now) {
        return Objects.equals(then.file().dataSequenceNumber(), now.file().dataSequenceNumber())
                && earlierEqualityDeletes(then).equals(earlierEqualityDeletes(now));
    }

    private Set<String> earlierEqualityDeletes(FileScanTask task) {
        return task.deletes().stream()
                .filter(file -> file.content() == FileContent.EQUALITY_DELETES && !isLaterEquality(file))
                .map(DeleteFile::location)
                .collect(Collectors.toSet());
    }

    /** Returns false if a row that was left out is no longer deleted, as after a rollback. */
    private static boolean findNewPositions(
            TableVersion table, Source source, FileScanTask now, Map<String, LongPredicate> deleted) {
        if (positionDeletes(source.task()).equals(positionDeletes(now))) {
            return true;
        }
        PositionDeleteIndex positions = PositionDeletes.read(table.io(), now.file(), now.deletes());
        AtomicBoolean restored = new AtomicBoolean();
        source.deleted().forEach(position -> restored.compareAndSet(false, !positions.isDeleted(position)));
        deleted.put(now.file().location(), positions::isDeleted);
        return !restored.get();
    }

    private static Set<DeleteFile> positionDeletes(FileScanTask task) {
        return task.deletes().stream()
                .filter(file -> file.content() == FileContent.POSITION_DELETES)
                .collect(Collectors.toCollection(DeleteFileSet::create));
    }

    /** Deletes the copies of some rows of old files. Copies in other files than the targets are passed over. */
    static PositionDeletes.Change carry(
            TableVersion table, List<DataFile> targets, RowMoves moves, Map<String, LongPredicate> deleted) {
        PositionDeletes deletes = new PositionDeletes(table);
        Map<String, PositionDeleteIndex> positions = new HashMap<>();
        targets.forEach(file -> positions.put(file.location(), deletes.in(file, List.of())));
        if (!deleted.isEmpty()) {
            moves.follow(deleted, (location, position) -> {
                PositionDeleteIndex target = positions.get(location);
                if (target != null) {
                    target.delete(position);
                }
            });
        }
        return deletes.write();
    }

    static List<DeleteFile> deleteFiles(TableVersion table, Snapshot head) {
        List<DeleteFile> files = new ArrayList<>();
        for (ManifestFile manifest : head.deleteManifests(table.io())) {
            FileTasks.forEach(
                    ManifestFiles.readDeleteManifest(
                            manifest, table.io(), table.metadata().specsById()),
                    files::add);
        }
        return files;
    }

    @Override
    public SnapshotUpdate<?> update(Table table, List<DataFile> added) {
        claim.endIn(table);
        RewriteFiles rewrite = table.newRewrite().validateFromSnapshot(headId);
        if (TableUtil.formatVersion(table) > 1) {
            rewrite.dataSequenceNumber(read.sequenceNumber());
        }
        removedFiles.forEach(rewrite::deleteFile);
        removedDeletes.forEach(rewrite::deleteFile);
        added.forEach(rewrite::addFile);
        carried.added().forEach(rewrite::addFile);
        return rewrite;
    }

    @Override
    public Set<String> files() {
        return carried.locations();
    }

    int deleteFilesRemoved() {
        return removedDeletes.size();
    }

    int deleteFilesAdded() {
        return carried.added().size();
    }
}
