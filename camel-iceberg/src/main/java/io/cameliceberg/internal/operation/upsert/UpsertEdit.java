package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.CommitFiles;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.operation.BatchSegment;
import io.cameliceberg.internal.operation.KeyIndex;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.operation.PreparedRows.EditFactory;
import io.cameliceberg.internal.operation.RetypedRows;
import io.cameliceberg.internal.operation.RowOwner;
import io.cameliceberg.internal.operation.RowRejecter;
import io.cameliceberg.internal.operation.UnconvertedRows;
import io.cameliceberg.internal.operation.UnconvertedRows.Refusal;
import io.cameliceberg.internal.operation.upsert.ChangeSegment.Run;
import io.cameliceberg.internal.table.DeletesByKey;
import io.cameliceberg.internal.table.MirroredSources;
import io.cameliceberg.internal.table.TableVersion;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * The snapshot of an upsert. For each attempt to commit, {@link #prepare} works out against that version of the table
 * which rows the changes replace, so the result is right whatever other writers have done meanwhile.
 *
 * <p>This is why an upsert writes its Parquet files during the commit, and an append before it: which changes become
 * rows depends on the stored rows, and on which batches the commit drops as duplicates. A retry reuses the files of the
 * attempt before wherever the same rows win again.
 *
 * <p>Changes that were buffered before a column was retyped are converted as they are applied, a slice at a time.
 */
final class UpsertEdit implements Edit {
    private final String tableName;
    private final OperationContext context;
    private final boolean equality;
    private final Map<Append, List<BatchSegment>> segments;
    private final MemoryShare memory;

    /** The changes and the schema that {@link #reusable} was written for. */
    private List<Run> applied = List.of();

    private @Nullable Schema appliedSchema;

    private final Map<Integer, UpsertDelta.Reusable> reusable = new HashMap<>();
    private @Nullable UpsertDelta delta;
    private @Nullable MirroredSources sources;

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
    public @Nullable String conflict(TableMetadata table) {
        return ChangeSegment.inOrder(segments.values().stream().flatMap(List::stream)).stream()
                .map(run -> run.changes().keyColumns)
                .distinct()
                .map(columns -> columns.conflict(table, equality))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    @Override
    public TableMetadata redefine(TableMetadata table) {
        return equality ? UpsertContext.withGlobalSpec(table) : table;
    }

    @Override
    public boolean prepare(TableVersion table, List<Append> appends) {
        List<Run> runs = ChangeSegment.inOrder(
                appends.stream().flatMap(append -> segments.getOrDefault(append, List.of()).stream()));
        Schema schema = table.metadata().schema();
        if (!runs.equals(applied) || appliedSchema == null || !appliedSchema.sameSchema(schema)) {
            applied = runs;
            appliedSchema = schema;
            reusable.clear();
        }
        int from = runs.size() - 1;
        while (from > 0 && !runs.get(from).changes().truncatesFirst()) {
            from--;
        }
        List<Run> kept = runs.subList(from, runs.size());
        sources = sourcesWith(table.metadata(), kept);
        UpsertDelta next = computeDelta(table, kept);
        delta = next;
        // Offsets and idempotency keys are stored with a snapshot, so they need one even if no row changes.
        return !next.onlyAdds()
                || !next.addedData.isEmpty()
                || appends.stream().anyMatch(append -> append.key() != null || append.movesSource());
    }

    private MirroredSources sourcesWith(TableMetadata table, List<Run> runs) {
        MirroredSources found = new MirroredSources(
                tableName,
                table,
                context.commit().branch(),
                runs.get(0).changes().truncatesFirst());
        runs.forEach(run -> run.changes().origins.forEach(origin -> found.add(origin.table(), origin.snapshot())));
        return found;
    }

    @Override
    public @Nullable MirroredSources mirroredSources() {
        return sources;
    }

    /**
     * Returns what copies a buffer for a slice. Where need be, that converts it and leaves out cancelled exchanges. This
     * first tries every such buffer, so that one failure names all exchanges with a value that does not convert.
     */
    private UnaryOperator<ChangeBuffer> copier(TableVersion version, List<Run> runs) {
        RetypedRows table = new RetypedRows(tableName, version);
        Map<KeyColumns, KeyColumns> current = new HashMap<>();
        Map<ChangeBuffer, Supplier<ChangeBuffer>> converters = new HashMap<>();
        List<Refusal> refusals = new ArrayList<>();
        for (Run run : runs) {
            KeyColumns written = run.changes().keyColumns;
            if (table.isOutdated(written.schema) || run.hasCancelled()) {
                KeyColumns now = current.computeIfAbsent(
                        written, any -> new KeyColumns(written, table, table.layout(context.files())));
                convert(run, now, table, refusals);
                converters.put(run.changes(), () -> convert(run, now, table, refusals));
            }
        }
        UnconvertedRows.throwIfAny(refusals);
        return changes -> converters.getOrDefault(changes, changes::copy).get();
    }

    private static ChangeBuffer convert(Run run, KeyColumns now, RetypedRows table, List<Refusal> refusals) {
        @Nullable RowOwner[] owners = run.ownerOfEachChange();
        IntPredicate isCancelled = change -> {
            RowOwner owner = owners[change];
            return owner != null && owner.isCancelled();
        };
        RowRejecter rejecter = run.rejecter();
        Map<@Nullable RowOwner, IcebergException> refused = new LinkedHashMap<>();
        ChangeBuffer.Misfits misfits =
                rejecter != null ? rejecter::add : (change, row, reason) -> refused.putIfAbsent(owners[change], reason);
        ChangeBuffer converted = run.changes().copyFor(now, table, isCancelled, rejecter, misfits);
        if (rejecter != null) {
            rejecter.flush();
        }
        refused.forEach((owner, reason) -> refusals.add(new Refusal(run.segment(), owner, reason)));
        return converted;
    }

    private UpsertDelta computeDelta(TableVersion table, List<Run> runs) {
        List<ChangeBuffer> changes = runs.stream().map(Run::changes).toList();
        UnaryOperator<ChangeBuffer> copier = copier(table, runs);
        UpsertContext files = new UpsertContext(table.asTable(tableName), table, context.files(), memory);
        try (KeyIndex.Pass index = context.resources().keyIndex().startPass()) {
            UpsertDelta next = new UpsertDelta(
                    files,
                    context.commit().branch(),
                    new StoredKeyReader(
                            files.table(), index, context.resources().memory()),
                    equality,
                    changes.get(0).truncatesFirst());
            try {
                for (Iterator<ChangeSlice> slices = ChangeSlice.of(
                                changes, copier, context.resources().memory().batchBytes());
                        slices.hasNext(); ) {
                    next.apply(slices.next(), reusable.get(next.slices.size()), !slices.hasNext());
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

    /** Deletes the files that later slices have emptied, and keeps the others for a retry. */
    private void keepNeeded(UpsertDelta next, FileIO io) {
        Set<String> unused = new HashSet<>(next.written);
        unused.removeAll(next.needed());
        if (!unused.isEmpty()) {
            CommitFiles.delete(io, unused);
        }
        for (int slice = 0; slice < next.slices.size(); slice++) {
            UpsertDelta.Reusable written = next.slices.get(slice);
            if (written.data().stream().noneMatch(file -> unused.contains(file.location()))) {
                reusable.put(slice, written);
            }
        }
    }

    @Override
    public SnapshotUpdate<?> update(Table table, List<DataFile> none) {
        UpsertDelta change = Objects.requireNonNull(delta);
        SnapshotUpdate<?> update = change.onlyAdds()
                ? Edit.append(context.commit()).update(table, change.addedData)
                : rowDelta(table, change);
        if (!change.onlyAdds() && !change.hasKeylessSlice && !change.foundBy.isEmpty()) {
            DeletesByKey.note(update, change.foundBy);
        }
        if (change.hasKeylessUpdateBefore) {
            update.set(UpdatePairs.SUMMARY, "true");
        }
        return update;
    }

    private RowDelta rowDelta(Table table, UpsertDelta change) {
        RowDelta update = table.newRowDelta();
        if (change.lastDeleted != null) {
            update.set(LastDeletedRow.SUMMARY, LastDeletedRow.summary(change.lastDeleted));
        }
        change.addedData.forEach(update::addRows);
        change.addedDeletes.forEach(update::addDeletes);
        change.removedData.forEach(update::removeRows);
        change.removedDeletes.forEach(update::removeDeletes);
        // Without this, Iceberg searches the whole history for conflicting deletion vectors.
        Snapshot head = SnapshotUtil.latestSnapshot(table, context.commit().branch());
        head = head == null ? table.currentSnapshot() : head;
        return head == null ? update : update.validateFromSnapshot(head.snapshotId());
    }

    @Override
    public Set<String> files() {
        return delta == null ? Set.of() : delta.needed();
    }

    @Override
    public boolean replacesByKey() {
        return delta != null
                && !delta.onlyAdds()
                && applied.stream().anyMatch(run -> !run.changes().keyColumns.isKeyless());
    }

    @Override
    public List<DataFile> newRows() {
        return delta == null ? List.of() : delta.addedData;
    }
}
