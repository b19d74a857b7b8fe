package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.column.RowBlock;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Changes in their order, as column buffers: a key for each, and a row for each that puts one. One thread at a time. */
public final class ChangeBuffer {
    static final byte PUT = 0;
    static final byte DELETE = 1;

    /** The key that the row of the next change had before. */
    static final byte OLD_KEY = 2;

    /** As {@link #OLD_KEY}, where a change of its own deletes that key. The next change only reads the row. */
    static final byte KEY_TO_READ = 3;

    /** What the commit keeps for each key while it works. */
    private static final int KEY_BYTES = 200;

    /** Rows that are put together from two are objects for a while, which take several times the heap. */
    private static final int OBJECT_FACTOR = 4;

    final KeyColumns keying;
    final RowBlock rows;
    final RowBlock keys;

    /** By the number of their change. */
    final Map<Integer, PartialRow> partial = new HashMap<>(0);

    private byte[] kinds = {};
    private int count;
    private long partialBytes;
    private boolean truncatesFirst;
    private @Nullable ChangeSpill spill;
    private long spilledAt;

    ChangeBuffer(KeyColumns keying, RowBlock rows, RowBlock keys) {
        this.keying = keying;
        this.rows = rows;
        this.keys = keys;
    }

    void add(byte kind, @Nullable PartialRow row) {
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

    /** Whether every row that came before these changes goes. */
    boolean truncatesFirst() {
        return truncatesFirst;
    }

    int count() {
        return count;
    }

    byte kind(int change) {
        return kinds[change];
    }

    /** Whether changes of this kind can turn out, during their commit, to lack a value. */
    public boolean mayBePartial() {
        return keying.completesRows;
    }

    /** Whether {@link #append} takes them. */
    public boolean canAppend(ChangeBuffer later) {
        return spill == null && later.spill == null && !later.truncatesFirst && keying.goesWith(later.keying);
    }

    public void append(ChangeBuffer later) {
        rows.append(later.rows);
        keys.append(later.keys);
        for (int change = 0; change < later.count; change++) {
            add(later.kinds[change], later.partial.isEmpty() ? null : later.partial.get(change));
        }
    }

    /** A copy in memory, wherever these are. */
    ChangeBuffer copy() {
        ChangeBuffer copy = new ChangeBuffer(keying, rows.emptyCopy(), keys.emptyCopy());
        copy.truncatesFirst = truncatesFirst;
        if (spill == null) {
            copy.append(this);
            return copy;
        }
        ByteBuffer bytes = spill.read(spilledAt);
        copy.rows.readFrom(bytes);
        copy.keys.readFrom(bytes);
        for (int change = 0; change < count; change++) {
            copy.add(bytes.get(), partial.get(change));
        }
        return copy;
    }

    /** Moves the buffers to the file, unless they are in one. */
    public void spillTo(ChangeSpill file) {
        if (spill != null) {
            return;
        }
        ByteBuffer bytes = ByteBuffer.allocate(rows.serializedBytes() + keys.serializedBytes() + count);
        rows.writeTo(bytes);
        keys.writeTo(bytes);
        spilledAt = file.write(bytes.put(kinds, 0, count).flip());
        spill = file;
        rows.moveTo(rows.emptyCopy());
        keys.moveTo(keys.emptyCopy());
        kinds = new byte[0];
        partial.values().forEach(row -> row.spillTo(file));
        partialBytes =
                partial.values().stream().mapToLong(PartialRow::heapBytes).sum();
    }

    public long heapBytes() {
        return rows.heapBytes() + keys.heapBytes() + kinds.length + partialBytes;
    }

    /** The heap that applying them takes. Only while they are in memory. */
    long workBytes() {
        boolean joinsRows = keying.hasFlag() || !partial.isEmpty();
        return rows.dataBytes() * (joinsRows ? OBJECT_FACTOR : 1) + keys.dataBytes() + (long) KEY_BYTES * count;
    }
}
