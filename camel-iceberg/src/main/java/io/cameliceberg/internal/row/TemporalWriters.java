package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.row.FieldWriter.NumberColumnWriter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The value rules of date, time and timestamp columns. */
final class TemporalWriters {
    private TemporalWriters() {}

    /** Takes a date with no time. */
    static final class DateWriter extends NumberColumnWriter {
        DateWriter(Placement placement) {
            super(placement);
        }

        @Override
        boolean write(Tokens row, int value, int repetition) {
            TemporalParser temporal = context.temporalParser;
            if (temporal.read(row, value) != Kind.DATE || !TimestampWriter.inRange(temporal.localSeconds())) {
                return false;
            }
            column.add(repetition, temporal.epochDay);
            return true;
        }

        @Override
        String remedy(Tokens row, int value) {
            return row.kind(value) == Kind.TEXT && context.temporalParser.read(row, value) == null
                    ? (context.options.times().date() == null ? "dateFormat" : "a dateFormat that reads it")
                    : "";
        }
    }

    /** Takes a time of day with no offset. Digits finer than a microsecond are dropped. */
    static final class TimeWriter extends NumberColumnWriter {
        TimeWriter(Placement placement) {
            super(placement);
        }

        @Override
        boolean write(Tokens row, int value, int repetition) {
            TemporalParser temporal = context.temporalParser;
            if (!temporal.readTimeOfDay(row, value)) {
                return false;
            }
            column.add(repetition, temporal.secondOfDay * 1_000_000L + temporal.nano / 1000);
            return true;
        }
    }

    /** The four timestamp types. Digits finer than the column's precision are dropped. */
    static final class TimestampWriter extends NumberColumnWriter {
        static final long FIRST_SECOND = LocalDate.of(0, 1, 1).toEpochDay() * TemporalParser.SECONDS_PER_DAY;
        static final long END_SECOND = LocalDate.of(10_000, 1, 1).toEpochDay() * TemporalParser.SECONDS_PER_DAY;
        private static final int NANO_DIGITS = 9;
        private static final long NANOS_PER_SECOND = 1_000_000_000;
        /** Digits before the point that the seconds of any year in range have at most. */
        private static final int SECOND_DIGITS = 12;
        /** Far more digits than a clock gives, and few enough to compute with. */
        private static final int MAX_DIGITS = 100;

        private final boolean instant;
        private final long unitsPerSecond;
        private final @Nullable ZoneId zone;
        private final TemporalParser temporal;

        TimestampWriter(Placement placement) {
            super(placement);
            Type type = field.type();
            this.instant =
                    type.equals(Types.TimestampType.withZone()) || type.equals(Types.TimestampNanoType.withZone());
            this.unitsPerSecond = type.typeId() == Type.TypeID.TIMESTAMP_NANO ? NANOS_PER_SECOND : 1_000_000;
            this.zone = context.options.times().zone();
            this.temporal = context.temporalParser;
        }

        /** Years have four digits. So a count of microseconds is not taken for milliseconds of the year 58,000. */
        static boolean inRange(long seconds) {
            return seconds >= FIRST_SECOND && seconds < END_SECOND;
        }

        @Override
        boolean write(Tokens row, int value, int repetition) {
            Kind form = temporal.read(row, value);
            if (form == null) {
                return writeEpoch(row, value, repetition);
            }
            if (form != Kind.TIMESTAMPTZ && !instant) {
                return add(temporal.localSeconds(), temporal.nano, repetition);
            }
            if (!instant && row.kind(value) == Kind.TIMESTAMP) {
                // Timestamp has a calendar and zone rules of its own, so only it can give its wall time back.
                LocalDateTime wall = Timestamp.from(Instant.ofEpochSecond(temporal.localSeconds()))
                        .toLocalDateTime();
                return add(wall.toEpochSecond(ZoneOffset.UTC), temporal.nano, repetition);
            }
            ZoneId place = zone == null && isTimeInParquet(row) ? ZoneOffset.UTC : zone;
            return (form == Kind.TIMESTAMPTZ || (place != null && temporal.placeIn(place)))
                    && addInstant(temporal.localSeconds() - temporal.offsetSeconds, temporal.nano, repetition);
        }

        /** Such a value is a count since 1970, which it keeps, as in a file that another engine has added. */
        private boolean isTimeInParquet(Tokens row) {
            Type source = TextRules.isExact(row) ? textRules().sourceType(row) : null;
            return source instanceof Types.TimestampType || source instanceof Types.DateType;
        }

        private boolean writeEpoch(Tokens row, int value, int repetition) {
            Integer digits = context.options.times().epochDigits();
            NumberParser parser = context.numberParser;
            if (digits == null
                    || !parser.read(row, value)
                    || parser.precisionAt(0) > SECOND_DIGITS + digits
                    || !parser.fitsScale(MAX_DIGITS)) {
                return false;
            }
            if (parser.isLong()) {
                long perSecond = (long) Math.pow(10, digits);
                long count = parser.toLong();
                long nano = Math.floorMod(count, perSecond) * (NANOS_PER_SECOND / perSecond);
                return addInstant(Math.floorDiv(count, perSecond), nano, repetition);
            }
            BigDecimal seconds = parser.toDecimal().movePointLeft(digits);
            BigDecimal whole = seconds.setScale(0, RoundingMode.FLOOR);
            long nano = seconds.subtract(whole).movePointRight(NANO_DIGITS).longValue();
            return addInstant(whole.longValueExact(), nano, repetition);
        }

        private boolean addInstant(long seconds, long nano, int repetition) {
            int offset = instant || zone == null
                    ? 0
                    : zone.getRules().getOffset(Instant.ofEpochSecond(seconds)).getTotalSeconds();
            return add(seconds + offset, nano, repetition);
        }

        private boolean add(long seconds, long nano, int repetition) {
            long units = seconds * unitsPerSecond + (unitsPerSecond == NANOS_PER_SECOND ? nano : nano / 1000);
            // Nanoseconds overflow outside the years 1677 to 2262.
            if (!inRange(seconds)
                    || (unitsPerSecond == NANOS_PER_SECOND && Math.floorDiv(units, NANOS_PER_SECOND) != seconds)) {
                return false;
            }
            column.add(repetition, units);
            return true;
        }

        @Override
        String remedy(Tokens row, int value) {
            Kind form = temporal.read(row, value);
            if (form == null && context.numberParser.read(row, value)) {
                return context.options.times().epochDigits() == null ? "epochUnit" : "a finer epochUnit";
            }
            if (form == null) {
                boolean hasPattern = context.options.times().timestamp() != null;
                return row.kind(value) != Kind.TEXT
                        ? ""
                        : hasPattern ? "a timestampFormat that reads it" : "timestampFormat";
            }
            if (form == Kind.TIMESTAMPTZ || !instant) {
                return "";
            }
            return zone == null
                    ? "timeZone"
                    : "a timeZone with a fixed offset (" + zone + " skips or repeats that time)";
        }
    }
}
