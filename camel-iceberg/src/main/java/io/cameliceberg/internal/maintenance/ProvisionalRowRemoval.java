package io.cameliceberg.internal.maintenance;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.rewrite.PositionDeletes;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.ExtraColumns;
import io.cameliceberg.internal.scan.FileTasks;
import io.cameliceberg.internal.table.MirroredSources;
import io.cameliceberg.internal.table.ProvisionalRows;
import io.cameliceberg.internal.table.TableVersion;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.DeleteFileSet;
import org.jspecify.annotations.Nullable;

/**
 * Removes the {@link ProvisionalRows} that an earlier try of a load has left, in one commit.
 *
 * <p>Usually their files are still in the table, and are dropped unread. A retype, or another engine's compaction, may
 * have copied some of the rows into files that hold other rows too. The table's history then shows the files that they
 * came from, and for each of their rows one equal row is deleted. A row that another writer has changed since equals
 * none, and stays.
 */
final class ProvisionalRowRemoval implements Edit {
    /** The heap of a row's digest in a map. */
    private static final int DIGEST_BYTES = 100;

    private final MaintenanceContext context;
    private final ProvisionalRows.Load load;
    private final String branch;

    // What the latest attempt to commit has found.
    private @Nullable ProvisionalRows mark;
    private final List<FileScanTask> dropped = new ArrayList<>();
    private PositionDeletes.Change deletes = new PositionDeletes.Change(List.of(), List.of());

    ProvisionalRowRemoval(MaintenanceContext context, ProvisionalRows.Load load) {
        this.context = context;
        this.load = load;
        this.branch = context.options().commit().branch();
    }

    Map<String, Long> run() {
        Append noFiles = new Append(context.load().metadata().uuid(), List.of(), null);
        context.table().commitMaintenance(context.options().commit(), noFiles, this);
        return Map.of("filesRemoved", (long) dropped.size());
    }

    /** Notes the mark, which {@link #redefine} then replaces. */
    @Override
    public @Nullable String conflict(TableMetadata table) {
        mark = load.markIn(table, branch);
        return null;
    }

    @Override
    public TableMetadata redefine(TableMetadata table) {
        ProvisionalRows earlier = load.markIn(table, branch);
        Set<String> sources = earlier == null ? Set.of() : MirroredSources.ofAttempt(table, earlier.attempt());
        return load.startedIn(
                TableMetadata.buildFrom(table).removeProperties(sources).build(), branch);
    }

    /** It commits even if no row goes. The branch then moves, so that no request of the earlier try can still land. */
    @Override
    public boolean prepare(TableVersion version, List<Append> appends) {
        ProvisionalRows earlier = mark;
        dropped.clear();
        deletes = new PositionDeletes.Change(List.of(), List.of());
        if (earlier == null || earlier.attempt().equals(load.attempt())) {
            return false;
        }
        Snapshot head = context.head(version.metadata());
        if (head != null && !earlier.commits().isEmpty()) {
            boolean isWholeTable = earlier.isWholeTableAt(head, version.metadata());
            List<FileScanTask> later = new ArrayList<>();
            context.forEachFile(version, head, task -> {
                if (isWholeTable || earlier.hasFile(task.file())) {
                    dropped.add(task);
                } else if (Objects.requireNonNullElse(task.file().fileSequenceNumber(), 0L) > earlier.since()) {
                    later.add(task);
                }
            });
            if (!isWholeTable && dropped.size() < earlier.files()) {
                deletes = deleteEqualRows(version, rewrittenFiles(version, head, earlier), later);
            }
        }
        return true;
    }

    /** The load's files whose rows other writers have copied, each with the deletes that it had by then. */
    private List<FileScanTask> rewrittenFiles(TableVersion version, Snapshot head, ProvisionalRows earlier) {
        Table table = version.asTable(context.name());
        List<FileScanTask> rewritten = new ArrayList<>();
        long found = dropped.size();
        for (Snapshot snapshot = head; found < earlier.files() && snapshot.sequenceNumber() > earlier.since(); ) {
            Snapshot parent = snapshot.parentId() == null ? null : table.snapshot(snapshot.parentId());
            if (parent == null) {
                throw cannotTell();
            }
            Set<String> removed = new HashSet<>();
            for (DataFile file :
                    SnapshotChanges.builderFor(table).snapshot(snapshot).build().removedDataFiles()) {
                if (earlier.hasFile(file)) {
                    removed.add(file.location());
                }
            }
            found += removed.size();
            boolean copiesRows = !earlier.hasCommit(snapshot.sequenceNumber())
                    && MaintenanceContext.total(snapshot, SnapshotSummary.ADDED_FILES_PROP, 0) > 0;
            if (copiesRows && !removed.isEmpty()) {
                context.forEachFile(version, parent, task -> {
                    if (removed.contains(task.file().location())) {
                        rewritten.add(task);
                    }
                });
            }
            snapshot = parent;
        }
        return rewritten;
    }

