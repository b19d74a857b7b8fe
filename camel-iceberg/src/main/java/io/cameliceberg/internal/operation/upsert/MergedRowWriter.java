package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.operation.upsert.ChangeResolver.RowVersion;
import io.cameliceberg.internal.rewrite.RecordColumns;
import io.cameliceberg.internal.scan.BlockRecords;
import io.cameliceberg.internal.table.RetypedColumns;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;

/**
 * Writes the rows that are merged from a change and an earlier version: soft deletes, and Debezium's updates that leave
 * large values out. They are built as generic records of the table's present schema.
 */
final class MergedRowWriter {
    private static final int BLOCK_BYTES = 256 << 10;

    private final ChangeSlice slice;
    private final Schema schema;
    private final RetypedColumns retyped;
    private final Map<Integer, Record> changedRows = new HashMap<>();

    private final Map<PartialRow, RowFault> missing;

    private MergedRowWriter(TableMetadata table, ChangeSlice slice, Map<PartialRow, RowFault> missing) {
        this.missing = missing;

        this.slice = slice;
        this.schema = table.schema();
        this.retyped = RetypedColumns.of(table);
    }

    /** @param missing receives the rows that lack a value. If there are any, the files must not be committed */
    static List<DataFile> write(
            UpsertContext context,
            ChangeSlice slice,
            List<RowVersion> versions,
            StoredKeyReader reader,
            Map<PartialRow, RowFault> missing) {
        if (versions.isEmpty()) {
            return List.of();
        }
        MergedRowWriter rows = new MergedRowWriter(context.version().metadata(), slice, missing);
        RowBlock block = RowBlock.of(rows.schema);
        RecordColumns buffers = new RecordColumns(rows.schema, block);
        return context.write(context.layout(), writer -> {
            rows.join(versions.stream().map(RowVersion::history).toList(), reader, row -> {
                if (hasRequiredFields(row)) {
                    buffers.add(row);
                }
                if (block.dataBytes() >= BLOCK_BYTES) {
                    writer.write(block);
                }
            });
            writer.write(block);
        });
    }

    /** Stored rows may be large, so each merged row is passed on as soon as its stored row has been read. */
    private void join(List<List<RowVersion>> histories, StoredKeyReader reader, Consumer<Record> out) {
        readChangedRows(histories);
        Map<LiveFiles.File, NavigableMap<Integer, List<List<RowVersion>>>> byFile = new LinkedHashMap<>();
        for (List<RowVersion> history : histories) {
            if (history.get(0) instanceof RowVersion.Stored stored) {
                byFile.computeIfAbsent(stored.file(), any -> new TreeMap<>())
                        .computeIfAbsent(stored.position(), any -> new ArrayList<>(1))
                        .add(history);
            } else {
                out.accept(apply(history, GenericRecord.create(schema)));
            }
        }
        Schema needed = slice.keyColumns.hasSoftDelete() ? schema : unchangedColumns();
        byFile.forEach((file, rows) -> reader.forEach(file.task.file(), needed, rows.lastKey() + 1, (row, at) -> {
            for (List<RowVersion> history : rows.getOrDefault(at, List.of())) {
                out.accept(apply(history, row));
            }
        }));
    }

    private Schema unchangedColumns() {
        return new Schema(slice.changes.partial.values().stream()
                .flatMap(row -> Stream.concat(row.unchanged.stream(), row.doubtful.stream())
                        .flatMap(field -> column(row, field)))
                .distinct()
                .toList());
    }

    private Stream<Types.NestedField> column(PartialRow row, String field) {
        return Stream.ofNullable(row.columnOf(field, schema, retyped));
    }

