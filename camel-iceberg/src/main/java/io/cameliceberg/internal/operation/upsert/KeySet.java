package io.cameliceberg.internal.operation.upsert;

/** The distinct keys of some changes, each known by the first change that has it, made to be asked very often. */
final class KeySet {
    @FunctionalInterface
    interface Matches {
        void found(int key, int row);
    }

    private static final long SPREAD = 0x9E3779B97F4A7C15L;

    /** The sieve has this many times as many bits as there are slots, as a power of two. */
    private static final int SIEVE_BITS = 4;

    private final KeyHashes codes;
    private final int[] keyOfChange;

    /** Open addressing; a change's index plus one. */
    private final int[] slots;

    private final long[] sieve;
    private final int slotShift;

    KeySet(KeyHashes codes) {
        int bits = Integer.SIZE - Integer.numberOfLeadingZeros(codes.size() + 1) + 1;
        this.codes = codes;
        this.keyOfChange = new int[codes.size()];
        this.slots = new int[1 << bits];
        this.sieve = new long[slots.length / (Long.SIZE >> SIEVE_BITS)];
        this.slotShift = Long.SIZE - bits;
        for (int change = 0; change < codes.size(); change++) {
            int slot = slotOf(codes.first[change], codes.second(change));
            if (slots[slot] == 0) {
                slots[slot] = change + 1;
                long bit = (codes.first[change] * SPREAD) >>> (slotShift - SIEVE_BITS);
                sieve[(int) (bit / Long.SIZE)] |= 1L << bit;
            }
            keyOfChange[change] = slots[slot] - 1;
        }
    }

    private int slotOf(long first, int second) {
        int slot = (int) ((first * SPREAD) >>> slotShift);
        while (slots[slot] != 0 && (codes.first[slots[slot] - 1] != first || codes.second(slots[slot] - 1) != second)) {
            slot = (slot + 1) & (slots.length - 1);
        }
        return slot;
    }

    int keyOf(int change) {
        return keyOfChange[change];
    }

    /** Finds the stored rows that have one of the keys. A pass costs a nanosecond or two for each row that has none. */
    void match(KeyHashes stored, Matches matches) {
        if (stored.most < codes.least || stored.least > codes.most) {
            return;
        }
        long[] first = stored.first;
        int shift = slotShift - SIEVE_BITS;
        for (int row = 0, rows = stored.size(); row < rows; row++) {
            long bit = (first[row] * SPREAD) >>> shift;
            if ((sieve[(int) (bit >>> 6)] & (1L << bit)) != 0) {
                int key = slots[slotOf(first[row], stored.second(row))] - 1;
                if (key >= 0 && stored.hasKey(row)) {
                    matches.found(key, row);
                }
            }
        }
    }
}
