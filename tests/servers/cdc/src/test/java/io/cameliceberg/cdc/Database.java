package io.cameliceberg.cdc;

import io.cameliceberg.servers.Servers;
import java.io.IOException;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.postgresql.PGConnection;

/** A new database, whose replication slot is to have its name. */
final class Database implements AutoCloseable {
    final String name = "cdc_" + UUID.randomUUID().toString().replace("-", "");

    private final Connection connection;

    Database() {
        try (Connection server = connect("postgres");
                Statement statement = server.createStatement()) {
            statement.execute("create database " + name);
            connection = connect(name);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Connection connect(String database) throws SQLException {
        return DriverManager.getConnection(Servers.jdbcUri(database), Servers.USER, Servers.SECRET);
    }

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

    /** Inserts these ids with COPY, which logs many rows at one position. */
    void copyIds(String table, LongStream ids) throws SQLException, IOException {
        String lines = ids.mapToObj(id -> id + "\n").collect(Collectors.joining());
        connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyIn("copy " + table + " (id) from stdin", new StringReader(lines));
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

    /** Where the next change goes in the log. */
    String position() {
        return rows("cast(pg_current_wal_insert_lsn() as text) lsn").get(0).replaceAll("\\{lsn=|}", "");
    }

    /** Whether the server has been told that it may forget the changes at this position. */
    boolean slotHasPassed(String position) {
        return slotIs("confirmed_flush_lsn > '" + position + "'");
    }

    boolean slotIsFree() {
        return !slotIs("active");
    }

    boolean hasSentAll() {
        return slotIs("active_pid in (select pid from pg_stat_replication where sent_lsn >= pg_current_wal_lsn())");
    }

    private boolean slotIs(String condition) {
        return !rows("pg_replication_slots where slot_name = '" + name + "' and " + condition)
                .isEmpty();
    }

    @Override
    public void close() throws SQLException {
        try (connection) {
            run("select pg_drop_replication_slot(slot_name) from pg_replication_slots where database = '" + name + "'");
        }
    }
}
