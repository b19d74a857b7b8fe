package io.cameliceberg.internal.operation.upsert;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two components upsert without a pause, each to its own half of the keys in files that both share. */
@Tag("large")
@Timeout(900)
class SteadyUpsertsTest {
    private static final int KEYS = 5_000;
    private static final int BATCH = 20;
    private static final int MOST_DELETE_FILES = 50;

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"2,position", "3,position", "2,equality"})
    void keepsDeleteFilesBounded(int version, String mode) {
        int commits = Integer.getInteger("upsert.commits", 150);
        String uri = "iceberg:ns.t?autoCreate=true&operation=upsert&keys=id&formatVersion=" + version + "&deleteMode="
                + mode;
        Map<Long, Long> expected = new ConcurrentHashMap<>();
        try (Lake one = Lake.embedded(folder);
                Lake other = Lake.embedded(folder)) {
            upsert(one, uri, LongStream.range(0, KEYS), 0, expected);

            IntStream.range(0, 2)
                    .mapToObj(half -> CompletableFuture.runAsync(
                            () -> {
                                Random random = new Random(half);
                                for (int commit = 1; commit <= commits / 2; commit++) {
                                    LongStream keys =
                                            random.longs(BATCH, 0, KEYS / 2).map(key -> 2 * key + half);
                                    upsert(half == 0 ? one : other, uri, keys, commit, expected);
                                }
                            },
                            task -> new Thread(task).start()))
                    .toList()
                    .forEach(CompletableFuture::join);

            Table table = one.table("ns.t");
            assertThat(Tables.records(table).stream().map(row -> Map.entry(row.getField("id"), row.getField("v"))))
                    .hasSize(KEYS)
                    .doesNotHaveDuplicates()
                    .allMatch(expected.entrySet()::contains);
            long most = 0;
            for (Snapshot snapshot : table.snapshots()) {
                most = Math.max(most, Long.parseLong(snapshot.summary().get(SnapshotSummary.TOTAL_DELETE_FILES_PROP)));
            }
            System.out.printf(
                    Locale.ROOT, "v%d, %s: at most %d delete files in %d commits%n", version, mode, most, commits);
            assertThat(most).isBetween(1L, (long) MOST_DELETE_FILES);
        }
    }

    private static void upsert(Lake lake, String uri, LongStream keys, long value, Map<Long, Long> expected) {
        List<Map<String, Long>> rows =
                keys.mapToObj(key -> Map.of("id", key, "v", value)).toList();
        lake.write(uri, rows);
        rows.forEach(row -> expected.put(row.get("id"), value));
    }
}
