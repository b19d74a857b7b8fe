package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.Tables;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.ServiceStatus;
import org.apache.camel.support.processor.idempotent.MemoryIdempotentRepository;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.Test;

/** Routes from Camel's Debezium component, in this process. */
class PostgresRoutesTest extends PostgresLakeTest {
    private static final String TABLE = "iceberg:mirror.t?operation=upsert&cdcFormat=debezium&commitRetries=0";
    private static final String MIRROR = TABLE + "&schemaEvolution=true&batchPeriod=100ms";

    @Test
    void waitsForAServerThatIsDownAtTheStart() throws Exception {
        checkWaitsForServer(Servers.POSTGRES, plainSource(), MIRROR);
    }

    @Test
    void givesPostgresTypesTheirColumnsAndKeepsLargeValues() {
        database.run(
                "create table t (id bigint primary key, n smallint default 5, ok boolean, born date, opens time,"
                        + " seen timestamp, coarse timestamp(3), paid timestamptz, total numeric(10,2), rate numeric,"
                        + " ref uuid, doc jsonb, days date[], body text, blob bytea, counts int[], tags text[])",
                "insert into t values (1, null, true, '1969-12-31', '01:02:03.000004', '2026-03-04 05:06:07.000008',"
                        + " '2026-03-04 05:06:07.008', '2026-03-04 05:06:07+02', -12.5, 0.125,"
                        + " '123e4567-e89b-12d3-a456-426614174000', '[1]', '{2026-01-02}', 'b', '\\x01', '{1}', '{a}')");
        lake.routes(routes -> routes.from(source()).to(MIRROR));
        String row = "{id=1, ok=true, born=1969-12-31, opens=01:02:03.000004, seen=2026-03-04T05:06:07.000008,"
                + " coarse=2026-03-04T05:06:07.008, paid=2026-03-04T03:06:07Z, total=-12.50, rate=0.125000000,"
                + " ref=123e4567-e89b-12d3-a456-426614174000, doc=[1], days=[2026-01-02], body=b, blob=0x01,"
                + " counts=[1], tags=[a]}";
        soon().untilAsserted(() -> assertThat(lake.rows("mirror.t")).containsExactly(row));
        assertThat(lake.schema("mirror.t"))
                .isEqualTo(
                        "id long not null, n int, ok boolean, born date, opens time, seen timestamp,"
                                + " coarse timestamp, paid timestamptz, total decimal(10,2), rate decimal(38,9), ref uuid,"
                                + " doc string, days list<date>, body string, blob binary, counts list<int>, tags list<string>");

        // Hashes do not compress, so each value is stored out of line.
        database.run("update t set (n, body, blob, counts, tags, doc) = (select 1, string_agg(h, ''),"
                + " decode(string_agg(h, ''), 'hex'), array_agg(hashtext(h)), array_agg(h), jsonb_agg(h)"
                + " from (select md5(i::text) h from generate_series(1, 3000) i) hashes)");
        String large = awaitN(1);
        database.run("select pg_logical_emit_message(true, 'note', 'no row')", "update t set n = 2");
        assertThat(awaitN(2)).hasSizeGreaterThan(100_000).isEqualTo(large.replaceFirst("n=1", "n=2"));

        database.run("truncate t", "insert into t (id) values (2)");
        soon().untilAsserted(() -> assertThat(lake.rows("mirror.t")).containsExactly("{id=2, n=5}"));
    }

    private String awaitN(Integer n) {
        List<Record> rows = soon().until(
                        () -> Tables.records(lake.table("mirror.t")),
                        all -> n.equals(all.get(0).getField("n")));
        return Tables.show(rows.get(0));
    }

    @Test
    void stopsAtABadRowAndGoesOnFromItOnceTheTableTakesIt() throws Exception {
        createTable();
        lake.routes(routes -> routes.from(source()).routeId("in").to(TABLE + "&autoCreate=true&batchPeriod=100ms"));
        awaitMirror("t");

        database.run(
                "insert into t values (2, '2')",
                "alter table t add column w text",
                "insert into t values (3, '3', 'bad')",
                "delete from t where id = 1");
        soon().until(() -> lake.camel.getRouteController().getRouteStatus("in") == ServiceStatus.Stopped);
        assertThat(lake.camel.getRoute("in").getLastError().getException()).hasMessageStartingWith("UNKNOWN_FIELD");
        assertThat(lake.ids("mirror.t")).containsExactly(1L, 2L);

        lake.table("mirror.t")
                .updateSchema()
                .addColumn("w", Types.StringType.get())
                .commit();
        lake.camel.getRouteController().startRoute("in");
        awaitMirror("t");
    }

