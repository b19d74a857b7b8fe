package io.cameliceberg.internal.format;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.commons.io.input.ReaderInputStream;

/** The UTF-8 that the JDK cannot do: in place, and without putting a question mark for what is not Unicode. */
public final class Utf8 {
    static final int MAX_BYTES = 4;

    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Utf8() {}

    /** Half of a surrogate pair makes a read fail. */
    public static InputStream stream(Reader text) throws IOException {
        return ReaderInputStream.builder()
                .setReader(text)
                .setCharsetEncoder(StandardCharsets.UTF_8.newEncoder())
                .get();
    }

    /** Bytes that are not in the charset make a read fail. */
    public static InputStream stream(InputStream text, Charset charset) throws IOException {
        return stream(new InputStreamReader(text, charset.newDecoder()));
    }

    public static boolean isValid(byte[] bytes, int from, int to) {
        int at = endOfText(bytes, from, to);
        while (at < to && bytes[at] == 0) {
            at = endOfText(bytes, at + 1, to);
        }
        return at == to;
    }

    /** The position of the first byte that is NUL or starts no whole sequence, else {@code to}. */
    public static int endOfText(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to) {
            if (at <= bytes.length - Long.BYTES) {
                long word = (long) WORDS.get(bytes, at);
                // The first byte that is above ASCII or 0 is the first with its high bit set here.
                long unusual = (word | (word - 0x0101010101010101L)) & 0x8080808080808080L;
                if (unusual == 0) {
                    at += Long.BYTES;
                    continue;
                }
                at += Long.numberOfTrailingZeros(unusual) / Byte.SIZE;
                if (at >= to) {
                    break;
                }
            }
            int length = bytes[at] < 0 ? sequenceLength(bytes, at, to) : Integer.signum(bytes[at]);
            if (length == 0 || at + length > to) {
                return at;
            }
            at += length;
        }
        return to;
    }

    /** The length of the sequence that starts with a byte above ASCII, or 0 if it is invalid as far as the limit. */
    static int sequenceLength(byte[] bytes, int at, int limit) {
        int lead = bytes[at] & 0xFF;
        if (lead < 0xC2 || lead > 0xF4) {
            return 0;
        }
        int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
        // The second byte's range rules out overlong forms, surrogates and code points past U+10FFFF.
        int lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
        int highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
        for (int i = 1; i < length && at + i < limit; i++) {
            int next = bytes[at + i] & 0xFF;
            if (next < lowest || next > highest) {
                return 0;
            }
            lowest = 0x80;
            highest = 0xBF;
        }
        return length;
    }

    /** Writes a code point and returns the position after it. */
    static int put(int codePoint, byte[] target, int at) {
        if (codePoint < 0x80) {
            target[at] = (byte) codePoint;
            return at + 1;
        }
        int trailing = codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
        target[at] = (byte) ((0xFF80 >> trailing) | (codePoint >> (6 * trailing)));
        for (int i = 1; i <= trailing; i++) {
            target[at + i] = (byte) (0x80 | ((codePoint >> (6 * (trailing - i))) & 0x3F));
        }
        return at + trailing + 1;
    }

    public static boolean hasReplacementCharacter(String text) {
        return text.indexOf('\uFFFD') >= 0;
    }

    static boolean isUnicode(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i)) && !Character.isSupplementaryCodePoint(text.codePointAt(i++))) {
                return false;
            }
        }
        return true;
    }

    /** Encodes half of a surrogate pair as if it were a character, so that the scanner refuses just its row. */
    static byte[] encode(String text) {
        if (isUnicode(text)) {
            return text.getBytes(StandardCharsets.UTF_8);
        }
        byte[] bytes = new byte[Math.multiplyExact(text.length(), 3)];
        int length = 0;
        for (int i = 0; i < text.length(); i += Character.charCount(text.codePointAt(i))) {
            length = put(text.codePointAt(i), bytes, length);
        }
        return Arrays.copyOf(bytes, length);
    }
}
