package io.cameliceberg.cdc;

import io.cameliceberg.servers.Servers;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.UnaryOperator;

/** A new database on one of the test servers. */
abstract class Database implements AutoCloseable {
    final String name = "cdc_" + UUID.randomUUID().toString().replace("-", "");

    final Connection connection;

    private final UnaryOperator<String> jdbcUri;

    /**
     * @param jdbcUri gives the URI of a database on the server
     * @param existing a database that the server has
     */
    Database(UnaryOperator<String> jdbcUri, String existing) {
        this.jdbcUri = jdbcUri;
        try (Connection server = connect(existing);
                Statement statement = server.createStatement()) {
            statement.execute("create database " + name);
            connection = connect(name);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private Connection connect(String database) throws SQLException {
        return DriverManager.getConnection(jdbcUri.apply(database), Servers.USER, Servers.SECRET);
    }

    /** Runs the statements as one transaction. */
    abstract void commit(List<String> statements);

    /** Makes an insert do nothing if its key is taken. */
    abstract String unlessPresent(String insert);

    /** Each text is a transaction. */
    void run(String... transactions) {
        try (Statement statement = connection.createStatement()) {
            for (String transaction : transactions) {
                statement.execute(transaction);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Runs the first statement, then the other transactions, and only then commits the first. */
    void interleave(String first, String... others) throws SQLException {
        try (Connection slow = connect(name);
                Statement statement = slow.createStatement()) {
            slow.setAutoCommit(false);
            statement.execute(first);
            run(others);
            slow.commit();
        }
    }

    /** As {@code Tables.rows} shows them, for columns of numbers and text. */
    List<String> rows(String table) {
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery("select * from " + table)) {
            List<String> rows = new ArrayList<>();
            while (result.next()) {
                StringJoiner row = new StringJoiner(", ", "{", "}");
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    if (result.getString(i) != null) {
                        row.add(result.getMetaData().getColumnName(i) + "=" + result.getString(i));
                    }
                }
                rows.add(row.toString());
            }
            return rows;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public abstract void close() throws SQLException;
}
