package io.cameliceberg.internal.read;

import io.cameliceberg.internal.memory.ExternalSorter;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.read.Query.Selection;
import io.cameliceberg.internal.scan.BoundFilter;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.DeleteSearch;
import io.cameliceberg.internal.scan.DeleteSearch.KeyList;
import io.cameliceberg.internal.scan.DeleteSearch.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.DeleteFileSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds the stored rows that are live in only one of two snapshots. A row is here a position in a data file, so one
 * that was copied to another file is both removed and added, and {@link ChangeList} cancels the two.
 *
 * <p>One rule covers every kind of snapshot. For each data file, it takes the positions that are left by the deletes
 * that only the earlier snapshot has, and those that are left by the deletes that only the later has. A snapshot that
 * lacks the file leaves none. The positions that are in just one of the two sets have changed, unless a delete that
 * both snapshots have removes them.
 */
final class SnapshotDiff {
    /** Files are worked on in groups, so that an equality delete is read once for many. Each row takes two bits. */
    private static final long MAX_GROUP_ROWS = 16_000_000;

    private static final int MAX_GROUP_FILES = 2000;

    @FunctionalInterface
    interface RowSink {
        void accept(Record row, boolean isAdded);
    }

    /** A data file as each snapshot has it, with the deletes that only that one has, and those that both have. */
    private record ChangedFile(Target before, Target after, List<DeleteFile> sharedDeletes, boolean isRemoved) {}

    private final LoadedTable loaded;
    private final MemoryPool memory;
    private final Path spillDirectory;
    private final Runnable checkNotStopped;
    private final List<ChangedFile> group = new ArrayList<>();
    private long groupRows;

    SnapshotDiff(LoadedTable loaded, MemoryPool memory, Path spillDirectory, Runnable checkNotStopped) {
        this.loaded = loaded;
        this.memory = memory;
        this.spillDirectory = spillDirectory;
        this.checkNotStopped = checkNotStopped;
    }

    /** Passes on the rows in any order. */
    void compare(ScanPlan earlier, ScanPlan later, Schema schema, RowSink out) throws IOException {
        try (OrderedFiles before = new OrderedFiles(earlier, RowPosition.START, OrderedFiles.PAGE / 2);
                OrderedFiles after = new OrderedFiles(later, RowPosition.START, OrderedFiles.PAGE / 2)) {
            while (before.hasNext() || after.hasNext()) {
                int order = compareNext(before, after);
                addIfChanged(order <= 0 ? before.next() : null, order >= 0 ? after.next() : null);
                if (isGroupFull()) {
                    readGroup(before.io(), after.io(), schema, out);
                }
            }
            readGroup(before.io(), after.io(), schema, out);
        }
    }

    /** Passes on the snapshot's live rows that have one of these keys: those that an equality delete of them would remove. */
    void findRows(TableState state, Schema keys, KeyList list, Consumer<Record> out) throws IOException {
        Schema schema = state.schema();
        BoundFilter filter = DeleteSearch.filterFor(loaded.table(), keys, list);
        ScanPlan plan = ScanPlan.whole(state, new Selection(filter, schema.asStruct(), schema.asStruct()));
        try (OrderedFiles files = new OrderedFiles(plan, RowPosition.START, OrderedFiles.PAGE)) {
            while (files.hasNext()) {
                FileScanTask task = files.next();
                group.add(new ChangedFile(
                        new Target(task, List.of(), allRows(task)),
                        new Target(task, List.of(), allRows(task)),
                        task.deletes(),
                        false));
                groupRows += task.file().recordCount();
                if (isGroupFull() || !files.hasNext()) {
                    search(new DataFileReader(loaded.name(), loaded.table(), files.io()))
                            .clearKeys(group.stream().map(ChangedFile::after).toList(), keys, list);
                    readGroup(files.io(), files.io(), schema, (row, isAdded) -> out.accept(row));
                }
            }
        }
    }

    private boolean isGroupFull() {
        return groupRows >= MAX_GROUP_ROWS || group.size() >= MAX_GROUP_FILES;
    }

    private static int compareNext(OrderedFiles before, OrderedFiles after) throws IOException {
        if (!after.hasNext()) {
            return -1;
        }
        return before.hasNext()
                ? RowPosition.FILE_ORDER.compare(RowPosition.of(before.peek(), 0), RowPosition.of(after.peek(), 0))
                : 1;
    }

    private void addIfChanged(@Nullable FileScanTask before, @Nullable FileScanTask after) {
        Set<DeleteFile> onlyBefore = DeleteFileSet.of(before == null ? List.of() : before.deletes());
        Set<DeleteFile> onlyAfter = DeleteFileSet.of(after == null ? List.of() : after.deletes());
        List<DeleteFile> shared =
                onlyBefore.stream().filter(onlyAfter::contains).toList();
        shared.forEach(onlyBefore::remove);
        shared.forEach(onlyAfter::remove);
        if (before != null && after != null && onlyBefore.isEmpty() && onlyAfter.isEmpty()) {
            return;
        }
        FileScanTask task = Objects.requireNonNull(after == null ? before : after);
        group.add(new ChangedFile(
                new Target(task, List.copyOf(onlyBefore), allRows(before)),
                new Target(task, List.copyOf(onlyAfter), allRows(after)),
                shared,
                after == null));
        groupRows += task.file().recordCount();
    }

    private static BitSet allRows(@Nullable FileScanTask task) {
        BitSet rows = new BitSet();
        rows.set(0, task == null ? 0 : Math.toIntExact(task.file().recordCount()));
        return rows;
    }

    /** A catalog that plans the scans may give each of them credentials of its own. */
    private void readGroup(FileIO ioBefore, FileIO ioAfter, Schema schema, RowSink out) {
        DataFileReader before = new DataFileReader(loaded.name(), loaded.table(), ioBefore);
        DataFileReader after = new DataFileReader(loaded.name(), loaded.table(), ioAfter);
        search(before).clearDeleted(group.stream().map(ChangedFile::before).toList());
        search(after).clearDeleted(group.stream().map(ChangedFile::after).toList());
        List<Target> changed = new ArrayList<>();
        for (ChangedFile file : group) {
            BitSet rows = file.before().rows();
            rows.xor(file.after().rows());
            changed.add(new Target(file.after().task(), file.sharedDeletes(), rows));
        }
        search(after).clearDeleted(changed);
        for (int i = 0; i < group.size(); i++) {
            Target rows = changed.get(i);
            BitSet liveAfter = group.get(i).after().rows();
            DataFileReader reader = group.get(i).isRemoved() ? before : after;
            reader.forEachAt(rows.task(), schema, Expressions.alwaysTrue(), rows.rows(), (row, position) -> {
                checkNotStopped.run();
                out.accept(row, liveAfter.get(position));
            });
        }
        group.clear();
        groupRows = 0;
    }

    private DeleteSearch search(DataFileReader reader) {
        return new DeleteSearch(
                loaded.table(), reader, () -> new ExternalSorter(memory, spillDirectory), checkNotStopped);
    }
}
