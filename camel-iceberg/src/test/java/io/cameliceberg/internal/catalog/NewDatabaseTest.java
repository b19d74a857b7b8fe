package io.cameliceberg.internal.catalog;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;

class NewDatabaseTest extends LakeTest {
    @Test
    void opensWhileAnotherProcessSetsItUp() throws SQLException {
        lake.write(CREATE, json("{'id':1}"));

        try (Connection rival = DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("lake/catalog.db"));
                Statement sql = rival.createStatement()) {
            // As it is once Iceberg has created its tables, and before it adds this column.
            sql.execute("alter table iceberg_tables drop column iceberg_type");
            rival.setAutoCommit(false);
            sql.execute("alter table iceberg_tables add column iceberg_type varchar(5)");

            // Another timeout makes another client, which sets the database up again.
            CompletableFuture<Exchange> write =
                    CompletableFuture.supplyAsync(() -> lake.send(CREATE + "&requestTimeout=59s", json("{'id':2}")));
            await().until(NewDatabaseTest::isAddingTheColumn);
            rival.commit();

            Lake.succeeded(write.join());
        }
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }

    private static boolean isAddingTheColumn() {
        return Thread.getAllStackTraces().values().stream()
                .flatMap(Stream::of)
                .anyMatch(frame -> frame.getMethodName().equals("executeV1CatalogUpdate"));
    }
}
