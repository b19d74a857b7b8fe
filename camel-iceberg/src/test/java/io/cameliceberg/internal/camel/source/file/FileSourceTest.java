package io.cameliceberg.internal.camel.source.file;

import static io.cameliceberg.testing.Inbox.LONG_AGO;
import static io.cameliceberg.testing.Inbox.drop;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.builder.Builder;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.dataformat.csv.CsvDataFormat;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.processor.aggregate.GroupedBodyAggregationStrategy;
import org.apache.camel.processor.aggregate.UseLatestAggregationStrategy;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A file from a file consumer lands whole, and once. {@link FileCrashTest} kills such routes. */
public class FileSourceTest {
    private static final String TABLE = "iceberg:ns.t?schemaEvolution=true";

    @TempDir
    Path folder;

    private final SettleClock clock = new SettleClock();

    private final AtomicBoolean taken = new AtomicBoolean();
    private volatile Object duplicate;
    private Path inbox;
    private Lake lake;

    @BeforeEach
    void start() throws IOException {
        inbox = Files.createDirectory(folder.resolve("inbox"));
        lake = clock.installIn(Lake.embedded(folder));
    }

    @AfterEach
    void stop() {
        lake.close();
    }

    public static String rows(long from, long to) {
        return LongStream.range(from, to)
                .mapToObj(id -> "{\"id\":" + id + "}\n")
                .collect(Collectors.joining());
    }

    public static List<Long> ids(long count) {
        return LongStream.range(0, count).boxed().toList();
    }

