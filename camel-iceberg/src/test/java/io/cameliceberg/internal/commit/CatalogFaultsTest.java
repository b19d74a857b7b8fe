package io.cameliceberg.internal.commit;

import static io.cameliceberg.testing.Lake.failed;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Tables;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Exchanges against a REST catalog that fails: what they are told is what the table shows. */
class CatalogFaultsTest extends LakeTest {
    private static final String TWO_TABLES = "iceberg:ns.*?autoCreate=true&tableField=t&commitRetries=0";

    @Override
    protected Lake open() {
        return ManualClock.running().skipSleeps().installIn(Lake.rest(folder));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 10})
    void tellsEachExchangeTheTruthThroughEveryFault(int retries) {
        String uri = CREATE + "&autoCompact=false&requestTimeout=1500ms&commitRetries=" + retries;
        lake.write(CREATE, json("{'id':-1}"));
        List<Fault> faults = new ArrayList<>(List.of(
                Fault.conflict(),
                Fault.statusBefore(429),
                Fault.statusBefore(503),
                Fault.statusBefore(500),
                Fault.statusAfter(500),
                Fault.timeoutBefore(),
                Fault.timeoutAfter(),
                Fault.dropBefore(),
                Fault.dropAfter(),
                Fault.resendAfter(() -> lake.table("ns.t").newAppend().commit())));
        Collections.shuffle(faults, new Random(retries));

        List<Exchange> exchanges = new ArrayList<>();
        for (Fault fault : faults) {
            lake.server().commits().next(fault);
            List<CompletableFuture<Exchange>> together = LongStream.range(exchanges.size(), exchanges.size() + 3)
                    .mapToObj(id -> lake.start(uri, json("{'id':" + id + "}")))
                    .toList();
            together.forEach(each -> exchanges.add(each.join()));
        }

        List<Long> landed = lake.ids("ns.t");
        assertThat(landed).doesNotHaveDuplicates();
        for (int id = 0; id < exchanges.size(); id++) {
            IcebergException failure = (IcebergException) exchanges.get(id).getException();
            if (failure == null || failure.code() != ErrorCode.COMMIT_UNKNOWN) {
                assertThat(landed.contains((long) id))
                        .as("row %d after %s", id, failure)
                        .isEqualTo(failure == null);
            }
        }
        assertThat(exchanges.stream().anyMatch(Exchange::isFailed)).isEqualTo(retries == 0);
        Tables.assertEverySnapshotHasItsFiles(lake.table("ns.t"));
    }

    @Test
    void startsAndRecoversWhileTheCatalogIsDown() {
        lake.server().goDown();
        lake.routes(routes -> routes.from("direct:in").to(CREATE + "&" + Lake.LETTERS));

        lake.refuse("direct:in", json("{'id':1}"), ErrorCode.CATALOG_UNAVAILABLE);
        lake.server().comeBack();
        lake.write("direct:in", json("{'id':2}"));

        assertThat(lake.ids("ns.t")).containsExactly(2L);
        assertThat(lake.letters).isEmpty();
    }

    @Test
    void namesTheTablesThatLandedAndRedeliversOnlyTheRest() {
        lake.write(TWO_TABLES, json("{'t':'a','id':0} {'t':'b','id':0}"));
        lake.routes(routes -> routes.from("direct:in")
                .errorHandler(
                        routes.defaultErrorHandler().maximumRedeliveries(1).redeliveryDelay(0))
                .to(TWO_TABLES));

        lake.server().commits().next(Fault.conflict());
        Exchange redelivered = lake.write("direct:in", json("{'t':'a','id':1} {'t':'b','id':1}"));
        assertThat(redelivered.getMessage().getHeaders())
                .containsAllEntriesOf(Map.of(Exchange.REDELIVERED, true, IcebergConstants.ROW_COUNT, 2L));
        assertThat(lake.ids("ns.a")).containsExactly(0L, 1L).isEqualTo(lake.ids("ns.b"));

        lake.server().commits().next(Fault.conflict());
        String message = lake.refuse(TWO_TABLES, json("{'t':'a','id':2} {'t':'b','id':2}"), ErrorCode.COMMIT_PARTIAL);
        assertThat(message).contains("landed in " + (lake.ids("ns.a").contains(2L) ? "ns.a," : "ns.b,"));
    }

    @Test
    void redeliversNoRowsWhoseOutcomeIsUnknown() {
        lake.write(CREATE, json("{'id':0}"));
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));
        lake.routes(routes -> routes.from("direct:in")
                .errorHandler(routes.defaultErrorHandler()
                        .maximumRedeliveries(5)
                        .redeliveryDelay(0)
                        .onRedelivery(again -> gate.release()))
                .to(CREATE + "&writeTimeout=1s"));

        Exchange redelivered = lake.write("direct:in", json("{'id':1}"));

        assertThat(redelivered.getMessage().getHeader(Exchange.REDELIVERED)).isEqualTo(true);
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
    }

    @Test
    void writesOtherRowsThatARouteSendsAfterCatchingAPartialCommit() {
        lake.write(TWO_TABLES, json("{'t':'a','id':0} {'t':'b','id':0}"));
        lake.server().commits().next(Fault.conflict());
        lake.routes(routes -> routes.from("direct:in")
                .doTry()
                .to(TWO_TABLES)
                .doCatch(IcebergException.class)
                .setBody(routes.constant(json("{'t':'a','id':2} {'t':'b','id':2}")))
                .to(TWO_TABLES));

        succeeded(lake.send("direct:in", json("{'t':'a','id':1} {'t':'b','id':1}")));

        assertThat(lake.ids("ns.a")).contains(2L);
        assertThat(lake.ids("ns.b")).contains(2L);
    }

    @Test
    void landsNoRowWhenItsLettersCannotBeCommitted() {
        String uri = CREATE + "&commitRetries=0&deadLetterTable=ns.dead";
        lake.write(uri, json("{'id':0}\nbad"));
        lake.server().commits().next(Fault.dropBefore());

        failed(lake.send(uri, json("{'id':1}\nbad")), ErrorCode.CATALOG_UNAVAILABLE);

        assertThat(lake.ids("ns.t")).containsExactly(0L);
    }
}
