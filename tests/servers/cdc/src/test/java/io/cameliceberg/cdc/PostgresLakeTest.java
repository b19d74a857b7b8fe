package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.EnglishLocale;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Warnings;
import java.sql.SQLException;
import java.time.Duration;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;

/** A lake behind a REST catalog, and a database of its own on a real PostgreSQL. */
@ExtendWith(EnglishLocale.class)
abstract class PostgresLakeTest extends LakeTest {
    final Database database = new Database();
    private final ManualClock clock = ManualClock.running();

    @Override
    protected Lake open() {
        Lake opened = Lake.rest(folder);
        clock.installIn(opened.camel);
        return opened;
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

    /**
     * Does something that makes the route fail, and skips the back-off after which it reads again. The clock jumps only
     * then, because a running engine would take the jump for the server's silence.
     */
    void failAndSkipBackOff(Executable cause) {
        try (Warnings log = new Warnings()) {
            assertDoesNotThrow(cause);
            soon().until(() -> !log.containing("goes back to its stored offset").isEmpty());
        }
        clock.advance(Duration.ofSeconds(1));
    }

    void awaitMirror(String table) {
        soon().pollInterval(Duration.ofMillis(250))
                .untilAsserted(() -> assertThat(
                                lake.rows("mirror." + table).stream().sorted())
                        .isEqualTo(database.rows(table).stream().sorted().toList()));
    }
}
