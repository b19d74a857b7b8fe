package io.cameliceberg.internal.format.objects;

import java.sql.Array;
import java.sql.Date;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.util.Map;

/**
 * A JDBC value that also carries what {@link JdbcColumns} read for it. To other code it is the driver's value, and it is
 * serialized as the JDK's own class, so that a reader needs none of ours.
 */
@SuppressWarnings("JavaUtilDate")
sealed interface ExactJdbcValue {
    /** A value of {@code java.time}, text, or a list of elements. */
    Object exact();

    final class OfTimestamp extends Timestamp implements ExactJdbcValue {
        private static final long serialVersionUID = 1L;

        private final transient Object exact;

        OfTimestamp(Timestamp value, Object exact) {
            super(value.getTime());
            setNanos(value.getNanos());
            this.exact = exact;
        }

        @Override
        public Object exact() {
            return exact;
        }

        private Object writeReplace() {
            Timestamp plain = new Timestamp(getTime());
            plain.setNanos(getNanos());
            return plain;
        }
    }

    final class OfDate extends Date implements ExactJdbcValue {
        private static final long serialVersionUID = 1L;

        private final transient Object exact;

        OfDate(Date value, Object exact) {
            super(value.getTime());
            this.exact = exact;
        }

        @Override
        public Object exact() {
            return exact;
        }

        private Object writeReplace() {
            return new Date(getTime());
        }
    }

    final class OfTime extends Time implements ExactJdbcValue {
        private static final long serialVersionUID = 1L;

        private final transient Object exact;

        OfTime(Time value, Object exact) {
            super(value.getTime());
            this.exact = exact;
        }

        @Override
        public Object exact() {
            return exact;
        }

        private Object writeReplace() {
            return new Time(getTime());
        }
    }

    record OfArray(Array array, Object exact) implements Array, ExactJdbcValue {
        @Override
        public String getBaseTypeName() throws SQLException {
            return array.getBaseTypeName();
        }

        @Override
        public int getBaseType() throws SQLException {
            return array.getBaseType();
        }

        @Override
        public Object getArray() throws SQLException {
            return array.getArray();
        }

        @Override
        public Object getArray(Map<String, Class<?>> map) throws SQLException {
            return array.getArray(map);
        }

        @Override
        public Object getArray(long index, int count) throws SQLException {
            return array.getArray(index, count);
        }

        @Override
        public Object getArray(long index, int count, Map<String, Class<?>> map) throws SQLException {
            return array.getArray(index, count, map);
        }

        @Override
        public ResultSet getResultSet() throws SQLException {
            return array.getResultSet();
        }

        @Override
        public ResultSet getResultSet(Map<String, Class<?>> map) throws SQLException {
            return array.getResultSet(map);
        }

        @Override
        public ResultSet getResultSet(long index, int count) throws SQLException {
            return array.getResultSet(index, count);
        }

        @Override
        public ResultSet getResultSet(long index, int count, Map<String, Class<?>> map) throws SQLException {
            return array.getResultSet(index, count, map);
        }

        @Override
        public void free() throws SQLException {
            array.free();
        }

        /** PostgreSQL's driver binds an array of another class by this text. */
        @Override
        public String toString() {
            return array.toString();
        }
    }
}
