package io.cameliceberg.internal.camel.producer;

import static io.cameliceberg.testing.Lake.LETTERS;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.SerializingRepository;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.apache.camel.builder.Builder;
import org.apache.camel.model.AggregateDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.junit.jupiter.api.Test;

class AggregationTest extends LakeTest {
    record Visit(long id, LocalDate day) {}

    @Override
    protected Lake open() {
        return Lake.rest(folder);
    }

    private static AggregateDefinition grouped(ProcessorDefinition<?> route) {
        return route.aggregate(Builder.constant(true), new IcebergAggregationStrategy());
    }

    private static byte[] row(long id) {
        return json("{'id':" + id + "}");
    }

    private String inbox(String... contents) throws IOException {
        Path in = folder.resolve("in");
        for (int i = 0; i < contents.length; i++) {
            Inbox.drop(in.resolve(i + ".json"), json(contents[i]));
        }
        return "file:" + in + "?initialDelay=0&delay=20&sortBy=file:name&move=../done&moveFailed=../failed";
    }

    private int filesIn(String name) {
        return Lake.filesUnder(folder.resolve(name)).size();
    }

    private void awaitIds(String table, Long... ids) {
        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(lake.ids(table)).containsExactly(ids));
    }

    @Test
    void commitsAGroupBySizeTimeOrPredicate() {
        lake.routes(routes -> grouped(routes.from("direct:in"))
                .completionSize(3)
                .completionTimeout(1500)
                .completionTimeoutCheckerInterval(50)
                .completionPredicate(routes.header("last").isEqualTo(true))
                .to(CREATE));

        LongStream.range(0, 4).forEach(id -> lake.write("direct:in", row(id)));
        lake.send("direct:in", row(4), Map.of("last", true));
        // Groups that wait behind a slow commit would share the next one.
        awaitIds("ns.t", 0L, 1L, 2L, 3L, 4L);
        lake.write("direct:in", row(5));

        awaitIds("ns.t", 0L, 1L, 2L, 3L, 4L, 5L);
        assertThat(lake.table("ns.t").snapshots())
                .map(each -> each.summary().get("added-records"))
                .containsExactly("3", "2", "1");
    }

    @Test
    void readsEachBodyAtOnceAndKeepsItsHeaders() {
        lake.routes(routes -> grouped(routes.from("direct:in").streamCache("false"))
                .completionSize(4)
                .setHeader("ns", routes.constant("ns"))
                .to("iceberg:${header.ns}.${header.table}?autoCreate=true&" + LETTERS));
        Map<String, Object> reused = new HashMap<>(Map.of("id", 1));
        byte[] buffer = row(2);

        lake.send("direct:in", reused, Map.of("table", "a"));
        lake.send("direct:in", new ByteArrayInputStream(buffer), Map.of("table", "b"));
        reused.put("id", 3.5);
        buffer[6] = '9';
        lake.send("direct:in", "bad", Map.of("table", "b", "trace", "t"));
        lake.send("direct:in", List.of(reused).iterator(), Map.of("table", "a"));

        awaitIds("ns.b", 2L);
        await().untilAsserted(() -> assertThat(lake.rows("ns.a")).containsExactly("{id=1.0}", "{id=3.5}"));
        assertThat(lake.letterHeaders("trace")).containsExactly("t");
    }

    @Test
    void movesFilesOnlyAfterTheirGroupIsCommitted() throws IOException {
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));
        String inbox = inbox("{'id':1}", "{'id':2}");
        lake.routes(routes -> grouped(routes.from(inbox)).completionSize(2).to(CREATE));

        gate.awaitArrivals(1);
        assertThat(filesIn("in")).isEqualTo(2);
        gate.release();

        await().until(() -> filesIn("done") == 2);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }

    @Test
    void failsEveryFileOfAGroupWithABadRow() throws IOException {
        String inbox = inbox("{'id':1}", "{'id':");
        lake.routes(routes -> grouped(routes.from(inbox)).completionSize(2).to(CREATE));

        await().until(() -> filesIn("failed") == 2);
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void holdsASplitFileUntilItsLastGroupAndFailsItWithAny() throws IOException {
        String inbox = inbox("{'id':1}\n{'id':2}\n{'id':3}");
        lake.routes(routes -> grouped(
                        routes.from(inbox).split(routes.body().tokenize("\n")).streaming())
                .completionSize(2)
                .to(CREATE));
        awaitIds("ns.t", 1L, 2L);
        assertThat(filesIn("in")).isEqualTo(1);

        Inbox.drop(folder.resolve("in/next.json"), json("{'id':4}\n{'id':5}\nbad"));

        await().until(() -> filesIn("in") == 0);
        assertThat(folder.resolve("done/0.json")).exists();
        assertThat(folder.resolve("failed/next.json")).exists();
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L, 4L);
    }

    @Test
    void commitsTheOpenGroupWhenItsRouteStops() throws Exception {
        String inbox = inbox("{'id':1}");
        AtomicInteger seen = new AtomicInteger();
        lake.routes(routes -> grouped(routes.from(inbox).routeId("in").process(any -> seen.incrementAndGet()))
                .completionSize(100)
                .to(CREATE));
        await().until(() -> seen.get() == 1);

        lake.camel.getRouteController().stopRoute("in");
        assertThat(lake.ids("ns.t")).containsExactly(1L);
        assertThat(filesIn("done")).isEqualTo(1);

        inbox("{'id':2}");
        lake.camel.getRouteController().startRoute("in");
        await().until(() -> seen.get() == 2);
        lake.camel.getRouteController().stopRoute("in");
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }

    @Test
    void commitsTheOpenGroupThroughAnotherRouteWhenTheContextStops() {
        lake.routes(routes -> {
            grouped(routes.from("direct:in")).completionSize(100).to("direct:write");
            routes.from("direct:write").to(CREATE);
        });
        lake.write("direct:in", row(1));

        lake.camel.stop();

        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    @Test
    void blocksTheSourceWhileFinishedGroupsFillTheBuffer() throws InterruptedException {
        lake.component.setMaxBufferBytes("64KiB");
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));
        AtomicInteger taken = new AtomicInteger();
        lake.routes(
                routes -> grouped(routes.from("direct:in").split(routes.body()).process(any -> taken.incrementAndGet()))
                        .completionSize(10)
                        .to(CREATE));
        Thread source = new Thread(() -> lake.write(
                "direct:in",
                LongStream.range(0, 500).mapToObj(AggregationTest::row).toList()));
        source.start();

        gate.awaitArrivals(1);
        await().until(() -> source.getState() == Thread.State.WAITING);
        assertThat(taken.get()).isLessThan(100);
        gate.release();
        source.join();

        awaitIds("ns.t", LongStream.range(0, 500).boxed().toArray(Long[]::new));
    }

    @Test
    void finishesAGroupThatAPersistentRepositoryKeptThroughACrash() {
        SerializingRepository before = new SerializingRepository();
        lake.routes(routes -> grouped(routes.from("direct:crashes"))
                .aggregationRepository(before)
                .completionSize(3)
                .to("mock:never"));
        succeeded(lake.send(
                "direct:crashes", new Visit(1, LocalDate.EPOCH), Map.of("table", "a", "opaque", new Object())));
        succeeded(lake.send("direct:crashes", row(2), Map.of("table", "b")));

        lake.routes(routes -> grouped(routes.from("direct:in"))
                .aggregationRepository(before.copy())
                .completionSize(3)
                .to("iceberg:ns.${header.table}?autoCreate=true"));
        succeeded(lake.send("direct:in", row(3), Map.of("table", "b")));

        awaitIds("ns.b", 2L, 3L);
        awaitIds("ns.a", 1L);
        assertThat(lake.schema("ns.a")).isEqualTo("id long, day date");
    }

    @Test
    void losesAndDoublesNothingUnderOptimisticLocking() {
        lake.routes(routes -> grouped(routes.from("direct:in"))
                .optimisticLocking()
                .completionSize(50)
                .to(CREATE));

        LongStream.range(0, 400).parallel().forEach(id -> lake.write("direct:in", row(id)));

        awaitIds("ns.t", LongStream.range(0, 400).boxed().toArray(Long[]::new));
    }
}
