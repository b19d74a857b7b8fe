package io.cameliceberg.internal.camel.source.table;

import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.OpenedFiles.WATCH;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.OpenedFiles;
import io.cameliceberg.testing.Replies;
import io.cameliceberg.testing.Tables;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.camel.support.ScheduledPollConsumer;
import org.apache.camel.support.processor.state.MemoryStateRepository;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a change feed reads follows the size of the change, and its memory does not. */
class ChangeFeedCostTest extends LakeTest {
    private static final String UPSERT = CREATE + "&operation=upsert&keys=id&autoCompact=false";

    private static Iterator<Map<String, Object>> rows(long from, long to, LongFunction<String> value) {
        return LongStream.range(from, to)
                .<Map<String, Object>>mapToObj(id -> new TreeMap<>(Map.of("id", id, "v", value.apply(id))))
                .iterator();
    }

    /** Text that does not compress. */
    private static String noise(long id) {
        return new UUID(id * 0x9E3779B97F4A7C15L, id * 0xC2B2AE3D27D4EB4FL).toString();
    }

    @ParameterizedTest
    @ValueSource(strings = {"&formatVersion=2", "&formatVersion=3", "&deleteMode=equality"})
    void opensOnlyTheFilesThatASnapshotTouches(String options) throws Exception {
        for (int file = 0; file < 12; file++) {
            lake.write(
                    UPSERT + options.replace("&deleteMode=equality", ""), rows(file * 10, (file + 1) * 10, id -> "a"));
        }
        FeedRoute feed = new FeedRoute(lake).start("&startFrom=latest&" + WATCH);
        lake.write(UPSERT + options, json("{'id':55,'v':'b'}"));
        feed.poll();
        lake.write(UPSERT + options, json("{'id':3,'v':'b'} {'id':117,'v':'b'}"));
        OpenedFiles.reset();

        assertThat(feed.poll())
                .containsExactly("UPDATE_BEFORE 3 a", "UPDATE_AFTER 3 b", "UPDATE_BEFORE 117 a", "UPDATE_AFTER 117 b");

        assertThat(openedDataFiles())
                .as("the first file, the last, and the new one")
                .hasSize(3);
        if (!options.contains("equality")) {
            assertThat(OpenedFiles.MANIFESTS)
                    .as("two lists, two manifests of each of the last two snapshots, and two of twelve older ones")
                    .hasSize(8);
        }
    }

    /** The bounds of four files hold the id 1, so a search for its other rows would open them all. */
    @Test
    void looksForOtherRowsOfAKeyOnlyIfTheDeleteWasNotByKey() throws Exception {
        for (int file = 1; file <= 4; file++) {
            lake.write(UPSERT, json("{'id':%d,'v':'a'} {'id':%d,'v':'b%d'}".formatted(-file, file, file)));
        }
        lake.write(UPSERT, rows(100, 110, id -> "a"));
        FeedRoute feed = new FeedRoute(lake).start("&startFrom=latest&" + WATCH);

        lake.write("iceberg:ns.t?operation=delete&autoCompact=false", json("{'id':1}"));
        OpenedFiles.reset();
        assertThat(feed.poll()).containsExactly("DELETE 1 b1");
        assertThat(openedDataFiles()).hasSize(1);

        lake.write("iceberg:ns.t?operation=delete&keys=v&autoCompact=false", json("{'v':'b3'}"));
        OpenedFiles.reset();
        assertThat(feed.poll()).containsExactly("DELETE 3 b3");
        assertThat(openedDataFiles()).as("those whose bounds hold the id 3").hasSize(2);
    }

    private List<String> openedDataFiles() {
        return Tables.files(lake.table("ns.t")).stream()
                .map(DataFile::location)
                .filter(OpenedFiles.DATA::contains)
                .toList();
    }

