package io.cameliceberg.internal.memory;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.OpenedFiles;
import io.cameliceberg.testing.OrderCount;
import io.cameliceberg.testing.Tables;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Loads and reads that are far larger than the heap of the process that makes them. {@code load.gigabytes} sets the size. */
@Tag("large")
public class LargeLoadsTest {
    private static final long GIGABYTES = Long.getLong("load.gigabytes", 1);
    private static final List<String> SMALL_HEAP = List.of("-Xmx512m");

    private static Path orders(Path folder, long mostBytes, int mostRows) throws IOException {
        Path file = Files.createDirectories(folder.resolve("in")).resolve("orders.jsonl");
        Random random = new Random(1);
        long bytes = 0;
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file), 1 << 20)) {
            for (int seq = 0; seq < mostRows && bytes < mostBytes; seq++) {
                int customer = random.nextInt(200_000);
                String item = "{\"sku\":\"SKU-" + random.nextInt(20_000) + "\",\"qty\":2,\"price\":"
                        + random.nextInt(200) + ".5}";
                byte[] line = ("{\"seq\":" + seq + ",\"order_id\":\"" + new UUID(random.nextLong(), random.nextLong())
                                + "\",\"ts\":\""
                                + Instant.ofEpochMilli(1_772_323_200_000L + seq * 100L + random.nextInt(60_000))
                                + "\",\"shop\":" + customer % 2000 + ",\"total\":" + random.nextInt(1000)
                                + ".25,\"customer\":{\"id\":"
                                + customer + ",\"email\":\"user" + customer
                                + "@example.com\",\"city\":\"Łódź\"},\"items\":["
                                + item + "," + item
                                + "],\"tags\":[\"gift\",\"express\"],\"note\":\"leave at the \\\"door\\\"\"}\n")
                        .getBytes(UTF_8);
                out.write(line);
                bytes += line.length;
            }
        }
        return Files.setLastModifiedTime(file, Inbox.LONG_AGO);
    }

    /** Returns the rows that the exchange reported. */
    private static long load(Path folder, String how, Path file, String tableAndOptions) throws Exception {
        String uri = "iceberg:" + tableAndOptions + "&autoCreate=true&warehouse=" + folder.resolve("lake");
        try (ChildJvm child = new ChildJvm(folder, SMALL_HEAP, Loader.class, how, file.toString(), uri)) {
            child.awaitSuccess(600);
            return Long.parseLong(child.output().strip());
        }
    }

    private static void assertHasEachRowOnce(Table table, long rows) throws IOException {
        BitSet seen = new BitSet();
        long read = 0;
        try (CloseableIterable<Record> all =
                IcebergGenerics.read(table).select("seq").reuseContainers().build()) {
            for (Record row : all) {
                seen.set(((Long) row.getField("seq")).intValue());
                read++;
            }
        }
        assertThat(read).isEqualTo(rows).isEqualTo(seen.nextClearBit(0));
        assertThat(table.snapshots()).hasSize(1);
    }

    /** One file and its table serve all of these, since they take long to make. */
    @Nested
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    class Gigabytes {
        private Path folder;
        private Path file;
        private long rows;

        @BeforeAll
        void loadTheFile(@TempDir Path shared) throws Exception {
            folder = shared;
            file = orders(folder, GIGABYTES << 30, Integer.MAX_VALUE);
            rows = load(folder, "file", file, "ns.file?partitionSpec=day(ts)");
            assertThat(rows).isGreaterThan(2_500_000 * GIGABYTES);
        }

        @Test
        void loadAsAFileAndAsAStream() throws Exception {
            assertThat(load(folder, "stream", file, "ns.stream?partitionSpec=day(ts)"))
                    .isEqualTo(rows);

            try (Lake lake = Lake.embedded(folder)) {
                assertHasEachRowOnce(lake.table("ns.file"), rows);
                assertHasEachRowOnce(lake.table("ns.stream"), rows);
            }
        }

        private ChildJvm read(String outputType) throws IOException {
            String uri = "iceberg:ns.file?operation=read&warehouse=" + folder.resolve("lake") + "&outputType=";
            return new ChildJvm(folder, List.of("-Xmx256m"), OrderCount.class, uri + outputType);
        }

        @Test
        void streamThroughAnIteratorAndAsJsonLines() throws Exception {
            try (ChildJvm iterator = read("iterator");
                    ChildJvm jsonLines = read("jsonLines")) {
                for (ChildJvm reader : List.of(iterator, jsonLines)) {
                    reader.awaitSuccess(600);
                    assertThat(reader.output().strip()).isEqualTo(rows + " rows, none missing below " + rows);
                }
            }
        }

        @Test
        void areReadForOneDayFromThatDaysFilesAlone() {
            try (Lake lake = Lake.embedded(folder)) {
                Table table = lake.table("ns.file");
                List<DataFile> all = Tables.files(table);
                List<DataFile> ofTheDay = all.stream()
                        .filter(data ->
                                table.spec().partitionToPath(data.partition()).equals("ts_day=2026-03-02"))
                        .toList();
                lake.routes(routes -> routes.from("direct:day")
                        .to("iceberg:ns.file?operation=read&outputType=iterator&select=seq&" + OpenedFiles.WATCH
                                + "&filter=ts >= :#from and ts < :#to")
                        .process(exchange -> exchange.getMessage().setBody(OrderCount.of(exchange).rows)));
                OpenedFiles.reset();

                Exchange reply = Lake.succeeded(lake.send(
                        "direct:day", null, Map.of("from", "2026-03-02T00:00:00Z", "to", "2026-03-03T00:00:00Z")));

                assertThat(ofTheDay).isNotEmpty().hasSizeLessThan(all.size());
                assertThat(reply.getMessage().getBody())
                        .isEqualTo(ofTheDay.stream()
                                .mapToLong(DataFile::recordCount)
                                .sum());
                assertThat(OpenedFiles.DATA)
                        .containsExactlyInAnyOrderElementsOf(
                                ofTheDay.stream().map(DataFile::location).toList());
            }
        }
    }

    @Test
    void sortsAMillionRowsShuffledOverTwoThousandPartitions(@TempDir Path folder) throws Exception {
        load(folder, "file", orders(folder, Long.MAX_VALUE, 1_000_000), "ns.t?partitionSpec=shop&sortOrder=total desc");

        try (Lake lake = Lake.embedded(folder)) {
            Table table = lake.table("ns.t");
            assertHasEachRowOnce(table, 1_000_000);
            assertThat(Tables.files(table)).hasSizeBetween(2000, 4000);
            List<Record> rows = Tables.list(IcebergGenerics.read(table)
                    .select("total")
                    .where(Expressions.equal("shop", 7))
                    .build());
            assertThat(rows)
                    .map(row -> -(Double) row.getField("total"))
                    .hasSizeGreaterThan(100)
                    .isSorted();
        }
    }

    static final class Loader {
        private Loader() {}

        public static void main(String[] args) throws Exception {
            Path file = Path.of(args[1]);
            CamelContext camel = new DefaultCamelContext();
            CompletableFuture<Exchange> done = new CompletableFuture<>();
            RouteBuilder.addRoutes(
                    camel,
                    routes -> routes.from(
                                    args[0].equals("file") ? "file:" + file.getParent() + "?noop=true" : "direct:in")
                            .onCompletion()
                            .process(done::complete)
                            .end()
                            .to(args[2]));
            camel.start();
            if (args[0].equals("stream")) {
                camel.createProducerTemplate().sendBody("direct:in", Files.newInputStream(file));
            }
            System.out.println(done.get().getMessage().getHeader(IcebergConstants.ROW_COUNT));
            camel.stop();
        }
    }
}
