package io.cameliceberg.internal.operation.upsert;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.time.temporal.TemporalAccessor;
import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Compares values of {@code orderField}. Times and numbers often arrive as text, and then still count as what they spell.
 *
 * <p>The winner must not depend on the order of arrival, so all text has one total order. Comparing numbers by value
 * and any other pair by characters would give a cycle: {@code 9 < 10 < 1a < 9}. So any text that starts with a digit
 * compares as a number does: first by how many digits and letters it starts with, leading zeros aside, and then by its
 * characters. That also keeps the order of values with one layout, such as padded hexadecimal or times of day.
 */
final class OrderValues {
    private static final Pattern NEGATIVE = Pattern.compile("-\\d{1,100}+(\\.\\d{1,100}+)?+");
    private static final Pattern FRACTION = Pattern.compile("\\d{1,100}+\\.\\d{1,100}+");
    private static final Pattern FRACTION_ZEROS = Pattern.compile("\\.?0*+$");
    private static final Pattern FIRST_WORD = Pattern.compile("0*+(\\p{Alnum}*+)");
    private static final Pattern TIME = Pattern.compile("\\d{4}-\\d\\d-\\d\\d([T ]\\d\\d:[\\d:.Z+-]{2,30}+)?+");
    private static final Pattern SHORT_OFFSET = Pattern.compile("([+-]\\d\\d)(\\d\\d)$");

    /** The forms of text, from the least to the greatest. */
    private enum Form {
        NEGATIVE_NUMBER,
        STARTS_BELOW_DIGITS,
        STARTS_WITH_DIGIT,
        TIME,
        STARTS_ABOVE_DIGITS
    }

    /** @param value of one class for each form */
    private record SortKey(Form form, int width, Object value) {}

    private static final Comparator<SortKey> ORDER = Comparator.comparing(SortKey::form)
            .thenComparingInt(SortKey::width)
            .thenComparing(SortKey::value, KeyValues::compare);

    private OrderValues() {}

    static int compare(Object one, Object other) {
        return one instanceof String text && other instanceof String otherText
                ? ORDER.compare(sortKey(text), sortKey(otherText))
                : KeyValues.compare(one, other);
    }

    private static SortKey sortKey(String text) {
        if (text.isEmpty() || text.charAt(0) < '0') {
            return NEGATIVE.matcher(text).matches()
                    ? new SortKey(Form.NEGATIVE_NUMBER, 0, new BigDecimal(text))
                    : new SortKey(Form.STARTS_BELOW_DIGITS, 0, text);
        } else if (text.charAt(0) > '9') {
            return new SortKey(Form.STARTS_ABOVE_DIGITS, 0, text);
        }
        Instant time = time(text);
        if (time != null) {
            return new SortKey(Form.TIME, 0, time);
        }
        // 1.50 equals 1.5, and 2.0 equals 2.
        String plain =
                FRACTION.matcher(text).matches() ? FRACTION_ZEROS.matcher(text).replaceFirst("") : text;
        Matcher word = FIRST_WORD.matcher(plain);
        word.lookingAt();
        return new SortKey(Form.STARTS_WITH_DIGIT, word.group(1).length(), plain.substring(word.start(1)));
    }

    /** Whether a file's bounds, which are in Iceberg's order, say anything about values like this one. */
    static boolean followsBounds(Object order) {
        return !(order instanceof String);
    }

    private static @Nullable Instant time(String text) {
        if (!TIME.matcher(text).matches()) {
            return null;
        }
        try {
            if (text.indexOf(':') < 0) {
                return LocalDate.parse(text).atStartOfDay().toInstant(ZoneOffset.UTC);
            }
            TemporalAccessor time = DateTimeFormatter.ISO_DATE_TIME.parseBest(
                    SHORT_OFFSET
                            .matcher(text.replace(' ', 'T'))
                            .replaceFirst("$1:$2")
                            .replaceFirst("[+-]\\d\\d$", "$0:00"),
                    OffsetDateTime::from,
                    LocalDateTime::from);
            return time instanceof LocalDateTime local ? local.toInstant(ZoneOffset.UTC) : Instant.from(time);
        } catch (DateTimeParseException noTime) {
            return null;
        }
    }
}
