package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** The schema history, in the catalog. */
class MySqlStateTest extends MySqlLakeTest {
    private static final String MIRROR = "iceberg:mirror.${header.CamelDebeziumSourceMetadata[table]}"
            + "?operation=upsert&cdcFormat=debezium&schemaEvolution=true&batchPeriod=100ms";
    private static final String STATE = "mirror.debezium_shop_in";

    private final List<Object> operations = new CopyOnWriteArrayList<>();

    /** Runs the route in a new context while the statements are run, and until it has mirrored them. */
    private void mirror(String source, String... statements) {
        operations.clear();
        try (Lake process = lake.otherProcess()) {
            process.routes(routes -> routes.from(source)
                    .routeId("in")
                    .filter(routes.header("CamelDebeziumOperation").isNotNull())
                    .process(exchange -> operations.add(exchange.getIn().getHeader("CamelDebeziumOperation")))
                    .to(MIRROR));
            awaitMirror("t");
            database.run(statements);
            awaitMirror("t");
        }
    }

    private List<String> history(String text) {
        return lake.rows(STATE).stream().filter(row -> row.contains(text)).toList();
    }

    @Test
    void keepsManyStatementsInAFewCommitsAndNoPassword() {
        createTable();
        for (int table = 0; table < 60; table++) {
            database.run("create table empty_" + table + " (id int)");
        }
        mirror(
                plainSource() + "&additionalProperties.schema.history.internal.ddl.filter=none",
                "create user " + database.name.substring(0, 20) + " identified by 'hush'",
                "drop user " + database.name.substring(0, 20),
                "alter table t add column w int",
                "insert into t values (2, '2', 2)");
        assertThat(history("CREATE TABLE `empty_")).hasSize(60);
        assertThat(history("IDENTIFIED")).isEmpty();
        assertThat(lake.table(STATE).snapshots()).hasSizeLessThan(20);

        // The connector can read this row only with the columns that the table had at the time.
        database.run("insert into t values (3, '3', 3)", "alter table t add column x int first");
        mirror(plainSource(), "delete from t where id = 1");
        assertThat(operations).containsExactly("c", "d");
    }

    @Test
    void keepsTheHistoryBesideAnOffsetFileThatLagsBehindIt() throws Exception {
        createTable();
        Path offsets = folder.resolve("offsets.dat");
        String source = plainSource() + "&offsetStorageFileName=" + offsets;
        mirror(source, "insert into t values (2, '2')");
        Path older = Files.copy(offsets, folder.resolve("older.dat"));
        mirror(source, "alter table t add column w int", "alter table t change w x int", "update t set x = 1");
        Files.copy(older, offsets, StandardCopyOption.REPLACE_EXISTING);

        mirror(source, "update t set x = 2");
        mirror(source, "update t set x = 3");

        assertThat(history("change w x")).hasSize(1);
        assertThat(operations).doesNotContain("r");
    }

    @Test
    void takesOverTheFilesOfBoth() {
        createTable();
        mirror(sourceWithFiles(), "alter table t add column w int", "insert into t values (2, '2', 2)");

        mirror(sourceWithFiles() + "&additionalProperties.camel-iceberg.move-to-catalog=true", "update t set w = 3");
        database.run("delete from t where id = 1");
        mirror(plainSource());

        assertThat(operations).contains("d").doesNotContain("r");
    }

    @Test
    void startsAnInterruptedSnapshotOverWithANewHistory() {
        createTable();
        database.run("insert into t values (2, '2'), (3, '3')");
        AtomicBoolean fails = new AtomicBoolean(true);
        failAndSkipBackOff(() -> lake.routes(routes -> routes.from(plainSource() + "&maxBatchSize=1")
                .routeId("in")
                .filter(routes.header("CamelDebeziumOperation").isNotNull())
                .process(exchange -> {
                    if (exchange.getIn().getBody(String.class).contains("id=3") && fails.getAndSet(false)) {
                        database.run("delete from t where id = 1");
                        throw new IllegalStateException("Not now");
                    }
                })
                .to(MIRROR)));

        awaitMirror("t");
        soon().untilAsserted(() -> assertThat(history("CREATE TABLE `t`")).hasSize(1));
    }
}
