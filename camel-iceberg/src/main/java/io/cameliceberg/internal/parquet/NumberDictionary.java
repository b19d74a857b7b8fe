package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.Column;
import io.cameliceberg.internal.column.NumberColumn;
import java.util.Arrays;

final class NumberDictionary implements ValueDictionary {
    private final int width;
    private long[] values = new long[8];

    /** Open addressing, at most half full. A slot holds an id plus one. */
    private int[] slots = new int[16];

    private int size;

    NumberDictionary(int width) {
        this.width = width;
    }

    @Override
    public boolean encode(Column page, int[] ids, long maxBytes) {
        long[] source = ((NumberColumn) page).values();
        for (int i = 0, count = page.valueCount(); i < count; i++) {
            long value = source[i];
            int slot = slotOf(value);
            int id = slots[slot] - 1;
            if (id < 0) {
                if (plainBytes() + width > maxBytes) {
                    return false;
                }
                id = add(value, slot);
            }
            ids[i] = id;
        }
        return true;
    }

    private int slotOf(long value) {
        int mask = slots.length - 1;
        int slot = (int) (ByteWords.mix(0, value) >>> Long.numberOfLeadingZeros(mask));
        while (slots[slot] != 0 && values[slots[slot] - 1] != value) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    private int add(long value, int slot) {
        values[size] = value;
        slots[slot] = ++size;
        if (size == values.length) {
            values = Arrays.copyOf(values, size * (size < 4096 ? 8 : 2));
            slots = new int[2 * values.length];
            for (int id = 0; id < size; id++) {
                slots[slotOf(values[id])] = id + 1;
            }
        }
        return size - 1;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public long plainBytes() {
        return (long) width * size;
    }

    @Override
    public void write(int count, ByteSink out) {
        out.writeNumbers(values, count, width);
    }

    @Override
    public long heapBytes() {
        return (long) Long.BYTES * values.length + (long) Integer.BYTES * slots.length;
    }
}
