package io.cameliceberg.internal.batch;

import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Tables;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class AtomicTablesTest extends LakeTest {
    private static final String ATOMIC = "iceberg:ns.*?tableField=t&autoCreate=true&atomicTables=true";

    private final ManualClock clock = ManualClock.running().skipSleeps();

    @Override
    protected Lake open() {
        return clock.installIn(Lake.rest(folder));
    }

    private static byte[] both(int id) {
        return json("{'t':'a','id':" + id + "} {'t':'b','id':" + id + "}");
    }

    private void assertIds(Long... ids) {
        assertThat(lake.ids("ns.a")).containsExactly(ids);
        assertThat(lake.ids("ns.b")).containsExactly(ids);
    }

    @Test
    void landsTheTablesOfAnExchangeInOneRequest() {
        Exchange exchange = lake.write(ATOMIC, both(1));
        lake.write(ATOMIC, both(2));

        assertIds(1L, 2L);
        assertThat(lake.server().commits().count()).isEqualTo(2);
        assertThat(exchange.getIn().getHeader(IcebergConstants.SNAPSHOT_IDS))
                .isEqualTo(Map.of(
                        "ns.a", lake.table("ns.a").currentSnapshot().parentId(),
                        "ns.b", lake.table("ns.b").currentSnapshot().parentId()));
    }

    @Test
    void landsTheTablesOfABatchInOneRequest() {
        String uri = "iceberg:ns.${body[t]}?autoCreate=true&atomicTables=true&batchCount=2&batchPeriod=1h";
        CompletableFuture<Exchange> first = lake.start(uri, Map.of("t", "a", "id", 1));
        succeeded(lake.start(uri, Map.of("t", "b", "id", 1)).join());
        succeeded(first.join());

        assertIds(1L);
        assertThat(lake.server().commits().count()).isEqualTo(1);
    }

    @Test
    void landsInNoTableIfOneRefuses() {
        lake.write(ATOMIC, both(1));
        lake.server()
                .commits()
                .next(Fault.none()
                        .precededBy(() -> lake.table("ns.b").newAppend().commit()));

        lake.refuse(ATOMIC + "&commitRetries=0", both(2), ErrorCode.COMMIT_CONFLICT);

        assertIds(1L);
        assertThat(lake.parquetFiles()).hasSize(2);
    }

    static Stream<Fault> faults() {
        return Stream.of(
                Fault.conflict(),
                Fault.statusBefore(500),
                Fault.statusAfter(500),
                Fault.dropBefore(),
                Fault.dropAfter());
    }

    @ParameterizedTest
    @MethodSource("faults")
    void landsOnceThroughAFault(Fault fault) {
        lake.write(ATOMIC, both(1));
        lake.server().commits().next(fault);

        lake.write(ATOMIC, both(2));

        assertIds(1L, 2L);
        Tables.assertEverySnapshotHasItsFiles(lake.table("ns.a"));
    }

    @Test
    void withdrawsFromEveryTableOnATimeout() {
        lake.write(ATOMIC, both(1));

        lake.refuse(ATOMIC + "&batchPeriod=1h&writeTimeout=500ms", both(2), ErrorCode.TIMEOUT);

        lake.camel.stop();
        assertIds(1L);
    }

    @Test
    void upsertsAndOverwritesSeveralTablesAtOnce() {
        lake.write(ATOMIC, both(1));
        lake.write(ATOMIC + "&operation=overwrite", both(2));
        lake.write(ATOMIC + "&operation=upsert&keys=id", both(2));

        assertIds(2L);
        assertThat(lake.server().commits().count()).isEqualTo(3);
    }

    @Test
    void refusesACatalogThatOffersNoTransactions() {
        lake.server()
                .others()
                .next(Fault.answerAfter(
                        "{\"overrides\": {}, \"defaults\": {}, \"endpoints\": [\"GET /v1/{prefix}/namespaces\"]}"));

        assertThat(lake.refuse(ATOMIC, both(1), ErrorCode.INVALID_OPTION)).contains("atomicTables");
        assertThat(lake.exists("ns.a")).isFalse();
    }

    /** The writer of {@code ns.a} has no batch of its own, so it is dropped as unused while its rows wait. */
    @Test
    void appliesTheLastChangeOfAKeyThoughItsTableWasQuietForMostOfTheBatch() throws InterruptedException {
        String uri = ATOMIC + "&operation=upsert&keys=id&schemaEvolution=true&waitForCommit=false&batchPeriod=24h";
        lake.write(uri, json("{'t':'a','id':1,'v':'first'}"));
        lake.write(uri, json("{'t':'a','id':1,'v':'second','added':1}"));
        TableWriters tables = lake.component.runtime().get().tables();
        await().until(() -> {
            clock.advance(Duration.ofMinutes(10));
            List<Loan<TableHandle>> known = tables.borrowNamed("ns.a");
            known.forEach(Loan::close);
            return known.isEmpty();
        });

        lake.write(uri, json("{'t':'a','id':1,'v':'last'}"));
        lake.component.flush();

        assertThat(lake.rows("ns.a")).singleElement().asString().contains("last");
    }
}
