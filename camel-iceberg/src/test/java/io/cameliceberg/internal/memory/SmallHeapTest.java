package io.cameliceberg.internal.memory;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/**
 * Input that is hard on memory, with default options, in a process with a small heap. The process ends at its first
 * {@link OutOfMemoryError}, and prints the outcome of each exchange.
 */
public class SmallHeapTest {
    private static final String LANDED = "landed";
    private static final int MB = 1_000_000;

    @TempDir
    Path folder;

    private ChildJvm start(int heapMegabytes, String scenario) throws IOException {
        List<String> options = List.of("-Xmx" + heapMegabytes + "m", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1");
        return new ChildJvm(folder, options, Sender.class, folder.toString(), scenario);
    }

    private List<String> outcomes(int heapMegabytes, String scenario) throws Exception {
        try (ChildJvm child = start(heapMegabytes, scenario)) {
            child.awaitSuccess(300);
            return child.output()
                    .lines()
                    .filter(line -> line.startsWith("> "))
                    .map(line -> line.substring(2))
                    .toList();
        }
    }

    private static void assertHoldsTexts(Lake lake, String table, int rows, int length) {
        List<Record> stored = Tables.records(lake.table(table));
        assertThat(stored).hasSize(rows);
        for (Record row : stored) {
            assertThat(row.getField("text").equals(text(((Long) row.getField("id")).intValue(), length)))
                    .as("the text of row %s of %s is whole", row.getField("id"), table)
                    .isTrue();
        }
    }

    @Test
    void aRowOf30MegabytesLandsIn256() throws Exception {
        assertThat(outcomes(256, "hugeRow")).hasSize(6).containsOnly(LANDED);

        try (Lake lake = Lake.embedded(folder)) {
            for (String table : List.of("bytes", "file", "text", "map", "sorted", "keyed")) {
                assertHoldsTexts(lake, "ns." + table, 1, 30 * MB);
            }
        }
    }

    @Test
    void sixteenRowsOf8MegabytesAtOnceLandIn256() throws Exception {
        assertThat(outcomes(256, "largeRows")).hasSize(48).containsOnly(LANDED);

        try (Lake lake = Lake.embedded(folder)) {
            for (String table : List.of("bytes", "sorted", "keyed")) {
                assertHoldsTexts(lake, "ns." + table, 16, 8 * MB);
            }
        }
    }

    /** In the heap that the manual's formula gives. */
    @Test
    void filesWithRowsOf4MegabytesAreCompactedIn152() throws Exception {
        assertThat(outcomes(152, "compactedLargeRows")).hasSize(21).containsOnly(LANDED);

        try (Lake lake = Lake.embedded(folder)) {
            assertThat(Tables.files(lake.table("ns.t"))).hasSize(1);
            assertHoldsTexts(lake, "ns.t", 20, 4 * MB);
        }
    }

    @Test
    void largeRowsThatWaitForFirstRowsDoNotWaitForEachOther() throws Exception {
        assertThat(outcomes(256, "pausedLargeRows")).containsExactly(LANDED, LANDED);

        try (Lake lake = Lake.embedded(folder)) {
            assertThat(Tables.records(lake.table("ns.t"))).hasSize(2);
        }
    }

    @Test
    void aRowThatWouldExpandPastTheHeapIsRefusedAndLesserOnesLand() throws Exception {
        try (Lake lake = Lake.embedded(folder)) {
            Types.StructType wide = Types.StructType.of(IntStream.range(0, 1000)
                    .mapToObj(field -> Types.NestedField.optional(10 + field, "f" + field, Types.LongType.get()))
                    .toList());
            lake.create(
                    "ns.wide",
                    new Schema(Types.NestedField.optional(1, "items", Types.ListType.ofOptional(2, wide))),
                    2);

            List<String> outcomes = outcomes(256, "expandingRows");

            assertThat(outcomes.subList(0, 2))
                    .allMatch(outcome -> outcome.matches("LIMIT_EXCEEDED: .* so many values.*"));
            assertThat(outcomes.subList(2, outcomes.size())).hasSize(18).containsOnly(LANDED);
            assertThat(Tables.files(lake.table("ns.wide")).stream()
                            .mapToLong(file -> file.recordCount())
                            .sum())
                    .isEqualTo(16 + 300);
        }
    }

    @Test
    void thirtyThousandPartitionsIn128MegabytesAreRefusedAndLeaveNoFile() throws Exception {
        assertThat(outcomes(128, "partitions"))
                .satisfiesExactly(
                        refused ->
                                assertThat(refused).startsWith("LIMIT_EXCEEDED").contains("ns.t", "partitions"),
                        neighbour -> assertThat(neighbour).isEqualTo(LANDED));

        try (Lake lake = Lake.embedded(folder)) {
            assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(-1L, -2L);
            assertThat(lake.parquetFiles()).hasSize(2);
        }
    }

    @Test
    void aRow999DeepLandsOrGetsACodedError() throws Exception {
        List<String> outcomes = outcomes(256, "deepRows");

        assertThat(outcomes.subList(0, 3))
                .allMatch(outcome -> outcome.matches("LIMIT_EXCEEDED: .* nested more deeply.*"));
        assertThat(outcomes.subList(3, outcomes.size())).hasSize(8).containsOnly(LANDED);
        try (Lake lake = Lake.embedded(folder)) {
            assertThat(lake.exists("ns.inferred")).isFalse();
            assertThat(Tables.records(lake.table("ns.text")).stream().map(row -> row.getField("a")))
                    .containsExactlyInAnyOrder(objects(998), objects(998), lists(998));
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aProcessThatIsKilledDuringASortedLoadLeavesNoSpillFile() throws Exception {
        Path spill = folder.resolve("spill");
        try (ChildJvm child = start(128, "endlessSortedLoad")) {
            await().atMost(Duration.ofMinutes(2))
                    .until(() -> !Lake.temporaryFiles(spill, child.pid()).isEmpty()
                            && child.output().contains("> read"));
        }

        assertThat(spill).isEmptyDirectory();
    }

    /** Random letters, which hardly compress. */
    private static void fill(byte[] bytes, int from, int length, int seed) {
        Random random = new Random(seed);
        for (int at = from; at < from + length; at++) {
            bytes[at] = (byte) ('0' + random.nextInt(43));
        }
    }

    private static String text(int id, int length) {
        byte[] text = new byte[length];
        fill(text, 0, length, id);
        return new String(text, US_ASCII);
    }

    private static byte[] row(int id, int length) {
        byte[] start = ("{\"id\":" + id + ",\"text\":\"").getBytes(US_ASCII);
        byte[] row = Arrays.copyOf(start, start.length + length + 2);
        fill(row, start.length, length, id);
        row[row.length - 2] = '"';
        row[row.length - 1] = '}';
        return row;
    }

    private static String objects(int depth) {
        return "{\"a\":".repeat(depth) + "1" + "}".repeat(depth);
    }

    private static String lists(int depth) {
        return "[".repeat(depth) + "1" + "]".repeat(depth);
    }

    /** The child process. */
    public static final class Sender {
        private static final String SORTED = "&sortOrder=id";
        private static final String KEYED = "&operation=upsert&keys=id";

        private final Path folder;
        private final Lake lake;

        private Sender(Path folder, Lake lake) {
            this.folder = folder;
            this.lake = lake;
        }

        public static void main(String[] arguments) throws Exception {
            Path folder = Path.of(arguments[0]);
            try (Lake lake = Lake.embedded(folder)) {
                Sender.class.getDeclaredMethod(arguments[1]).invoke(new Sender(folder, lake));
            }
        }

        private static String uri(String table, String options) {
            return "iceberg:ns." + table + "?autoCreate=true" + options;
        }

        private static void print(Exchange sent) {
            System.out.println("> "
                    + (sent.getException() == null
                            ? LANDED
                            : sent.getException().getMessage()));
        }

        private void send(String table, String options, Object body) {
            print(lake.send(uri(table, options), body));
        }

        private void sendAtOnce(String table, String options, Stream<?> bodies) {
            ExecutorService threads = Executors.newCachedThreadPool();
            bodies.toList().stream()
                    .map(body -> CompletableFuture.runAsync(() -> send(table, options, body), threads))
                    .toList()
                    .forEach(CompletableFuture::join);
            threads.shutdown();
        }

        private Path file(int id, int length) {
            try {
                return Files.write(folder.resolve(id + ".json"), row(id, length));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        void hugeRow() {
            Path file = file(1, 30 * MB);
            send("bytes", "", row(1, 30 * MB));
            send("file", "", file);
            send("text", "", new String(row(1, 30 * MB), US_ASCII));
            send("map", "", Map.of("id", 1, "text", text(1, 30 * MB)));
            send("sorted", SORTED, file);
            send("keyed", KEYED, file);
        }

        void largeRows() {
            // The bodies alone take half of the heap.
            sendAtOnce("bytes", "", IntStream.range(0, 16).mapToObj(id -> row(id, 8 * MB)));
            List<Path> files =
                    IntStream.range(0, 16).mapToObj(id -> file(id, 8 * MB)).toList();
            sendAtOnce("sorted", SORTED, files.stream());
            sendAtOnce("keyed", KEYED, files.stream());
        }

        void compactedLargeRows() {
            lake.component.setMaxBufferBytes("16MiB");
            IntStream.range(0, 20).forEach(id -> send("t", "&autoCompact=false", row(id, 4 * MB)));
            send("t", "&operation=compact", null);
        }

        void pausedLargeRows() {
            var first = lake.start(uri("t", "&batchCount=2"), list("1", 200_000));
            var second = lake.start(uri("t", "&batchCount=2"), row(2, 9 * MB));
            print(first.join());
            print(second.join());
        }

        private static String list(String element, int count) {
            return "{\"items\":[" + (element + ",").repeat(count - 1) + element + "]}\n";
        }

        void expandingRows() {
            // Each {} is a null in 1,000 columns, and each 1 is eight bytes as a token.
            send("wide", "", list("{}", 100_000));
            send("numbers", "", list("1", 14_000_000).getBytes(US_ASCII));
            send("numbers", "", list("1", 2_000_000).getBytes(US_ASCII));
            sendAtOnce("wide", "", Stream.generate(() -> list("{}", 9000)).limit(16));
            send("wide", "", list("{}", 500).repeat(300));
        }

        void partitions() {
            String options = "&partitionSpec=id&batchCount=100000&batchPeriod=2s";
            lake.write(uri("t", "&partitionSpec=id"), "{\"id\":-1}");
            var neighbour = lake.start(uri("t", options), "{\"id\":-2}");
            send(
                    "t",
                    options,
                    IntStream.range(0, 30_000)
                            .mapToObj(id -> "{\"id\":" + id + "}\n")
                            .collect(Collectors.joining()));
            print(neighbour.join());
        }

        void deepRows() {
            Object map = 1;
            for (int level = 0; level < 999; level++) {
                map = Map.of("a", map);
            }
            List<Object> bodies = List.of(objects(999), "{\"a\":" + lists(998) + "}", map);
            bodies.forEach(body -> send("inferred", "&maxDepth=1000", body));
            // The deepest columns that can be written.
            send("structs", "&maxDepth=1000", objects(254));
            send("lists", "&maxDepth=1000", "{\"a\":" + lists(126) + "}");
            bodies.forEach(body -> send("text", "&maxDepth=1000&columns=a string", body));
            bodies.forEach(body -> send("variant", "&maxDepth=1000&columns=a variant&formatVersion=3", body));
        }

        void endlessSortedLoad() {
            byte[] row = row(1, 1000);
            send("t", SORTED, new InputStream() {
                private long position;

                @Override
                public int read() {
                    if (position == 40 * MB) {
                        System.out.println("> read more than the buffer holds");
                    }
                    return row[(int) (position++ % row.length)];
                }
            });
        }
    }
}
