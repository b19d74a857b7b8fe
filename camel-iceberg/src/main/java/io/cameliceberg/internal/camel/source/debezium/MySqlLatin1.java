package io.cameliceberg.internal.camel.source.debezium;

import java.nio.charset.Charset;
import java.util.regex.Pattern;

/**
 * MySQL's {@code latin1} is Windows-1252 with five more characters, which Java's has no place for. They are common where
 * a program has stored UTF-8 in such a column, and Debezium reads them from the binary log as U+FFFD.
 *
 * <p>A converter can read them right. But for a column with a converter, a snapshot encodes the text with Java's charset
 * first. So {@link MySqlSnapshotDriver} escapes the five, and they are restored here.
 */
final class MySqlLatin1 {
    private static final Charset JAVAS = Charset.forName("windows-1252");
    private static final Pattern MISSING = Pattern.compile("[\\x81\\x8d\\x8f\\x90\\x9d]");
    private static final String ESCAPE = "__camel_iceberg_latin1_";
    private static final Pattern ESCAPED = Pattern.compile(ESCAPE + "(81|8d|8f|90|9d)");
    private static final char UNKNOWN = 0xfffd;

    private MySqlLatin1() {}

    static String escape(String text) {
        return MISSING.matcher(text)
                .replaceAll(found -> ESCAPE + Integer.toHexString(found.group().charAt(0)));
    }

    static String decode(byte[] bytes) {
        char[] characters = new String(bytes, JAVAS).toCharArray();
        for (int i = 0; i < bytes.length; i++) {
            if (characters[i] == UNKNOWN) {
                characters[i] = (char) Byte.toUnsignedInt(bytes[i]);
            }
        }
        String text = new String(characters);
        return text.contains(ESCAPE)
                ? ESCAPED.matcher(text).replaceAll(found -> Character.toString(Integer.parseInt(found.group(1), 16)))
                : text;
    }
}