    private IcebergException cannotTell() {
        return new IcebergException(
                ErrorCode.HISTORY_CHANGED,
                "Cannot remove the rows of an interrupted snapshot from " + context.name() + ": they were rewritten"
                        + " together with other rows, and the history that would tell them apart has expired. Delete"
                        + " this source's rows yourself, remove the table property " + load.property(branch)
                        + ", and start the route again.");
    }

    /** Takes as many passes over the files as the digests of the rows need to fit in memory. */
    private PositionDeletes.Change deleteEqualRows(
            TableVersion version, List<FileScanTask> originals, List<FileScanTask> copies) {
        DataFileReader reader = new DataFileReader(version.asTable(context.name()));
        Schema schema = version.metadata().schema();
        Schema withPositions = ExtraColumns.withPositions(schema);
        int columns = schema.columns().size();
        long rows =
                originals.stream().mapToLong(task -> task.file().recordCount()).sum();
        long passes = rows == 0 ? 0 : 1 + ((rows * DIGEST_BYTES) / context.memoryBytes());
        PositionDeletes positions = new PositionDeletes(version);
        for (long pass = 0; pass < passes; pass++) {
            long share = pass;
            Map<UUID, Integer> counts = new HashMap<>();
            for (FileScanTask task : originals) {
                context.checkNotStopped();
                FileTasks.forEach(reader.read(task, schema), row -> {
                    UUID digest = digest(row, columns);
                    if (Math.floorMod(digest.getLeastSignificantBits(), passes) == share) {
                        counts.merge(digest, 1, Integer::sum);
                    }
                });
            }
            for (FileScanTask task : copies) {
                context.checkNotStopped();
                FileTasks.forEach(
                        reader.read(task, withPositions),
                        row -> counts.computeIfPresent(digest(row, columns), (digest, count) -> {
                            positions.in(task).delete((Long) row.get(columns));
                            return count == 1 ? null : count - 1;
                        }));
            }
        }
        return positions.write();
    }

    private static UUID digest(Record row, int columns) {
        StringBuilder text = new StringBuilder();
        for (int column = 0; column < columns; column++) {
            spell(row.get(column), text);
        }
        return UUID.nameUUIDFromBytes(text.toString().getBytes(StandardCharsets.UTF_8));
    }

    /** Appends a text that no other value of the same type gives. */
    private static void spell(@Nullable Object value, StringBuilder text) {
        text.append('(');
        if (value instanceof Record struct) {
            for (int field = 0; field < struct.size(); field++) {
                spell(struct.get(field), text);
            }
        } else if (value instanceof Map<?, ?> map) {
            spell(map.keySet(), text);
            spell(map.values(), text);
        } else if (value instanceof Collection<?> list) {
            text.append('#');
            list.forEach(element -> spell(element, text));
        } else if (value instanceof ByteBuffer bytes) {
            spell(ByteBuffers.toByteArray(bytes), text);
        } else if (value != null) {
            String plain = value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value.toString();
            text.append(plain.length()).append(':').append(plain);
        }
        text.append(')');
    }

    @Override
    public SnapshotUpdate<?> update(Table table, List<DataFile> none) {
        if (dropped.isEmpty() && deletes.added().isEmpty()) {
            return table.newFastAppend();
        }
        DeleteFileSet obsolete = DeleteFileSet.of(deletes.replaced());
        RowDelta update = table.newRowDelta();
        for (FileScanTask task : dropped) {
            update.removeRows(task.file());
            task.deletes().stream().filter(ContentFileUtil::isFileScoped).forEach(obsolete::add);
        }
        obsolete.forEach(update::removeDeletes);
        deletes.added().forEach(update::addDeletes);
        return update.validateFromSnapshot(table.snapshot(branch).snapshotId());
    }

    @Override
    public Set<String> files() {
        return deletes.locations();
    }
}
