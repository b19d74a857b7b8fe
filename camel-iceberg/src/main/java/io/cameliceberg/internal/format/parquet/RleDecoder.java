package io.cameliceberg.internal.format.parquet;

import java.io.IOException;
import java.util.Arrays;

/** Decodes levels, dictionary indexes and booleans. They come in runs, each of one repeated value or of packed bits. */
final class RleDecoder {
    private final PageInput input;
    private final int bitWidth;
    private long leftInRun;
    private boolean isPacked;
    private int repeated;
    private long bit;

    RleDecoder(PageInput input, int bitWidth) throws IOException {
        if (bitWidth > Integer.SIZE) {
            throw new IOException("The values are too wide");
        }
        this.input = input;
        this.bitWidth = bitWidth;
    }

    /** For the plain encoding of booleans, which is one run of packed bits with no header. */
    static RleDecoder ofBits(PageInput input) throws IOException {
        RleDecoder bits = new RleDecoder(input, 1);
        bits.startPacked(input.remaining());
        return bits;
    }

    void read(int[] values, int count) throws IOException {
        for (int at = 0; at < count; ) {
            if (leftInRun == 0) {
                startRun();
            }
            int end = at + (int) Math.min(leftInRun, count - at);
            if (isPacked) {
                unpack(values, at, end);
            } else {
                Arrays.fill(values, at, end, repeated);
            }
            leftInRun -= end - at;
            at = end;
        }
    }

    private void unpack(int[] values, int from, int to) {
        byte[] bytes = input.bytes;
        long mask = (1L << bitWidth) - 1;
        long next = bit;
        for (int i = from; i < to; i++, next += bitWidth) {
            values[i] = (int) ((PageInput.longAt(bytes, (int) (next >>> 3)) >>> (next & 7)) & mask);
        }
        bit = next;
    }

    private void startRun() throws IOException {
        long header = input.readVarint() & 0xFFFF_FFFFL;
        if ((header & 1) == 1) {
            startPacked(header >>> 1);
        } else {
            isPacked = false;
            leftInRun = header >>> 1;
            repeated = input.readInt((bitWidth + 7) / Byte.SIZE);
        }
    }

    private void startPacked(long groupsOfEight) throws IOException {
        // Some writers leave out the padding of the last group.
        long length = Math.min(groupsOfEight * bitWidth, input.remaining());
        isPacked = true;
        leftInRun = Byte.SIZE * (bitWidth == 0 ? groupsOfEight : length) / Math.max(bitWidth, 1);
        bit = (long) Byte.SIZE * input.take(length);
    }
}
