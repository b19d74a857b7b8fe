package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.operation.KeyIndex;
import io.cameliceberg.internal.rewrite.PositionDeletes;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.FileTasks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;

/**
 * Reads the keys, the {@code orderField} and the deleted positions of data files, through the {@link KeyIndex}. It
 * serves one attempt to commit.
 */
final class StoredKeyReader {
    /** Keys are read in windows, so that a file for which the index has no room takes little heap. */
    private static final int WINDOW_ROWS = 1 << 15;

    private record Keys(List<KeyHashes> windows) {}

    /** Takes the key of a row from the columns of a schema. */
    private record KeyOfRow(Schema schema, Function<Record, @Nullable Object[]> key) {}

    /** A null is stored as the least long. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Longs(long[] byPosition) {}

    private record Deleted(Set<String> by, BitSet positions) {}

    private final Table table;
    private final UUID tableId;
    private final int mappingHash;
    private final DataFileReader files;
    private final KeyIndex.Pass index;

    StoredKeyReader(Table table, KeyIndex.Pass index, MemoryPool memory) {
        this.table = table;
        this.tableId = table.uuid();
        this.mappingHash = Objects.hashCode(table.properties().get(TableProperties.DEFAULT_NAME_MAPPING));
        this.files = new DataFileReader(table).countingDeletesIn(memory);
        this.index = index;
    }

    /** Finds the positions in a file that have one of the keys, deleted or not, in their order. */
    void match(DataFile file, List<Integer> keyIds, KeySet keys, KeySet.Matches matches) {
        List<Type> types = keyIds.stream().map(table.schema()::findType).toList();
        match(file, subject(file, Keys.class, List.of(keyIds, types)), types, () -> keyOfRow(keyIds), keys, matches);
    }

    /** The same for a table without keys, where the encoding of a row is its key. */
    void match(DataFile file, RowKeyEncoder rows, KeySet keys, KeySet.Matches matches) {
        KeyIndex.Subject subject = subject(file, Keys.class, List.of(rows.schema.asStruct(), rows.flag));
        match(file, subject, RowKeyEncoder.KEY_TYPES, () -> new KeyOfRow(rows.schema, rows::key), keys, matches);
    }

    private void match(
            DataFile file,
            KeyIndex.Subject subject,
            List<Type> types,
            Supplier<KeyOfRow> reader,
            KeySet keys,
            KeySet.Matches matches) {
        ObjIntConsumer<KeyHashes> search =
                (window, start) -> keys.match(window, (key, row) -> matches.found(key, start + row));
        Keys known = index.get(subject, Keys.class);
        if (known != null) {
            for (int i = 0; i < known.windows().size(); i++) {
                search.accept(known.windows().get(i), i * WINDOW_ROWS);
            }
        } else if (index.reserve(subject, file.recordCount() * KeyHashes.bytesEach(types))) {
            List<KeyHashes> windows = new ArrayList<>();
            readKeys(file, reader.get(), types, (window, start) -> {
                search.accept(window, start);
                windows.add(window);
            });
            index.fill(subject, new Keys(windows));
        } else {
            readKeys(file, reader.get(), types, search);
        }
    }

    private KeyOfRow keyOfRow(List<Integer> keyIds) {
        Schema schema = TypeUtil.select(table.schema(), Set.copyOf(keyIds));
        List<Function<Record, @Nullable Object>> readers =
                keyIds.stream().map(id -> KeyValues.reader(schema, id)).toList();
        @Nullable Object[] key = new Object[keyIds.size()];
        return new KeyOfRow(schema, row -> {
            Arrays.setAll(key, part -> readers.get(part).apply(row));
            return key;
        });
    }