    /** Turns those rows of the slice's block that the histories need into records. */
    private void readChangedRows(List<List<RowVersion>> histories) {
        BitSet rows = new BitSet();
        histories.stream().flatMap(List::stream).forEach(step -> {
            if (step instanceof RowVersion.Whole whole) {
                rows.set(whole.row());
            } else if (step instanceof RowVersion.Patched patched) {
                rows.set(patched.row());
            }
        });
        Iterator<Integer> indexes = rows.stream().iterator();
        BlockRecords.read(UpsertContext.select(slice.changes.rows, rows), slice.keyColumns.schema, schema)
                .forEach(row -> changedRows.put(indexes.next(), row));
    }

    private Record apply(List<RowVersion> history, Record start) {
        Record row = start;
        // For each field with no known value so far, the changes that lacked it. A later change may still supply one.
        Map<String, Map<PartialRow, RowFault>> unknown = new HashMap<>();
        for (RowVersion step : history) {
            if (step instanceof RowVersion.Whole whole) {
                row = Objects.requireNonNull(changedRows.get(whole.row()));
            } else if (step instanceof RowVersion.Patched patched) {
                row = patch(row, patched, unknown);
            } else if (step instanceof RowVersion.SoftDeleted marked) {
                row = mark(row, marked);
            }
        }
        unknown.values().forEach(missing::putAll);
        return row;
    }

    private Record patch(Record earlier, RowVersion.Patched step, Map<String, Map<PartialRow, RowFault>> unknown) {
        Record later = Objects.requireNonNull(changedRows.get(step.row())).copy();
        PartialRow partial = step.partial();
        unknown.keySet().removeIf(field -> !partial.unchanged.contains(field) && !partial.doubtful.contains(field));
        for (String field : partial.unchanged) {
            Types.NestedField column = partial.columnOf(field, schema, retyped);
            Object stored = column == null ? null : earlier.getField(column.name());
            if (column != null && stored != null) {
                later.setField(column.name(), stored);
            } else if (column != null && later.getField(column.name()) == null) {
                unknown.computeIfAbsent(field, any -> new LinkedHashMap<>()).put(partial, PartialRow.notStored(field));
            }
        }
        for (String field : partial.doubtful) {
            if (column(partial, field).anyMatch(column -> earlier.getField(column.name()) != null)) {
                unknown.computeIfAbsent(field, any -> new LinkedHashMap<>()).put(partial, PartialRow.ambiguous(field));
            }
        }
        return later;
    }

    private Record mark(Record row, RowVersion.SoftDeleted step) {
        KeyColumns keyColumns = slice.keyColumns;
        Record marked = with(row, Objects.requireNonNull(keyColumns.softDeleteId), true);
        for (int part = 0; step.earlier() == null && part < keyColumns.keyIds.size(); part++) {
            marked = with(marked, keyColumns.keyIds.get(part), slice.keyPart(step.change(), part));
        }
        Object order = slice.order(step.change());
        return order == null || keyColumns.orderId == null ? marked : with(marked, keyColumns.orderId, order);
    }

    private Record with(Record row, int fieldId, Object value) {
        return with(row, KeyedSchemas.pathTo(schema, fieldId), KeyValues.toGeneric(schema.findType(fieldId), value));
    }

    private static Record with(Record struct, List<Types.NestedField> path, Object value) {
        Types.NestedField field = path.get(0);
        Record copy = struct.copy();
        if (path.size() == 1) {
            copy.setField(field.name(), value);
        } else {
            Record inner = struct.getField(field.name()) instanceof Record known
                    ? known
                    : GenericRecord.create(field.type().asStructType());
            copy.setField(field.name(), with(inner, path.subList(1, path.size()), value));
        }
        return copy;
    }

    /**
     * The soft delete of a key that never had a row holds no other values, so a table with required columns skips it.
     */
    private static boolean hasRequiredFields(Record struct) {
        for (Types.NestedField field : struct.struct().fields()) {
            Object value = struct.getField(field.name());
            if (value == null ? field.isRequired() : value instanceof Record inner && !hasRequiredFields(inner)) {
                return false;
            }
        }
        return true;
    }
}
