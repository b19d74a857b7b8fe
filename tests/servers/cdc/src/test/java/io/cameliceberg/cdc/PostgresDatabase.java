package io.cameliceberg.cdc;

import io.cameliceberg.servers.Servers;
import java.io.IOException;
import java.io.StringReader;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.postgresql.PGConnection;

/** A new database on PostgreSQL, whose replication slot is to have its name. */
final class PostgresDatabase extends Database {
    PostgresDatabase() {
        super(Servers::jdbcUri, "postgres");
    }

    @Override
    void commit(List<String> statements) {
        run(String.join(";", statements));
    }

    @Override
    String unlessPresent(String insert) {
        return insert + " on conflict do nothing";
    }

    /** Inserts these ids with COPY, which logs many rows at one position. */
    void copyIds(String table, LongStream ids) throws SQLException, IOException {
        String lines = ids.mapToObj(id -> id + "\n").collect(Collectors.joining());
        connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyIn("copy " + table + " (id) from stdin", new StringReader(lines));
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