    private void readKeys(DataFile file, KeyOfRow reader, List<Type> types, ObjIntConsumer<KeyHashes> windows) {
        MessageDigest digest = KeyHashes.newDigest();
        int count = Math.toIntExact(file.recordCount());
        try (CloseableIterable<Record> stored = files.read(FileTasks.whole(table, file), reader.schema())) {
            Iterator<Record> rows = stored.iterator();
            for (int start = 0; start < count; start += WINDOW_ROWS) {
                KeyHashes window = new KeyHashes(types, Math.min(WINDOW_ROWS, count - start));
                while (window.size() < window.first.length) {
                    window.add(reader.key().apply(rows.next()), digest);
                }
                windows.accept(window, start);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The value of a column, such as the {@code orderField}, at each of these positions. Only integers and times are cached. */
    IntFunction<@Nullable Object> values(DataFile file, int fieldId, BitSet positions) {
        Schema schema = TypeUtil.select(table.schema(), Set.of(fieldId));
        Function<Record, @Nullable Object> reader = KeyValues.reader(schema, fieldId);
        KeyIndex.Subject subject = subject(file, Longs.class, schema.asStruct());
        Longs known = index.get(subject, Longs.class);
        if (known == null
                && KeyValues.isLong(schema.findType(fieldId))
                && index.reserve(subject, file.recordCount() * Long.BYTES)) {
            long[] all = new long[Math.toIntExact(file.recordCount())];
            forEach(file, schema, all.length, (row, at) -> {
                all[at] = reader.apply(row) instanceof Long value ? value : Long.MIN_VALUE;
            });
            known = new Longs(all);
            index.fill(subject, known);
        }
        if (known != null) {
            long[] all = known.byPosition();
            return position -> all[position];
        }
        Map<Integer, @Nullable Object> some = new HashMap<>();
        forEach(file, schema, positions.length(), (row, at) -> {
            if (positions.get(at)) {
                some.put(at, reader.apply(row));
            }
        });
        return some::get;
    }

    /** For a result of {@link #values}. */
    static boolean isNull(@Nullable Object value) {
        return value == null || value.equals(Long.MIN_VALUE);
    }

    /** Passes the first {@code count} rows of a file to the action, with their positions. Deleted rows are included. */
    void forEach(DataFile file, Schema schema, int count, ObjIntConsumer<Record> action) {
        try (CloseableIterable<Record> stored = files.read(FileTasks.whole(table, file), schema)) {
            Iterator<Record> rows = stored.iterator();
            for (int position = 0; position < count; position++) {
                action.accept(rows.next(), position);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Passes the rows at these positions to the action, in their order. They are to be written again, so this refuses a
     * value that a read would cut, as compaction does.
     */
    void forEachAt(DataFile file, Schema schema, BitSet positions, ObjIntConsumer<Record> action) {
        DataFileReader.lossless(table)
                .forEachAt(FileTasks.whole(table, file), schema, Expressions.alwaysTrue(), positions, action);
    }

    /** The positions that the task's deletes remove. The caller must not change them. */
    BitSet deleted(FileScanTask task) {
        if (task.deletes().isEmpty()) {
            return new BitSet(0);
        }
        Deleted known = index.get(deletedIn(task.file()), Deleted.class);
        if (known != null && known.by().equals(FileTasks.names(task.deletes()))) {
            return known.positions();
        }
        BitSet positions = new BitSet();
        if (task.deletes().stream().anyMatch(file -> file.content() == FileContent.EQUALITY_DELETES)) {
            positions.set(0, Math.toIntExact(task.file().recordCount()));
            FileTasks.forEach(
                    files.read(task, new Schema(MetadataColumns.ROW_POSITION)),
                    row -> positions.clear(Math.toIntExact(row.get(0, Long.class))));
        } else {
            PositionDeletes.read(table.io(), task.file(), task.deletes())
                    .forEach(position -> positions.set(Math.toIntExact(position)));
        }
        noteDeleted(task.file(), task.deletes(), positions);
        return positions;
    }

    /** Caches the positions of new delete files, so that the next commit need not read them. */
    void noteDeleted(DataFile file, Collection<DeleteFile> by, BitSet positions) {
        if (index.reserve(deletedIn(file), positions.size() / Byte.SIZE)) {
            index.fill(deletedIn(file), new Deleted(FileTasks.names(by), positions));
        }
    }

    /**
     * The location alone is no safe key: another engine may add a new file under an old name, or change the name
     * mapping.
     */
    private KeyIndex.Subject subject(DataFile file, Class<?> kind, Object columns) {
        return new KeyIndex.Subject(
                file.location(), kind, Arrays.asList(columns, tableId, mappingHash, file.fileSequenceNumber()));
    }

    private static KeyIndex.Subject deletedIn(DataFile file) {
        return new KeyIndex.Subject(file.location(), Deleted.class, List.of());
    }
}
