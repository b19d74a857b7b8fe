package io.cameliceberg.internal.camel.source.file;

import static io.cameliceberg.internal.camel.source.file.FileSourceTest.append;
import static io.cameliceberg.internal.camel.source.file.FileSourceTest.ids;
import static io.cameliceberg.internal.camel.source.file.FileSourceTest.rows;
import static io.cameliceberg.internal.camel.source.file.FileSourceTest.until;
import static io.cameliceberg.testing.Inbox.drop;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.source.stream.SpooledStream;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LargeBody;
import io.cameliceberg.testing.SftpServer;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.component.file.GenericFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The promises of {@link FileSourceTest}, for files on a real SFTP server. */
class SftpSourceTest {
    @TempDir
    Path folder;

    private final SettleClock clock = new SettleClock();

    private final AtomicInteger writes = new AtomicInteger();
    private SftpServer server;
    private Path file;
    private Lake lake;

    @BeforeEach
    void start() throws IOException {
        file = Files.createDirectories(folder.resolve("server/inbox")).resolve("a.json");
        server = new SftpServer(folder.resolve("server"));
        lake = clock.installIn(Lake.embedded(folder));
    }

    @AfterEach
    void stop() throws IOException {
        lake.close();
        server.close();
    }

    private String inbox(String options) {
        return server.uri("inbox") + "&initialDelay=0&delay=50" + options;
    }

    private void route(String options, Processor afterTheCommit) {
        lake.routes(routes -> routes.from(inbox(options))
                .to("iceberg:ns.t?schemaEvolution=true")
                .process(afterTheCommit)
                .process(exchange -> writes.incrementAndGet()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"&move=.done", "&delete=true&streamDownload=true&stepwise=false"})
    void waitsForAFileThatIsUploadedInPieces(String options) throws Exception {
        clock.writeSlowly(
                file,
                rows(0, 100),
                IntStream.range(1, 10)
                        .mapToObj(piece -> rows(piece * 100, piece * 100 + 100))
                        .toArray(String[]::new));

        route(options, exchange -> {});
        until(() -> Files.notExists(file));

        assertThat(lake.ids("ns.t")).isEqualTo(ids(1000));
        assertThat(lake.table("ns.t").snapshots()).hasSize(1);
        clock.awaitNoMarks(lake, "ns.t");
    }

    @Test
    void landsOnlyTheRestOfAFileThatGrowsAfterItsCommit() throws Exception {
        drop(file, rows(0, 2));
        route("&move=.done", exchange -> {
            if (writes.get() == 0) {
                append(file, rows(2, 4));
            }
        });
        until(() -> Files.notExists(file));

        assertThat(lake.ids("ns.t")).isEqualTo(ids(4));
    }

    @Test
    void landsAFileOnceThatWasNotMovedAndAgainWhenItComesAgain() throws Exception {
        drop(file, rows(0, 2));
        route("&move=.done&repeatCount=1", exchange -> {
            writes.incrementAndGet();
            throw new IOException("the route fails after the commit");
        });
        until(() -> writes.get() == 1);
        lake.close();
        lake = clock.installIn(Lake.embedded(folder));
        route("&move=.done", exchange -> {});
        until(() -> Files.notExists(file));
        assertThat(lake.ids("ns.t")).isEqualTo(ids(2));

        drop(file, rows(0, 2));
        until(() -> Files.notExists(file));
        assertThat(lake.ids("ns.t")).containsExactly(0L, 0L, 1L, 1L);
    }

    @Test
    void downloadsOnlyALargeFileToDiskAndLandsItOnceAsItFailsAndGrows() throws Exception {
        drop(file, LargeBody.rows(0, 2));
        List<Object> bodies = new CopyOnWriteArrayList<>();
        route("&move=.done&sortBy=file:name", exchange -> {
            bodies.add(exchange.getMessage().getBody());
            if (bodies.size() == 1) {
                assertThat(exchange.getMessage().getBody(byte[].class)).isEqualTo(Files.readAllBytes(file));
                throw new IOException("the route fails after the commit");
            } else if (bodies.size() == 2) {
                append(file, rows(2, 4));
            }
        });
        until(() -> Files.notExists(file));
        drop(file.resolveSibling("small.json"), rows(4, 5));
        until(() -> writes.get() == 3);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(5));
        assertThat(bodies.subList(0, 3)).hasOnlyElementsOfType(SpooledStream.class);
        assertThat(((GenericFile<?>) bodies.get(3)).getBody()).isInstanceOf(byte[].class);
        until(() -> lake.spillFiles().isEmpty());
    }

