package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.internal.camel.source.debezium.MySqlSnapshotDriver;
import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.Warnings;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Routes from Camel's MySQL component, in this process. */
class MySqlRoutesTest extends MySqlLakeTest {
    private static final String WARNING = "can change rows without logging them";

    private void mirror(String options) {
        lake.routes(routes -> routes.from(plainSource() + options).routeId("in").to(MIRROR));
    }

    @Test
    void followsKeysThatDifferOnlyInCaseAndTruncates() {
        database.run(
                "create table t (id varchar(9) collate utf8mb4_0900_ai_ci primary key, v int)",
                "insert into t values ('a', 1), ('e', 2)");
        mirror("");
        awaitMirror("t");

        database.run("update t set id = 'A' where id = 'a'", "replace into t values ('É', 3)");
        awaitMirror("t");
        assertThat(lake.rows("mirror.t")).containsExactlyInAnyOrder("{id=A, v=1}", "{id=É, v=3}");

        database.run("truncate t", "insert into t values ('z', 5)");
        awaitMirror("t");
    }

    @Test
    void warnsOfStatementsThatChangeRowsUnloggedAndCatchesUpWithASnapshot() throws Exception {
        try (Warnings log = new Warnings()) {
            database.run(
                    "create table t (id bigint primary key, gone int, v text)", "insert into t values (1, 1, '1')");
            mirror("");
            awaitMirror("t");
            database.run(
                    "alter table t add index (gone)",
                    "alter table t drop column gone",
                    "insert into t values (2, '2')",
                    "alter table t rename column v to w",
                    "insert into t values (3, '3')",
                    "alter table t add column n int not null default 7",
                    "insert into t (id, w) values (4, '4')",
                    "rename table t to u",
                    "insert into u values (5, '5', 5)",
                    "rename table u to t",
                    "insert into t values (6, '6', 6)");
            soon().until(() ->
                    lake.ids("mirror.t").contains(6L) && lake.ids("mirror.u").contains(5L));

            assertThat(lake.rows("mirror.t"))
                    .containsExactlyInAnyOrder(
                            "{id=1, gone=1, v=1}",
                            "{id=2, v=2}",
                            "{id=3, w=3}",
                            "{id=4, w=4, n=7}",
                            "{id=6, w=6, n=6}");
            assertThat(log.containing(WARNING)).hasSize(4);
        }

        lake.camel.getRouteController().stopRoute("in");
        lake.camel.removeRoute("in");
        mirror("&snapshotMode=always");
        awaitMirror("t");
    }

    @Test
    void refusesASecondSnapshotOfAQuietTableWithNoKey() throws Exception {
        database.run("create table t (id bigint)", "insert into t values (1), (2), (2)");
        mirror("&snapshotMode=always");
        awaitMirror("t");
        lake.camel.getRouteController().stopRoute("in");

        lake.camel.getRouteController().startRoute("in");

        assertThat(awaitStop()).hasMessageContainingAll("INVALID_OPTION", "mirror.t", "twice");
        assertThat(lake.ids("mirror.t")).containsExactly(1L, 2L, 2L);
    }

    @Test
    void stopsWhenThePrimaryKeyGainsAColumn() {
        database.run("create table t (id bigint primary key, shop int not null)", "insert into t values (1, 1)");
        mirror("");
        awaitMirror("t");

        database.run("alter table t drop primary key, add primary key (shop, id)", "insert into t values (1, 2)");

        assertThat(awaitStop()).hasMessageContainingAll("INVALID_OPTION", "[id]", "[shop, id]", "Set keys");
        assertThat(lake.rows("mirror.t")).containsExactly("{id=1, shop=1}");
    }

    @Test
    void stopsWithTheErrorOfAConnectorThatDies() {
        createTable();
        mirror("");
        awaitMirror("t");

        database.run("set binlog_row_image = minimal", "update t set v = 'lost'");

        assertThat(awaitStop()).hasMessageContainingAll("Debezium's connector has failed", "row size");
    }

