package io.cameliceberg.internal.camel.source.file;

import static io.cameliceberg.internal.camel.source.file.FileSourceTest.ids;
import static io.cameliceberg.internal.camel.source.file.FileSourceTest.rows;
import static io.cameliceberg.testing.Inbox.drop;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.camel.AggregationStrategy;
import org.apache.camel.Exchange;
import org.apache.camel.builder.Builder;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.processor.aggregate.GroupedBodyAggregationStrategy;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A file from a {@code pollEnrich} or {@code poll} step lands whole, and once. */
class FilePollTest {
    private static final String TABLE = "iceberg:ns.t?schemaEvolution=true";

    @TempDir
    Path folder;

    private final SettleClock clock = new SettleClock();

    private Path file;
    private String inbox;
    private Lake lake;

    @BeforeEach
    void start() throws IOException {
        file = Files.createDirectory(folder.resolve("inbox")).resolve("a.json");
        inbox = "file:" + file.getParent() + "?delay=20";
        lake = clock.installIn(Lake.embedded(folder));
    }

    @AfterEach
    void stop() {
        lake.close();
    }

    private void route(Consumer<RouteDefinition> steps) {
        lake.routes(routes -> steps.accept(routes.from("direct:load")));
    }

    private void restart(Consumer<RouteDefinition> steps) {
        lake.close();
        lake = clock.installIn(Lake.embedded(folder));
        route(steps);
    }

    /** Returns the exchange's failure, or null. */
    private Exception send(String body) {
        return lake.camel
                .createProducerTemplate()
                .send("direct:load", exchange -> exchange.getIn().setBody(body))
                .getException();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&sortBy=file:name&eagerMaxMessagesPerPoll=false"})
    void waitsForAFileThatIsWrittenInPieces(String options) throws Exception {
        route(route -> route.pollEnrich(inbox + options).to(TABLE + "&" + Lake.LETTERS));
        clock.writeSlowly(file, rows(0, 1) + "{\"id\":", "1}\n");
        if (!options.isEmpty()) {
            drop(file.resolveSibling("b.json"), rows(2, 3));
        }
        CompletableFuture<Exception> load = CompletableFuture.supplyAsync(() -> send("go"));

        assertThat(load.get(60, TimeUnit.SECONDS)).isNull();
        assertThat(lake.ids("ns.t")).isEqualTo(ids(2));
        assertThat(lake.letters).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"pollEnrich", "poll", "computed", "in a split", "split"})
    void landsAFileOnceThatWasNotMovedAfterItsCommit(String kind) throws Exception {
        AtomicBoolean failing = new AtomicBoolean(true);
        Consumer<RouteDefinition> steps = route -> {
            switch (kind) {
                case "poll" -> route.poll(inbox).to(TABLE);
                case "computed" ->
                    route.setHeader("from", Builder.constant(inbox))
                            .pollEnrich()
                            .header("from")
                            .cacheSize(-1)
                            .to(TABLE);
                case "split" ->
                    route.pollEnrich(inbox).split(Builder.body().tokenize("\n")).to(TABLE);
                case "in a split" ->
                    route.split(Builder.body().tokenize(","))
                            .filter(Builder.body().isEqualTo("a.json"))
                            .pollEnrich(inbox)
                            .to(TABLE)
                            .process(exchange -> failOnce(failing));
                default -> route.pollEnrich(inbox).to(TABLE);
            }
            route.process(exchange -> failOnce(failing));
        };
        drop(file, rows(0, 3));
        route(steps);
        assertThat(send("a.json")).isNotNull();
        restart(steps);
        assertThat(send(kind.equals("in a split") ? "other,a.json" : "a.json")).isNull();

        assertThat(file).doesNotExist();
        assertThat(lake.ids("ns.t")).isEqualTo(ids(3));
        clock.awaitNoMarks(lake, "ns.t");
    }

    @Test
    void landsAFileOnceThatStaysInItsFolder() throws Exception {
        drop(file, rows(0, 3));
        for (int run = 0; run < 2; run++) {
            restart(route -> route.pollEnrich(inbox + "&noop=true").to(TABLE));
            assertThat(send(null)).isNull();
        }

        assertThat(lake.ids("ns.t")).isEqualTo(ids(3));
    }

    private static void failOnce(AtomicBoolean failing) throws IOException {
        if (failing.getAndSet(false)) {
            throw new IOException("a step fails after the commit");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"&idempotent=false", "&idempotent=true", "strategy", "variable"})
    void landsEachMessageThatAFileOnlyEnriches(String kind) throws Exception {
        AggregationStrategy keepsTheRows = (message, polled) -> {
            polled.getIn().setBody(message.getIn().getBody());
            return polled;
        };
        Consumer<RouteDefinition> steps = route -> {
            switch (kind) {
                case "strategy" -> route.pollEnrich(inbox + "&noop=true", keepsTheRows);
                case "variable" -> route.pollV(inbox + "&noop=true", 10_000, "lookup");
                default ->
                    route.setProperty("rows", Builder.body())
                            .pollEnrich(inbox + "&noop=true" + kind)
                            .setBody(Builder.exchangeProperty("rows"));
            }
            route.to(TABLE);
        };
        drop(file, "a lookup table");
        for (int id = 0; id < 2; id++) {
            restart(steps);
            assertThat(send(rows(id, id + 1))).isNull();
        }

        assertThat(lake.ids("ns.t")).isEqualTo(ids(2));
    }

    @ParameterizedTest
    @ValueSource(strings = {"split", "multicast", "second poll"})
    void losesNoRowOfFilesThatAreMerged(String kind) throws Exception {
        AggregationStrategy joins = (first, next) -> {
            if (first != null) {
                first.getIn().setBody(text(first) + text(next));
            }
            return first == null ? next : first;
        };
        String named = inbox + "&noop=true&fileName=";
        Consumer<RouteDefinition> steps = route -> {
            switch (kind) {
                case "split" ->
                    route.split(Builder.constant(List.of("a.json", "b.json")), joins)
                            .shareUnitOfWork()
                            .setHeader("from", Builder.body().prepend(named))
                            .setBody(Builder.constant(null))
                            .pollEnrich()
                            .header("from");
                case "multicast" ->
                    route.multicast(joins).pollEnrich(named + "a.json").pollEnrich(named + "b.json");
                default -> route.pollEnrich(named + "a.json").pollEnrich(named + "b.json", joins);
            }
            route.to(TABLE);
        };
        drop(file, rows(0, 1));
        for (int id = 1; id < 3; id++) {
            drop(file.resolveSibling("b.json"), rows(id, id + 1));
            restart(steps);
            assertThat(send(null)).isNull();
        }

        assertThat(lake.ids("ns.t")).contains(0L, 1L, 2L);
    }

    private static String text(Exchange exchange) {
        return exchange.getIn().getBody(String.class);
    }

    @Test
    void refusesAnAggregatorThatWouldLetTheFileMoveBeforeItsRowsLand() throws Exception {
        drop(file, rows(0, 1));
        route(route -> route.pollEnrich(inbox)
                .aggregate(Builder.constant(true), new GroupedBodyAggregationStrategy())
                .completionSize(2)
                .to(TABLE));

        assertThat(send("go")).hasMessageContainingAll("INVALID_OPTION", "ns.t", "IcebergAggregationStrategy");
        assertThat(file).exists();
    }
}
