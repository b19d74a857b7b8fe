package io.cameliceberg.internal.format.objects;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.sql.Array;
import java.sql.Date;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads from an open result set what JDBC's values cannot tell later. One instance serves one result set.
 *
 * <p>A {@link Timestamp} is an instant in the JVM's zone, whether or not its column has a zone. It cannot hold 02:30 on
 * the night that the clocks go forward, and a {@link Time} has no microseconds. An {@link Array} needs its connection.
 */
public final class JdbcColumns {
    /** Such as {@code timestamptz} and {@code TIME WITH TIME ZONE}, but not Snowflake's {@code TIMESTAMPNTZ}. */
    private static final Pattern ZONED = Pattern.compile("(?i).*(with (local )?time ?zone|(?<!n)tz|offset)");

    private static final Pattern WITHIN_A_DAY = Pattern.compile("([01]\\d|2[0-3]):.*");

    /**
     * What was read for a date, a time or an array, by the identity of the driver's object. These must keep their class:
     * Jackson would write a subclass of {@link Time} as a number, and a program may cast an array.
     */
    private static final Cache<Object, Object> EXACT =
            Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

    /** Nearly every timestamp needs what was read for it, which costs less here than in {@link #EXACT}. */
    @SuppressWarnings("JavaUtilDate")
    private static final class ExactTimestamp extends Timestamp {
        private static final long serialVersionUID = 1L;

        private final transient Object exact;

        ExactTimestamp(Timestamp value, Object exact) {
            super(value.getTime());
            setNanos(value.getNanos());
            this.exact = exact;
        }

        /** So that a reader needs no class of ours. */
        private Object writeReplace() {
            Timestamp plain = new Timestamp(getTime());
            plain.setNanos(getNanos());
            return plain;
        }
    }

    private final Map<Integer, Boolean> zoned = new HashMap<>();

    /** Notes what the driver's value lacks, and returns that value or, for a timestamp, an equal one. */
    public @Nullable Object exact(ResultSet row, int column, @Nullable Object value) {
        try {
            if (value instanceof Timestamp timestamp) {
                Class<?> type = isZoned(row, column) ? OffsetDateTime.class : LocalDateTime.class;
                return new ExactTimestamp(timestamp, row.getObject(column, type));
            } else if (value instanceof Date || value instanceof Time) {
                Object exact = value instanceof Date ? row.getObject(column, LocalDate.class) : time(row, column);
                if (!exact.equals(JdbcValues.simplify(value))) {
                    EXACT.put(value, exact);
                }
            } else if (value instanceof Array array) {
                EXACT.put(array, elements(array));
            }
            return value;
        } catch (SQLException | RuntimeException unsupported) {
            // Some drivers lack java.time. The query may have nothing to do with a table, so it must not fail here.
            return value;
        }
    }

    /** What {@link #exact} has read for the value: one of {@code java.time}, text, or a list of elements. */
    static @Nullable Object exactOf(Object value) {
        if (value instanceof Timestamp) {
            return value instanceof ExactTimestamp timestamp ? timestamp.exact : null;
        }
        return EXACT.getIfPresent(value);
    }

    private boolean isZoned(ResultSet row, int column) throws SQLException {
        Boolean known = zoned.get(column);
        if (known == null) {
            String type = row.getMetaData().getColumnTypeName(column);
            // MySQL's TIMESTAMP is an instant. Its wall time is called DATETIME.
            known = ZONED.matcher(type).matches() || (type.equalsIgnoreCase("timestamp") && isMySql(row));
            zoned.put(column, known);
        }
        return known;
    }

    private static boolean isMySql(ResultSet row) throws SQLException {
        return row.getMetaData().getClass().getName().matches("(com\\.mysql|org\\.mariadb)\\..*");
    }

    private Object time(ResultSet row, int column) throws SQLException {
        if (isZoned(row, column)) {
            return DateTimeFormatter.ISO_OFFSET_TIME.format(row.getObject(column, OffsetTime.class));
        }
        // Drivers make a time of day even of 24:00 and 30:00.
        String text = row.getString(column);
        return WITHIN_A_DAY.matcher(text).matches() ? row.getObject(column, LocalTime.class) : text;
    }

    private static List<@Nullable Object> elements(Array array) throws SQLException {
        List<@Nullable Object> elements = new ArrayList<>();
        JdbcColumns columns = new JdbcColumns();
        // Each row has an element's index and its value.
        try (ResultSet rows = array.getResultSet()) {
            while (rows.next()) {
                elements.add(columns.exact(rows, 2, rows.getObject(2)));
            }
        }
        return elements;
    }
}
