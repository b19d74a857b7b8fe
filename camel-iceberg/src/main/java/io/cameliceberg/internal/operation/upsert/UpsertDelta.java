package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.operation.KeyIndex;
import io.cameliceberg.internal.operation.MissingValues;
import io.cameliceberg.internal.rewrite.PositionDeletes;
import io.cameliceberg.internal.scan.FileTasks;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.util.DataFileSet;
import org.apache.iceberg.util.DeleteFileSet;
import org.jspecify.annotations.Nullable;

/** What some changes do to one version of a table: the files that come, and those that go. It is worked out once. */
final class UpsertDelta {
    /** The files of a round that another attempt can take as they are, if the same rows win again. */
    record Reusable(BitSet rows, List<DataFile> data, List<DataFile> keys) {}

    final List<DeleteFile> addedDeletes = new ArrayList<>();
    final Set<DataFile> removedData = DataFileSet.create();
    final Set<DeleteFile> removedDeletes = DeleteFileSet.create();
    final List<Reusable> rounds = new ArrayList<>();
    List<DataFile> addedData = List.of();

    /** The locations of all that it has written itself. */
    final Set<String> written = new HashSet<>();

    /** The row that the last change so far has deleted, if the next change may need it. See {@link LastDeletedRow}. */
    RowVersion.@Nullable Stored lastDeleted;

    private final Map<PartialRow, RowFault> missing = new LinkedHashMap<>();
    private final String branch;
    private final UpsertContext place;
    private final StoredKeyReader columns;
    private final LiveFiles files;
    private final boolean writesEqualityDeletes;
    private final Map<ChangeResolver.Key, Object> deleted = new HashMap<>();

    UpsertDelta(UpsertContext place, String branch, KeyIndex.Pass index, boolean equality, boolean truncates) {
        this.place = place;
        this.branch = branch;
        this.columns = new StoredKeyReader(place.table(), index);
        this.files = new LiveFiles(place.table(), branch, columns, !equality && !truncates);
        this.writesEqualityDeletes =
                equality && !truncates && place.table().snapshots().iterator().hasNext();
        if (truncates) {
            FileTasks.forEach(FileTasks.scan(place.table(), branch), task -> {
                removedData.add(task.file());
                removedDeletes.addAll(task.deletes());
            });
        }
    }

    /** @param earlier what an earlier attempt wrote for this round */
    void apply(ChangeSlice round, @Nullable Reusable earlier, boolean isLast) {
        ChangeResolver verdicts = new ChangeResolver(round);
        files.findStored(round, verdicts);
        if (verdicts.lacksRowToRead()) {
            findLastDeleted(round, verdicts);
        }
        verdicts.play(deleted);
        verdicts.replaced().forEach(row -> row.file().going.set(row.position()));
        if (!isLast) {
            verdicts.rememberDeletes(deleted);
        }

        BitSet rows = new BitSet();
        List<RowVersion> joined = new ArrayList<>();
        for (RowVersion winner : verdicts.winners()) {
            if (winner instanceof RowVersion.Sent sent) {
                rows.set(sent.row());
            } else {
                joined.add(winner);
            }
        }
        List<DataFile> data = earlier != null && earlier.rows().equals(rows)
                ? earlier.data()
                : noted(place.write(round.keying.layout, round.changes.rows, rows));
        List<DataFile> keys = earlier != null && !earlier.keys().isEmpty()
                ? earlier.keys()
                : writesEqualityDeletes ? noted(EqualityDeletes.write(place, round)) : List.of();
        keys.forEach(file -> addedDeletes.add(EqualityDeletes.describe(
                file, round.keying.keyIds, place.version().metadata())));
        rounds.add(new Reusable(rows, data, keys));
        files.add(data);
        files.add(noted(MergedRowWriter.write(place, round, joined, columns, missing)));
        lastDeleted =
                round.keying.completesRows && !round.keying.hasFlag() ? inFile(round, verdicts.lastDeleted()) : null;
    }

    private void findLastDeleted(ChangeSlice round, ChangeResolver verdicts) {
        RowVersion.Stored row = rounds.isEmpty() ? LastDeletedRow.find(place.table(), branch) : lastDeleted;
        if (row != null) {
            columns.match(row.file().task.file(), round.keying.keyIds, round.keys, (key, position) -> {
                if (position == row.position()) {
                    verdicts.noteDeleted(key, row);
                }
            });
        }
    }

    /** A row that was changed and then deleted in one round is in no file, so it gets one. */
    private RowVersion.@Nullable Stored inFile(ChangeSlice round, @Nullable RowVersion row) {
        if (row == null || row instanceof RowVersion.Stored) {
            return (RowVersion.Stored) row;
        }
        Map<PartialRow, RowFault> incomplete = new HashMap<>();
        List<DataFile> made = noted(MergedRowWriter.write(place, round, List.of(row), columns, incomplete));
        return made.isEmpty() || !incomplete.isEmpty() ? null : files.addDeleted(made.get(0));
    }

    private List<DataFile> noted(List<DataFile> made) {
        made.forEach(file -> written.add(file.location()));
        return made;
    }

    /**
     * Writes the position deletes of all rounds.
     *
     * @throws io.cameliceberg.error.IcebergException caused by {@link MissingValues}, if rows could not be completed
     */
    void finish() {
        if (!missing.isEmpty()) {
            throw MissingValues.of(missing.entrySet().stream()
                    .map(row -> row.getKey().rejected(row.getValue()))
                    .toList());
        }
        if (lastDeleted != null) {
            files.keep(lastDeleted.file());
        }
        addedData = files.added();
        PositionDeletes deletes = new PositionDeletes(place.version());
        List<LiveFiles.File> losing = files.losing();
        for (LiveFiles.File file : losing) {
            file.going.stream().forEach(deletes.in(file.task)::delete);
        }
        PositionDeletes.Change change = deletes.write();
        written.addAll(change.locations());
        addedDeletes.addAll(change.added());
        removedDeletes.addAll(change.replaced());

        Map<String, DeleteFile> byDataFile =
                change.added().stream().collect(Collectors.toMap(DeleteFile::referencedDataFile, file -> file));
        for (LiveFiles.File file : losing) {
            List<DeleteFile> after = new ArrayList<>(file.task.deletes());
            after.removeIf(removedDeletes::contains);
            after.add(byDataFile.get(file.task.file().location()));
            columns.noteDeleted(file.task.file(), after, file.dead());
        }
    }

    boolean onlyAdds() {
        return addedDeletes.isEmpty() && removedData.isEmpty();
    }

    /** The locations of the files that the snapshot adds. */
    Set<String> needed() {
        return Stream.concat(addedData.stream(), addedDeletes.stream())
                .map(ContentFile::location)
                .collect(Collectors.toSet());
    }
}
