package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Digits;

/** Reads the numbers that most data has with no loop. They come out as from {@link NumberParser}, which reads all others. */
final class ShortNumbers {
    static final long NO_INTEGER = Long.MIN_VALUE;

    /** A sign, and two words with a point between them. */
    private static final int BYTES_READ = 2 * Long.BYTES + 2;

    private ShortNumbers() {}

    /** The value of an integer token, or {@link #NO_INTEGER}. */
    static long integer(byte[] text, int from, int length) {
        int sign = text[from] == '-' ? 1 : 0;
        int digits = length - sign;
        if (digits > 2 * Long.BYTES || from > text.length - BYTES_READ) {
            return NO_INTEGER;
        }
        long word = Digits.wordAt(text, from + sign);
        long magnitude = digits <= Long.BYTES
                ? Digits.value(word, digits)
                : Digits.value(word, digits - Long.BYTES) * NumberParser.powerOfTen(Long.BYTES)
                        + Digits.value(Digits.wordAt(text, from + length - Long.BYTES), Long.BYTES);
        return sign == 0 ? magnitude : -magnitude;
    }

    /** The double nearest to a fraction token of up to eight digits on each side of its point, or NaN. */
    static double fraction(byte[] text, int from, int length) {
        if (from > text.length - BYTES_READ) {
            return Double.NaN;
        }
        int sign = text[from] == '-' ? 1 : 0;
        long before = Digits.wordAt(text, from + sign);
        int whole = Digits.count(before);
        int point = from + sign + whole;
        long after = Digits.wordAt(text, point + 1);
        int places = from + length - point - 1;
        if (text[point] != '.' || whole == 0 || places < 1 || places > Digits.count(after)) {
            return Double.NaN;
        }
        long power = NumberParser.powerOfTen(places);
        double magnitude = (Digits.value(before, whole) * power + Digits.value(after, places)) / (double) power;
        return whole + places > NumberParser.EXACT_DIGITS ? Double.NaN : sign == 0 ? magnitude : -magnitude;
    }
}
