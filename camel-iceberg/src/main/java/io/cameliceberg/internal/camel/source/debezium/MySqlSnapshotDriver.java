package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.internal.camel.options.OptionValues;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverPropertyInfo;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.LocalDateTime;
import java.util.Properties;
import java.util.Set;
import java.util.StringJoiner;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Wraps MySQL's JDBC driver for the snapshots of Debezium's connector, which would change some values. It has no
 * setting or converter that comes early enough to keep them.
 *
 * <ul>
 *   <li>It reads a {@code DATETIME} as a time in the JVM's zone, so 02:30 becomes 03:30 on the day that summer time begins.
 *   <li>The server sends a {@code FLOAT} as text of six digits, so 1234567 becomes 1234570.
 *   <li>It loses five characters of {@link MySqlLatin1}.
 * </ul>
 */
public final class MySqlSnapshotDriver implements Driver {
    static final String WRAPPED = "com.mysql.cj.jdbc.Driver";

    private static final Set<Class<?>> WRAPPED_TYPES =
            Set.of(Statement.class, PreparedStatement.class, ResultSet.class);
    private static final Set<String> QUERIES = Set.of("executeQuery", "prepareStatement");

    /** How an incremental snapshot selects. */
    private static final String SELECT_ALL = "SELECT * FROM ";

    private final Driver driver;

    public MySqlSnapshotDriver() throws ReflectiveOperationException {
        driver = Class.forName(WRAPPED, true, Thread.currentThread().getContextClassLoader())
                .asSubclass(Driver.class)
                .getDeclaredConstructor()
                .newInstance();
    }

    @Override
    public @Nullable Connection connect(String url, Properties properties) throws SQLException {
        Connection connection = driver.connect(url, properties);
        if (connection == null) {
            return null;
        }
        if (logsPartialJson(connection)) {
            connection.close();
            throw OptionValues.invalid(
                    "The MySQL server has binlog_row_value_options=PARTIAL_JSON, and Debezium would pass over"
                            + " the updates that it logs so. Set that variable to ''.");
        }
        return (Connection) new Calls(connection, connection).as(Connection.class);
    }

    /** The connector checks the log's other settings itself. */
    private static boolean logsPartialJson(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet variable = statement.executeQuery("SHOW GLOBAL VARIABLES LIKE 'binlog_row_value_options'")) {
            return variable.next() && "PARTIAL_JSON".equals(variable.getString(2));
        }
    }

    /** Passes calls on to a connection, or to one of its statements or results. */
    private record Calls(Object target, Connection connection) implements InvocationHandler {
        Object as(Class<?> type) {
            return Proxy.newProxyInstance(Calls.class.getClassLoader(), new Class<?>[] {type}, this);
        }

        @Override
        public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
            if (arguments != null && arguments[0] instanceof String sql && QUERIES.contains(method.getName())) {
                arguments[0] = withExactFloats(sql, connection);
            } else if (arguments != null
                    && arguments.length == 2
                    && arguments[0] instanceof Integer column
                    && method.getName().equals("getTimestamp")
                    && ((ResultSet) target).getObject(column) instanceof LocalDateTime time) {
                return new WallTime(time);
            }
            try {
                Object result = method.invoke(target, arguments);
                if (result instanceof String text && method.getName().equals("getString")) {
                    return MySqlLatin1.escape(text);
                }
                return result != null && WRAPPED_TYPES.contains(method.getReturnType())
                        ? new Calls(result, connection).as(method.getReturnType())
                        : result;
            } catch (InvocationTargetException failure) {
                throw failure.getCause();
            }
        }
    }

    /** Makes a snapshot's {@code SELECT `a`, `b` FROM} give its floats as doubles, which the server sends in full. */
    private static String withExactFloats(String sql, Connection connection) throws SQLException {
        if (!sql.startsWith("SELECT `") && !sql.startsWith(SELECT_ALL)) {
            return sql;
        }
        StringJoiner given = new StringJoiner(", ", "SELECT ", " FROM ");
        StringJoiner exact = new StringJoiner(", ", "SELECT ", " FROM ");
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            ResultSetMetaData columns = statement.getMetaData();
            for (int i = 1; i <= columns.getColumnCount(); i++) {
                String name = "`" + columns.getColumnName(i).replace("`", "``") + "`";
                given.add(name);
                exact.add(columns.getColumnType(i) == Types.REAL ? name + " + 0e0 AS " + name : name);
            }
        }
        String start = sql.startsWith(SELECT_ALL) ? SELECT_ALL : given.toString();
        boolean hasFloats = exact.length() > given.length();
        return hasFloats && sql.startsWith(start) ? exact + sql.substring(start.length()) : sql;
    }

    /** A timestamp that keeps its wall time, even one that the JVM's zone skips. */
    private static final class WallTime extends Timestamp {
        private static final long serialVersionUID = 1;

        private final LocalDateTime time;

        WallTime(LocalDateTime time) {
            super(Timestamp.valueOf(time).getTime());
            setNanos(Timestamp.valueOf(time).getNanos());
            this.time = time;
        }

        @Override
        public LocalDateTime toLocalDateTime() {
            return time;
        }
    }

    @Override
    public boolean acceptsURL(String url) throws SQLException {
        return driver.acceptsURL(url);
    }

    @Override
    public DriverPropertyInfo[] getPropertyInfo(String url, Properties properties) throws SQLException {
        return driver.getPropertyInfo(url, properties);
    }

    @Override
    public int getMajorVersion() {
        return driver.getMajorVersion();
    }

    @Override
    public int getMinorVersion() {
        return driver.getMinorVersion();
    }

    @Override
    public boolean jdbcCompliant() {
        return driver.jdbcCompliant();
    }

    @Override
    public Logger getParentLogger() throws SQLFeatureNotSupportedException {
        return driver.getParentLogger();
    }
}