    @Test
    void stopsAtAWrongPassword() {
        lake.routes(routes -> routes.from(plainSource().replace(Servers.SECRET, "wrong"))
                .routeId("in")
                .to(MIRROR));

        assertThat(awaitStop()).hasMessageContainingAll("Debezium's connector has failed", "Access denied");
    }

    @Test
    void stopsWithoutThePrivilegeToReadTheLog() {
        createTable();
        String user = database.name.substring(0, 20);
        database.run(
                "create user " + user + " identified by '" + Servers.SECRET + "'",
                "grant select, reload, show databases, replication client on *.* to " + user);
        try {
            lake.routes(routes -> routes.from(plainSource().replace("User=" + Servers.USER, "User=" + user))
                    .routeId("in")
                    .to(MIRROR));

            assertThat(awaitStop()).hasMessageContainingAll("INVALID_OPTION", "REPLICATION SLAVE");
        } finally {
            database.run("drop user " + user);
        }
    }

    @Test
    void goesOnAfterALostConnection() throws Exception {
        createTable();
        try (Warnings log = new Warnings();
                Relay relay = new Relay(Servers.MYSQL.port())) {
            relay.open();
            String source = plainSource().replace("Port=" + Servers.MYSQL.port(), "Port=" + relay.port());
            lake.routes(routes -> routes.from(source).to(MIRROR));
            awaitMirror("t");
            database.run("insert into t values (2, '2')");
            awaitMirror("t");

            relay.resetConnections();
            database.run("update t set v = 'later'");

            soon().atMost(Duration.ofSeconds(20))
                    .untilAsserted(() ->
                            assertThat(log.containing("Debezium")).anyMatch(line -> line.contains("engine again")));
            awaitMirror("t");
        }
    }

    @Test
    void waitsForAServerThatIsDownAtTheStart() throws Exception {
        checkWaitsForServer(Servers.MYSQL, plainSource(), MIRROR);
    }

    @Test
    void refusesAServerWhoseJsonUpdatesTheConnectorWouldPassOver() {
        Properties login = new Properties();
        login.setProperty("user", Servers.USER);
        login.setProperty("password", Servers.SECRET);
        database.run("set global binlog_row_value_options = 'PARTIAL_JSON'");
        try {
            assertThatThrownBy(
                            () -> new MySqlSnapshotDriver().connect("jdbc:mysql://" + Servers.MYSQL.address(), login))
                    .hasMessageContainingAll("INVALID_OPTION", "binlog_row_value_options=PARTIAL_JSON");
        } finally {
            database.run("set global binlog_row_value_options = default");
        }
    }

    @Test
    void appendsNoSchemaChangeAsARow() {
        createTable();
        lake.routes(routes -> routes.from(plainSource()).to("iceberg:mirror.t?schemaEvolution=true&batchPeriod=100ms"));
        awaitMirror("t");

        database.run("alter table t add column w int", "insert into t values (2, '2', 2)");

        awaitMirror("t");
    }

    @Test
    void keepsWhatTheUserHasSet() {
        database.run("create table t (id bigint unsigned primary key, v tinyint(1))", "insert into t values (1, 1)");
        List<Object> statements = new CopyOnWriteArrayList<>();
        lake.routes(routes -> routes.from(
                        plainSource()
                                + "&bigintUnsignedHandlingMode=long&includeSchemaChanges=true&converters=flags"
                                + "&additionalProperties.flags.type=io.debezium.connector.binlog.converters.TinyIntOneToBooleanConverter")
                .process(exchange -> statements.add(exchange.getIn().getHeader("CamelDebeziumDdlSQL", "")))
                .to(MIRROR));

        soon().untilAsserted(() -> assertThat(lake.rows("mirror.t")).containsExactly("{id=1, v=true}"));
        assertThat(lake.schema("mirror.t")).isEqualTo("id long not null, v boolean");
        assertThat(statements).anyMatch(statement -> statement.toString().startsWith("CREATE TABLE"));
    }
}
