package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Tables;
import java.time.OffsetDateTime;
import java.util.Comparator;
import java.util.List;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Test;

/** An append with {@code cdcFormat}, which keeps each change as a row. */
class MySqlLogTest extends MySqlLakeTest {
    private static Object cdc(Record row, String field) {
        return ((Record) row.getField("_cdc")).getField(field);
    }

    @Test
    void positionsSortTheChangesAcrossRowsAndBinlogFiles() {
        createTable();
        OffsetDateTime start = OffsetDateTime.now().minusSeconds(2);
        lake.routes(routes -> routes.from(sourceWithFiles())
                .to("iceberg:log.t?cdcFormat=debezium&schemaEvolution=true&batchPeriod=100ms"));
        soon().until(() -> lake.rows("log.t").size() == 1);

        database.run(
                "insert into t values (3, '3'), (2, '2')",
                "update t set v = 'a' where id = 1",
                "flush binary logs",
                "delete from t where id = 1",
                "truncate t",
                "set binlog_transaction_compression = on");
        String wide = "repeat('x', 999)";
        database.commit(List.of(
                "insert into t values (4, " + wide + "), (5, " + wide + ")",
                "update t set v = 'b' where id = 5",
                "update t set v = 'c' where id = 5"));

        soon().until(() -> lake.rows("log.t").size() >= 10);
        List<Record> log = Tables.records(lake.table("log.t")).stream()
                .sorted(Comparator.comparing(row -> (String) cdc(row, "position")))
                .toList();
        assertThat(log)
                .map(row -> cdc(row, "op") + " " + row.getField("id") + " " + row.getField("v"))
                .map(row -> row.replaceAll("x+", "x"))
                .containsExactly(
                        "r 1 1", "c 3 3", "c 2 2", "u 1 a", "d 1 a", "t null null", "c 4 x", "c 5 x", "u 5 b", "u 5 c");
        assertThat(log).map(row -> cdc(row, "position")).doesNotHaveDuplicates();
        assertThat(log)
                .allSatisfy(row -> assertThat((OffsetDateTime) cdc(row, "ts")).isBetween(start, OffsetDateTime.now()));
    }
}
