package io.cameliceberg.cdc;

import io.cameliceberg.servers.Servers;
import java.sql.SQLException;
import java.util.List;

/** A new database on MySQL. All of them share the server's binary log. */
final class MySqlDatabase extends Database {
    MySqlDatabase() {
        super(database -> "jdbc:mysql://" + Servers.MYSQL.address() + "/" + database + "?tinyInt1isBit=false", "");
    }

    @Override
    void commit(List<String> statements) {
        run("begin");
        statements.forEach(this::run);
        run("commit");
    }

    @Override
    String unlessPresent(String insert) {
        return insert + " on duplicate key update id = id";
    }

    @Override
    public void close() throws SQLException {
        try (connection) {
            run("drop database " + name);
        }
    }
}
