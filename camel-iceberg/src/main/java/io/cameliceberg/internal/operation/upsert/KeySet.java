package io.cameliceberg.internal.operation.upsert;

/**
 * A hash set of the keys of a slice, built to be probed once for every row of every stored file. A key is identified by
 * the index of the first change that has it.
 */
final class KeySet {
    @FunctionalInterface
    interface Matches {
        void found(int key, int row);
    }

    private static final long SPREAD = 0x9E3779B97F4A7C15L;

    /** A bitmap in front of the slots rejects most rows. It has 2 to this power bits for each slot. */
    private static final int BITMAP_BITS = 4;

    private final KeyHashes hashes;
    private final int[] keyOfChange;

    /** Open addressing. A slot holds a change's index plus one, or zero. */
    private final int[] slots;

    private final long[] bitmap;
    private final int slotShift;

    KeySet(KeyHashes hashes) {
        int bits = Integer.SIZE - Integer.numberOfLeadingZeros(hashes.size() + 1) + 1;
        this.hashes = hashes;
        this.keyOfChange = new int[hashes.size()];
        this.slots = new int[1 << bits];
        this.bitmap = new long[slots.length / (Long.SIZE >> BITMAP_BITS)];
        this.slotShift = Long.SIZE - bits;
        for (int change = 0; change < hashes.size(); change++) {
            int slot = slotOf(hashes.first[change], hashes.second(change));
            if (slots[slot] == 0) {
                slots[slot] = change + 1;
                long bit = (hashes.first[change] * SPREAD) >>> (slotShift - BITMAP_BITS);
                bitmap[(int) (bit / Long.SIZE)] |= 1L << bit;
            }
            keyOfChange[change] = slots[slot] - 1;
        }
    }

    private int slotOf(long first, int second) {
        int slot = (int) ((first * SPREAD) >>> slotShift);
        while (slots[slot] != 0
                && (hashes.first[slots[slot] - 1] != first || hashes.second(slots[slot] - 1) != second)) {
            slot = (slot + 1) & (slots.length - 1);
        }
        return slot;
    }

    int keyOf(int change) {
        return keyOfChange[change];
    }

    /** Reports the stored rows that have one of the keys. A row that has none costs a nanosecond or two. */
    void match(KeyHashes stored, Matches matches) {
        if (stored.max < hashes.min || stored.min > hashes.max) {
            return;
        }
        long[] first = stored.first;
        int shift = slotShift - BITMAP_BITS;
        for (int row = 0, rows = stored.size(); row < rows; row++) {
            long bit = (first[row] * SPREAD) >>> shift;
            if ((bitmap[(int) (bit >>> 6)] & (1L << bit)) != 0) {
                int key = slots[slotOf(first[row], stored.second(row))] - 1;
                if (key >= 0 && stored.hasKey(row)) {
                    matches.found(key, row);
                }
            }
        }
    }
}