    @Test
    void commitsAnOpenBatchWhenItStopsAndKeepsItsOffsetIfThatFails() throws Exception {
        createTable();
        List<Long> inserts = new CopyOnWriteArrayList<>();
        lake.routes(routes -> routes.from(source())
                .routeId("in")
                .to(TABLE + "&autoCreate=true&batchPeriod=1h")
                .filter(routes.header("CamelDebeziumOperation").isEqualTo("c"))
                .process(exchange ->
                        inserts.add(exchange.getIn().getBody(Struct.class).getInt64("id"))));
        soon().until(database::hasSentAll);
        database.run("insert into t values (2, '2')");
        soon().until(() -> inserts.contains(2L));
        lake.camel.getRouteController().stopRoute("in");
        assertThat(lake.ids("mirror.t")).containsExactly(1L, 2L);

        lake.camel.getRouteController().startRoute("in");
        database.run("insert into t values (3, '3')");
        soon().until(() -> inserts.contains(3L));
        lake.server().goDown();
        lake.camel.getRouteController().stopRoute("in");
        lake.server().comeBack();
        assertThat(lake.ids("mirror.t")).containsExactly(1L, 2L);

        inserts.clear();
        lake.camel.getRouteController().startRoute("in");
        soon().until(() -> inserts.contains(3L));
        lake.camel.getRouteController().stopRoute("in");
        assertThat(lake.ids("mirror.t")).containsExactly(1L, 2L, 3L);
    }

    @Test
    void readsAChangeAgainThatAnotherStepFailedOn() {
        createTable();
        AtomicBoolean fails = new AtomicBoolean();
        lake.routes(routes -> {
            routes.from(source()).to("direct:write");
            routes.from("direct:write")
                    .process(exchange -> {
                        if ("d".equals(exchange.getIn().getHeader("CamelDebeziumOperation"))
                                && fails.getAndSet(false)) {
                            throw new IllegalStateException("Not now");
                        }
                    })
                    .to(MIRROR);
        });
        awaitMirror("t");

        fails.set(true);
        failAndSkipBackOff(() -> database.run("delete from t where id = 1", "insert into t values (2, '2')"));

        awaitMirror("t");
        assertThat(fails).isFalse();
    }

    @Test
    void keepsLargeValuesThroughAChangeOfTheKeyAndRefusesThoseThatComeAsNull() throws Exception {
        String hashes = " from (select md5(i::text) h from generate_series(1, 3000) i) hashes";
        database.run(
                "create table t (id bigint primary key, n int, body text not null, v real[])",
                "insert into t select 1, 0, string_agg(h, ''), null" + hashes);
        lake.routes(routes -> routes.from(plainSource()).routeId("in").to(MIRROR));
        awaitMirror("t");
        database.run("update t set id = 2");
        awaitMirror("t");

        database.run(
                "alter table t replica identity full",
                "update t set n = 1, v = (select array_agg(hashtext(h))" + hashes + ")");
        String large = awaitN(1);
        database.run("update t set n = 2");
        assertThat(awaitN(2)).contains("v=[").isEqualTo(large.replaceFirst("n=1", "n=2"));
        database.run("update t set n = 3, v = null");
        assertThat(awaitN(3)).doesNotContain("v=[");

        database.run("update t set n = 4, v = (select array_agg(hashtext(h))" + hashes + ")");
        large = awaitN(4);
        database.run("alter table t replica identity default", "update t set n = 5");
        assertThat(awaitStop()).hasMessageContainingAll("MISSING_VALUE", "REPLICA IDENTITY FULL");
        assertThat(lake.rows("mirror.t")).containsExactly(large);
    }

    @Test
    void holdsOffsetsAndIdempotentKeysBackWhereJavaCodeReachesTheEndpoint() {
        createTable();
        ProducerTemplate template = lake.camel.createProducerTemplate();
        AtomicInteger reads = new AtomicInteger();
        lake.routes(routes -> routes.from(plainSource())
                .process(exchange -> reads.incrementAndGet())
                .idempotentConsumer(routes.simple("${body.get('id')}"), new MemoryIdempotentRepository())
                .process(exchange -> template.send(MIRROR, exchange)));
        awaitMirror("t");

        lake.server().goDown();
        failAndSkipBackOff(() -> database.run("insert into t values (2, '2')"));
        soon().until(() -> reads.get() > 2);
        lake.server().comeBack();

        awaitMirror("t");
    }

    @Test
    void stopsAtAChangeThatHasLostItsPosition() {
        createTable();
        lake.routes(routes ->
                routes.from(plainSource()).routeId("in").removeProperties("*").to(MIRROR));

        assertThat(awaitStop()).hasMessageContainingAll("INVALID_OPTION", "keep the exchange's properties");
        assertThat(lake.exists("mirror.t")).isFalse();
    }

    @Test
    void refusesAnAsynchronousWay() {
        assertThatThrownBy(() -> lake.routes(routes -> {
                    routes.from("seda:write").to(MIRROR);
                    routes.from(source()).to("seda:write");
                }))
                .rootCause()
                .hasMessageContainingAll("INVALID_OPTION", "seda:write");
    }

    @Test
    void refusesAnotherPlaceholder() {
        assertThatThrownBy(() -> lake.routes(routes -> routes.from(source() + "&unavailableValuePlaceholder=same")
                        .to(MIRROR)))
                .rootCause()
                .hasMessageContainingAll("INVALID_OPTION", "unavailableValuePlaceholder");
    }
}
