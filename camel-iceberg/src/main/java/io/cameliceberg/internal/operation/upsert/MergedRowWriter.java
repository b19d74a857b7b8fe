package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.parquet.Compression;
import io.cameliceberg.internal.parquet.FileLayout;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.rewrite.RecordColumns;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.FileTasks;
import io.cameliceberg.internal.schema.Names;
import java.io.IOException;
import java.io.UncheckedIOException;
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
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;

/**
 * Puts together the rows that keep a part of an earlier version: soft deletes, and updates that leave large values out.
 * They are made as records of the table's present schema, so that Iceberg's reader bridges any change of it.
 */
final class MergedRowWriter {
    private static final int BLOCK_BYTES = 256 << 10;

    private final UpsertContext place;
    private final ChangeSlice round;
    private final Schema schema;
    private final Map<Integer, Record> sent = new HashMap<>();

    private final Map<PartialRow, RowFault> missing;

    private MergedRowWriter(UpsertContext place, ChangeSlice round, Map<PartialRow, RowFault> missing) {
        this.missing = missing;
        this.place = place;
        this.round = round;
        this.schema = place.table().schema();
    }

    /** @param missing gets the rows that cannot be completed. If there are any, the files must not be committed */
    static List<DataFile> write(
            UpsertContext place,
            ChangeSlice round,
            List<RowVersion> versions,
            StoredKeyReader columns,
            Map<PartialRow, RowFault> missing) {
        if (versions.isEmpty()) {
            return List.of();
        }
        MergedRowWriter rows = new MergedRowWriter(place, round, missing);
        RowBlock block = RowBlock.of(rows.schema);
        RecordColumns buffers = new RecordColumns(rows.schema, block);
        return place.write(place.layout(), writer -> {
            rows.join(versions.stream().map(RowVersion::history).toList(), columns, row -> {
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

    /** Stored rows may be large, so each goes out as soon as it has been read. */
    private void join(List<List<RowVersion>> histories, StoredKeyReader columns, Consumer<Record> out) {
        readSent(histories);
        Map<LiveFiles.File, NavigableMap<Integer, List<List<RowVersion>>>> byFile = new LinkedHashMap<>();
        for (List<RowVersion> history : histories) {
            if (history.get(0) instanceof RowVersion.Stored stored) {
                byFile.computeIfAbsent(stored.file(), any -> new TreeMap<>())
                        .computeIfAbsent(stored.position(), any -> new ArrayList<>(1))
                        .add(history);
            } else {
                out.accept(play(history, GenericRecord.create(schema)));
            }
        }
        Schema needed = round.keying.hasFlag() ? schema : unchangedColumns();
        byFile.forEach((file, rows) -> columns.forEach(file.task.file(), needed, rows.lastKey() + 1, (row, at) -> {
            for (List<RowVersion> history : rows.getOrDefault(at, List.of())) {
                out.accept(play(history, row));
            }
        }));
    }

    private Schema unchangedColumns() {
        return new Schema(round.changes.partial.values().stream()
                .flatMap(row -> Stream.concat(row.unchanged.stream(), row.doubtful.stream()))
                .distinct()
                .flatMap(this::column)
                .distinct()
                .toList());
    }

    private Stream<Types.NestedField> column(String name) {
        return Stream.ofNullable(Names.find(schema.asStruct(), name));
    }

    /** Turns the rows of the block that are needed into records, through a Parquet file in memory. */
    private void readSent(List<List<RowVersion>> histories) {
        BitSet rows = new BitSet();
        histories.stream().flatMap(List::stream).forEach(step -> {
            if (step instanceof RowVersion.Sent whole) {
                rows.set(whole.row());
            } else if (step instanceof RowVersion.Patched patched) {
                rows.set(patched.row());
            }
        });
        FileIO memory = new InMemoryFileIO();
        FileLayout layout = place.plainLayout(
                round.keying.schema,
                memory,
                LocationProviders.locationsFor("memory", Map.of()),
                new WriteOptions(
                        Compression.UNCOMPRESSED,
                        Long.MAX_VALUE,
                        place.options().spillDirectory()));
        List<DataFile> files = place.write(layout, round.changes.rows, rows);
        Iterator<Integer> indexes = rows.stream().iterator();
        try {
            for (DataFile file : files) {
                FileScanTask task = FileTasks.of(file, List.of(), schema, PartitionSpec.unpartitioned());
                try (CloseableIterable<Record> records =
                        new DataFileReader(place.table().name(), place.table(), memory).read(task, schema)) {
                    records.forEach(row -> sent.put(indexes.next(), row));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            files.forEach(file -> memory.deleteFile(file.location()));
        }
    }

    private Record play(List<RowVersion> history, Record start) {
        Record row = start;
        // For each field that has no sure value so far, the changes that are to blame. A later one may supply it.
        Map<String, Map<PartialRow, RowFault>> unknown = new HashMap<>();
        for (RowVersion step : history) {
            if (step instanceof RowVersion.Sent whole) {
                row = Objects.requireNonNull(sent.get(whole.row()));
            } else if (step instanceof RowVersion.Patched patched) {
                row = patch(row, patched, unknown);
            } else if (step instanceof RowVersion.Marked marked) {
                row = mark(row, marked);
            }
        }
        unknown.values().forEach(missing::putAll);
        return row;
    }

    private Record patch(Record earlier, RowVersion.Patched step, Map<String, Map<PartialRow, RowFault>> unknown) {
        Record later = Objects.requireNonNull(sent.get(step.row())).copy();
        PartialRow partial = step.partial();
        unknown.keySet().removeIf(field -> !partial.unchanged.contains(field) && !partial.doubtful.contains(field));
        for (String field : partial.unchanged) {
            Types.NestedField column = Names.find(schema.asStruct(), field);
            Object stored = column == null ? null : earlier.getField(column.name());
            if (column != null && stored != null) {
                later.setField(column.name(), stored);
            } else if (column != null && later.getField(column.name()) == null) {
                unknown.computeIfAbsent(field, any -> new LinkedHashMap<>()).put(partial, PartialRow.notStored(field));
            }
        }
        for (String field : partial.doubtful) {
            if (column(field).anyMatch(column -> earlier.getField(column.name()) != null)) {
                unknown.computeIfAbsent(field, any -> new LinkedHashMap<>()).put(partial, PartialRow.ambiguous(field));
            }
        }
        return later;
    }

    private Record mark(Record row, RowVersion.Marked step) {
        KeyColumns keying = round.keying;
        Record marked = with(row, Objects.requireNonNull(keying.flagId), true);
        for (int part = 0; step.earlier() == null && part < keying.keyIds.size(); part++) {
            marked = with(marked, keying.keyIds.get(part), round.keyPart(step.change(), part));
        }
        Object order = round.order(step.change());
        return order == null || keying.orderId == null ? marked : with(marked, keying.orderId, order);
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

    /** The mark of a key that never had a row has no other values, so not every table can hold it. */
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
