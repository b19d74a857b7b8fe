package io.cameliceberg.cdc;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.camel.Exchange;
import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Appends show each change that lands twice or not at all. */
class MySqlPositionsTest extends MySqlLakeTest {
    private static final String APPEND = "iceberg:mirror.t?schemaEvolution=true&batchPeriod=100ms";

    /** The id of the row whose next change fails. */
    private final AtomicLong failing = new AtomicLong();

    private boolean hasGtids = true;

    @AfterEach
    void restoreGtids() {
        if (!hasGtids) {
            setGtidModes("off_permissive", "on_permissive", "on");
        }
    }

    private void setGtidModes(String... steps) {
        for (String mode : steps) {
            database.run("set global gtid_mode = " + mode);
        }
    }

    private static String insert(long first, long last) {
        return LongStream.rangeClosed(first, last)
                .mapToObj(id -> "(" + id + ", repeat('v', 500))")
                .collect(Collectors.joining(", ", "insert into t values ", ""));
    }

    private Path offsets() {
        return folder.resolve("offsets.dat");
    }

    /** Starts the route on a table with the row 1, and returns a copy of the offset after its snapshot. */
    private Path start(String options, String endpoint) throws Exception {
        createTable();
        lake.routes(routes -> routes.from(sourceWithFiles() + options)
                .routeId("in")
                .process(this::failOnce)
                .to(endpoint));
        awaitIdsUpTo(1);
        stop();
        Path copy = Files.copy(offsets(), folder.resolve("first.dat"));
        resume();
        return copy;
    }

    private void failOnce(Exchange exchange) {
        if (exchange.getIn().getBody() instanceof Struct row && failing.compareAndSet(row.getInt64("id"), 0)) {
            throw new IllegalStateException("Not now");
        }
    }

    private void stop() throws Exception {
        lake.camel.getRouteController().stopRoute("in");
    }

    private void resume() throws Exception {
        lake.camel.getRouteController().startRoute("in");
    }

    private void awaitIdsUpTo(long last) {
        soon().until(() -> lake.ids("mirror.t").contains(last));
        assertThat(lake.ids("mirror.t"))
                .isEqualTo(LongStream.rangeClosed(1, last).boxed().toList());
    }

    private String variable(String name) {
        return database.rows("(select @@global." + name + " v) x").get(0).replaceAll("\\{v=|}", "");
    }

    /** An event holds 8 KB of rows, so each statement is several events of several rows. */
    @ParameterizedTest(name = "GTIDs {0}, compression {1}")
    @CsvSource({"true, false", "false, false", "false, true"})
    void goesOnInTheMiddleOfAnEventAndSkipsWhatComesAgain(boolean gtids, boolean compression) throws Exception {
        hasGtids = gtids;
        if (!gtids) {
            setGtidModes("on_permissive", "off_permissive", "off");
        }
        database.run("set binlog_transaction_compression = " + compression);
        Path firstOffset = start("&maxBatchSize=7", APPEND);

        failing.set(70);
        failAndSkipBackOff(() -> {
            database.run(insert(2, 9), "flush binary logs");
            database.commit(List.of(insert(10, 49), insert(50, 99)));
        });
        awaitIdsUpTo(99);

        stop();
        Files.copy(firstOffset, offsets(), REPLACE_EXISTING);
        database.run(insert(100, 101));
        resume();
        awaitIdsUpTo(101);
    }

    @Test
    void losesNoInsertWhenItStopsInsideAChangeOfTheKey() throws Exception {
        start("&maxBatchSize=1", APPEND + "&cdcFormat=debezium");

        failing.set(2);
        failAndSkipBackOff(() -> database.run("update t set id = 2", insert(3, 3)));

        soon().until(() -> lake.ids("mirror.t").contains(3L));
        assertThat(lake.ids("mirror.t")).as("read, deleted, inserted, inserted").containsExactly(1L, 1L, 2L, 3L);
    }

    @Test
    void skipsNothingOfAnXaTransactionWhoseEventsTheConnectorDoesNotCount() throws Exception {
        start("", APPEND);

        database.run("xa start 'x'", insert(2, 3), insert(4, 5), "xa end 'x'", "xa commit 'x' one phase", insert(6, 6));

        awaitIdsUpTo(6);
    }

    @Test
    void knowsTransactionsByTheirGtidsAfterAFailover() throws Exception {
        Path firstOffset = start("", APPEND);
        String before = variable("gtid_executed");
        database.run("flush binary logs", insert(2, 3));
        String landed =
                variable("server_uuid") + ":" + variable("gtid_executed").replaceAll("(?s).*\\D", "");
        awaitIdsUpTo(3);
        stop();

        // The server now poses as a replica: it has the same transaction in another file, and then one of its own.
        database.run(
                "delete from t where id > 1",
                "reset binary logs and gtids to 5000",
                "set global gtid_purged = '" + before + "'",
                "set gtid_next = '" + landed + "', original_commit_timestamp = 1000000",
                insert(2, 3),
                "set gtid_next = '00000000-0000-0000-0000-000000000001:1', original_commit_timestamp = 1000000",
                insert(4, 4),
                "set gtid_next = automatic");
        Files.copy(firstOffset, offsets(), REPLACE_EXISTING);
        resume();

        awaitIdsUpTo(4);
    }

    @Test
    void skipsNothingOfAServerThatWasReset() throws Exception {
        database.run("reset binary logs and gtids");
        Path firstOffset = start("", APPEND);
        String before = variable("gtid_executed");
        database.run(insert(2, 2), insert(3, 3));
        awaitIdsUpTo(3);
        stop();

        // As after a restore from a backup, new transactions get the GTIDs of those that have landed.
        database.run("reset binary logs and gtids", "set global gtid_purged = '" + before + "'", insert(4, 4));
        Files.copy(firstOffset, offsets(), REPLACE_EXISTING);
        resume();

        awaitIdsUpTo(4);
    }
}