    @Test
    void opensOnlyThePartitionOfAnEqualityDelete() throws Exception {
        String upsert = UPSERT + "&deleteMode=equality&partitionSpec=bucket(8,id)";
        lake.write(upsert, rows(0, 400, id -> "a"));
        FeedRoute feed = new FeedRoute(lake).start("&startFrom=latest&" + WATCH);
        lake.write("iceberg:ns.t?operation=delete&deleteMode=equality", json("{'id':200}"));
        OpenedFiles.reset();

        assertThat(feed.poll()).containsExactly("DELETE 200 a");
        assertThat(OpenedFiles.DATA).as("the delete file and one data file").hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"position", "equality"})
    void readsOnlyThePagesOfADeletedRow(String deleteMode) throws Exception {
        lake.write(CREATE + "&tableProperty.write.parquet.page-row-limit=1000", rows(0, 100_000, id -> noise(id)));
        long fileBytes = Tables.files(lake.table("ns.t")).get(0).fileSizeInBytes();
        FeedRoute feed = new FeedRoute(lake).start("&startFrom=latest&" + WATCH);
        lake.write("iceberg:ns.t?operation=delete&keys=id&deleteMode=" + deleteMode, json("{'id':77777}"));
        OpenedFiles.reset();

        assertThat(feed.poll()).containsExactly("DELETE 77777 " + noise(77_777));
        assertThat(OpenedFiles.DATA_BYTES.get()).isLessThan(fileBytes / 4);
        assertThat(OpenedFiles.STILL_OPEN).hasValue(0);
    }

    @Test
    void comparesASnapshotOnceForAllItsExchangesAndThenFreesItsFiles() throws Exception {
        lake.component.setMaxBufferBytes("4MiB");
        lake.write(UPSERT, rows(0, 20_000, id -> "a"));
        FeedRoute feed = new FeedRoute(lake).start("&startFrom=latest&maxRowsPerExchange=1000&" + WATCH);
        lake.write(UPSERT + "&deleteMode=equality", rows(0, 20_000, id -> "b"));
        List<String> seen = new ArrayList<>(feed.poll(3));
        assertThat(lake.spillFiles()).isNotEmpty();
        OpenedFiles.reset();

        seen.addAll(feed.poll(20));
        seen.addAll(feed.poll());

        assertThat(OpenedFiles.DATA).isEmpty();
        assertThat(seen)
                .isEqualTo(LongStream.range(0, 20_000)
                        .boxed()
                        .flatMap(id -> Stream.of("UPDATE_BEFORE " + id + " a", "UPDATE_AFTER " + id + " b"))
                        .toList());
        assertThat(feed.poll()).isEmpty();
        assertThat(lake.spillFiles()).isEmpty();
        assertThat(lake.component.runtime().get().memory().used(MemoryPart.CHANGES))
                .isZero();
    }

    @Test
    void freesItsFilesWhenItIsStoppedInsideASnapshot() throws Exception {
        lake.write(CREATE, rows(0, 5000, id -> noise(id)));
        FeedRoute feed = new FeedRoute(lake).start("&startFrom=latest&maxRowsPerExchange=10");
        lake.write("iceberg:ns.t?operation=overwrite&allowEmpty=true", List.of());
        feed.poll(1);
        assertThat(lake.spillFiles()).isNotEmpty();

        feed.stop();

        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void namesTheSpillDirectoryIfItCannotWriteThere() throws Exception {
        lake.write(CREATE, rows(0, 5000, id -> noise(id)));
        FeedRoute feed = new FeedRoute(lake).start("&startFrom=latest");
        lake.write("iceberg:ns.t?operation=overwrite&allowEmpty=true", List.of());
        Path notAFolder = Files.createFile(folder.resolve("spill"));

        assertThat(feed.poll()).isEmpty();
        assertThat(feed.failures).singleElement().asString().contains("STORAGE_UNAVAILABLE", "spillDirectory");

        Files.delete(notAFolder);
        assertThat(feed.poll()).hasSize(5000);
    }

    /** For a larger one, add {@code -Dfeed.rows=10000000 -Dfeed.heap=512m}. */
    @Test
    @Tag("large")
    @Timeout(1800)
    void emitsAnOverwriteThatIsLargerThanTheHeap() throws Exception {
        long rows = Long.getLong("feed.rows", 500_000);
        lake.write(CREATE + "&operation=upsert&keys=id", rows(0, 1, id -> "a"));
        lake.write(CREATE, rows(1, rows, id -> noise(id)));
        long before = lake.table("ns.t").currentSnapshot().snapshotId();
        lake.write("iceberg:ns.t?operation=overwrite", rows(10, rows + 5, id -> noise(id % 2 == 0 ? id : -id)));

        List<String> options = List.of("-Xmx" + System.getProperty("feed.heap", "64m"), "-XX:+UseSerialGC");
        try (ChildJvm child = new ChildJvm(folder, options, Counter.class, folder.toString(), Long.toString(before))) {
            child.awaitSuccess(1500);
            long updates = (rows - 10) / 2;
            assertThat(child.output())
                    .contains("{DELETE=10, INSERT=5, UPDATE_AFTER=" + updates + ", UPDATE_BEFORE=" + updates + "}");
        }
    }

    /** Prints how many rows of each change type follow a snapshot. */
    static final class Counter {
        private Counter() {}

        public static void main(String[] arguments) {
            Map<Object, Long> counts = new TreeMap<>();
            MemoryStateRepository positions = new MemoryStateRepository();
            positions.setState(FeedRoute.KEY, "{\"version\":1,\"snapshot\":" + arguments[1] + "}");
            try (Lake lake = Lake.embedded(Path.of(arguments[0]))) {
                lake.camel.getRegistry().bind("positions", positions);
                lake.routes(routes -> routes.from(
                                "iceberg:ns.t?onChange=emit&stateRepository=#positions&startScheduler=false")
                        .routeId("feed")
                        .process(exchange -> Replies.rows(exchange)
                                .forEach(row -> counts.merge(row.get("_change_type"), 1L, Long::sum))));
                ((ScheduledPollConsumer) lake.camel.getRoute("feed").getConsumer()).run();
            }
            System.out.println(counts);
        }
    }
}
