package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.BytesColumn;
import io.cameliceberg.internal.column.Column;
import java.util.Arrays;

/** A dictionary of byte strings. {@link PartitionIndex} also numbers partitions with one. */
final class BytesDictionary implements ValueEncoder.Dictionary {
    private static final int STRIDE = 3;

    /** The values, each behind its length, as the dictionary page has them. */
    private final ByteSink plain = new ByteSink();

    /**
     * For each id: the first eight bytes, the last eight, and the position and length in {@link #plain}. So a value of
     * up to 16 bytes is matched without a look at its bytes.
     */
    private long[] entries = new long[8 * STRIDE];

    /** Open addressing, at most half full. A slot holds a hash above an id plus one. */
    private long[] slots = new long[16];

    private int size;

    @Override
    public boolean encode(Column page, int[] ids, long maxBytes) {
        byte[] data = ((BytesColumn) page).data();
        int[] offsets = ((BytesColumn) page).offsets();
        for (int i = 0, count = page.valueCount(); i < count; i++) {
            int id = idOf(data, offsets[i], offsets[i + 1] - offsets[i], maxBytes);
            if (id < 0) {
                return false;
            }
            ids[i] = id;
        }
        return true;
    }

    /** Finds or adds a value; -1 if it is new and would take the dictionary past {@code maxBytes}. */
    int idOf(byte[] data, int from, int length, long maxBytes) {
        long head = ByteWords.head(data, from, length);
        long tail = ByteWords.tail(data, from, length);
        int hash = (int) (ByteWords.hash(data, from, length) >>> 32);
        int mask = slots.length - 1;
        int slot = hash >>> Integer.numberOfLeadingZeros(mask);
        for (long found; (found = slots[slot]) != 0; slot = (slot + 1) & mask) {
            int id = (int) found - 1;
            if ((int) (found >>> 32) == hash
                    && entries[STRIDE * id] == head
                    && entries[STRIDE * id + 1] == tail
                    && (int) entries[STRIDE * id + 2] == length
                    && (length <= 2 * Long.BYTES || hasBytes(id, data, from, length))) {
                return id;
            }
        }
        if (plainBytes() + Integer.BYTES + length > maxBytes) {
            return -1;
        }
        slots[slot] = (long) hash << 32 | (size + 1);
        return add(data, from, length, head, tail);
    }

    private boolean hasBytes(int id, byte[] data, int from, int length) {
        int start = startOf(id);
        return Arrays.equals(plain.array(), start, start + length, data, from, from + length);
    }

    private int startOf(int id) {
        return (int) (entries[STRIDE * id + 2] >>> 32);
    }

    private int add(byte[] data, int from, int length, long head, long tail) {
        plain.writeInt(length);
        entries[STRIDE * size] = head;
        entries[STRIDE * size + 1] = tail;
        entries[STRIDE * size + 2] = (long) plain.size() << 32 | length;
        plain.write(data, from, length);
        if (++size == slots.length / 2) {
            grow(size * (size < 4096 ? 8 : 2));
        }
        return size - 1;
    }

    private void grow(int capacity) {
        entries = Arrays.copyOf(entries, STRIDE * capacity);
        long[] old = slots;
        slots = new long[2 * capacity];
        int mask = slots.length - 1;
        for (long found : old) {
            if (found != 0) {
                int slot = (int) (found >>> Long.numberOfLeadingZeros(mask));
                while (slots[slot] != 0) {
                    slot = (slot + 1) & mask;
                }
                slots[slot] = found;
            }
        }
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public long plainBytes() {
        return plain.size();
    }

    @Override
    public void write(int count, ByteSink out) {
        out.write(plain.array(), 0, count == size ? plain.size() : startOf(count) - Integer.BYTES);
    }

    @Override
    public long heapBytes() {
        return plain.array().length + (long) Long.BYTES * (entries.length + slots.length);
    }
}
