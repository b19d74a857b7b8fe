package io.cameliceberg.internal.commit;

import static io.cameliceberg.internal.commit.Orders.assertHoldsExactly;
import static io.cameliceberg.internal.commit.Orders.definition;
import static io.cameliceberg.internal.commit.Orders.retries;
import static io.cameliceberg.internal.commit.Orders.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.table.TableVersion;
import io.cameliceberg.testing.PlainThreads;
import io.cameliceberg.testing.RestServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two processes, each with one lane that commits without a pause, on a table that neither has created yet. */
class RivalWritersTest {
    private static final int COMMITS = 15;

    @TempDir
    Path folder;

    @Test
    void loseNothingInEmbeddedCatalog() throws Exception {
        Path lake = folder.resolve("lake");
        Process rival = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        RivalWritersTest.class.getName(),
                        lake.toString())
                .redirectError(folder.resolve("rival.log").toFile())
                .start();
        try {
            assertThat(rival.inputReader().readLine()).isEqualTo("ready");
            write(Orders.embedded(lake.toString()), 0);
            assertThat(rival.waitFor(60, TimeUnit.SECONDS)).isTrue();
            assertThat(rival.exitValue())
                    .as(Files.readString(folder.resolve("rival.log")))
                    .isZero();
        } finally {
            rival.destroyForcibly();
        }

        try (CatalogClient client = PlainThreads.client(Orders.embedded(lake.toString()))) {
            assertHoldsAll(new BaseTable(client.load(Orders.ID), "orders"));
        }
    }

    @Test
    void loseNothingInRestCatalog() {
        try (RestServer server = new RestServer(folder)) {
            CatalogOptions options = Orders.rest(server.uri(), Duration.ofSeconds(30));

            CompletableFuture<Void> rival = CompletableFuture.runAsync(() -> write(options, COMMITS));
            write(options, 0);
            rival.join();

            assertHoldsAll(server.catalog().loadTable(Orders.ID));
        }
    }

    @Test
    void createOneCatalogAndOneTableBetweenThem() throws Exception {
        int writers = 8;
        CyclicBarrier start = new CyclicBarrier(writers);
        Callable<String> create = () -> {
            try (CatalogClient client = PlainThreads.client(Orders.embedded(folder + "/lake"))) {
                start.await();
                return new TableHandle(client, Orders.ID, Orders.QUIET, Clock.SYSTEM)
                        .create(definition(2, Map.of()))
                        .metadata()
                        .uuid();
            }
        };
        ExecutorService threads = Executors.newFixedThreadPool(writers);
        Set<String> uuids = new HashSet<>();
        try {
            for (Future<String> uuid : threads.invokeAll(Collections.nCopies(writers, create))) {
                uuids.add(uuid.get());
            }
        } finally {
            threads.shutdown();
        }

        assertThat(uuids).hasSize(1);
    }

    /** The other process. */
    public static void main(String[] arguments) {
        System.out.println("ready");
        write(Orders.embedded(arguments[0]), COMMITS);
    }

    private static void write(CatalogOptions options, int firstId) {
        try (CatalogClient client = PlainThreads.client(options)) {
            TableHandle handle = new TableHandle(client, Orders.ID, Orders.QUIET, Clock.SYSTEM);
            TableVersion version = handle.create(definition(2, Map.of()));
            List<Append> rows = LongStream.range(firstId, firstId + COMMITS)
                    .mapToObj(id -> row(version, id))
                    .toList();
            // Once each has landed a row, both are warm and the race is real.
            Orders.commit(handle, retries(10), rows.subList(0, 1));
            await().atMost(Duration.ofSeconds(60))
                    .until(() -> handle.refresh().metadata().snapshots().size() >= 2);
            rows.stream().skip(1).forEach(row -> Orders.commit(handle, retries(10), List.of(row)));
        }
    }

    private static void assertHoldsAll(Table table) {
        assertHoldsExactly(table, LongStream.range(0, 2 * COMMITS).boxed().toArray(Long[]::new));
    }
}
