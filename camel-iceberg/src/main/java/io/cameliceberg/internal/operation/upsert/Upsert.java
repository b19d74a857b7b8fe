package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.CommitFiles;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.table.TableVersion;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * Applies changes by key. Which rows they replace is worked out anew for the version that each attempt commits against,
 * so the result is right whatever has happened to the table meanwhile.
 */
public final class Upsert implements Edit {
    /**
     * What the commits of a component work with.
     *
     * @param roundBytes about the heap that the changes take which are applied together
     */
    public record Means(KeyIndex index, MemoryShare memory, long roundBytes) {}

    private final String tableName;
    private final Function<List<Append>, List<Changes>> changesOf;
    private final boolean equality;
    private final CommitOptions commit;
    private final WriteOptions files;
    private final Means means;

    private List<Changes> applied = List.of();
    private final Map<Integer, Delta.Reusable> reusable = new HashMap<>();
    private @Nullable Delta delta;

    /** @param changesOf gives the changes that some appends stand for, in their order */
    public Upsert(
            String tableName,
            Function<List<Append>, List<Changes>> changesOf,
            boolean equality,
            CommitOptions commit,
            WriteOptions files,
            Means means) {
        this.tableName = tableName;
        this.changesOf = changesOf;
        this.equality = equality;
        this.commit = commit;
        this.files = files;
        this.means = means;
    }

    @Override
    public TableMetadata before(TableMetadata table) {
        return equality ? EqualityDeletes.withGlobalSpec(table) : table;
    }

    @Override
    public boolean prepare(TableVersion table, List<Append> appends) {
        List<Changes> changes = changesOf.apply(appends);
        if (!changes.equals(applied)) {
            applied = changes;
            reusable.clear();
        }
        int from = changes.size() - 1;
        while (from > 0 && !changes.get(from).truncatesFirst()) {
            from--;
        }
        Delta next = workOut(table, changes.subList(from, changes.size()));
        delta = next;
        // Offsets and idempotency keys need a snapshot to be stored with, even one that changes no row.
        return !next.onlyAdds()
                || !next.addedData.isEmpty()
                || appends.stream().anyMatch(append -> append.key() != null || append.movesSource());
    }

    private Delta workOut(TableVersion table, List<Changes> changes) {
        Workplace place = new Workplace(table.asTable(tableName), table, files, means.memory());
        try (KeyIndex.Pass index = means.index().startPass()) {
            Delta next = new Delta(
                    place, commit.branch(), index, equality, changes.get(0).truncatesFirst());
            try {
                for (Iterator<Round> rounds = Round.of(changes, means.roundBytes()); rounds.hasNext(); ) {
                    next.apply(rounds.next(), reusable.get(next.rounds.size()), !rounds.hasNext());
                }
                next.finish();
            } catch (RuntimeException | Error failure) {
                CommitFiles.delete(table.io(), next.written);
                throw failure;
            }
            keepNeeded(next, table.io());
            return next;
        }
    }

    private void keepNeeded(Delta next, FileIO io) {
        Set<String> needless = new HashSet<>(next.written);
        needless.removeAll(next.needed());
        if (!needless.isEmpty()) {
            CommitFiles.delete(io, needless);
        }
        for (int round = 0; round < next.rounds.size(); round++) {
            Delta.Reusable written = next.rounds.get(round);
            if (written.data().stream().noneMatch(file -> needless.contains(file.location()))) {
                reusable.put(round, written);
            }
        }
    }

    @Override
    public SnapshotUpdate<?> update(Table table, List<DataFile> none) {
        Delta change = Objects.requireNonNull(delta);
        if (change.onlyAdds()) {
            return Edit.append(commit).update(table, change.addedData);
        }
        RowDelta update = table.newRowDelta();
        if (change.lastDeleted != null) {
            update.set(LastDeletedRow.SUMMARY, LastDeletedRow.summary(change.lastDeleted));
        }
        change.addedData.forEach(update::addRows);
        change.addedDeletes.forEach(update::addDeletes);
        change.removedData.forEach(update::removeRows);
        change.removedDeletes.forEach(update::removeDeletes);
        // The library would otherwise search the whole history for rival deletion vectors.
        Snapshot head = SnapshotUtil.latestSnapshot(table, commit.branch());
        head = head == null ? table.currentSnapshot() : head;
        return head == null ? update : update.validateFromSnapshot(head.snapshotId());
    }

    @Override
    public Set<String> files() {
        return delta == null ? Set.of() : delta.needed();
    }

    @Override
    public List<DataFile> newRows() {
        return delta == null ? List.of() : delta.addedData;
    }
}
