package io.cameliceberg.internal.read;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.copy.SourceTable;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.read.ChangeList.Change;
import io.cameliceberg.internal.read.Query.Selection;
import io.cameliceberg.internal.scan.DeleteSearch.KeyList;
import io.cameliceberg.internal.scan.ExtraColumns;
import io.cameliceberg.internal.scan.Pruning;
import io.cameliceberg.internal.scan.RecordConverter;
import io.cameliceberg.internal.table.DeletesByKey;
import io.cameliceberg.internal.table.RetypedColumns;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.iceberg.ChangelogOperation;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a tail with {@code onChange=emit}, each with its {@code _change_type}.
 *
 * <p>An append is read as by any tail. For another snapshot, {@link ChangedManifests} picks what to look at,
 * {@link SnapshotDiff} reads the rows that differ from the parent's, and {@link ChangeList} orders and pairs them. All
 * that is done before the first exchange, and the list is kept between polls. Only then are the rows converted to the
 * table's newest schema, filtered and narrowed, so none of that can move a stored position.
 *
 * <p>One thread polls at a time, and any may close the feed.
 */
final class ChangeFeed {
    private static final NestedField CHANGE_TYPE = MetadataColumns.CHANGE_TYPE;

    private record Kept(long snapshotId, ChangeList changes) {}

    private final MemoryPool memory;
    private final Path spillDirectory;
    private final ChangedManifests.PathIndex paths = new ChangedManifests.PathIndex();

    /** Null while a poll reads the list, so that it is not closed under that poll. */
    @GuardedBy("this")
    private @Nullable Kept kept;

    private volatile boolean closed;

    ChangeFeed(MemoryPool memory, Path spillDirectory) {
        this.memory = memory;
        this.spillDirectory = spillDirectory;
    }

    /** Binds the query. Its {@code select} may name {@code _change_type}, which each row gets anyway. */
    static Selection bind(Query query, TableState head) {
        Selection selection = query.withoutSelecting(CHANGE_TYPE.name(), head).bind(head, Map.of());
        NestedField own = selection.selected().caseInsensitiveField(CHANGE_TYPE.name());
        if (own != null) {
            throw head.loaded()
                    .refusal(
                            ErrorCode.INVALID_OPTION,
                            "it has a column " + own.name() + ", and onChange=emit adds one of that name to each row."
                                    + " Leave it out with select, or rename it with operation=alter.");
        }
        return selection;
    }

    /** The rows of an append, or of a whole snapshot. */
    static TailRows asInserts(ScanIterator rows) {
        return new Inserts(rows);
    }

    /** The changes of a snapshot, from the row with this number on. */
    TailRows changes(TableState state, Snapshot parent, Selection selection, long from) {
        Snapshot snapshot = Objects.requireNonNull(state.snapshot());
        Kept list = swap(null);
        if (list != null && list.snapshotId() != snapshot.snapshotId()) {
            list.changes().close();
            list = null;
        }
        try {
            if (list == null) {
                list = new Kept(snapshot.snapshotId(), compare(state.loaded(), parent, snapshot));
            }
            return new Changes(state.loaded(), list, selection, from);
        } catch (IOException | RuntimeException failure) {
            keep(list);
            throw closed
                    ? new CancellationException()
                    : state.loaded().failures().apply(failure);
        }
    }

    private static RecordConverter converterOf(LoadedTable loaded) {
        return new RecordConverter(loaded.name(), RetypedColumns.of(loaded.metadata()));
    }

    /**
     * Nothing makes a table's identifier fields unique. If a snapshot removes one row of a key and leaves another alone,
     * a target with keys would be left with none. So this looks for such rows, and if it finds any, compares again as if
     * they had been carried over.
     */
    private ChangeList compare(LoadedTable loaded, Snapshot parent, Snapshot snapshot) throws IOException {
        Schema schema = SnapshotUtil.schemaFor(loaded.table(), snapshot.snapshotId());
        Set<Integer> keyIds = schema.identifierFieldIds();
        List<ScanPlan> plans = plans(loaded, parent, snapshot, schema);
        SnapshotDiff diff = new SnapshotDiff(loaded, memory, spillDirectory, this::checkNotClosed);
        ChangeList changes = new ChangeList(schema, spillDirectory);
        try {
            try (ChangeList.Builder builder = changes.new Builder(memory)) {
                diff.compare(plans.get(0), plans.get(1), schema, builder::add);
                builder.finish(this::checkNotClosed);
            }
            KeyList deleted = changes.deletedKeys(converterOf(loaded));
            if (keyIds.isEmpty() || deleted.count() == 0 || DeletesByKey.removesWholeKeys(snapshot, keyIds)) {
                return changes;
            }
            try (ChangeList.Builder builder = changes.new Builder(memory)) {
                diff.findRows(new TableState(loaded, snapshot, schema), changes.keys(), deleted, builder::carryOver);
                if (builder.hasCarriedOver()) {
                    changes.clear();
                    diff.compare(plans.get(0), plans.get(1), schema, builder::add);
                    builder.finish(this::checkNotClosed);
                }
            }
            return changes;
        } catch (IOException | RuntimeException | Error failure) {
            changes.close();
            throw failure;
        }
    }

