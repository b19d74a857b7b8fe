package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.scan.FilePruning;
import io.cameliceberg.internal.scan.FileTasks;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** The data files of a table as one attempt to commit leaves them: the stored ones, its own, and the rows that go. */
final class LiveFiles {
    static final class File {
        final FileScanTask task;
        final BitSet going = new BitSet(0);
        private final BitSet deleted;

        /** One whose rows are read, whether or not they are deleted. */
        File(FileScanTask task) {
            this(task, new BitSet(0));
        }

        private File(FileScanTask task, BitSet deleted) {
            this.task = task;
            this.deleted = deleted;
        }

        /** The rows that were deleted before and those that go now. */
        BitSet dead() {
            BitSet dead = (BitSet) deleted.clone();
            dead.or(going);
            return dead;
        }
    }

    private final Table table;
    private final String branch;
    private final StoredKeyReader columns;
    private final boolean searchesStored;
    private final Map<String, FileScanTask> own = new LinkedHashMap<>();
    private final Map<String, File> touched = new LinkedHashMap<>();

    private @Nullable File kept;

    /** @param searchesStored false if the stored rows go by other means */
    LiveFiles(Table table, String branch, StoredKeyReader columns, boolean searchesStored) {
        this.table = table;
        this.branch = branch;
        this.columns = columns;
        this.searchesStored = searchesStored;
    }

    /** Tells the verdicts of every live row that has a key of the round. */
    void findStored(ChangeSlice round, ChangeResolver verdicts) {
        KeyRanges ranges = new KeyRanges(table, round);
        Object oldest = IntStream.range(0, round.count())
                .mapToObj(round::order)
                .filter(Objects::nonNull)
                .min(KeyValues::compare)
                .orElse(null);
        Consumer<FileScanTask> search = task -> {
            if (ranges.mayBeIn(task.file())) {
                search(task, round, oldest, verdicts);
            }
        };
        if (searchesStored) {
            List<String> measured = TypeUtil.getProjectedIds(round.keying.keySchema).stream()
                    .map(table.schema()::findColumnName)
                    .toList();
            FileTasks.forEach(
                    FileTasks.scan(table, branch).filter(ranges.filter()).includeColumnStats(measured), search);
        }
        own.values().forEach(search);
    }

    private void search(FileScanTask task, ChangeSlice round, @Nullable Object oldest, ChangeResolver verdicts) {
        List<int[]> found = new ArrayList<>();
        columns.match(
                task.file(), round.keying.keyIds, round.keys, (key, position) -> found.add(new int[] {key, position}));
        if (found.isEmpty()) {
            return;
        }
        File file = touched.computeIfAbsent(task.file().location(), any -> new File(task, columns.deleted(task)));
        found.removeIf(row -> file.deleted.get(row[1]) || file.going.get(row[1]));
        IntFunction<@Nullable Object> orders = position -> null;
        Integer orderId = round.keying.orderId;
        if (orderId != null && oldest != null && !found.isEmpty()) {
            NestedField order = table.schema().findField(orderId);
            Object newest = FilePruning.trustsBounds(table, order.type())
                    ? KeyValues.bound(task.file().upperBounds(), order)
                    : null;
            if (newest == null || !OrderValues.followsBounds(oldest) || KeyValues.compare(oldest, newest) < 0) {
                BitSet positions = new BitSet();
                found.forEach(row -> positions.set(row[1]));
                orders = columns.orders(task.file(), orderId, positions);
            }
        }
        for (int[] row : found) {
            verdicts.noteStored(row[0], new RowVersion.Stored(file, row[1]), orders.apply(row[1]));
        }
    }

    void add(List<DataFile> written) {
        written.forEach(file -> own.put(file.location(), FileTasks.whole(table, file)));
    }

    /** Adds a file of one row, which is deleted at once. */
    RowVersion.Stored addDeleted(DataFile written) {
        add(List.of(written));
        File file = new File(FileTasks.whole(table, written));
        file.going.set(0);
        touched.put(written.location(), file);
        return new RowVersion.Stored(file, 0);
    }

    /** Has the file committed even if none of its rows is left. */
    void keep(File file) {
        kept = file;
    }

    /** The files to commit, less those of which later rounds have left no row. */
    List<DataFile> added() {
        return own.values().stream()
                .map(FileScanTask::file)
                .filter(file -> !isEmptied(file))
                .toList();
    }

    private boolean isEmptied(DataFile added) {
        File file = touched.get(added.location());
        return file != null
                && !file.equals(kept)
                && own.containsKey(added.location())
                && file.going.cardinality() == added.recordCount();
    }

    /** The files that stay and lose rows. */
    List<File> losing() {
        return touched.values().stream()
                .filter(file -> !file.going.isEmpty() && !isEmptied(file.task.file()))
                .toList();
    }
}
