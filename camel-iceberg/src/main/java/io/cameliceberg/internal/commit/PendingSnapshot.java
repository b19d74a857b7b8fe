package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.table.CompactionLog;
import io.cameliceberg.internal.table.ManifestWorkers;
import io.cameliceberg.internal.table.SchemaCompatibility;
import io.cameliceberg.internal.table.TableVersion;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** The appends of one commit, less those that turn out to be duplicates or fenced. */
final class PendingSnapshot {
    private final CommitOptions options;
    private final List<Append> appends;
    private final Edit edit;
    private final Set<String> editFiles = new HashSet<>();
    private final Set<Integer> duplicates = new HashSet<>();
    private final Set<Integer> fenced = new HashSet<>();
    private boolean isMoot;

    PendingSnapshot(CommitOptions options, List<Append> appends, Edit edit) {
        this.edit = edit;
        this.options = options;
        this.appends = appends;
    }

    boolean areFor(TableMetadata table) {
        // A v1 table may have no UUID until its next commit, which can be ours.
        return appends.stream()
                .allMatch(append ->
                        append.tableUuid() == null || append.tableUuid().equals(table.uuid()));
    }

    void leaveOutInvalid(String name, TableMetadata table) {
        isMoot = false;
        dropDuplicates(table);
        dropFenced(name, table);
        dropFencedByPosition(name, table);
    }

    /** Fits the edit to the table, or returns why the appends cannot land there any more. */
    @Nullable
    String prepare(TableVersion table) {
        List<Append> valid = select(false).toList();
        String misfit = valid.isEmpty() ? null : edit.misfit(table.metadata());
        misfit = misfit == null ? FileMarks.conflict(table.metadata(), marks()) : misfit;
        if (valid.isEmpty() || misfit != null) {
            return misfit;
        }
        TableMetadata defined = edit.before(table.metadata());
        misfit = valid.stream()
                .flatMap(append -> append.schemas().stream())
                .distinct()
                .map(schema -> SchemaCompatibility.misfit(schema, defined.schema()))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        if (misfit == null) {
            isMoot = !edit.prepare(new TableVersion(defined, table.io(), table.locations()), valid);
            editFiles.addAll(edit.files());
        }
        return misfit;
    }

    /** Whether the edit found nothing to do. */
    boolean isMoot() {
        return isMoot;
    }

    boolean hasFenced() {
        return !fenced.isEmpty();
    }

    void fenceAll() {
        IntStream.range(0, appends.size())
                .filter(index -> appends.get(index).movesSource())
                .forEach(fenced::add);
    }

    private void dropDuplicates(TableMetadata table) {
        long now = System.currentTimeMillis();
        Set<String> seen = new HashSet<>();
        for (int index = 0; index < appends.size(); index++) {
            IdempotencyKey key = appends.get(index).key();
            if (key != null
                    && (!seen.add(key.value())
                            || IdempotencyKeys.hasLanded(table, options.branch(), key.value(), now))) {
                duplicates.add(index);
            }
        }
    }

    /** Each append follows the table or an earlier one of this commit, so one that is fenced takes its successors along. */
    private void dropFenced(String name, TableMetadata table) {
        Map<OffsetKey, Long> offsets = new HashMap<>();
        for (int index = 0; index < appends.size(); index++) {
            List<OffsetMove> moves = appends.get(index).offsets();
            boolean follows = moves.stream()
                    .allMatch(move -> move.expected()
                            == offsets.computeIfAbsent(
                                    move.key(),
                                    key -> StoredOffsets.read(name, table, options.branch(), key)
                                            .fence()));
            if (follows && !fenced.contains(index)) {
                moves.forEach(move -> offsets.put(move.key(), move.next()));
            } else {
                fenced.add(index);
            }
        }
    }

