package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Rewrites;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.Processor;
import org.apache.camel.ServiceStatus;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A first snapshot that is interrupted, and starts over. */
class PostgresSnapshotTest extends PostgresLakeTest {
    private static final String OPTIONS =
            "?operation=upsert&cdcFormat=debezium&schemaEvolution=true&batchPeriod=100ms&commitRetries=0";
    private static final String MIRROR = "iceberg:mirror.${header.CamelDebeziumSourceMetadata[table]}" + OPTIONS;

    private final AtomicInteger rows = new AtomicInteger();
    private final CountDownLatch resume = new CountDownLatch(1);

    @AfterEach
    void resumeEngine() {
        resume.countDown();
    }

    /** Holds the engine at that row of the first try, until the test resumes it. */
    private Processor pauseAt(int row) {
        return exchange -> {
            if ("r".equals(exchange.getIn().getHeader("CamelDebeziumOperation")) && rows.incrementAndGet() == row) {
                resume.await();
            }
        };
    }

    private void create(String table, int first, int last) {
        database.run(
                "create table " + table + " (id bigint primary key, v text)",
                "insert into " + table + " select n, 'v' from generate_series(" + first + ", " + last + ") n");
    }

    private void awaitRows(String table, int count) {
        soon().untilAsserted(() -> assertThat(lake.ids(table)).hasSize(count));
    }

    private void awaitNoMark(String table) {
        soon().untilAsserted(() ->
                assertThat(lake.table(table).properties().keySet()).noneMatch(name -> name.contains("provisional")));
    }

    @Test
    void removesOnlyItsOwnRowsAfterAnOutageAndACompaction() {
        lake.write("iceberg:mirror.all?operation=upsert&keys=id&autoCreate=true", Lake.json("{'id':100,'v':'old'}"));
        create("a", 1, 3);
        create("b", 11, 14);
        lake.routes(routes -> routes.from(plainSource()).process(pauseAt(6)).to("iceberg:mirror.all" + OPTIONS));
        awaitRows("mirror.all", 6);
        Rewrites.compact(lake.table("mirror.all"));
        lake.write("iceberg:mirror.all?operation=upsert", Lake.json("{'id':2,'v':'other'} {'id':200,'v':'other'}"));
        database.run("delete from a", "delete from b where id = 11");

        lake.server().goDown();
        failAndSkipBackOff(resume::countDown);
        lake.server().comeBack();

        soon().untilAsserted(() -> assertThat(lake.ids("mirror.all")).containsExactly(2L, 12L, 13L, 14L, 100L, 200L));
        awaitNoMark("mirror.all");
    }

    @Test
    void removesItsRowsWhenTheConnectorStartsOverByItself() {
        create("a", 1, 3);
        database.run(
                "create table b as select generate_series(1, 300) id, 'no key' v",
                "alter table b replica identity full");
        String slowly = "&maxQueueSize=8&maxBatchSize=2&snapshotFetchSize=2&retriableRestartConnectorWaitMs=100";
        lake.routes(
                routes -> routes.from(bareSource() + slowly).process(pauseAt(6)).to(MIRROR));
        soon().until(() -> lake.rows("mirror.b").size() == 2);
        database.run(
                "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database()"
                        + " and pid <> pg_backend_pid()",
                "delete from a",
                "delete from b where id = 1");

        failAndSkipBackOff(resume::countDown);

        awaitMirror("b");
        assertThat(lake.ids("mirror.a")).isEmpty();
    }

    @Test
    void removesNothingOnceTheSnapshotSelectsOtherRows() throws Exception {
        create("a", 1, 3);
        database.run("create table b as select generate_series(1, 3) id", "alter table b replica identity full");
        lake.routes(routes -> routes.from(plainSource())
                .routeId("in")
                .filter(exchange -> rows.incrementAndGet() < 5)
                .to(MIRROR)
                .end()
                .filter(exchange -> rows.get() == 5)
                .throwException(new IcebergException(ErrorCode.INVALID_ROW, "It stops the route")));
        awaitStop();
        lake.camel.removeRoute("in");
        soon().until(database::slotIsFree);

        lake.routes(routes -> routes.from(plainSource() + "&snapshotIncludeCollectionList=public.b")
                .routeId("in")
                .to(MIRROR));
        assertThat(awaitStop()).hasMessageContainingAll("HISTORY_CHANGED", "mirror.b", "twice");
        lake.catalog().dropTable(TableIdentifier.parse("mirror.b"));
        soon().until(database::slotIsFree);
        lake.camel.getRouteController().startRoute("in");

        awaitMirror("b");
        awaitNoMark("mirror.a");
        assertThat(lake.ids("mirror.a")).containsExactly(1L, 2L, 3L);
    }

    @Test
    void keepsTheOrderOfUpsertsAndDeletesThatHaveAnEndpointEach() throws Exception {
        create("t", 1, 2);
        String table = "iceberg:mirror.t?keys=id&schemaEvolution=true&batchPeriod=1h&operation=";
        lake.routes(routes -> routes.from(plainSource() + "&tombstonesOnDelete=false")
                .choice()
                .when(routes.header("CamelDebeziumOperation").isEqualTo("d"))
                .setBody(routes.header("CamelDebeziumKey"))
                .to(table + "delete")
                .otherwise()
                .to(table + "upsert")
                .end()
                .process(exchange -> rows.incrementAndGet()));
        soon().until(() -> rows.get() == 2);
        database.run("delete from t where id = 1", "insert into t values (1, 'again')");
        soon().until(() -> rows.get() == 4);

        lake.component.flush();

        assertThat(lake.ids("mirror.t")).containsExactly(1L, 2L);
    }

    @Test
    void givesWayToAnotherProcess() {
        create("t", 1, 5);
        lake.routes(routes ->
                routes.from(bareSource()).routeId("in").process(pauseAt(3)).to(MIRROR));
        awaitRows("mirror.t", 2);
        database.run("delete from t where id in (1, 4)");

        try (Lake other = lake.otherProcess()) {
            CountDownLatch finish = new CountDownLatch(1);
            other.routes(
                    routes -> routes.from(bareSource()).routeId("in").to(MIRROR).process(exchange -> finish.await()));
            soon().until(() -> !lake.ids("mirror.t").contains(1L));
            resume.countDown();
            soon().until(() -> lake.camel.getRouteController().getRouteStatus("in") == ServiceStatus.Stopped);
            assertThat(lake.camel.getRoute("in").getLastError().getException()).hasMessageContaining("taken over");
            finish.countDown();
            awaitMirror("t");
        }
    }

    @Test
    void keepsEveryRowThroughAnAdHocSnapshot() {
        create("t", 1, 3);
        database.run("create table signals (id text primary key, type text, data text)");
        lake.routes(routes -> routes.from(bareSource() + "&signalDataCollection=public.signals")
                .process(pauseAt(0))
                .to(MIRROR));
        awaitMirror("t");
        awaitNoMark("mirror.t");

        database.run("insert into signals values ('1', 'execute-snapshot', '{\"type\": \"blocking\","
                + " \"data-collections\": [\"public.t\"], \"additional-conditions\": [{\"data-collection\":"
                + " \"public.t\", \"filter\": \"select * from t where id < 3\"}]}')");
        soon().until(() -> rows.get() == 5);
        database.run("insert into t values (4, 'v')");

        awaitMirror("t");
    }
}