    @Test
    void readsALargeFileInTheCharsetOfItsEndpoint() throws Exception {
        String blanks = new String(LargeBody.rows(0, 0), StandardCharsets.ISO_8859_1);
        drop(file, ("{\"name\":\"Café\"}\n" + blanks).getBytes(StandardCharsets.ISO_8859_1));
        route("&delete=true&charset=ISO-8859-1", exchange -> {});
        until(() -> Files.notExists(file));

        assertThat(lake.rows("ns.t")).containsExactly("{name=Café}");
    }

    @Test
    void letsEachStepReadALargeFileAlsoWithStreamCachingOff() throws Exception {
        drop(file, LargeBody.rows(0, 2));
        int size = (int) Files.size(file);
        List<Integer> lengths = new CopyOnWriteArrayList<>();
        Processor read = exchange ->
                lengths.add(exchange.getMessage().getBody(String.class).length());
        lake.routes(routes -> routes.from(inbox("&delete=true"))
                .streamCache("false")
                .process(read)
                .process(read)
                .to("iceberg:ns.t?schemaEvolution=true")
                .process(read));
        until(() -> Files.notExists(file));

        assertThat(lengths).containsExactly(size, size, size);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(2));
    }

    @ParameterizedTest
    @CsvSource({"&move=.done, 2", "'', 4"})
    void downloadsALargeFileThatAStepPollsToDisk(String options, int landed) throws Exception {
        drop(file, LargeBody.rows(0, 2));
        List<Object> bodies = new CopyOnWriteArrayList<>();
        lake.routes(routes -> routes.from("timer:load?delay=0&period=50&repeatCount=2&synchronous=true")
                .pollEnrich(inbox(options), 30_000)
                .to("iceberg:ns.t?schemaEvolution=true")
                .process(exchange -> {
                    bodies.add(exchange.getMessage().getBody());
                    if (bodies.size() == 1) {
                        throw new IOException("the route fails after the commit");
                    }
                }));
        until(() -> bodies.size() == 2 && lake.spillFiles().isEmpty());

        assertThat(lake.ids("ns.t")).hasSize(landed);
        assertThat(bodies).hasOnlyElementsOfType(SpooledStream.class);
    }

    @Test
    void leavesTheDownloadToCamelWhereTheUserHasChosenOrNoTableIsWritten() throws Exception {
        drop(file, LargeBody.rows(0, 2));
        Map<String, Object> contents = new ConcurrentHashMap<>();
        Processor note = exchange -> contents.put(
                exchange.getFromRouteId(),
                ((GenericFile<?>) exchange.getMessage().getBody()).getBody());
        lake.routes(routes -> {
            routes.from(inbox("&noop=true")).routeId("other").process(note);
            routes.from(inbox("&noop=true&streamDownload=false"))
                    .routeId("heap")
                    .to("iceberg:ns.heap?schemaEvolution=true")
                    .process(note);
            routes.from(inbox("&noop=true&localWorkDirectory=" + folder.resolve("work")))
                    .routeId("work")
                    .to("iceberg:ns.work?schemaEvolution=true")
                    .process(note);
        });
        until(() -> contents.size() == 3);

        assertThat(contents.get("other")).isInstanceOf(byte[].class);
        assertThat(contents.get("heap")).isInstanceOf(byte[].class);
        assertThat(contents.get("work")).isInstanceOf(File.class);
    }

    @Test
    void refusesAFileThatTheUsersSettingWouldReadIntoTooSmallAHeap() throws Exception {
        try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
            sparse.setLength(Runtime.getRuntime().maxMemory());
        }
        List<Exception> failures = new CopyOnWriteArrayList<>();
        lake.routes(routes -> {
            routes.onException(IcebergException.class)
                    .process(
                            exchange -> failures.add(exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class)));
            routes.from(inbox("&delete=true&streamDownload=false&bridgeErrorHandler=true&repeatCount=1"))
                    .to("iceberg:ns.t?schemaEvolution=true");
        });
        until(() -> !failures.isEmpty());

        assertThat(failures.get(0)).hasMessageContainingAll("LIMIT_EXCEEDED", "a.json", "streamDownload=true");
        assertThat(file).exists();
    }

    @Test
    void landsAFileFromPollEnrichOnce() throws Exception {
        drop(file, rows(0, 2));
        lake.routes(routes -> routes.from("timer:load?delay=0&period=50&repeatCount=2&synchronous=true")
                .pollEnrich(inbox("&move=.done"), 30_000)
                .to("iceberg:ns.t?schemaEvolution=true")
                .process(exchange -> {
                    if (writes.incrementAndGet() == 1) {
                        throw new IOException("the route fails after the commit");
                    }
                }));
        until(() -> Files.notExists(file));

        assertThat(lake.ids("ns.t")).isEqualTo(ids(2));
    }
}
