package io.cameliceberg.internal.parquet;

/** Parquet's RLE/bit-packing hybrid, in which levels and dictionary ids are stored. */
final class RleHybridEncoding {
    private static final int GROUP = 8;

    /** The most that a header of one byte can count. */
    private static final int MAX_PACKED = 63 * GROUP;

    private RleHybridEncoding() {}

    static int bitWidth(int maxValue) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(maxValue);
    }

    static void write(int[] values, int count, int bitWidth, ByteSink out) {
        int at = 0;
        while (at < count) {
            int end = at;
            while (end < count && end - at < MAX_PACKED && !startsRun(values, end, count)) {
                end += GROUP;
            }
            if (end > at) {
                writePacked(values, at, Math.min(end, count), bitWidth, out);
            } else {
                while (end < count && values[end] == values[at]) {
                    end++;
                }
                writeRun(values[at], end - at, bitWidth, out);
            }
            at = end;
        }
    }

    private static boolean startsRun(int[] values, int from, int count) {
        int differences = 0;
        int first = values[from];
        if (from + GROUP <= count) {
            for (int i = 1; i < GROUP; i++) {
                differences |= values[from + i] ^ first;
            }
        } else {
            for (int i = from + 1; i < count; i++) {
                differences |= values[i] ^ first;
            }
        }
        return differences == 0;
    }

    static void writeRun(int value, int length, int bitWidth, ByteSink out) {
        int header = length << 1;
        for (; (header & ~0x7F) != 0; header >>>= 7) {
            out.write(header | 0x80);
        }
        out.write(header);
        for (int shift = 0; shift < bitWidth; shift += Byte.SIZE) {
            out.write(value >>> shift);
        }
    }

    private static void writePacked(int[] values, int from, int to, int bitWidth, ByteSink out) {
        int groups = (to - from + GROUP - 1) / GROUP;
        out.write(groups << 1 | 1);
        byte[] target = out.reserve(groups * bitWidth + Integer.BYTES);
        int at = out.size();
        int end = at + groups * bitWidth;
        long pending = 0;
        int pendingBits = 0;
        for (int i = from; i < to; i++) {
            pending |= (long) values[i] << pendingBits;
            pendingBits += bitWidth;
            if (pendingBits >= Integer.SIZE) {
                ByteSink.setInt(target, at, (int) pending);
                at += Integer.BYTES;
                pending >>>= Integer.SIZE;
                pendingBits -= Integer.SIZE;
            }
        }
        for (; at < end; at++, pending >>>= Byte.SIZE) {
            target[at] = (byte) pending;
        }
        out.resize(end);
    }
}
