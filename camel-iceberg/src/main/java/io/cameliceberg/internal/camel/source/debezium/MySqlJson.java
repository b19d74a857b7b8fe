package io.cameliceberg.internal.camel.source.debezium;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.event.deserialization.json.JsonBinary;
import com.github.shyiko.mysql.binlog.event.deserialization.json.JsonFormatter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.Locale;

/**
 * Writes a JSON value of the binary log as MySQL prints it, and so as a snapshot has it. The connector's own text has other
 * spacing, and 1999999999999999966445568 for {@code 2e24}. A table with no key could not find its rows by that.
 */
final class MySqlJson implements JsonFormatter {
    /** MySQL prints a double with an exponent if it would need about this many zeros or more. */
    private static final int MAX_PLAIN_DIGITS = 15;

    private static final String ESCAPED = "\"\\\b\f\n\r\t";
    private static final String ESCAPES = "\"\\bfnrt";
    private static final Base64.Encoder BASE64 = Base64.getMimeEncoder(76, new byte[] {'\n'});
    private static final String DATE = "%04d-%02d-%02d";
    private static final String TIME = "%02d:%02d:%02d.%06d";

    private final StringBuilder text = new StringBuilder();

    private MySqlJson() {}

    static String text(byte[] binary) {
        // A NOT NULL column that was given no value is empty.
        if (binary.length == 0) {
            return "null";
        }
        MySqlJson formatter = new MySqlJson();
        try {
            JsonBinary.parse(binary, formatter);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        return formatter.text.toString();
    }

    @Override
    public void beginObject(int size) {
        text.append('{');
    }

    @Override
    public void endObject() {
        text.append('}');
    }

    @Override
    public void beginArray(int size) {
        text.append('[');
    }

    @Override
    public void endArray() {
        text.append(']');
    }

    @Override
    public void nextEntry() {
        text.append(", ");
    }

    @Override
    public void name(String name) {
        value(name);
        text.append(": ");
    }

    @Override
    public void value(String value) {
        text.append('"');
        for (int i = 0; i < value.length(); i++) {
            char next = value.charAt(i);
            int escape = ESCAPED.indexOf(next);
            if (escape >= 0) {
                text.append('\\').append(ESCAPES.charAt(escape));
            } else if (next < ' ') {
                text.append(String.format(Locale.ROOT, "\\u%04x", (int) next));
            } else {
                text.append(next);
            }
        }
        text.append('"');
    }

    @Override
    public void value(int value) {
        text.append(value);
    }

    @Override
    public void value(long value) {
        text.append(value);
    }

    @Override
    public void value(BigInteger value) {
        text.append(value);
    }

    @Override
    public void value(BigDecimal value) {
        text.append(value.toPlainString());
    }

    @Override
    public void value(boolean value) {
        text.append(value);
    }

    @Override
    public void value(double value) {
        // Unlike Java 17's own, this text has no more digits than the double needs.
        String shortest = NumberOutput.toString(value, true);
        if (shortest.indexOf('E') < 0) {
            text.append(shortest);
            return;
        }
        BigDecimal number = new BigDecimal(shortest).stripTrailingZeros();
        int wholeDigits = number.precision() - number.scale();
        if (wholeDigits > -MAX_PLAIN_DIGITS && (wholeDigits <= MAX_PLAIN_DIGITS || number.scale() > 0)) {
            text.append(number.toPlainString()).append(number.scale() > 0 ? "" : ".0");
        } else {
            value(number.scaleByPowerOfTen(1 - wholeDigits));
            text.append('e').append(wholeDigits - 1);
        }
    }

    @Override
    public void valueNull() {
        text.append("null");
    }

    @Override
    public void valueYear(int year) {
        text.append(year);
    }

    @Override
    public void valueDate(int year, int month, int day) {
        value(String.format(Locale.ROOT, DATE, year, month, day));
    }

    @Override
    public void valueTime(int hour, int minute, int second, int micros) {
        value(String.format(Locale.ROOT, TIME, hour, minute, second, micros));
    }

    @Override
    public void valueDatetime(int year, int month, int day, int hour, int minute, int second, int micros) {
        value(String.format(Locale.ROOT, DATE + " " + TIME, year, month, day, hour, minute, second, micros));
    }

    @Override
    public void valueTimestamp(long epochSecond, int micros) {
        LocalDateTime at = LocalDateTime.ofEpochSecond(epochSecond, 0, ZoneOffset.UTC);
        valueDatetime(
                at.getYear(),
                at.getMonthValue(),
                at.getDayOfMonth(),
                at.getHour(),
                at.getMinute(),
                at.getSecond(),
                micros);
    }

    @Override
    public void valueOpaque(ColumnType type, byte[] bytes) {
        text.append("\"base64:type").append(type.getCode()).append(':');
        text.append(BASE64.encodeToString(bytes)).append('"');
    }
}
