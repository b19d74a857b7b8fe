package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.format.cdc.EventOrigin;
import io.cameliceberg.internal.operation.RetypedRows;
import io.cameliceberg.internal.operation.RetypedRows.ConvertedBlock;
import io.cameliceberg.internal.operation.RowRejecter;
import io.cameliceberg.internal.scan.BlockRecords;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/**
 * Changes in their order of arrival. Each has a row in {@link #keys}, and each {@link #PUT} also one in {@link #rows}.
 * In a table without keys, the key of a change is its whole old row, so a {@link #PUT} has none. One thread may use it
 * at a time.
 */
final class ChangeBuffer {
    static final byte PUT = 0;
    static final byte DELETE = 1;

    /** The next change is an update, and this was its key before. If the two differ, this one is deleted. */
    static final byte OLD_KEY = 2;

    /**
     * As {@link #OLD_KEY}, where the source sends a separate delete. The next change only reads values from the old
     * row.
     */
    static final byte KEY_TO_READ = 3;

    /** A delete by a change feed, after which the update's new row lands whatever its {@code orderField}. */
    static final byte UPDATE_BEFORE = 4;

    /** The heap that the commit needs for each change while it applies them. */
    private static final int KEY_BYTES = 200;

    /** Rows that are merged with stored ones become Java objects for a while, which take this many times the heap. */
    private static final int OBJECT_FACTOR = 4;

    final KeyColumns keyColumns;
    final RowBlock rows;
    final RowBlock keys;

    /** The rows that need stored values, by the index of their change. */
    final Map<Integer, PartialRow> partial = new HashMap<>(0);

    /** In a table without keys, where Debezium's events are from, in the order of their first rows. */
    final Set<EventOrigin> origins = new LinkedHashSet<>(0);

    /** By the index of the change, and only as long as the last merge needs. */
    private List<@Nullable Merge> merges = new ArrayList<>(0);

    private Merge.@Nullable Spilled spilledMerges;
    private boolean hasAbsentFields;
    private long mergeBytes;
    private byte[] kinds = {};
    private int count;
    private long partialBytes;
    private boolean truncatesFirst;
    private ChangeSpill.@Nullable Extent spill;

    ChangeBuffer(KeyColumns keyColumns, RowBlock rows, RowBlock keys) {
        this.keyColumns = keyColumns;
        this.rows = rows;
        this.keys = keys;
    }

    void add(byte kind, @Nullable PartialRow row) {
        add(kind, row, null);
    }

    void add(byte kind, @Nullable PartialRow row, @Nullable Merge merge) {
        if (merge != null) {
            while (merges.size() < count) {
                merges.add(null);
            }
            merges.add(merge);
            mergeBytes += merge.heapBytes();
            hasAbsentFields |= !merge.absent().ids().isEmpty();
        }
        if (count == kinds.length) {
            kinds = Arrays.copyOf(kinds, count * 2 + 8);
        }
        if (row != null) {
            partial.put(count, row);
            partialBytes += row.heapBytes();
        }
        kinds[count++] = kind;
    }

    void truncateFirst() {
        truncatesFirst = true;
    }

    /** Whether a truncate comes before these changes, and removes all earlier rows. */
    boolean truncatesFirst() {
        return truncatesFirst;
    }

    int count() {
        return count;
    }

    byte kind(int change) {
        return kinds[change];
    }

    boolean hasMerges() {
        return !merges.isEmpty();
    }

    /** Null unless the change is a row of {@code operation=merge}. */
    @Nullable
    Merge merge(int change) {
        return change < merges.size() ? merges.get(change) : null;
    }

    /** Whether {@link #append} may be called with them. */
    boolean canAppend(ChangeBuffer later) {
        return spill == null
                && later.spill == null
                && !later.truncatesFirst
                && keyColumns.isCompatibleWith(later.keyColumns);
    }

    void append(ChangeBuffer later) {
        rows.append(later.rows);
        keys.append(later.keys);
        origins.addAll(later.origins);
        for (int change = 0; change < later.count; change++) {
            add(later.kinds[change], later.partial.isEmpty() ? null : later.partial.get(change), later.merge(change));
        }
    }

    /** A copy on the heap, read back from the spill file if need be. */
    ChangeBuffer copy() {
        ChangeBuffer copy = new ChangeBuffer(keyColumns, rows.emptyCopy(), keys.emptyCopy());
        copy.truncatesFirst = truncatesFirst;
        if (spill == null) {
            copy.append(this);
            return copy;
        }
        ByteBuffer bytes = ByteBuffer.wrap(spill.read());
        copy.rows.readFrom(bytes);
        copy.keys.readFrom(bytes);
        List<@Nullable Merge> read = spilledMerges == null ? List.of() : spilledMerges.read();
        for (int change = 0; change < count; change++) {
            copy.add(bytes.get(), partial.get(change), change < read.size() ? read.get(change) : null);
        }
        return copy;
    }

