package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.EnglishLocale;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.sql.SQLException;
import java.time.Duration;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.ExtendWith;

/** A lake behind a REST catalog, and a database of its own on a real PostgreSQL. */
@ExtendWith(EnglishLocale.class)
abstract class PostgresLakeTest extends LakeTest {
    final Database database = new Database();

    @Override
    protected Lake open() {
        return Lake.rest(folder);
    }

    @AfterEach
    void dropSlot() throws SQLException {
        lake.camel.stop();
        soon().until(database::slotIsFree);
        database.close();
    }

    /** The URI of Camel's component, with only the options that it needs here. */
    String plainSource() {
        return "debezium-postgres:shop?databaseHostname=127.0.0.1&databasePort=" + Servers.POSTGRES.port()
                + "&databaseDbname=" + database.name + "&databaseUser=" + Servers.USER + "&databasePassword="
                + Servers.SECRET + "&slotName=" + database.name + "&pluginName=pgoutput&topicPrefix=shop"
                + "&pollIntervalMs=50&offsetStorageFileName=" + folder.resolve("offsets.dat");
    }

    /** With the events that change no row. */
    String source() {
        return plainSource() + "&heartbeatIntervalMs=200&provideTransactionMetadata=true";
    }

    void createTable() {
        database.run("create table t (id bigint primary key, v text)", "insert into t values (1, '1')");
    }

    static ConditionFactory soon() {
        return await().atMost(Duration.ofSeconds(60)).ignoreExceptions();
    }

    void awaitMirror(String table) {
        soon().pollInterval(Duration.ofMillis(250))
                .untilAsserted(() -> assertThat(
                                lake.rows("mirror." + table).stream().sorted())
                        .isEqualTo(database.rows(table).stream().sorted().toList()));
    }
}
