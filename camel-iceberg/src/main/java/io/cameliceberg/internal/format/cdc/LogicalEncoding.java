package io.cameliceberg.internal.format.cdc;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.TokenBuilder;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.format.objects.SqlTimes;
import io.cameliceberg.internal.format.registry.Decimals;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Base64;

/** The logical types whose values must be decoded, such as a date that is sent as a count of days. */
enum LogicalEncoding {
    DATE(Kind.DATE, 1),
    MILLI_TIME(Kind.TIME, 1_000),
    MICRO_TIME(Kind.TIME, 1_000_000),
    NANO_TIME(Kind.TIME, 1_000_000_000),
    MILLI_TIMESTAMP(Kind.TIMESTAMP, 1_000),
    MICRO_TIMESTAMP(Kind.TIMESTAMP, 1_000_000),
    NANO_TIMESTAMP(Kind.TIMESTAMP, 1_000_000_000),
    /** The unscaled value as bytes, with the scale in the schema or beside it. */
    DECIMAL(Kind.DECIMAL, 1),
    /** A long whose 64 bits are an unsigned number. */
    UNSIGNED(Kind.DECIMAL, 1);

    private static final TokenText SCALE = new TokenText("scale");
    private static final TokenText VALUE = new TokenText("value");
    private static final long NANOS_PER_SECOND = 1_000_000_000;
    /** What PostgreSQL's driver has for a timestamp of infinity, in any unit. */
    private static final long INFINITY = 9_223_372_036_825_200_000L;

    private final Kind kind;
    private final long perSecond;

    LogicalEncoding(Kind kind, long perSecond) {
        this.kind = kind;
        this.perSecond = perSecond;
    }

    /** Adds what the value means. One that is not so encoded is added as it is, for its column to judge. */
    void decode(Tokens from, int value, int scale, TokenBuilder out) {
        try {
            boolean isDecoded = switch (this) {
                case DECIMAL -> decimal(from, value, scale, out);
                case UNSIGNED -> unsigned(from, value, out);
                default -> time(from, value, out);
            };
            if (isDecoded) {
                return;
            }
        } catch (IOException | IllegalArgumentException | ArithmeticException | DateTimeException notSoEncoded) {
            out.copy(from, value);
            return;
        }
        out.copy(from, value);
    }

    private boolean time(Tokens from, int value, TokenBuilder out) {
        if (from.kind(value) == Kind.INTEGER) {
            out.add(time(Long.parseLong(from.text(value))));
            return true;
        }
        // These types have no zone, whatever the Z that their text ends with says.
        String text = from.kind(value) == Kind.TEXT || from.kind(value) == Kind.TIMESTAMPTZ ? from.text(value) : "";
        if (text.endsWith("Z")) {
            out.add(kind, text.substring(0, text.length() - 1));
        }
        return text.endsWith("Z");
    }

    private Object time(long units) {
        long nanosPerUnit = NANOS_PER_SECOND / perSecond;
        if (kind == Kind.DATE) {
            return LocalDate.ofEpochDay(units);
        } else if (kind == Kind.TIME) {
            return SqlTimes.of(Duration.ofNanos(nanosPerUnit).multipliedBy(units));
        } else if (units >= INFINITY || units <= -INFINITY) {
            return units > 0 ? "infinity" : "-infinity";
        }
        int nanos = (int) (Math.floorMod(units, perSecond) * nanosPerUnit);
        return LocalDateTime.ofEpochSecond(Math.floorDiv(units, perSecond), nanos, ZoneOffset.UTC);
    }

    private static boolean unsigned(Tokens from, int value, TokenBuilder out) {
        boolean isLong = from.kind(value) == Kind.INTEGER;
        if (isLong) {
            out.add(new BigDecimal(Long.toUnsignedString(Long.parseLong(from.text(value)))));
        }
        return isLong;
    }

    private static boolean decimal(Tokens from, int value, int scale, TokenBuilder out) throws IOException {
        boolean ownScale = from.kind(value) == Kind.OBJECT;
        int unscaled = ownScale ? VALUE.in(from, value) : value;
        Kind kind = unscaled == TokenText.ABSENT ? Kind.NULL : from.kind(unscaled);
        if ((kind != Kind.TEXT && kind != Kind.BYTES) || from.length(unscaled) == 0) {
            return false;
        }
        ByteBuffer bytes = ByteBuffer.wrap(from.bytes(unscaled), from.start(unscaled), from.length(unscaled));
        out.add(Decimals.of(
                kind == Kind.TEXT ? Base64.getDecoder().decode(bytes) : bytes,
                ownScale ? Integer.parseInt(SCALE.textIn(from, value)) : scale));
        return true;
    }
}
