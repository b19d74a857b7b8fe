package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Tables;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;

/** The old row of a change must equal what the snapshot or an earlier change has stored, in each of PostgreSQL's types. */
class PostgresKeylessTest extends PostgresLakeTest {
    private static final String MIRROR =
            "iceberg:mirror.t?operation=upsert&cdcFormat=debezium&schemaEvolution=true&batchPeriod=100ms";

    @Test
    void findsRowsByEveryValueAndAcrossChangesOfTheColumns() {
        database.run(
                "create table t (n bigint, gone text, ok boolean, born date, opens time, zoned timetz, seen timestamp,"
                        + " paid timestamptz, took interval, total numeric(10,2), rate numeric, cash money, low real,"
                        + " zero float8, nan float8, ref uuid, doc jsonb, raw json, code char(4), host inet, bits bit(3),"
                        + " spot point, span int4range, days date[], sizes real[], blob bytea, body text, grown int)",
                "alter table t replica identity full",
                "insert into t select 1, 'g', true, '1969-12-31', '01:02:03.000004', '01:02:03+02',"
                        + " '2026-03-04 05:06:07.000008', '2026-03-04 05:06:07.1+02', '1 month 2 days 0.5 seconds', -12.5,"
                        + " 0.1250, 3.5, 0.1, '-0', 'NaN', '123e4567-e89b-12d3-a456-426614174000', '[1, 2]', '[1,  2]',"
                        + " 'ab', '10.0.0.1', B'101', '(1,2)', '[1,5)', '{2026-01-02,null}', '{0.1}', '\\x01',"
                        // Hashes do not compress, so this value is stored out of line.
                        + " (select string_agg(md5(i::text), '') from generate_series(1, 3000) i), 7"
                        + " from generate_series(1, 4)");
        lake.routes(routes -> routes.from(source()).to(MIRROR));
        awaitN(1L, 1L, 1L, 1L);

        database.run("update t set n = 2 where " + oneRowWith(1), "update t set n = 3 where n = 2");
        awaitN(1L, 1L, 1L, 3L);
        database.run(
                "alter table t add column added int default 5, drop column gone, alter column grown type text",
                "delete from t where " + oneRowWith(1),
                "update t set n = 4, grown = 'seven' where " + oneRowWith(1),
                "delete from t where n = 3");
        awaitN(1L, 4L);

        assertThat(Tables.records(lake.table("mirror.t")))
                .extracting(row -> row.getField("body").toString().length())
                .containsOnly(96_000);
        database.run("delete from t");
        awaitN();
    }

    @Test
    void refusesASecondSnapshotUntilTheTableIsEmptied() throws Exception {
        database.run("create table t as select generate_series(1::bigint, 2) n", "alter table t replica identity full");
        lake.routes(routes ->
                routes.from(bareSource() + "&snapshotMode=always").routeId("in").to(MIRROR));
        awaitN(1L, 2L);
        lake.camel.getRouteController().stopRoute("in");
        soon().until(database::slotIsFree);

        lake.camel.getRouteController().startRoute("in");
        assertThat(awaitStop()).hasMessageContainingAll("INVALID_OPTION", "mirror.t", "twice");
        awaitN(1L, 2L);

        lake.table("mirror.t")
                .newDelete()
                .deleteFromRowFilter(Expressions.alwaysTrue())
                .commit();
        soon().until(database::slotIsFree);
        lake.camel.getRouteController().startRoute("in");
        awaitN(1L, 2L);
    }

    private static String oneRowWith(int n) {
        return "ctid = (select min(ctid) from t where n = " + n + ")";
    }

    private void awaitN(Long... values) {
        soon().untilAsserted(() ->
                assertThat(Tables.longs(lake.table("mirror.t"), "n")).containsExactlyInAnyOrder(values));
    }
}
