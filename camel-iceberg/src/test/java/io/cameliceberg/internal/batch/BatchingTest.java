package io.cameliceberg.internal.batch;

import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Warnings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Ordered;
import org.apache.camel.Processor;
import org.apache.camel.support.SynchronizationAdapter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Batches that the endpoint forms itself. */
class BatchingTest extends LakeTest {
    private static final String HOURLY = CREATE + "&batchPeriod=1h";
    private static final String NO_WAIT = HOURLY + "&waitForCommit=false";

    @Override
    protected Lake open() {
        return Lake.rest(folder);
    }

    private static byte[] row(long id) {
        return json("{'id':" + id + "}");
    }

    private List<String> snapshotSizes(String table) {
        return StreamSupport.stream(lake.table(table).snapshots().spliterator(), false)
                .map(snapshot -> snapshot.summary().get("added-records"))
                .toList();
    }

    private void awaitSnapshots(String table, String... sizes) {
        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(snapshotSizes(table)).containsExactly(sizes));
    }

    private String inbox(String content) throws IOException {
        Path in = folder.resolve("in");
        Inbox.drop(in.resolve("rows.json"), json(content));
        return "file:" + in + "?initialDelay=0&delay=60000&move=../done";
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "batchCount=3",
                "batchBytes=24",
                "batchCheck=${simpleJsonpath(id)} == 2 || ${simpleJsonpath(id)} == 5"
            })
    void closesABatchAtItsLimit(String limit) {
        List<CompletableFuture<Exchange>> sent = new ArrayList<>();
        LongStream.range(0, 4).forEach(id -> sent.add(lake.start(HOURLY + "&" + limit, row(id))));
        // Two full batches would share a commit if the first were slow.
        succeeded(sent.get(0).join());
        LongStream.range(4, 7).forEach(id -> sent.add(lake.start(HOURLY + "&" + limit, row(id))));

        sent.subList(0, 6).forEach(each -> succeeded(each.join()));
        assertThat(snapshotSizes("ns.t")).containsExactly("3", "3");
        assertThat(sent.get(6)).isNotDone();
    }

    @Test
    void closesEachTablesBatchByItselfAndAfterItsPeriod() {
        String uri = "iceberg:ns.*?autoCreate=true&tableField=t&waitForCommit=false&batchCount=2&batchPeriod=2s";

        Exchange returned = lake.write(uri, json("{'t':'a','id':1} {'t':'b','id':1}"));
        lake.write(uri, json("{'t':'a','id':2}"));

        assertThat(returned.getMessage().getHeaders())
                .containsEntry(IcebergConstants.ROW_COUNT, 2L)
                .doesNotContainKey(IcebergConstants.SNAPSHOT_ID);
        awaitSnapshots("ns.a", "2");
        awaitSnapshots("ns.b", "1");
    }

    @Test
    void letsAMessageWithNoRowsEndTheBatch() {
        String uri = NO_WAIT + "&batchCheck=${header.last}";
        lake.write(uri, row(1));
        lake.refuse(uri, json("{'id':'x'}"), ErrorCode.TYPE_MISMATCH);

        lake.send(uri, null, Map.of("last", true));

        awaitSnapshots("ns.t", "1");
    }

    @Test
    void infersFromTheFirstRowsOfTheBatchAndFailsOnlyTheBadExchange() {
        List<CompletableFuture<Exchange>> sent =
                List.of("{'p':10}", "{'p':'x','no':1}", "{'p':10.5,'late':true}").stream()
                        .map(row -> lake.start(CREATE + "&batchPeriod=1s", json(row)))
                        .toList();

        assertThat(sent.stream().map(each -> each.join().isFailed())).containsExactly(false, true, false);
        assertThat(lake.schema("ns.t")).isEqualTo("p double, late boolean");
        assertThat(snapshotSizes("ns.t")).containsExactly("2");
    }

    @Test
    void commitsABatchThatIsLargerThanTheBufferOnce() {
        lake.component.setMaxBufferBytes("512KiB");
        String pad = "x".repeat(200);

        LongStream.range(0, 20_000)
                .forEach(
                        id -> lake.start(NO_WAIT + "&batchCount=20000", json("{'id':" + id + ",'pad':'" + pad + "'}")));

        awaitSnapshots("ns.t", "20000");
        assertThat(lake.ids("ns.t"))
                .isEqualTo(LongStream.range(0, 20_000).boxed().toList());
        await().until(() -> lake.component.getBufferedBytes() == 0);
    }

    @Test
    void catchesUpInFewCommitsAfterTheCatalogHasLagged() {
        ManualClock clock = ManualClock.running().installIn(lake.camel);
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));
        String uri = NO_WAIT + "&batchCount=10&autoCompact=false";
        LongStream.range(0, 200).forEach(id -> lake.start(uri, row(id)));
        clock.advance(BatchScheduler.MAX_COMMIT_LAG.plusMillis(200));
        LongStream.range(200, 2000).forEach(id -> lake.start(uri, row(id)));

        gate.release();

        await().untilAsserted(() -> assertThat(lake.ids("ns.t")).hasSize(2000).doesNotHaveDuplicates());
        assertThat(lake.parquetFiles()).hasSizeLessThan(25);
    }

    @Test
    void writesWhatTheProcessorLeavesOfEachBatch() {
        Processor evenOnly = batch -> {
            List<?> messages = batch.getMessage().getBody(List.class);
            if (messages.size() == 1) {
                throw new IllegalStateException("too few");
            }
            batch.getMessage()
                    .setBody(messages.stream()
                            .filter(message ->
                                    ((Message) message).getBody(String.class).matches(".*[02468]}"))
                            .toList());
        };
        lake.camel.getRegistry().bind("evenOnly", evenOnly);
        String uri = HOURLY + "&batchCount=4&batchProcessor=#evenOnly";

        LongStream.range(0, 8)
                .mapToObj(id -> lake.start(uri, row(id)))
                .toList()
                .forEach(each -> succeeded(each.join()));

        assertThat(lake.ids("ns.t")).containsExactly(0L, 2L, 4L, 6L);
        assertThat(lake.refuse(uri, json("{'id':1}".repeat(4)), ErrorCode.INVALID_ROW))
                .contains("batchProcessor", "too few");
    }

    @ParameterizedTest
    @ValueSource(strings = {"stop true", "stop false", "suspend true", "suspend false"})
    void commitsWhatIsHeldWhenTheRouteStopsOrIsSuspended(String how) throws Exception {
        String inbox = inbox("{'id':1}");
        AtomicInteger seen = new AtomicInteger();
        lake.routes(routes -> {
            routes.from(inbox)
                    .routeId("in")
                    .process(any -> seen.incrementAndGet())
                    .to("direct:write");
            routes.from("direct:write").to(HOURLY + "&waitForCommit=" + how.split(" ")[1]);
        });
        await().until(() -> seen.get() == 1);

        if (how.startsWith("stop")) {
            lake.camel.getRouteController().stopRoute("in", 15, TimeUnit.SECONDS);
        } else {
            lake.camel.getRouteController().suspendRoute("in", 15, TimeUnit.SECONDS);
        }

        assertThat(lake.ids("ns.t")).containsExactly(1L);
        await().until(() -> Files.exists(folder.resolve("done/rows.json")));
    }

    @Test
    void leavesTheWaitingExchangesOfOtherRoutesAloneWhenARouteStops() throws Exception {
        lake.write(CREATE, row(0));
        lake.write("iceberg:ns.other?autoCreate=true", row(0));
        String inbox = inbox("{'id':1}");
        lake.routes(routes -> routes.from(inbox).routeId("in").to(HOURLY));
        await().until(() -> lake.component.getOldestUncommittedMillis() > 0);
        CompletableFuture<Exchange> other = lake.start("iceberg:ns.other?batchPeriod=1h&batchCount=2", row(1));

        lake.camel.getRouteController().stopRoute("in", 15, TimeUnit.SECONDS);
        CompletableFuture<Exchange> second = lake.start("iceberg:ns.other?batchPeriod=1h&batchCount=2", row(2));

        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
        assertThat(other).succeedsWithin(Duration.ofSeconds(30));
        assertThat(second).succeedsWithin(Duration.ofSeconds(30));
        assertThat(snapshotSizes("ns.other")).containsExactly("1", "2");
    }

    @Test
    void leavesTheWaitingExchangesOfOtherRoutesAloneWhileASlowRouteStops() throws Exception {
        String inPairs = "iceberg:ns.other?batchPeriod=1h&batchCount=2";
        lake.write("iceberg:ns.other?autoCreate=true", row(0));
        // The route's exchange stays in flight, with no code of the user's that could hide a write.
        lake.routes(routes -> {
            routes.from("direct:slow")
                    .routeId("slow")
                    .loopDoWhile(routes.simple("${variable.global:done} == null"))
                    .delay(10)
                    .syncDelayed()
                    .end()
                    .end()
                    .to(CREATE);
            routes.from("direct:other").to(inPairs);
        });
        CompletableFuture<Exchange> slow = CompletableFuture.supplyAsync(() -> lake.send("direct:slow", row(0)));
        await().until(() -> lake.camel.getInflightRepository().size("slow") == 1);
        CompletableFuture<Exchange> first = lake.start("direct:other", row(1));

        assertThat(lake.camel.getRouteController().stopRoute("slow", 2, TimeUnit.SECONDS, true))
                .isFalse();
        lake.camel.setVariable("done", true);
        CompletableFuture<Exchange> second = lake.start("direct:other", row(2));

        assertThat(CompletableFuture.allOf(slow, first, second)).succeedsWithin(Duration.ofSeconds(30));
        assertThat(snapshotSizes("ns.other")).containsExactly("1", "2");
    }

    @Test
    void stopsARouteWhoseOwnCodeWaitsForACommit() throws Exception {
        lake.write(CREATE, row(0));
        lake.routes(routes -> routes.from("seda:in").routeId("in").process(any -> lake.write(HOURLY, row(1))));
        lake.send("seda:in?waitForTaskToComplete=Never", "");
        await().until(() -> lake.component.getOldestUncommittedMillis() > 0);

        assertThat(lake.camel.getRouteController().stopRoute("in", 15, TimeUnit.SECONDS, true))
                .isTrue();

        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
    }

    @Test
    void stopsARouteThatAWaitingExchangeOnlyPassesThrough() throws Exception {
        lake.write(CREATE, row(0));
        lake.routes(routes -> {
            routes.from("direct:first").to("direct:middle");
            routes.from("direct:middle").routeId("middle").to("direct:last");
            routes.from("direct:last").to(HOURLY);
        });
        CompletableFuture<Exchange> write = lake.start("direct:first", row(1));

        assertThat(lake.camel.getRouteController().stopRoute("middle", 15, TimeUnit.SECONDS, true))
                .isTrue();

        succeeded(write.join());
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
    }

    @Test
    void movesASplitFileOnlyAfterAllItsRowsAreCommitted() throws IOException {
        Gate gate = new Gate();
        lake.server().commits().next(Fault.none()).next(Fault.holdBefore(gate));
        String inbox = inbox("{'id':1}\n{'id':2}\n{'id':3}\n{'id':4}");
        lake.routes(
                routes -> routes.from(inbox).split(routes.body().tokenize("\n")).to(NO_WAIT + "&batchCount=2"));

        gate.awaitArrivals(1);
        assertThat(folder.resolve("in/rows.json")).exists();
        gate.release();

        await().until(() -> Files.exists(folder.resolve("done/rows.json")));
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L, 4L);
    }

    @Test
    void leavesASplitFileInPlaceWhenACommitFails() throws IOException {
        lake.server().commits().next(Fault.statusBefore(403));
        String inbox = inbox("{'id':1}\n{'id':2}\n{'id':3}\n{'id':4}");
        CompletableFuture<Boolean> failed = new CompletableFuture<>();
        lake.routes(routes -> routes.from(inbox)
                .process(exchange -> exchange.getExchangeExtension().addOnCompletion(new SynchronizationAdapter() {
                    @Override
                    public void onDone(Exchange ended) {
                        failed.complete(ended.isFailed());
                    }

                    @Override
                    public int getOrder() {
                        return Ordered.LOWEST;
                    }
                }))
                .split(routes.body().tokenize("\n"))
                .to(NO_WAIT + "&batchCount=2"));

        assertThat(failed.join()).isTrue();
        assertThat(folder.resolve("in/rows.json")).exists();
    }

    @Test
    void warnsOfASourceThatSendsOneRowAndWaitsAndDoesNotLetItCrawl() {
        lake.routes(
                routes -> routes.from("direct:in").split(routes.body()).to(CREATE + "&batchCount=1000&batchPeriod=3s"));

        try (Warnings warnings = new Warnings()) {
            lake.write(
                    "direct:in",
                    LongStream.range(0, 60).mapToObj(BatchingTest::row).toList());

            assertThat(warnings.containing("cannot fill"))
                    .singleElement()
                    .asString()
                    .contains("waitForCommit=false");
        }
        assertThat(lake.ids("ns.t")).hasSize(60);
    }

    @Test
    void warnsOnceThatASourceWithNothingToHoldCanLoseRows() {
        try (Warnings warnings = new Warnings()) {
            lake.write(NO_WAIT, row(1));
            lake.write(NO_WAIT, row(2));

            assertThat(warnings.containing("loses the rows")).hasSize(1);
        }
        lake.camel.stop();
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }
}
