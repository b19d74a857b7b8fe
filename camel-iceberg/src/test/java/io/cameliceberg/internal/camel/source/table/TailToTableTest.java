package io.cameliceberg.internal.camel.source.table;

import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Replies.ids;
import static io.cameliceberg.testing.Replies.numbered;
import static io.cameliceberg.testing.Replies.range;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Rewrites;
import io.cameliceberg.testing.Warnings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.builder.Builder;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.support.processor.idempotent.MemoryIdempotentRepository;
import org.apache.camel.support.processor.state.MemoryStateRepository;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A tail that reaches a writing endpoint stores its position with the rows. Each run is a Camel context of its own. */
class TailToTableTest extends LakeTest {
    private static final String TAIL = "iceberg:ns.t?initialDelay=0&delay=10";
    private static final String COPY = "iceberg:ns.copy?autoCreate=true";

    private Lake start(String options, Consumer<RouteDefinition> steps) {
        Lake run = Lake.embedded(folder);
        run.routes(routes -> {
            routes.errorHandler(routes.noErrorHandler());
            steps.accept(routes.from(TAIL + options));
        });
        return run;
    }

    private long append(long from, long to) {
        return lake.write(CREATE, numbered(from, to)).getMessage().getHeader(IcebergConstants.SNAPSHOT_ID, Long.class);
    }

    private List<Long> idsOf(String... tables) {
        List<Long> ids = new ArrayList<>();
        for (String table : tables) {
            ids.addAll(lake.exists(table) ? lake.ids(table) : List.of());
        }
        return ids.stream().sorted().toList();
    }

    /** Rows land in order, so any that were doubled are there once the last has come. */
    private void awaitRows(List<Long> expected, String... tables) {
        await().pollInterval(Duration.ofMillis(20)).until(() -> idsOf(tables).containsAll(expected));
        assertThat(idsOf(tables)).isEqualTo(expected);
    }

    /** Fails each exchange that holds this id, as a crash at that step would end it. */
    private static Processor failsAt(long id, AtomicBoolean reached) {
        return exchange -> {
            Object body = exchange.getIn().getBody();
            if (body instanceof Map<?, ?> row
                    ? row.get("id").equals(id)
                    : ids(exchange).contains(id)) {
                reached.set(true);
                throw new IllegalStateException("At " + id);
            }
        };
    }

    private void runUntilFailure(String options, AtomicBoolean reached, Consumer<RouteDefinition> steps) {
        try (Lake run = start(options, steps)) {
            await().untilTrue(reached);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "&delivery=exactlyOnce",
                "&waitForCommit=false&batchPeriod=20ms",
                "&operation=upsert&keys=id",
                "&idempotencyKey=${header.CamelIcebergPosition}"
            })
    void goesOnAfterARestartWithNoRepository(String options) {
        append(0, 5);
        try (Lake run = start("", route -> route.to(COPY + options))) {
            awaitRows(range(0, 5), "ns.copy");
        }
        append(5, 8);
        List<Long> sent = new CopyOnWriteArrayList<>();
        try (Lake run = start(
                "",
                route -> route.process(exchange -> sent.addAll(ids(exchange))).to(COPY + options))) {
            awaitRows(range(0, 8), "ns.copy");
        }
        assertThat(sent).isEqualTo(range(5, 8));
    }

    @Test
    void waitsForTheCommitOfAnExchangeThatIsNotSplit() {
        append(0, 2);
        List<Exchange> after = new CopyOnWriteArrayList<>();
        try (Lake run = start("", route -> route.to(COPY).process(exchange -> after.add(exchange.copy())))) {
            await().until(() -> !after.isEmpty());
        }
        assertThat(after.get(0).getMessage().getHeader(IcebergConstants.SNAPSHOT_ID))
                .isEqualTo(lake.table("ns.copy").currentSnapshot().snapshotId());
    }

    @Test
    void goesOnBetweenTwoTablesInsideASnapshotWithOtherExchanges() {
        append(0, 20);
        AtomicBoolean reached = new AtomicBoolean();
        runUntilFailure(
                "&maxRowsPerExchange=5",
                reached,
                route -> route.to(COPY).process(failsAt(12, reached)).to("iceberg:ns.second?autoCreate=true"));
        assertThat(idsOf("ns.copy")).isEqualTo(range(0, 15));
        append(20, 22);

        try (Lake run = start(
                "&maxRowsPerExchange=3",
                route -> route.to(COPY + "&maxInFlight=2").to("iceberg:ns.second?autoCreate=true"))) {
            awaitRows(range(0, 22), "ns.second");
            awaitRows(range(0, 22), "ns.copy");
        }
    }

