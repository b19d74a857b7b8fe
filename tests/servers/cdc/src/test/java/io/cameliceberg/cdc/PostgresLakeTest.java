package io.cameliceberg.cdc;

import io.cameliceberg.servers.Servers;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;

/** A lake, and a database of its own on a real PostgreSQL. */
abstract class PostgresLakeTest extends DatabaseLakeTest<PostgresDatabase> {
    PostgresLakeTest() {
        super(new PostgresDatabase());
    }

    @AfterEach
    void dropSlot() throws SQLException {
        lake.camel.stop();
        soon().until(database::slotIsFree);
        database.close();
    }

    /** With the offsets in a file. */
    String plainSource() {
        return bareSource() + "&offsetStorageFileName=" + folder.resolve("offsets.dat");
    }

    /** The URI of Camel's component, with only the options that it needs here. */
    String bareSource() {
        return "debezium-postgres:shop?databaseHostname=127.0.0.1&databasePort=" + Servers.POSTGRES.port()
                + "&databaseDbname=" + database.name + "&databaseUser=" + Servers.USER + "&databasePassword="
                + Servers.SECRET + "&slotName=" + database.name + "&pluginName=pgoutput&topicPrefix=shop"
                + "&pollIntervalMs=50";
    }

    /** With the events that change no row. */
    String source() {
        return plainSource() + "&heartbeatIntervalMs=200&provideTransactionMetadata=true";
    }
}