    static void until(Callable<Boolean> condition) {
        await().atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(20))
                .until(condition);
    }

    static List<String> marks(Lake lake, String table) {
        return lake.table(table).properties().keySet().stream()
                .filter(name -> name.startsWith("camel-iceberg.file."))
                .toList();
    }

    static void append(Path file, String content) throws IOException {
        Files.writeString(file, content, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    /** Appends as if some time ago, which spares the test the wait. */
    private void grow(String content) throws IOException {
        append(file(), content);
        Files.setLastModifiedTime(file(), FileTime.from(LONG_AGO.toInstant().plusSeconds(1)));
    }

    private Path file() {
        return inbox.resolve("a.json");
    }

    private void route(String options, Consumer<RouteDefinition> steps) {
        lake.routes(routes -> steps.accept(routes.from("file:" + inbox + "?initialDelay=0&delay=20" + options)));
    }

    /** Runs the route in a new context, until it has had the file. The file stays, as after a crash before its move. */
    private void runOnce(Consumer<RouteDefinition> steps) {
        lake.close();
        lake = clock.installIn(Lake.embedded(folder));
        route("&noop=true&repeatCount=1", route -> {
            route.process(exchange -> taken.set(true));
            steps.accept(route);
        });
        until(() -> taken.get() && lake.camel.getInflightRepository().size() == 0);
        taken.set(false);
        lake.camel.stop();
    }

    private void awaitMove() {
        until(() -> Files.notExists(file()));
    }

    @Test
    void waitsForAFileThatIsWrittenInPieces() throws Exception {
        String all = rows(0, 10_000);
        String[] pieces = IntStream.range(0, 10)
                .mapToObj(piece -> all.substring(all.length() * piece / 10, all.length() * (piece + 1) / 10))
                .toArray(String[]::new);
        clock.writeSlowly(file(), pieces[0], Arrays.copyOfRange(pieces, 1, pieces.length));

        route("", route -> route.to(TABLE + "&" + Lake.LETTERS));
        awaitMove();

        assertThat(lake.ids("ns.t")).isEqualTo(ids(10_000));
        assertThat(lake.letters).isEmpty();
        assertThat(lake.table("ns.t").snapshots()).hasSize(1);
    }

    @Test
    void letsManyFilesShareCommitsAndDataFilesAndLeavesNoMarks() throws Exception {
        for (int i = 0; i < 1000; i++) {
            Files.writeString(inbox.resolve(i + ".json"), rows(i, i + 1));
        }
        route("&delete=true", route -> route.to(TABLE + "&batchCount=250&batchPeriod=30s"));
        until(() -> Lake.filesUnder(inbox).isEmpty());
        clock.awaitNoMarks(lake, "ns.t");

        assertThat(lake.ids("ns.t")).isEqualTo(ids(1000));
        assertThat(lake.table("ns.t").snapshots()).hasSizeLessThanOrEqualTo(4);
        assertThat(Tables.files(lake.table("ns.t"))).hasSizeLessThanOrEqualTo(4);
    }

    @Test
    void landsTheSameFileAgainOnceItHasMoved() throws Exception {
        route("", route -> route.to(TABLE));
        for (int i = 0; i < 3; i++) {
            drop(file(), rows(0, 1));
            awaitMove();
        }
        lake.camel.stop();

        assertThat(lake.ids("ns.t")).containsExactly(0L, 0L, 0L);
        assertThat(lake.table("ns.t").snapshots()).hasSize(3);
        assertThat(marks(lake, "ns.t")).isEmpty();
    }

    @Test
    void skipsAnUnmovedFileUntilItDiffersOrItsWindowEnds() throws Exception {
        drop(file(), rows(0, 2) + "bad\n");
        Consumer<RouteDefinition> plain = route -> route.to(TABLE + "&" + Lake.LETTERS)
                .process(exchange -> duplicate = exchange.getMessage().getHeader(IcebergConstants.DUPLICATE));
        runOnce(plain);
        runOnce(plain);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(2));
        assertThat(lake.letters).isEmpty();
        assertThat(duplicate).isEqualTo(true);

        drop(file(), rows(2, 4) + "bad\n");
        runOnce(route -> route.to(TABLE + "&idempotencyWindow=1ms&" + Lake.LETTERS));
        runOnce(plain);
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L, 2L, 3L, 3L);
        assertThat(marks(lake, "ns.t")).hasSize(1);
    }

    @Test
    void landsAnUnmovedFileAgainAfterARollback() throws Exception {
        lake.write(TABLE, rows(0, 1));
        long before = lake.table("ns.t").currentSnapshot().snapshotId();
        drop(file(), rows(1, 3));
        runOnce(route -> route.to(TABLE));
        lake.table("ns.t").manageSnapshots().rollbackTo(before).commit();
        runOnce(route -> route.to(TABLE));

        assertThat(lake.ids("ns.t")).isEqualTo(ids(3));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&moveFailed=.failed", "&preMove=.work&move=../.camel"})
    void landsNothingOfAFileThatChangesBeforeItsCommit(String options) throws Exception {
        drop(file(), rows(0, 2) + "{\"id\":");
        AtomicInteger takes = new AtomicInteger();
        route(
                options,
                route -> route.convertBodyTo(String.class)
                        .process(exchange -> {
                            if (takes.incrementAndGet() == 1) {
                                append(
                                        Path.of(exchange.getIn().getHeader("CamelFileAbsolutePath", String.class)),
                                        "2}\n");
                            }
                        })
                        .to(TABLE + "&" + Lake.LETTERS));
        until(() -> Files.exists(inbox.resolve(".camel/a.json")));

        assertThat(lake.ids("ns.t")).isEqualTo(ids(3));
        assertThat(lake.letters).isEmpty();
        assertThat(lake.table("ns.t").snapshots()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&idempotencyKey=${file:name}"})
    void landsOnlyTheRestOfAFileThatGrowsAfterItsCommit(String options) throws Exception {
        drop(file(), rows(0, 2) + "{\"id\":");
        AtomicInteger takes = new AtomicInteger();
        route(
                "",
                route -> route.to(TABLE + "&" + Lake.LETTERS + options).process(exchange -> {
                    switch (takes.incrementAndGet()) {
                        case 1 -> grow("2}\n" + rows(3, 5));
                        case 2 -> Files.setLastModifiedTime(file(), LONG_AGO);
                        default -> {}
                    }
                }));
        awaitMove();

        assertThat(takes).hasValue(3);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(5));
        clock.awaitNoMarks(lake, "ns.t");
    }

    @ParameterizedTest
    @ValueSource(strings = {"overwrite", "replace"})
    void overwritesWithAllOfAFileThatHasGrown(String operation) throws Exception {
        Consumer<RouteDefinition> steps = route -> route.to(TABLE + "&operation=" + operation);
        drop(file(), rows(0, 2));
        runOnce(steps);
        grow(rows(2, 4));
        runOnce(steps);
        long loaded = lake.table("ns.t").currentSnapshot().snapshotId();
        runOnce(steps);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(4));
        assertThat(lake.table("ns.t").currentSnapshot().snapshotId()).isEqualTo(loaded);
    }

    @Test
    void landsAllOfAFileThatTakesThePlaceOfOneBeingLoaded() throws Exception {
        drop(file(), rows(0, 2));
        AtomicBoolean first = new AtomicBoolean(true);
        route(
                "",
                route -> route.to(TABLE).process(exchange -> {
                    if (first.getAndSet(false)) {
                        drop(file(), rows(2, 7));
                    }
                }));
        awaitMove();

        assertThat(lake.ids("ns.t")).isEqualTo(ids(7));
    }

    @Test
    void knowsAFileBehindADataFormatAndDirect() throws Exception {
        Consumer<RouteDefinition> steps = route -> {
            lake.routes(routes -> routes.from("direct:load").removeHeaders("*").to(TABLE + "&columns=id long"));
            route.unmarshal(new CsvDataFormat().setUseMaps(true)).to("direct:load");
        };
        drop(file(), "id\n0\n1\n");
        runOnce(steps);
        grow("2\n");
        runOnce(steps);
        runOnce(steps);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(3));
    }

    @Test
    void landsEachWriteOfAFileOnce() throws Exception {
        drop(file(), "{\"id\":0,\"to\":\"a\"}\n{\"id\":1,\"to\":\"b\"}\n");
        runOnce(route -> route.to(TABLE));
        Consumer<RouteDefinition> all = route -> route.to(TABLE)
                .to("iceberg:ns.*?schemaEvolution=true&tableField=to")
                .setBody(Builder.constant(rows(2, 3)))
                .to(TABLE);
        runOnce(all);
        runOnce(all);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(3));
        assertThat(lake.ids("ns.a")).containsExactly(0L);
        assertThat(lake.ids("ns.b")).containsExactly(1L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"waits", "does not wait", "parallel", "aggregates"})
    void landsOnlyTheMissingPartsOfASplitFile(String kind) throws Exception {
        drop(file(), rows(0, 20));
        AtomicBoolean failing = new AtomicBoolean(true);
        Consumer<RouteDefinition> steps = route -> {
            var split = route.split(Builder.body().tokenize("\n"))
                    .streaming()
                    .parallelProcessing(kind.equals("parallel"))
                    .process(part -> {
                        if (failing.get() && part.getProperty(Exchange.SPLIT_INDEX, Integer.class) % 7 == 3) {
                            throw new IOException("a step fails");
                        }
                    });
            if (kind.equals("aggregates")) {
                split.aggregate(Builder.constant(true), new IcebergAggregationStrategy())
                        .completionSize(6)
                        .to(TABLE);
            } else {
                split.to(TABLE + (kind.equals("does not wait") ? "&waitForCommit=false" : ""));
            }
        };
        runOnce(steps);
        failing.set(false);
        grow(rows(20, 22));
        runOnce(steps);
        runOnce(steps);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(22));
        assertThat(marks(lake, "ns.t")).hasSize(1);
    }

    @Test
    void landsTheRestOfTheLastPartOfASplitFileThatHasGrown() throws Exception {
        Consumer<RouteDefinition> steps =
                route -> route.split().tokenize("\n", 4).streaming().to(TABLE);
        drop(file(), rows(0, 6));
        runOnce(steps);
        grow(rows(6, 10));
        runOnce(steps);
        runOnce(steps);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(10));
    }

    @ParameterizedTest
    @ValueSource(strings = {"seda", "split and seda", "wireTap"})
    void movesAFileOnlyOnceItsRowsHaveLandedOnAnotherThread(String way) throws Exception {
        AtomicInteger attempts = new AtomicInteger();
        lake.routes(routes -> routes.from(way.equals("wireTap") ? "direct:load" : "seda:load")
                .process(exchange -> {
                    if (attempts.incrementAndGet() == 1) {
                        Thread.sleep(200);
                        throw new IOException("the first attempt fails");
                    }
                })
                .to(TABLE));
        drop(file(), rows(0, 3));
        route("", route -> {
            switch (way) {
                case "seda" -> route.to("seda:load");
                case "wireTap" -> route.wireTap("direct:load");
                default -> route.split(Builder.body().tokenize("\n")).to("seda:load");
            }
        });
        awaitMove();

        assertThat(lake.ids("ns.t")).isEqualTo(ids(3));
        clock.awaitNoMarks(lake, "ns.t");
    }

    @Test
    void refusesAnAggregatorThatWouldLetTheFileMoveBeforeItsRowsLand() throws Exception {
        Consumer<RouteDefinition> steps = route -> route.split(Builder.body().tokenize("\n"))
                .aggregate(Builder.constant(true), new GroupedBodyAggregationStrategy())
                .completionSize(2)
                .to(TABLE);
        assertThatThrownBy(() -> route("", steps))
                .rootCause()
                .hasMessageContainingAll("INVALID_OPTION", "ns.t", "IcebergAggregationStrategy");

        drop(file(), rows(0, 4));
        runOnce(steps);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(4));
    }

    @Test
    void takesNoQueueForAnAggregatorBecauseOfItsName() throws Exception {
        lake.routes(routes -> routes.from("seda:aggregator").to(TABLE));
        drop(file(), rows(0, 3));

        route("", route -> route.to("seda:aggregator"));

        awaitMove();
        assertThat(lake.ids("ns.t")).isEqualTo(ids(3));
    }

    @Test
    void knowsAFileBehindABatchProcessor() throws Exception {
        Consumer<RouteDefinition> steps = route -> {
            Processor keepsTheMessages = batch -> {};
            lake.camel.getRegistry().bind("processor", keepsTheMessages);
            route.to(TABLE + "&batchProcessor=#processor&batchCount=1");
        };
        drop(file(), rows(0, 2));
        runOnce(steps);
        runOnce(steps);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(2));
    }

    @Test
    void guardsARouteThatStartedBeforeTheComponentWasKnown() throws Exception {
        try (CamelContext camel = new DefaultCamelContext()) {
            String table = TABLE + "&warehouse=" + folder.resolve("lake");
            AtomicInteger takes = new AtomicInteger();
            RouteBuilder.addRoutes(
                    camel,
                    routes -> routes.from("file:" + inbox + "?initialDelay=0&delay=20")
                            .setHeader("to", Builder.constant(table))
                            .recipientList(Builder.header("to"))
                            .end()
                            .process(exchange -> {
                                if (takes.incrementAndGet() == 2) {
                                    grow(rows(2, 3));
                                }
                            }));
            camel.start();
            for (int id = 0; id < 2; id++) {
                drop(file(), rows(id, id + 1));
                awaitMove();
            }
        }

        assertThat(lake.ids("ns.t")).isEqualTo(ids(3));
    }

    @Test
    void knowsAFileBetweenKameletsAfterItsRouteHasRestarted() throws Exception {
        AtomicInteger takes = new AtomicInteger();
        drop(file(), rows(0, 2));
        lake.routes(routes -> {
            routes.routeTemplate("inbox-source")
                    .from("file:" + inbox + "?initialDelay=0&delay=20&noop=true&idempotent=false")
                    .to("kamelet:sink");
            routes.from("kamelet:inbox-source/files")
                    .to("kamelet:iceberg-sink?table=ns.t&schemaEvolution=true")
                    .process(exchange -> takes.incrementAndGet());
        });
        until(() -> takes.get() > 1);
        lake.camel.getRouteController().stopRoute("files");
        takes.set(0);
        lake.camel.getRouteController().startRoute("files");
        until(() -> takes.get() > 1);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(2));
    }

    /** Lines of five rows each, with a semicolon between the rows. */
    private static String lines(int from, int to) {
        return LongStream.range(from, to)
                .mapToObj(line -> rows(line * 5, line * 5 + 5).strip().replace('\n', ';') + "\n")
                .collect(Collectors.joining());
    }

    @ParameterizedTest
    @ValueSource(strings = {"parallel", "aggregates", "computed table", "computed route"})
    void landsOnlyTheMissingPartsOfASplitWithinASplit(String kind) throws Exception {
        AtomicBoolean failing = new AtomicBoolean(true);
        Consumer<RouteDefinition> steps = route -> {
            lake.routes(routes -> {
                var inner = routes.from("direct:line")
                        .split(Builder.body().tokenize(";"))
                        .parallelProcessing(kind.equals("parallel"))
                        .process(part -> {
                            if (failing.get()
                                    && part.getIn().getBody(String.class).matches(".*:(1|7|28)}")) {
                                throw new IOException("a step fails");
                            }
                        });
                switch (kind) {
                    case "aggregates" ->
                        inner.aggregate(Builder.constant(true), new IcebergAggregationStrategy())
                                .completionSize(9)
                                .completionTimeout(100)
                                .completionTimeoutCheckerInterval(20)
                                .to(TABLE);
                    case "computed table" ->
                        inner.setHeader("to", Builder.constant(TABLE + "&waitForCommit=false"))
                                .toD("${header.to}");
                    default -> inner.to(TABLE + "&waitForCommit=false");
                }
            });
            var outer = route.split(Builder.body().tokenize("\n")).parallelProcessing(kind.equals("parallel"));
            if (kind.equals("computed route")) {
                outer.setHeader("to", Builder.constant("direct:line")).recipientList(Builder.header("to"));
            } else {
                outer.to("direct:line");
            }
        };
        drop(file(), lines(0, 18));
        runOnce(steps);
        failing.set(false);
        grow(lines(18, 20));
        runOnce(steps);
        runOnce(steps);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(100));
        assertThat(marks(lake, "ns.t")).hasSizeLessThanOrEqualTo(4);
    }

    @Test
    void knowsAPartAfterAnInnerSplitHasOverwrittenItsIndex() throws Exception {
        AtomicBoolean failing = new AtomicBoolean(true);
        Consumer<RouteDefinition> steps = route -> route.split(Builder.body().tokenize("\n"))
                .split(Builder.body().tokenize(";"), new UseLatestAggregationStrategy())
                .process(part -> {
                    if (failing.getAndSet(false)) {
                        throw new IOException("a step fails");
                    }
                })
                .end()
                .to(TABLE);
        drop(file(), lines(0, 3));
        runOnce(steps);
        runOnce(steps);

        assertThat(lake.ids("ns.t")).containsExactly(4L, 9L, 14L);
    }

    @Test
    void landsAFileOnceWhoseCommitOutlastsTheTimeout() throws Exception {
        lake.close();
        lake = Lake.rest(folder);
        lake.write(TABLE, rows(0, 1));
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));
        AtomicInteger takes = new AtomicInteger();
        drop(file(), rows(1, 3));
        route("", route -> route.process(exchange -> takes.incrementAndGet()).to(TABLE + "&writeTimeout=1s"));
        gate.awaitArrivals(1);
        until(() -> takes.get() > 1);
        gate.release();
        awaitMove();

        assertThat(lake.ids("ns.t")).isEqualTo(ids(3));
    }

    @Test
    void keepsTheOrderOfASortedPollWhileAFileGrows() throws Exception {
        clock.writeSlowly(file(), "{\"id\":0,\"v\":\"old\"}\n", "{\"id\":0,\"v\":\"older than b\"}\n");
        drop(inbox.resolve("b.json"), "{\"id\":0,\"v\":\"new\"}\n");
        route("&sortBy=file:name&synchronous=true", route -> route.to(TABLE + "&operation=upsert&keys=id"));

        until(() -> Lake.filesUnder(inbox.resolve(".camel")).size() == 2);

        assertThat(lake.rows("ns.t")).singleElement().asString().contains("new");
    }

    @Test
    void leavesOtherRoutesAndFinishedFilesAlone() throws Exception {
        Path other = Files.createDirectory(folder.resolve("other"));
        append(other.resolve("a.json"), "x");
        lake.routes(routes -> routes.from("file:" + other + "?initialDelay=0")
                .process(exchange -> append(other.resolve("a.json"), "y")));
        append(file(), rows(0, 1));
        append(inbox.resolve("a.json.done"), "");
        route("&doneFileName=${file:name}.done", route -> route.to(TABLE).process(exchange -> append(file(), " ")));
        awaitMove();
        until(() -> Files.exists(other.resolve(".camel/a.json")));

        assertThat(other.resolve(".camel/a.json")).hasContent("xy");
        assertThat(lake.ids("ns.t")).isEqualTo(ids(1));
    }
}