    /** As {@link #dropFenced}. The appends of one batch have the same moves, and follow or are fenced together. */
    private void dropFencedByPosition(String name, TableMetadata table) {
        Map<String, PositionMove> made = new HashMap<>();
        for (int index = 0; index < appends.size(); index++) {
            List<PositionMove> moves = appends.get(index).positions();
            boolean follows = moves.stream().allMatch(move -> {
                PositionMove last = made.get(move.name());
                return last == null
                        ? Objects.equals(
                                move.expected(), StoredPositions.read(name, table, options.branch(), move.name()))
                        : last.equals(move) || last.next().equals(move.expected());
            });
            if (follows && !fenced.contains(index)) {
                moves.forEach(move -> made.put(move.name(), move));
            } else {
                fenced.add(index);
            }
        }
    }

    AppendResult result(@Nullable Long snapshotId) {
        return new AppendResult(snapshotId, duplicates, fenced);
    }

    boolean areAllLeftOut() {
        return select(false).findAny().isEmpty();
    }

    /** The files to commit. */
    List<DataFile> files() {
        return select(false).flatMap(append -> append.files().stream()).toList();
    }

    /** The files with rows that the table did not have. */
    List<DataFile> newRows() {
        return Stream.concat(files().stream(), edit.newRows().stream()).toList();
    }

    /** Of all the files to commit. */
    Set<String> locations() {
        Set<String> locations = new HashSet<>(edit.files());
        files().forEach(file -> locations.add(file.location()));
        return locations;
    }

    /** The locations of the files that no snapshot will hold: all of them, if nothing has landed. */
    Set<String> unusedFiles(boolean nothingLanded) {
        Set<String> unused = new HashSet<>(editFiles);
        appends.forEach(append -> append.files().forEach(file -> unused.add(file.location())));
        if (!nothingLanded && !areAllLeftOut()) {
            unused.removeAll(locations());
        }
        return unused;
    }

    /** Writes the manifests, and returns the metadata that holds the new snapshot, the offsets and the keys. */
    TableMetadata stage(StagingOperations staging, String tableName) {
        TableMetadata base = staging.current();
        staging.commit(base, withBranch(edit.before(base)));
        Table table = new BaseTable(staging, tableName, report -> {});
        SnapshotUpdate<?> update = edit.update(table, files());
        update.scanManifestsWith(ManifestWorkers.POOL);
        update.writeManifestsWith(ManifestWorkers.POOL, 1);
        // A rewrite of manifests refuses to be given a branch.
        if (!options.branch().equals(SnapshotRef.MAIN_BRANCH)) {
            update.toBranch(options.branch());
        }
        options.snapshotProperties().forEach(update::set);
        List<OffsetMove> moves =
                select(false).flatMap(append -> append.offsets().stream()).toList();
        if (!moves.isEmpty()) {
            update.set(StoredOffsets.SUMMARY, StoredOffsets.summary(moves));
        }
        update.commit();
        List<IdempotencyKey> keys =
                select(false).map(Append::key).filter(Objects::nonNull).toList();
        TableMetadata change = StoredOffsets.store(staging.current(), options.branch(), moves);
        Map<String, String> positions = new HashMap<>();
        select(false)
                .flatMap(append -> append.positions().stream())
                .forEach(move -> positions.put(move.name(), move.next()));
        change = StoredPositions.store(change, options.branch(), positions);
        change = CompactionLog.store(change, options.branch());
        long now = System.currentTimeMillis();
        change = FileMarks.store(base, change, options.branch(), marks(), now);
        return IdempotencyKeys.store(base, change, options.branch(), keys, now);
    }

    private List<MarkUpdate> marks() {
        return select(false).map(Append::marks).distinct().flatMap(List::stream).toList();
    }

    /** The library would start a new branch from the main one too, but count its summary's totals from zero. */
    private TableMetadata withBranch(TableMetadata table) {
        if (table.ref(options.branch()) != null || table.currentSnapshot() == null) {
            return table;
        }
        return TableMetadata.buildFrom(table)
                .setBranchSnapshot(table.currentSnapshot().snapshotId(), options.branch())
                .build();
    }

    private Stream<Append> select(boolean leftOut) {
        return IntStream.range(0, appends.size())
                .filter(index -> (isMoot || duplicates.contains(index) || fenced.contains(index)) == leftOut)
                .mapToObj(appends::get);
    }
}
