package io.cameliceberg.cdc;

import io.cameliceberg.servers.Servers;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;

/** A lake, and a database of its own on a real MySQL. */
abstract class MySqlLakeTest extends DatabaseLakeTest<MySqlDatabase> {
    static final String MIRROR = "iceberg:mirror.${header.CamelDebeziumSourceMetadata[table]}"
            + "?operation=upsert&cdcFormat=debezium&schemaEvolution=true&batchPeriod=100ms";

    /** The server drops a reader of its binary log when another comes with the same id. */
    private static final AtomicInteger SERVER_IDS = new AtomicInteger(100);

    final int serverId = SERVER_IDS.incrementAndGet();

    MySqlLakeTest() {
        super(new MySqlDatabase());
    }

    @AfterEach
    void dropDatabase() throws SQLException {
        lake.camel.stop();
        database.close();
    }

    /** The URI of Camel's component, with only the options that it needs here. */
    String plainSource() {
        return "debezium-mysql:shop?databaseHostname=127.0.0.1&databasePort=" + Servers.MYSQL.port()
                + "&databaseIncludeList=" + database.name + "&databaseUser=" + Servers.USER + "&databasePassword="
                + Servers.SECRET + "&databaseServerId=" + serverId + "&topicPrefix=shop&pollIntervalMs=50";
    }

    /** With the offsets and the schema history in files. */
    String sourceWithFiles() {
        return plainSource() + "&offsetStorageFileName=" + folder.resolve("offsets.dat")
                + "&schemaHistoryInternal=io.debezium.storage.file.history.FileSchemaHistory"
                + "&schemaHistoryInternalFileFilename=" + folder.resolve("history.dat");
    }
}
