package io.cameliceberg.internal.format.parquet;

import java.io.IOException;

/**
 * Decodes {@code DELTA_BINARY_PACKED}: a first value, and then blocks of differences. A block has its least difference, and
 * several miniblocks that pack what is left of each in a width of their own.
 */
final class DeltaDecoder {
    private final PageInput input;
    private final long miniblocks;
    private final long miniblockValues;
    private long left;
    private boolean hasStarted;
    private long value;
    private long leastDelta;
    private int nextWidth;
    private int endOfWidths;
    private long leftInMiniblock;
    private int bitWidth;
    private long bit;

    /** @param mostValues that the page can have */
    DeltaDecoder(PageInput input, int mostValues) throws IOException {
        this.input = input;
        long blockValues = input.readVarint();
        this.miniblocks = input.readVarint();
        this.left = input.readVarint();
        this.value = input.readZigZag();
        if (miniblocks <= 0 || blockValues < miniblocks || blockValues > Integer.MAX_VALUE) {
            throw new IOException("The blocks have an impossible size");
        } else if (left < 0 || left > mostValues) {
            throw new IOException("There are more values than levels");
        }
        this.miniblockValues = blockValues / miniblocks;
    }

    /** Reads lengths to their end, so that the input is at what follows them, and returns the greatest. */
    int greatestLength() throws IOException {
        int greatest = 0;
        while (left > 0) {
            greatest = Math.max(greatest, (int) next());
        }
        return greatest;
    }

    /** The sums wrap around, so an INT32 is the low half of the result. */
    long next() throws IOException {
        if (left-- <= 0) {
            throw new IOException("There are fewer values than levels");
        } else if (!hasStarted) {
            hasStarted = true;
            return value;
        } else if (leftInMiniblock == 0) {
            startMiniblock();
        }
        int at = (int) (bit >>> 3);
        int shift = (int) bit & 7;
        long delta = PageInput.longAt(input.bytes, at) >>> shift;
        if (shift + bitWidth > Long.SIZE) {
            delta |= (long) input.bytes[at + Long.BYTES] << (Long.SIZE - shift);
        }
        bit += bitWidth;
        leftInMiniblock--;
        value += leastDelta + (bitWidth == Long.SIZE ? delta : (delta & ((1L << bitWidth) - 1)));
        return value;
    }

    private void startMiniblock() throws IOException {
        if (nextWidth == endOfWidths) {
            leastDelta = input.readZigZag();
            nextWidth = input.take(miniblocks);
            endOfWidths = nextWidth + (int) miniblocks;
        }
        bitWidth = input.bytes[nextWidth++] & 0xFF;
        if (bitWidth > Long.SIZE) {
            throw new IOException("The values are too wide");
        }
        leftInMiniblock = miniblockValues;
        bit = (long) Byte.SIZE * input.take((miniblockValues * bitWidth + 7) / Byte.SIZE);
    }
}
