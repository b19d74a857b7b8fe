package io.cameliceberg.internal.row;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The options for dates and times that are not in ISO 8601, or that have no offset.
 *
 * @param epochDigits the decimal places of a second that a number counts: 3 for milliseconds
 */
public record TimeFormats(
        @Nullable ZoneId zone,
        @Nullable Integer epochDigits,
        @Nullable DateTimeFormatter date,
        @Nullable DateTimeFormatter timestamp) {

    public static final TimeFormats ISO = new TimeFormats(null, null, null, null);

    private static final ZonedDateTime SAMPLE = ZonedDateTime.of(2027, 1, 2, 15, 4, 5, 0, ZoneId.of("Europe/Paris"));

    /** Compiles a pattern strictly, so that 30 February is refused, and checks that it reads back what it writes. */
    public static DateTimeFormatter pattern(String option, String pattern, boolean withTime) {
        try {
            DateTimeFormatter format = new DateTimeFormatterBuilder()
                    .parseCaseInsensitive()
                    .appendPattern(pattern)
                    .parseDefaulting(ChronoField.ERA, 1)
                    .toFormatter(Locale.ENGLISH)
                    .withResolverStyle(ResolverStyle.STRICT);
            TemporalAccessor read = format.parse(format.format(SAMPLE));
            boolean hasTime = read.query(TemporalQueries.localTime()) != null;
            if (LocalDate.from(read).equals(SAMPLE.toLocalDate()) && hasTime == withTime) {
                return format;
            }
        } catch (IllegalArgumentException | DateTimeException failure) {
            throw refusal(option, pattern, withTime, failure);
        }
        throw refusal(option, pattern, withTime, null);
    }

    private static IcebergException refusal(
            String option, String pattern, boolean withTime, @Nullable Exception cause) {
        String wanted = withTime ? "a date and a time, such as dd/MM/yyyy HH:mm:ss" : "a date, such as dd/MM/yyyy";
        return new IcebergException(
                ErrorCode.INVALID_OPTION,
                option + " must be a Java pattern for " + wanted + ", but is '" + pattern + "'.",
                cause);
    }
}
