package io.cameliceberg.internal.read;

import io.cameliceberg.internal.read.Query.Selection;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.Pruning;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** What one partition of a snapshot holds, for {@code describe}. Memory follows the number of partitions, not of files. */
final class PartitionTotals {
    private static final Schema POSITIONS = new Schema(MetadataColumns.ROW_POSITION);

    /** As many as a read returns. */
    long rows;

    long files;

    /** Of the data files, with their deleted rows. */
    long bytes;

    /** The value of each partition field, by its name. */
    final Map<String, @Nullable Object> values;

    /** Of the commits that brought its rows. */
    final SortedSet<Long> sequenceNumbers = new TreeSet<>();

    private PartitionTotals(Map<String, @Nullable Object> values) {
        this.values = values;
    }

    /** In the order of the specs, and then of the partitions' values. */
    static List<PartitionTotals> of(TableState state) throws IOException {
        Selection all = new Selection(
                Pruning.NO_FILTER, state.schema().asStruct(), state.schema().asStruct());
        Map<Integer, Map<StructLike, PartitionTotals>> bySpec = new TreeMap<>();
        ScanPlan plan = ScanPlan.whole(state, all);
        try (CloseableIterable<FileScanTask> tasks = plan.files().get()) {
            for (FileScanTask task : tasks) {
                PartitionSpec spec = task.spec();
                PartitionTotals totals = bySpec.computeIfAbsent(spec.specId(), any -> new TreeMap<>(order(spec)))
                        .computeIfAbsent(
                                task.file().partition(), partition -> new PartitionTotals(values(spec, partition)));
                totals.rows += liveRows(task, state, plan);
                totals.files++;
                totals.bytes += task.file().fileSizeInBytes();
                if (task.file().fileSequenceNumber() != null) {
                    totals.sequenceNumbers.add(task.file().fileSequenceNumber());
                }
            }
        }
        // A server's plan ends early, and quietly, when its reader is interrupted.
        if (Thread.currentThread().isInterrupted()) {
            throw new IOException("Interrupted while planning");
        }
        List<PartitionTotals> partitions =
                bySpec.values().stream().flatMap(spec -> spec.values().stream()).toList();
        Snapshot head = state.snapshot();
        if (head != null && !state.loaded().isPlannedByServer()) {
            Table table = state.loaded().table();
            for (Snapshot snapshot : SnapshotUtil.ancestorsOf(head.snapshotId(), table::snapshot)) {
                if (DataOperations.REPLACE.equals(snapshot.operation())) {
                    lookThrough(snapshot, table, partitions);
                }
            }
        }
        return partitions;
    }

    /** Puts the commits whose files a compaction or a retype has rewritten in its place, unless it repartitioned them. */
    private static void lookThrough(Snapshot rewrite, Table table, List<PartitionTotals> partitions) {
        Map<Map<String, @Nullable Object>, PartitionTotals> rewritten = new HashMap<>();
        partitions.stream()
                .filter(totals -> totals.sequenceNumbers.contains(rewrite.sequenceNumber()))
                .forEach(totals -> rewritten.put(totals.values, totals));
        if (rewritten.isEmpty()) {
            return;
        }
        for (DataFile file :
                SnapshotChanges.builderFor(table).snapshot(rewrite).build().removedDataFiles()) {
            PartitionSpec spec = Objects.requireNonNull(table.specs().get(file.specId()));
            PartitionTotals totals = rewritten.get(values(spec, file.partition()));
            if (totals != null && file.fileSequenceNumber() != null) {
                totals.sequenceNumbers.remove(rewrite.sequenceNumber());
                totals.sequenceNumbers.add(file.fileSequenceNumber());
            }
        }
    }

    /** A field whose column has been dropped has no type, and counts for nothing. */
    private static Comparator<StructLike> order(PartitionSpec spec) {
        Comparator<StructLike> order = Comparator.comparingInt(StructLike::size);
        for (int position : knownFields(spec)) {
            Type.PrimitiveType type = typeOf(spec, position).asPrimitiveType();
            order = order.thenComparing(
                    partition -> partition.get(position, Object.class),
                    Comparator.nullsFirst(Comparators.<Object>forType(type)));
        }
        return order;
    }

    private static Map<String, @Nullable Object> values(PartitionSpec spec, StructLike partition) {
        Map<String, @Nullable Object> values = new RowMap<>(spec.fields().size());
        for (int position : knownFields(spec)) {
            PartitionField field = spec.fields().get(position);
            values.put(
                    field.name(),
                    value(field.transform(), typeOf(spec, position), partition.get(position, Object.class)));
        }
        return values;
    }

    /** Numbers and booleans stay as they are. Anything else is text, such as {@code 2026-03} for a month. */
    @SuppressWarnings("unchecked")
    private static @Nullable Object value(Transform<?, ?> transform, Type type, @Nullable Object stored) {
        if (stored == null) {
            return null;
        }
        String text = ((Transform<?, Object>) transform).toHumanString(type, stored);
        return !(stored instanceof CharSequence) && text.equals(stored.toString()) ? stored : text;
    }

    private static int[] knownFields(PartitionSpec spec) {
        return IntStream.range(0, spec.fields().size())
                .filter(position -> !spec.fields().get(position).transform().isVoid()
                        && spec.schema().findField(spec.fields().get(position).sourceId()) != null)
                .toArray();
    }

    private static Type typeOf(PartitionSpec spec, int position) {
        return spec.partitionType().fields().get(position).type();
    }

    private static long liveRows(FileScanTask task, TableState state, ScanPlan plan) throws IOException {
        if (task.deletes().isEmpty()) {
            return task.file().recordCount();
        }
        if (ContentFileUtil.containsSingleDV(task.deletes())) {
            return task.file().recordCount() - task.deletes().get(0).recordCount();
        }
        long count = 0;
        try (CloseableIterable<Record> rows = new DataFileReader(
                        state.loaded().name(), state.loaded().table(), plan.io().get())
                .read(task, POSITIONS)) {
            for (Iterator<Record> each = rows.iterator(); each.hasNext(); each.next()) {
                count++;
            }
        }
        return count;
    }
}