    private List<ScanPlan> plans(LoadedTable loaded, Snapshot parent, Snapshot snapshot, Schema schema) {
        if (loaded.isPlannedByServer()) {
            // The manifests may be out of reach, so the server lists all files of both.
            Selection all = new Selection(Pruning.NO_FILTER, schema.asStruct(), schema.asStruct());
            return List.of(
                    ScanPlan.whole(new TableState(loaded, parent, schema), all),
                    ScanPlan.whole(new TableState(loaded, snapshot, schema), all));
        }
        ChangedManifests manifests = new ChangedManifests(loaded.table(), parent, snapshot, paths);
        return List.of(manifests.plan(parent), manifests.plan(snapshot));
    }

    private void checkNotClosed() {
        if (closed) {
            throw new CancellationException();
        }
    }

    private synchronized @Nullable Kept swap(@Nullable Kept next) {
        Kept earlier = kept;
        kept = next;
        return earlier;
    }

    private void keep(@Nullable Kept list) {
        swap(list);
        if (closed) {
            discardKept();
        }
    }

    /** Frees the list of the latest snapshot, once the tail has moved on. */
    void discardKept() {
        Kept list = swap(null);
        if (list != null) {
            list.changes().close();
        }
    }

    /** A poll that is comparing snapshots then throws {@link CancellationException}. */
    void close() {
        closed = true;
        discardKept();
    }

    /** Adds {@code _change_type} to rows, as their last column. */
    private abstract static class TypedRows implements TailRows {
        private final SourceTable source;
        private final Record empty;

        TypedRows(SourceTable source) {
            this.source = source;
            this.empty = GenericRecord.create(ExtraColumns.widen(source.columns(), StructType.of(CHANGE_TYPE)));
        }

        /** Takes the first columns of the row. */
        Record withType(Record row, ChangelogOperation type) {
            Record typed = empty.copy();
            int last = typed.size() - 1;
            for (int i = 0; i < last; i++) {
                typed.set(i, row.get(i));
            }
            typed.set(last, type.name());
            return typed;
        }

        @Override
        public StructType columns() {
            return empty.struct();
        }

        @Override
        public SourceTable source() {
            return source;
        }
    }

    private static final class Inserts extends TypedRows {
        private final ScanIterator rows;

        Inserts(ScanIterator rows) {
            super(rows.source());
            this.rows = rows;
        }

        @Override
        public boolean hasNext() {
            return rows.hasNext();
        }

        @Override
        public Record next() {
            return withType(rows.next(), ChangelogOperation.INSERT);
        }

        @Override
        public @Nullable RowPosition rowPosition() {
            return rows.rowPosition();
        }

        @Override
        public void close() {
            rows.close();
        }
    }

    private final class Changes extends TypedRows {
        private final LoadedTable loaded;
        private final Kept list;
        private final ChangeList.Cursor cursor;
        private final UnaryOperator<Record> conversion;
        private final Predicate<Record> filter;
        private final UnaryOperator<Record> narrowing;

        /** The next row, or the next pair, and its number in the list. */
        private final Deque<Record> ahead = new ArrayDeque<>();

        private long number;
        private boolean isUnreadable;

        Changes(LoadedTable loaded, Kept list, Selection selection, long from) {
            super(loaded.describe(selection.selected()));
            Schema read = new Schema(selection.read().fields());
            this.loaded = loaded;
            this.list = list;
            this.cursor = list.changes().from(from);
            this.conversion = converterOf(loaded).between(list.changes().schema(), read);
            this.filter = selection.filter().on(read);
            this.narrowing = ExtraColumns.narrowing(selection.read(), selection.selected());
        }

        @Override
        public boolean hasNext() {
            try {
                while (ahead.isEmpty() && cursor.hasNext()) {
                    readAhead();
                }
            } catch (UncheckedIOException failure) {
                isUnreadable = true;
                throw loaded.failures().apply(failure);
            }
            return !ahead.isEmpty();
        }

        /** A row that an update takes out of the filter is deleted, and one that it brings in is inserted. */
        private void readAhead() {
            number = cursor.number();
            Change change = cursor.next();
            Record first = matching(change);
            if (change.type() != ChangelogOperation.UPDATE_BEFORE) {
                add(first, change.type());
                return;
            }
            Record second = matching(cursor.next());
            add(first, second == null ? ChangelogOperation.DELETE : ChangelogOperation.UPDATE_BEFORE);
            add(second, first == null ? ChangelogOperation.INSERT : ChangelogOperation.UPDATE_AFTER);
        }

        private @Nullable Record matching(Change change) {
            Record row = conversion.apply(change.row());
            return filter.test(row) ? row : null;
        }

        private void add(@Nullable Record row, ChangelogOperation type) {
            if (row != null) {
                ahead.add(withType(narrowing.apply(row), type));
            }
        }

        @Override
        public Record next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            return ahead.removeFirst();
        }

        @Override
        public int rowsThatStayTogether() {
            return ahead.size();
        }

        @Override
        public @Nullable RowPosition rowPosition() {
            return hasNext() ? RowPosition.ofChange(number) : null;
        }

        @Override
        public void close() {
            keep(list);
            if (isUnreadable) {
                discardKept();
            }
        }
    }
}
