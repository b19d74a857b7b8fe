package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.apache.camel.Exchange;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;

/** Appends show each change that lands twice or not at all. */
class PostgresPositionsTest extends PostgresLakeTest {
    private static final String OPTIONS = "?schemaEvolution=true&batchPeriod=100ms";
    private static final String APPEND = "iceberg:mirror.t" + OPTIONS;

    private static Object id(Exchange exchange) {
        Object key = exchange.getIn().getHeader("CamelDebeziumKey");
        return key == null ? "" : key.toString().replaceAll("\\D", "");
    }

    private static List<Long> upTo(long last) {
        return LongStream.rangeClosed(1, last).boxed().toList();
    }

    private void awaitIds(String table, List<Long> ids) {
        soon().until(() -> lake.ids("mirror." + table).contains(ids.get(ids.size() - 1)));
        assertThat(lake.ids("mirror." + table)).isEqualTo(ids);
    }

    private void awaitSnapshot() {
        awaitIds("t", upTo(1));
        soon().until(() -> Files.size(folder.resolve("offsets.dat")) > 0);
    }

    @Test
    void skipsInEachTableWhatComesAgainAndNothingElse() throws Exception {
        createTable();
        database.run("create table u (id bigint primary key, v text)");
        AtomicBoolean fails = new AtomicBoolean(true);
        lake.routes(routes -> routes.from(plainSource())
                .routeId("in")
                .process(exchange -> {
                    if (id(exchange).equals("2") && fails.getAndSet(false)) {
                        throw new IllegalStateException("Not now");
                    }
                })
                .to("iceberg:mirror.${header.CamelDebeziumSourceMetadata[table]}" + OPTIONS));
        awaitSnapshot();
        lake.camel.getRouteController().stopRoute("in");

        // Row 2 is the first in the log, and the last to be committed.
        database.interleave(
                "insert into t values (2, 'slow')",
                "insert into t values (3, '3'); insert into u values (11, '11'); insert into t values (4, '4')",
                "insert into u values (12, '12')");
        database.run("insert into t values (5, '5')", "insert into u values (13, '13')");
        failAndSkipBackOff(() -> lake.camel.getRouteController().startRoute("in"));

        awaitIds("t", upTo(5));
        awaitIds("u", List.of(11L, 12L, 13L));
        assertThat(fails).isFalse();
    }

    @Test
    void goesOnInTheMiddleOfACopy() throws Exception {
        createTable();
        AtomicBoolean fails = new AtomicBoolean(true);
        lake.routes(routes -> routes.from(plainSource() + "&maxBatchSize=7")
                .process(exchange -> {
                    if (id(exchange).equals("50") && fails.getAndSet(false)) {
                        throw new IllegalStateException("Not now");
                    }
                })
                .to(APPEND));
        awaitSnapshot();

        failAndSkipBackOff(() -> {
            database.copyIds("t", LongStream.rangeClosed(2, 99));
            database.run("insert into t values (100, '100')");
        });

        awaitIds("t", upTo(100));
    }

    @Test
    void keepsTheRowsOfACopyThatShareAMessageKey() throws Exception {
        database.run("create table t (id bigint primary key, v text default 'same')", "insert into t values (1)");
        lake.routes(routes ->
                routes.from(plainSource() + "&messageKeyColumns=public.t:v").to(APPEND));
        awaitSnapshot();

        database.copyIds("t", LongStream.rangeClosed(2, 4));
        database.run("insert into t values (5)");

        awaitIds("t", upTo(5));
    }

    @Test
    void skipsWhatTheConnectorSendsAgainAfterItHasLostItsConnection() throws Exception {
        createTable();
        AtomicBoolean seen = new AtomicBoolean();
        lake.routes(routes -> routes.from(plainSource() + "&retriableRestartConnectorWaitMs=100")
                .to("iceberg:mirror.t?schemaEvolution=true&batchPeriod=1h&batchCheck=${body.get('v')} != 'waits'")
                .process(exchange -> seen.set(id(exchange).equals("2"))));
        awaitSnapshot();
        database.run("insert into t values (2, 'waits')");
        soon().untilTrue(seen);

        database.run("select pg_terminate_backend(active_pid) from pg_replication_slots where slot_name = '"
                + database.name + "'");
        database.run("insert into t values (3, '3')");

        awaitIds("t", upTo(3));
    }

    @Test
    void skipsNothingOfASourceWhoseLogHasStartedOver() throws Exception {
        createTable();
        lake.routes(routes -> routes.from(plainSource()).routeId("in").to(APPEND + "&delivery=exactlyOnce"));
        awaitSnapshot();
        database.run("insert into t values (2, '2')");
        awaitIds("t", upTo(2));
        lake.camel.getRouteController().stopRoute("in");

        // The table now looks as if it had been fed by an earlier server, whose log was much longer.
        Table table = lake.table("mirror.t");
        Map.Entry<String, String> position = table.properties().entrySet().stream()
                .filter(property -> property.getKey().contains(".position."))
                .findAny()
                .orElseThrow();
        table.updateProperties()
                .set(position.getKey(), position.getValue().replaceAll("(after|lsn)=\\d+", "$1=900000000000000"))
                .commit();
        database.run("insert into t values (3, '3')");
        lake.camel.getRouteController().startRoute("in");

        awaitIds("t", upTo(3));
    }
}
