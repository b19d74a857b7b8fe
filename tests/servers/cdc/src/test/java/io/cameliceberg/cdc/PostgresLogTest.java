package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Tables;
import java.nio.file.Files;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Test;

/** An append with {@code cdcFormat}, which keeps each change as a row. */
class PostgresLogTest extends PostgresLakeTest {
    private static final String OPTIONS = "?cdcFormat=debezium&schemaEvolution=true&batchPeriod=100ms";
    private static final String LOG = "iceberg:log.t" + OPTIONS + "&partitionSpec=day(_cdc.ts)";

    private static Object cdc(Record row, String field) {
        return ((Record) row.getField("_cdc")).getField(field);
    }

    /** Waits for so many rows, and returns them by position. The two rows of a changed key share one. */
    private List<Record> awaitLog(int rows) {
        soon().until(() -> lake.rows("log.t").size() >= rows);
        return Tables.records(lake.table("log.t")).stream()
                .sorted(Comparator.comparing(row -> cdc(row, "position") + " " + row.getField("id")))
                .toList();
    }

    private static String describe(Record row) {
        return cdc(row, "op") + " " + row.getField("id") + " " + row.getField("v");
    }

    @Test
    void hasEachChangeOnceAndInTheOrderOfCommitsBesideAMirror() throws SQLException {
        createTable();
        AtomicBoolean fails = new AtomicBoolean(true);
        lake.routes(routes -> routes.from(source())
                .to("iceberg:mirror.t" + OPTIONS + "&operation=upsert")
                .to(LOG)
                .process(exchange -> {
                    if ("t".equals(exchange.getIn().getHeader("CamelDebeziumOperation")) && fails.getAndSet(false)) {
                        throw new IllegalStateException("Not now");
                    }
                }));
        awaitLog(1);
        soon().until(() -> Files.size(folder.resolve("offsets.dat")) > 0);
        String firstLsn = database.position();
        OffsetDateTime start = OffsetDateTime.now().minusSeconds(1);

        database.interleave("insert into t values (2, 'slow')", "insert into t values (3, 'quick')");
        database.run(
                "update t set v = 'a' where id = 1; update t set v = 'b' where id = 1",
                "update t set id = 4 where id = 3");
        awaitLog(7);
        failAndSkipBackOff(() -> database.run("delete from t where id = 2", "truncate t"));
        database.run("insert into t values (5, 'last')");

        List<Record> log = awaitLog(10);
        assertThat(log)
                .map(PostgresLogTest::describe)
                .containsExactly(
                        "r 1 1",
                        "c 3 quick",
                        "c 2 slow",
                        "u 1 a",
                        "u 1 b",
                        "d 3 null",
                        "c 4 quick",
                        "d 2 null",
                        "t null null",
                        "c 5 last");
        assertThat(log.subList(1, 10))
                .allSatisfy(row -> assertThat((OffsetDateTime) cdc(row, "ts")).isBetween(start, OffsetDateTime.now()));
        String lsn = cdc(log.get(2), "position").toString().split(" ")[2];
        assertThat(database.rows("cast(pg_lsn '%s' between '%s' and pg_current_wal_lsn() as text) found"
                        .formatted(lsn, firstLsn)))
                .containsExactly("{found=true}");
        assertThat(lake.schema("log.t"))
                .isEqualTo("id long, v string, _cdc struct<op string, ts timestamptz, position string>");
        awaitMirror("t");
    }

    @Test
    void namesTheLargeValuesThatAnUpdateLeftOut() {
        database.run(
                "create table t (id bigint primary key, v text, born date, doc text, scores real[])",
                "alter table t alter doc set storage external, alter scores set storage external",
                "insert into t values (1, 'old', '2020-02-29', repeat('x', 9000), array_fill(1.5, array[3000]))");
        lake.routes(routes -> routes.from(source()).to(LOG));
        awaitLog(1);

        database.run("update t set v = 'new'", "alter table t replica identity full", "update t set v = 'whole'");

        List<Record> log = awaitLog(3);
        assertThat(log).map(row -> cdc(row, "unavailable")).containsExactly(null, List.of("doc", "scores"), null);
        assertThat(log).map(row -> row.getField("doc")).containsExactly("x".repeat(9000), null, "x".repeat(9000));
        assertThat(log).map(row -> row.getField("born").toString()).containsOnly("2020-02-29");
    }
}
