package io.cameliceberg.internal.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Two components, which share only the catalog, write without a pause. {@code maintenance.commits} sets the size. */
@Tag("large")
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class SteadyLoadTest {
    private static final String SHORT_RETENTION = MaintainedTable.TABLE + "autoCreate=true&maxSnapshotAge=2s";
    private static final int LOGGED_VERSIONS = 100;

    @TempDir
    Path folder;

    private static CompletableFuture<Void> start(Runnable work) {
        return CompletableFuture.runAsync(work, task -> new Thread(task).start());
    }

    /** Runs the commits, numbered from 1, in both, and returns the nanoseconds that each took. */
    private static long[] race(Lake one, Lake other, int commits, BiConsumer<Lake, Integer> commit) {
        long[] nanos = new long[commits + 1];
        AtomicInteger numbers = new AtomicInteger();
        Stream.of(one, other)
                .map(lake -> start(() -> {
                    for (int number; (number = numbers.incrementAndGet()) <= commits; ) {
                        long start = System.nanoTime();
                        commit.accept(lake, number);
                        nanos[number] = System.nanoTime() - start;
                    }
                }))
                .toList()
                .forEach(CompletableFuture::join);
        return nanos;
    }

    /** A read may outlast a retention this short. While its snapshot lasts, it must not fail. */
    private static boolean readsEachRowOnce(Table table) {
        table.refresh();
        Snapshot snapshot = table.currentSnapshot();
        try {
            assertThat(Tables.longs(table, "id"))
                    .doesNotHaveDuplicates()
                    .hasSize(Integer.parseInt(snapshot.summary().get("total-records")));
            return true;
        } catch (RuntimeException failure) {
            table.refresh();
            assertThat(table.snapshot(snapshot.snapshotId())).as("%s", failure).isNull();
            return false;
        }
    }

    private static Collection<Long> filesByPartition(Table table) {
        return MaintainedTable.tasks(table).stream()
                .collect(Collectors.groupingBy(task -> task.file().partition().toString(), Collectors.counting()))
                .values();
    }

    private static String sizes(Table table) {
        Collection<Long> dataFiles = filesByPartition(table);
        List<Path> metadata = MaintainedTable.stored(table, "metadata");
        long bytes = metadata.stream().mapToLong(file -> file.toFile().length()).sum();
        return dataFiles + " data files, " + metadata.size() + " metadata files of " + (bytes >> 10) + " KiB";
    }

    @Test
    void keepsATableSmallUnderManySmallCommits() {
        int commits = Integer.getInteger("maintenance.commits", 300);
        String uri = SHORT_RETENTION + "&partitionSpec=part";
        try (Lake one = Lake.embedded(folder);
                Lake other = Lake.embedded(folder)) {
            Table table = MaintainedTable.fill(one, uri, 1, 10);
            AtomicBoolean writing = new AtomicBoolean(true);
            AtomicInteger reads = new AtomicInteger();
            Table readers = other.table("ns.t");
            CompletableFuture<Void> reader = start(() -> await().forever()
                    .pollInterval(Duration.ofMillis(200))
                    .until(() -> reads.addAndGet(readsEachRowOnce(readers) ? 1 : 0) >= 0 && !writing.get()));
            Map<Integer, String> samples = new ConcurrentSkipListMap<>();

            long[] nanos = race(one, other, commits, (lake, number) -> {
                lake.write(uri, MaintainedTable.rows(10L * number, 10L * number + 10));
                if (number % (commits / 10) == 0) {
                    samples.put(number, sizes(table));
                }
            });
            writing.set(false);
            reader.join();
            Stream.of(one, other).forEach(lake -> lake.camel.stop());
            long second = Arrays.stream(nanos, 101, 201).sum();
            long last = Arrays.stream(nanos, commits - 99, commits + 1).sum();
            samples.forEach((number, sizes) -> System.out.println("After " + number + " commits: " + sizes));

            System.out.printf(
                    Locale.ROOT,
                    "At the end: %s; %d reads; second hundred %d ms, last hundred %d ms, ratio %.2f%n",
                    sizes(table),
                    reads.get(),
                    second / 1_000_000,
                    last / 1_000_000,
                    (double) last / second);
            assertThat(reads).hasPositiveValue();
            assertThat(one.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 10L * commits + 10));
            assertThat(filesByPartition(table)).hasSize(2).allMatch(files -> files <= 20);
            // The folder has stopped growing if it holds a bounded log, and only what the recent snapshots need.
            List<Snapshot> snapshots = MaintainedTable.snapshots(table);
            assertThat(snapshots.get(0).sequenceNumber()).isGreaterThan(1);
            assertThat(MaintainedTable.stored(table, "metadata"))
                    .filteredOn(file -> file.toString().endsWith(".json"))
                    .hasSizeLessThan(3 * LOGGED_VERSIONS);
            MaintainedTable.assertStoresExactlyWhatItHolds(table);
        }
    }
}
