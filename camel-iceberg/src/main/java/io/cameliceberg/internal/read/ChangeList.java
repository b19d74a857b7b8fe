package io.cameliceberg.internal.read;

import io.cameliceberg.internal.memory.ExternalSorter;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.memory.SpillList;
import io.cameliceberg.internal.scan.DeleteSearch.KeyList;
import io.cameliceberg.internal.scan.RecordConverter;
import io.cameliceberg.internal.scan.RowEncoder;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.iceberg.ChangelogOperation;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The changes of one snapshot, in the order in which a feed emits them: the deletes, the updates as pairs of rows, and
 * the inserts. So a target that is keyed by other columns than the source loses no row that takes over a deleted key.
 *
 * <p>Each of the three is sorted by key and then by the whole row, under the snapshot's own schema. Neither the options
 * nor a later change of the schema has a say, so a row's number is a position that a feed can store.
 */
final class ChangeList implements AutoCloseable {
    /** One row of the list. */
    record Change(ChangelogOperation type, Record row) {}

    private final Schema schema;
    private final Path spillDirectory;
    private SpillList deletes;
    private SpillList updates;
    private SpillList inserts;

    ChangeList(Schema schema, Path spillDirectory) {
        this.schema = schema;
        this.spillDirectory = spillDirectory;
        startLists();
    }

    private void startLists() {
        deletes = new SpillList(spillDirectory);
        updates = new SpillList(spillDirectory);
        inserts = new SpillList(spillDirectory);
    }

    void clear() {
        close();
        startLists();
    }

    Schema schema() {
        return schema;
    }

    /** The identifier fields. */
    Schema keys() {
        return TypeUtil.select(schema, schema.identifierFieldIds());
    }

    /** The keys of the rows that are listed as deleted. */
    KeyList deletedKeys(RecordConverter converter) {
        Iterable<byte[]> rows = () -> deletes.iterator(0, deletes.size());
        return new KeyList("deleted", deletes.size(), () -> {
            UnaryOperator<Record> toKey = converter.between(schema, keys());
            return CloseableIterable.transform(
                    CloseableIterable.withNoopClose(rows),
                    row -> toKey.apply(RowEncoder.readRow(schema.asStruct(), ByteBuffer.wrap(row))));
        });
    }

    /** Reads from the row with this number on, or from the row before it if that is the first of its pair. */
    Cursor from(long number) {
        long inUpdates = number - deletes.size();
        return new Cursor(inUpdates > 0 && inUpdates < updates.size() ? number - (inUpdates % 2) : number);
    }

    @Override
    public void close() {
        List.of(deletes, updates, inserts).forEach(SpillList::close);
    }

    /** Reads the rows in order. */
    final class Cursor {
        private long number;
        private Iterator<byte[]> rows = Collections.emptyIterator();

        private Cursor(long number) {
            this.number = number;
        }

        /** The number of the next row. */
        long number() {
            return number;
        }

        boolean hasNext() {
            return number < deletes.size() + updates.size() + inserts.size();
        }

        Change next() {
            long inUpdates = number - deletes.size();
            long inInserts = inUpdates - updates.size();
            if (inUpdates < 0) {
                return read(deletes, number, ChangelogOperation.DELETE);
            } else if (inInserts >= 0) {
                return read(inserts, inInserts, ChangelogOperation.INSERT);
            }
            return read(
                    updates,
                    inUpdates,
                    inUpdates % 2 == 0 ? ChangelogOperation.UPDATE_BEFORE : ChangelogOperation.UPDATE_AFTER);
        }

        private Change read(SpillList list, long index, ChangelogOperation type) {
            if (!rows.hasNext()) {
                rows = list.iterator(index, list.size());
            }
            number++;
            return new Change(type, RowEncoder.readRow(schema.asStruct(), ByteBuffer.wrap(rows.next())));
        }
    }

    /** Fills the list from the rows that the snapshot removed and added. */
    final class Builder implements AutoCloseable {
        /** An entry of the sorter is the key, the row, one byte for whether it was added, and the key's length. */
        private static final int SUFFIX_BYTES = 1 + Integer.BYTES;

        private final StructType key = keys().asStruct();
        private final RowEncoder encoder = new RowEncoder();
        private final ExternalSorter sorter;

        /** The latest entry, and how often its row was added and removed. */
        private byte @Nullable [] latest;

        private boolean hasCarriedOver;
        private long added;
        private long removed;

        /** Of the latest key: the first row that is gone, the first that is new, and one that was carried over. */
        private byte @Nullable [] before;

        private byte @Nullable [] after;
        private byte @Nullable [] carried;

        Builder(MemoryPool memory) {
            this.sorter = new ExternalSorter(memory, spillDirectory);
        }

        void add(Record row, boolean isAdded) {
            int keyBytes = encoder.putKey(key, row).size();
            sorter.add(encoder.putRow(schema.asStruct(), row)
                    .putByte(isAdded ? 1 : 0)
                    .putInt(keyBytes)
                    .finish());
        }

        /** Adds a row that both snapshots have. It matters only if its key loses another. */
        void carryOver(Record row) {
            add(row, false);
            add(row, true);
            hasCarriedOver = true;
        }

        boolean hasCarriedOver() {
            return hasCarriedOver;
        }

        void finish(Runnable checkNotStopped) {
            sorter.drain(entry -> {
                checkNotStopped.run();
                take(entry);
            });
            if (latest != null) {
                endRow(latest);
                endKey();
            }
        }

        private void take(byte[] entry) {
            if (latest != null && !Arrays.equals(latest, 0, rowEnd(latest), entry, 0, rowEnd(entry))) {
                endRow(latest);
                if (key.fields().isEmpty() || !Arrays.equals(latest, 0, keyEnd(latest), entry, 0, keyEnd(entry))) {
                    endKey();
                }
            }
            latest = entry;
            if (entry[rowEnd(entry)] == 0) {
                removed++;
            } else {
                added++;
            }
        }

        /** Cancels the copies of a row that were both removed and added. */
        private void endRow(byte[] entry) {
            byte[] row = Arrays.copyOfRange(entry, keyEnd(entry), rowEnd(entry));
            if (added > 0 && removed > 0 && !key.fields().isEmpty()) {
                carried = row;
            }
            for (; removed > added; removed--) {
                if (before == null) {
                    before = row;
                } else {
                    deletes.add(row);
                }
            }
            for (; added > removed; added--) {
                if (after == null) {
                    after = row;
                } else {
                    inserts.add(row);
                }
            }
            added = 0;
            removed = 0;
        }

        private void endKey() {
            // A key that had several rows has lost some and kept one, as when an upsert repeats one of them. After a
            // bare delete, a target with keys would have no row for it. So the row that stays is sent as an update.
            if (before != null && after == null && carried != null) {
                deletes.add(before);
                before = carried;
                after = carried;
            }
            if (before != null && after != null) {
                updates.add(before);
                updates.add(after);
            } else if (before != null) {
                deletes.add(before);
            } else if (after != null) {
                inserts.add(after);
            }
            before = null;
            after = null;
            carried = null;
        }

        private static int keyEnd(byte[] entry) {
            return ByteBuffer.wrap(entry).getInt(entry.length - Integer.BYTES);
        }

        private static int rowEnd(byte[] entry) {
            return entry.length - SUFFIX_BYTES;
        }

        @Override
        public void close() {
            sorter.close();
        }
    }
}
