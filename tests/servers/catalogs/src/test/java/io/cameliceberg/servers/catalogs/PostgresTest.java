package io.cameliceberg.servers.catalogs;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.CatalogContract;
import io.cameliceberg.testing.Tables;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PostgresTest extends OnS3Contract implements CatalogContract.Conflicts, CatalogContract.NestedNamespaces {
    private static final String DATABASE = "postgres";

    private String options(String database, String user, String password) {
        return "catalogUri=" + Servers.jdbcUri(database) + "&catalogUsername=" + user + "&catalogPassword=" + password
                + "&warehouse=" + warehouse() + "&" + Servers.minioOptions();
    }

    @Override
    protected String options() {
        return options(DATABASE, Servers.USER, Servers.SECRET);
    }

    @Override
    Map<String, String> icebergsProperties() {
        return Map.of(
                "type",
                "jdbc",
                "uri",
                Servers.jdbcUri(DATABASE),
                "jdbc.user",
                Servers.USER,
                "jdbc.password",
                Servers.SECRET);
    }

    private static int execute(String sql) throws SQLException {
        try (Connection connection =
                        DriverManager.getConnection(Servers.jdbcUri(DATABASE), Servers.USER, Servers.SECRET);
                Statement statement = connection.createStatement()) {
            int rows = 0;
            for (boolean query = statement.execute(sql);
                    query && statement.getResultSet().next(); ) {
                rows++;
            }
            return rows;
        }
    }

    @Test
    void namesTheCureOfEachFault() throws SQLException {
        lake.write(uri("other") + "&autoCreate=true", json("{'id':1}"));
        execute("create user " + namespace + " password '" + MARKER + "'");

        assertThat(refusal(options(DATABASE, Servers.USER, MARKER), ErrorCode.ACCESS_DENIED))
                .contains("catalogPassword")
                .doesNotContain(MARKER);
        assertThat(refusal(options(DATABASE, namespace, MARKER), ErrorCode.ACCESS_DENIED))
                .contains("Grant catalogUsername");
        assertThat(refusal(options("missing", Servers.USER, Servers.SECRET), ErrorCode.INVALID_OPTION))
                .contains("catalogUri");
    }

    @Test
    void goesOnAfterTheServerHasEndedItsConnections() throws SQLException {
        String uri = uri("orders") + "&autoCreate=true&catalogProperty.jdbc.ApplicationName=" + namespace;
        lake.write(uri, json("{'id':1}"));

        assertThat(execute("select pg_terminate_backend(pid, 10000) from pg_stat_activity where application_name = '"
                        + namespace + "'"))
                .isPositive();
        lake.write(uri, json("{'id':2}"));

        assertThat(Tables.longs(table("orders"), "id")).containsExactly(1L, 2L);
    }
}