    /** Is told of a change that does not convert, with its row or, for a delete, its key. */
    @FunctionalInterface
    interface Misfits {
        void add(int change, Record row, IcebergException reason);
    }

    /**
     * A copy on the heap, in the types that the table's columns have now. It lacks the changes that are left out, and
     * those that do not convert.
     */
    ChangeBuffer copyFor(
            KeyColumns current,
            RetypedRows table,
            IntPredicate isLeftOut,
            @Nullable RowRejecter rejecter,
            Misfits misfits) {
        ChangeBuffer written = copy();
        Iterator<Record> oldRows = BlockRecords.read(written.rows, keyColumns.schema, keyColumns.schema)
                .iterator();
        List<Record> oldKeys = BlockRecords.read(written.keys, keyColumns.keySchema, keyColumns.keySchema);
        int nextKey = 0;
        ConvertedBlock newRows = table.newBlock(keyColumns.schema, current.schema, rejecter);
        ConvertedBlock newKeys = table.newBlock(keyColumns.keySchema, current.keySchema, null);
        ChangeBuffer copy = new ChangeBuffer(current, newRows.rows, newKeys.rows);
        copy.truncatesFirst = truncatesFirst;
        for (int first = 0, last = 0; first < count; first = ++last) {
            // An old key stays or goes with the update that follows it.
            last += written.kinds[first] == OLD_KEY || written.kinds[first] == KEY_TO_READ ? 1 : 0;
            boolean puts = written.kinds[last] == PUT;
            int firstKey = nextKey;
            nextKey += last - first + (puts && keyColumns.isKeyless() ? 0 : 1);
            Record row = puts ? oldRows.next() : oldKeys.get(firstKey);
            if (isLeftOut.test(last)) {
                continue;
            }
            IcebergException failure = null;
            int keysSoFar = newKeys.rows.rows();
            for (int key = firstKey; key < nextKey && failure == null; key++) {
                failure = newKeys.add(oldKeys.get(key));
            }
            failure = failure == null && puts ? newRows.add(row) : failure;
            if (failure == null) {
                for (int change = first; change <= last; change++) {
                    copy.add(written.kinds[change], partial.get(change), written.merge(change));
                }
            } else {
                newKeys.rows.truncate(keysSoFar);
                boolean isPartial = partial.containsKey(last) || written.merge(last) != null;
                misfits.add(last, row, withKind(failure, puts, isPartial));
            }
        }
        return copy;
    }

    /** A dead letter holds only the row, which does not show that it is less than a whole one. */
    private static IcebergException withKind(IcebergException failure, boolean puts, boolean isPartial) {
        if (puts && !isPartial) {
            return failure;
        }
        String kind =
                puts ? " The row is an update that leaves out unchanged values." : " The row is the key of a delete.";
        return new IcebergException(failure.code(), Failures.detail(failure) + kind, failure.getCause());
    }

    /** Moves the buffers to the file, unless they have been spilled already. */
    void spillTo(ChangeSpill file) {
        if (spill != null) {
            return;
        }
        ByteBuffer bytes = ByteBuffer.allocate(rows.serializedBytes() + keys.serializedBytes() + count);
        rows.writeTo(bytes);
        keys.writeTo(bytes);
        spill = file.write(bytes.put(kinds, 0, count).array());
        rows.moveTo(rows.emptyCopy());
        keys.moveTo(keys.emptyCopy());
        kinds = new byte[0];
        if (!merges.isEmpty()) {
            spilledMerges = new Merge.Spilled(merges, keyColumns.schema, file);
            merges = List.of();
            mergeBytes = spilledMerges.heapBytes();
        }
        partial.values().forEach(row -> row.spillTo(file));
        partialBytes =
                partial.values().stream().mapToLong(PartialRow::heapBytes).sum();
    }

    /** The part of {@link #heapBytes} that the merges take beside their rows. */
    long mergeBytes() {
        return mergeBytes;
    }

    long heapBytes() {
        return rows.heapBytes() + keys.heapBytes() + kinds.length + partialBytes + mergeBytes;
    }

    /** The heap that the commit needs to apply them. Valid only while they are not spilled. */
    long workBytes() {
        boolean mergesRows = keyColumns.hasSoftDelete() || !partial.isEmpty() || hasAbsentFields;
        return rows.dataBytes() * (mergesRows ? OBJECT_FACTOR : 1)
                + (keys.dataBytes() * (keyColumns.isKeyless() ? OBJECT_FACTOR : 1))
                + (long) KEY_BYTES * count
                + mergeBytes;
    }
}
