package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.Column;
import java.util.Arrays;

/**
 * Tells from a chunk's first page whether a dictionary is worth trying. Building one for values that hardly repeat
 * costs more than all the rest of their encoding, so the repeats are first counted roughly, in a bitmap of hashes.
 */
final class DictionaryOdds {
    /** With fewer values the count is too rough, and the dictionary is cheap. */
    private static final int LEAST_VALUES = 1024;

    /** Repeats that chance alone will not bring among the first values. */
    private static final int SURE_REPEATS = 16;

    /** A dictionary that saves less of the page than this is good only if it will hold all later values too. */
    private static final double LITTLE_SAVING = 0.1;

    private DictionaryOdds() {}

    static boolean areGood(Column page, ValueEncoder encoder, long maxBytes, PageBuffers scratch) {
        int count = page.valueCount();
        if (count < LEAST_VALUES) {
            return true;
        }
        double repeats = repeats(page, encoder, scratch.ints(count));
        double valueBytes = encoder.plainBytes(page) / (double) count;
        double idBytes = RleHybridEncoding.bitWidth((int) Math.max(1, count - repeats)) / (double) Byte.SIZE;
        double saving = repeats / count - idBytes / valueBytes;
        // As with birthdays: there must be so many values to draw from, for so few draws to have met.
        double distinct = (double) count * count / (2 * repeats) - count / 3.0;
        return saving >= LITTLE_SAVING || (saving > 0 && distinct * valueBytes <= maxBytes);
    }

    /** About how many values equal an earlier one; all, as soon as most of those so far have. */
    private static double repeats(Column page, ValueEncoder encoder, int[] bitmap) {
        int count = page.valueCount();
        int words = Integer.highestOneBit(count);
        Arrays.fill(bitmap, 0, words, 0);
        int met = 0;
        for (int i = 0; i < count; i++) {
            long hash = encoder.hash(page, i);
            int word = (int) (hash >>> Integer.SIZE) & (words - 1);
            int bit = 1 << (int) (hash >>> (Long.SIZE - 5));
            met += (bitmap[word] & bit) == 0 ? 0 : 1;
            bitmap[word] |= bit;
            if (met > i / 2 + SURE_REPEATS) {
                return count;
            }
        }
        // Distinct values meet by chance too, as often as the bitmap is full.
        double bits = (double) Integer.SIZE * words;
        return Math.max(1, count + bits * Math.log1p((met - count) / bits));
    }
}