    @Test
    void landsThePiecesOfASplitTogether() {
        append(0, 20);
        AtomicBoolean reached = new AtomicBoolean();
        runUntilFailure(
                "&maxRowsPerExchange=5",
                reached,
                route -> route.split(Builder.body()).stopOnException().to(COPY).process(failsAt(12, reached)));
        assertThat(idsOf("ns.copy")).isEqualTo(range(0, 10));

        try (Lake run = start("", route -> route.split(Builder.body()).to(COPY))) {
            awaitRows(range(0, 20), "ns.copy");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 60})
    void splitsFullExchangesInASmallBuffer(int width) {
        String columns =
                LongStream.range(0, width).mapToObj(i -> "c" + i + " string").collect(joining(", "));
        lake.write(CREATE + "&columns=id long, " + columns, numbered(0, 12_000));

        try (Lake run = Lake.embedded(folder)) {
            run.component.setMaxBufferBytes("64MiB");
            run.routes(routes -> routes.from(TAIL + "&outputType=jsonLines&maxRowsPerExchange=0")
                    .split(Builder.body().tokenize("\n"))
                    .to(COPY));
            awaitRows(range(0, 12_000), "ns.copy");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"aggregate", "removeProperties", "multicast"})
    void goesOnAfterAFailureBehindAnyStep(String step) {
        append(0, 6);
        AtomicBoolean failed = new AtomicBoolean();
        Processor failsOnce = exchange -> {
            if (!failed.getAndSet(true)) {
                throw new IllegalStateException("Once");
            }
        };
        try (Lake run = start("&maxRowsPerExchange=2", route -> {
            switch (step) {
                case "aggregate" ->
                    route.aggregate(Builder.constant(true), new IcebergAggregationStrategy())
                            .completionSize(2)
                            .completionTimeout(100)
                            .completionTimeoutCheckerInterval(20)
                            .to(COPY)
                            .process(failsOnce);
                case "multicast" ->
                    route.multicast()
                            .parallelProcessing()
                            .to(COPY, "mock:other")
                            .end()
                            .process(failsOnce);
                default -> route.removeProperties("*").to(COPY).process(failsOnce);
            }
        })) {
            awaitRows(range(0, 6), "ns.copy");
        }
    }

    @Test
    void readsAgainWhatItsTableLostWithItsPosition() {
        append(0, 2);
        try (Lake run = start("", route -> route.to(COPY))) {
            awaitRows(range(0, 2), "ns.copy");
            TableOperations copy = ((HasTableOperations) lake.table("ns.copy")).operations();
            String earlier = TableMetadataParser.toJson(copy.current());
            append(2, 4);
            awaitRows(range(0, 4), "ns.copy");

            copy.commit(copy.refresh(), TableMetadataParser.fromJson(earlier));
            append(4, 6);

            await().until(() -> idsOf("ns.copy").contains(5L));
            assertThat(idsOf("ns.copy")).isEqualTo(range(0, 6));
        }
    }

