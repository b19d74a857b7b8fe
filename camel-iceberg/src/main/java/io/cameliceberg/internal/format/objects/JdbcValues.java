package io.cameliceberg.internal.format.objects;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.RowFault;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Date;
import java.sql.RowId;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Struct;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The values of JDBC and its drivers. Read as POJOs, they would give the driver's own fields. */
public final class JdbcValues {
    /** The text of a {@code json} column. */
    public record Json(String text) {}

    private static final List<Class<?>> TYPES = List.of(
            Timestamp.class,
            Date.class,
            Time.class,
            Array.class,
            Clob.class,
            Blob.class,
            SQLXML.class,
            Struct.class,
            RowId.class);

    /** Drivers' classes whose text is their value, with their subclasses. */
    private static final Pattern AS_TEXT = Pattern.compile(
            "org\\.postgresql\\.util\\.PGobject|org\\.h2\\.api\\.Interval|oracle\\.sql\\.INTERVAL(DS|YM)");

    private static final Pattern OF_A_DRIVER = Pattern.compile("(oracle\\.sql|microsoft\\.sql)\\.\\w+");

    private static final ClassValue<Boolean> IS_TEXT = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return AS_TEXT.matcher(type.getName()).matches()
                    || (type.getSuperclass() != null && get(type.getSuperclass()));
        }
    };

    private static final ClassValue<Boolean> IS_JDBC = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return TYPES.stream().anyMatch(known -> known.isAssignableFrom(type))
                    || IS_TEXT.get(type)
                    || OF_A_DRIVER.matcher(type.getName()).matches();
        }
    };

    private JdbcValues() {}

    static boolean isJdbc(Class<?> type) {
        return IS_JDBC.get(type);
    }

    /** Whether nothing says if its column had a zone. Such a value has a token of its own; see {@link Kind#TIMESTAMP}. */
    public static boolean isPlainTimestamp(Object value) {
        return value instanceof Timestamp && JdbcColumns.exactOf(value) == null;
    }

    static @Nullable Object simplify(Object value) {
        try {
            return read(value);
        } catch (SQLException | ReflectiveOperationException failure) {
            throw unreadable(value, Excerpts.of(String.valueOf(failure.getMessage())));
        }
    }

    private static @Nullable Object read(Object value) throws SQLException, ReflectiveOperationException {
        Object exact = JdbcColumns.exactOf(value);
        if (exact != null) {
            return exact;
        } else if (value instanceof Date date) {
            return date.toLocalDate();
        } else if (value instanceof Time time) {
            // A driver gives 24:00 as the next midnight. Any other date in a Time means nothing.
            LocalDateTime wall = new Timestamp(time.getTime()).toLocalDateTime();
            boolean endOfDay = wall.equals(LocalDate.EPOCH.plusDays(1).atStartOfDay());
            return endOfDay ? SqlTimes.of(Duration.ofDays(1)) : wall.toLocalTime();
        } else if (value instanceof Array array) {
            return array.getArray();
        } else if (value instanceof Clob text) {
            return text.length() == 0 ? "" : text.getSubString(1, length(text.length()));
        } else if (value instanceof Blob bytes) {
            return bytes.length() == 0 ? new byte[0] : bytes.getBytes(1, length(bytes.length()));
        } else if (value instanceof SQLXML xml) {
            return xml.getString();
        } else if (value instanceof Struct struct) {
            return struct.getAttributes();
        } else if (value instanceof RowId || IS_TEXT.get(value.getClass())) {
            return text(value);
        }
        throw unreadable(value, "only its driver can read it");
    }

    private static int length(long length) {
        if (length > ReadLimits.HIGHEST.maxRowBytes()) {
            throw ReadLimits.HIGHEST.tooLarge();
        }
        return (int) length;
    }

    /** By name, since the driver may be absent. */
    private static @Nullable Object text(Object value) throws ReflectiveOperationException {
        String text = value.toString();
        boolean json = text != null
                && value.getClass().getName().equals("org.postgresql.util.PGobject")
                && String.valueOf(value.getClass().getMethod("getType").invoke(value))
                        .matches("jsonb?");
        return json ? new Json(text) : text;
    }

    private static RowFault unreadable(Object value, String reason) {
        return new RowFault(
                ErrorCode.INVALID_ROW,
                "a " + value.getClass().getName() + " cannot be read as data (" + reason
                        + "). Cast its column in the query, to text or to a standard type.");
    }
}
