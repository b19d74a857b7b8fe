package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.CommitFiles;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.operation.BatchSegment;
import io.cameliceberg.internal.operation.EditFactory;
import io.cameliceberg.internal.operation.KeyIndex;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.table.TableVersion;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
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
final class UpsertEdit implements Edit {
    private final String tableName;
    private final OperationContext context;
    private final boolean equality;
    private final Map<Append, List<BatchSegment>> segments;
    private final MemoryShare memory;

    private List<ChangeBuffer> applied = List.of();
    private final Map<Integer, UpsertDelta.Reusable> reusable = new HashMap<>();
    private @Nullable UpsertDelta delta;

    private UpsertEdit(
            String tableName, OperationContext context, boolean equality, Map<Append, List<BatchSegment>> segments) {
        this.tableName = tableName;
        this.context = context;
        this.equality = equality;
        this.segments = segments;
        this.memory = context.resources().memory().shareOfCommit();
    }

    static EditFactory factory(String tableName, OperationContext context, boolean equality) {
        return segments -> new UpsertEdit(tableName, context, equality, segments);
    }

    @Override
    public TableMetadata before(TableMetadata table) {
        return equality ? EqualityDeletes.withGlobalSpec(table) : table;
    }

    @Override
    public boolean prepare(TableVersion table, List<Append> appends) {
        List<ChangeBuffer> changes = ChangeSegment.inOrder(
                appends.stream().flatMap(append -> segments.getOrDefault(append, List.of()).stream()));
        if (!changes.equals(applied)) {
            applied = changes;
            reusable.clear();
        }
        int from = changes.size() - 1;
        while (from > 0 && !changes.get(from).truncatesFirst()) {
            from--;
        }
        UpsertDelta next = workOut(table, changes.subList(from, changes.size()));
        delta = next;
        // Offsets and idempotency keys need a snapshot to be stored with, even one that changes no row.
        return !next.onlyAdds()
                || !next.addedData.isEmpty()
                || appends.stream().anyMatch(append -> append.key() != null || append.movesSource());
    }

    private UpsertDelta workOut(TableVersion table, List<ChangeBuffer> changes) {
        UpsertContext place = new UpsertContext(table.asTable(tableName), table, context.files(), memory);
        try (KeyIndex.Pass index = context.resources().keyIndex().startPass()) {
            UpsertDelta next = new UpsertDelta(
                    place,
                    context.commit().branch(),
                    index,
                    equality,
                    changes.get(0).truncatesFirst());
            try {
                for (Iterator<ChangeSlice> rounds = ChangeSlice.of(
                                changes, context.resources().memory().batchBytes());
                        rounds.hasNext(); ) {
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

    private void keepNeeded(UpsertDelta next, FileIO io) {
        Set<String> needless = new HashSet<>(next.written);
        needless.removeAll(next.needed());
        if (!needless.isEmpty()) {
            CommitFiles.delete(io, needless);
        }
        for (int round = 0; round < next.rounds.size(); round++) {
            UpsertDelta.Reusable written = next.rounds.get(round);
            if (written.data().stream().noneMatch(file -> needless.contains(file.location()))) {
                reusable.put(round, written);
            }
        }
    }

    @Override
    public SnapshotUpdate<?> update(Table table, List<DataFile> none) {
        UpsertDelta change = Objects.requireNonNull(delta);
        if (change.onlyAdds()) {
            return Edit.append(context.commit()).update(table, change.addedData);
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
        Snapshot head = SnapshotUtil.latestSnapshot(table, context.commit().branch());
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