    @Test
    void skipsRowsOfAHiddenSnapshotThatOneTableHas() {
        lake.create("ns.t", new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())), 2);
        AtomicBoolean reached = new AtomicBoolean();
        try (Lake run = start("&startFrom=latest", route -> route.to(COPY).process(failsAt(1, reached)))) {
            append(0, 2);
            await().untilTrue(reached);
        }
        append(2, 4);
        Rewrites.hideHistory(lake.table("ns.t"));

        try (Lake run = start("", route -> route.to(COPY))) {
            awaitRows(range(0, 4), "ns.copy");
        }
    }

    @Test
    void passesOurOwnCompactionsWhereOnlyTheLatestSnapshotIsShown() {
        append(0, 2);
        try (Lake run = start("", route -> route.to(COPY))) {
            awaitRows(range(0, 2), "ns.copy");
        }
        for (long id = 2; id < 14; id += 4) {
            append(id, id + 2);
            append(id + 2, id + 4);
            Rewrites.hideHistory(lake.table("ns.t"));
            lake.write("iceberg:ns.t?operation=compact", null);
            assertThat(lake.table("ns.t").currentSnapshot().operation()).isEqualTo("replace");
        }
        append(14, 16);
        Rewrites.hideHistory(lake.table("ns.t"));

        AtomicBoolean reached = new AtomicBoolean();
        runUntilFailure(
                "&maxRowsPerExchange=3", reached, route -> route.to(COPY).process(failsAt(6, reached)));
        try (Lake run = start("", route -> route.to(COPY))) {
            awaitRows(range(0, 16), "ns.copy");
        }
    }

    @Test
    void keepsBothWritesOfAnExchangeThatComesTwice() {
        append(0, 2);
        AtomicBoolean reached = new AtomicBoolean();
        runUntilFailure(
                "",
                reached,
                route -> route.to(COPY).process(failsAt(1, reached)).to(COPY));

        try (Lake run = start("", route -> route.to(COPY).to(COPY))) {
            await().until(() -> idsOf("ns.copy").size() >= 4);
        }
        assertThat(idsOf("ns.copy")).containsExactly(0L, 0L, 1L, 1L);
    }

    @Test
    void storesNoIdempotentKeyBeforeItsRowHasLanded() {
        append(0, 4);
        MemoryIdempotentRepository keys = new MemoryIdempotentRepository();
        AtomicBoolean reached = new AtomicBoolean();
        Processor fails = failsAt(2, reached);
        try (Lake run = start(
                "",
                route -> route.split(Builder.body())
                        .stopOnException()
                        .idempotentConsumer(Builder.simple("${body[id]}"), keys)
                        .to(COPY)
                        .process(exchange -> {
                            if (!reached.get()) {
                                fails.process(exchange);
                            }
                        }))) {
            awaitRows(range(0, 4), "ns.copy");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"to", "toD", "recipientList"})
    void findsItsPositionInTablesThatRowsPick(String step) {
        String uri = "iceberg:out.t_*?autoCreate=true&tableField=kind";
        Consumer<RouteDefinition> steps = route -> {
            switch (step) {
                case "to" -> route.to(uri);
                case "toD" -> route.toD(uri);
                default -> route.setHeader("to", Builder.constant(uri)).recipientList(Builder.header("to"));
            }
        };
        lake.write(CREATE, json("{'id':0,'kind':'a'} {'id':1,'kind':'b'}"));
        try (Lake run = start("", steps)) {
            awaitRows(range(0, 2), "out.t_a", "out.t_b");
        }
        lake.write(CREATE, json("{'id':2,'kind':'c'} {'id':3,'kind':'a'}"));
        try (Lake run = start("", steps)) {
            awaitRows(range(0, 4), "out.t_a", "out.t_b", "out.t_c");
        }
    }

    @Test
    void sharesNoPositionWithATailOfAnotherSourceOrFilter() {
        append(0, 4);
        lake.write("iceberg:ns.u?autoCreate=true", numbered(4, 6));
        String elsewhere = "iceberg:ns.t?warehouse=" + folder.resolve("elsewhere");
        lake.write(elsewhere + "&autoCreate=true", numbered(6, 8));
        List<String> tails =
                List.of(TAIL + "&filter=id < 2", TAIL + "&filter=id >= 2", "iceberg:ns.u?initialDelay=0", elsewhere);

        for (int i = 0; i < tails.size(); i++) {
            String tail = tails.get(i);
            try (Lake run = Lake.embedded(folder)) {
                run.routes(routes -> routes.from(tail).to(COPY));
                awaitRows(range(0, 2L * i + 2), "ns.copy");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&waitForCommit=false&batchCount=10&batchPeriod=20ms"})
    void doublesNoRowWhenTwoProcessesRunIt(String options) {
        append(0, 50);
        try (Lake one = start("&maxRowsPerExchange=7", route -> route.to(COPY + options));
                Lake other = start("&maxRowsPerExchange=4", route -> route.to(COPY + options))) {
            for (int id = 50; id < 100; id += 5) {
                append(id, id + 5);
            }
            awaitRows(range(0, 100), "ns.copy");
        }
        assertThat(idsOf("ns.copy")).isEqualTo(range(0, 100));
    }

    @Test
    void continuesAPositionInARepositoryAndThenNeedsNone() {
        long first = append(0, 2);
        append(2, 4);
        MemoryStateRepository positions = new MemoryStateRepository();
        positions.setState(
                "iceberg/copy/ns.t/main",
                "{\"version\":1,\"table\":\"" + lake.table("ns.t").uuid() + "\",\"snapshot\":" + first + "}");
        try (Lake run = Lake.embedded(folder)) {
            run.camel.getRegistry().bind("positions", positions);
            run.routes(routes -> routes.from(TAIL + "&stateRepository=#positions")
                    .routeId("copy")
                    .to(COPY));
            awaitRows(range(2, 4), "ns.copy");
        }
        append(4, 5);
        try (Lake run = start("", route -> route.routeId("copy").to(COPY))) {
            awaitRows(range(2, 5), "ns.copy");
        }
    }

    @Test
    void takesLatestOnlyAtItsFirstStart() {
        append(0, 2);
        lake.write(COPY, numbered(0, 1));
        try (Lake run = start("&startFrom=latest", route -> route.to(COPY))) {
            await().until(() -> lake.table("ns.copy").properties().keySet().stream()
                    .anyMatch(name -> name.startsWith("camel-iceberg.position.")));
        }
        append(2, 4);
        try (Lake run = start("&startFrom=latest", route -> route.to(COPY))) {
            awaitRows(List.of(0L, 2L, 3L), "ns.copy");
        }
    }

    @Test
    void needsNoSnapshotThatItHasPassedWithoutWriting() {
        append(0, 1);
        List<Long> sent = new CopyOnWriteArrayList<>();
        Consumer<RouteDefinition> steps = route -> route.process(exchange -> sent.addAll(ids(exchange)))
                .filter(Builder.simple("${body[0][id]} in '0,9'"))
                .to(COPY);
        try (Lake run = start("", steps)) {
            awaitRows(List.of(0L), "ns.copy");
            LongStream.range(1, 4).forEach(id -> append(id, id + 1));
            await().until(() -> sent.contains(3L));
        }
        append(9, 10);
        lake.table("ns.t")
                .expireSnapshots()
                .expireOlderThan(Long.MAX_VALUE)
                .retainLast(1)
                .commit();

        try (Lake run = start("", steps)) {
            awaitRows(List.of(0L, 9L), "ns.copy");
        }
    }

    @Test
    void repeatsNothingAfterAStopWhereItIsOnlyAtLeastOnce() {
        Consumer<RouteDefinition> steps = route -> route.split(Builder.body()).to(COPY + "&waitForCommit=true");
        for (long end : List.of(2L, 4L)) {
            append(end - 2, end);
            try (Lake run = start("", steps)) {
                awaitRows(range(0, end), "ns.copy");
            }
        }
    }

    @Test
    void staysPutOnceItsRowsWereRolledBackOrItsSourceWasDropped() {
        append(0, 1);
        try (Lake run = start("", route -> route.to(COPY))) {
            awaitRows(range(0, 1), "ns.copy");
            append(1, 2);
            awaitRows(range(0, 2), "ns.copy");
        }
        Table copy = lake.table("ns.copy");
        long last = copy.currentSnapshot().snapshotId();
        copy.manageSnapshots().rollbackTo(copy.currentSnapshot().parentId()).commit();
        assertFailsWith("rolled back or replaced");

        copy.manageSnapshots().setCurrentSnapshot(last).commit();
        lake.write("iceberg:ns.t?operation=dropTable", null);
        append(0, 3);
        assertFailsWith("dropped and created again");
        assertThat(idsOf("ns.copy")).isEqualTo(range(0, 2));
    }

    private void assertFailsWith(String words) {
        try (Warnings warnings = new Warnings();
                Lake run = start("", route -> route.to(COPY))) {
            await().until(() -> !warnings.containing(words).isEmpty());
        }
    }

    @Test
    void feedsTwoTablesFromRoutesWithOneUri() {
        for (int round = 1; round <= 2; round++) {
            append(5L * (round - 1), 5L * round);
            try (Lake run = start("", route -> route.to(COPY))) {
                run.routes(routes -> routes.from(TAIL).to("iceberg:ns.other?autoCreate=true"));

                awaitRows(range(0, 5L * round), "ns.copy");
                awaitRows(range(0, 5L * round), "ns.other");
            }
        }
    }

    @Test
    void refusesRoutesThatWouldLoseRows() {
        assertThatThrownBy(() -> lake.routes(routes -> routes.from(TAIL).wireTap(COPY)))
                .hasStackTraceContaining("through wireTap");
        try (Lake run = start("", route -> route.to(COPY))) {
            assertThatThrownBy(() -> run.routes(
                            routes -> routes.from(TAIL + "&select=id").to(COPY)))
                    .hasStackTraceContaining("Give each route an id");
        }
    }
}
