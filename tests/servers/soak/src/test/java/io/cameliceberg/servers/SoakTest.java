package io.cameliceberg.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.servers.SoakRoute.Sample;
import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.KafkaBroker;
import io.cameliceberg.testing.RestServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kafka to a REST catalog and S3, exactly once and with maintenance, under a random fault every few seconds. One copy of the
 * route lives throughout and is watched for leaks; another comes and goes. {@code benchmarks/run soak} is the long run.
 */
class SoakTest {
    private enum Mishap {
        COMMITS_FAIL,
        CATALOG_DOWN,
        STORE_CUT,
        STORE_STALLS,
        FROZEN,
        RIVAL_JOINS_OR_IS_KILLED
    }

    private static final int SECONDS = Integer.getInteger("soak.seconds", 25);

    /** Before that, pools and caches are still filling. */
    private static final int SETTLED_SECONDS = 600;

    private static final List<String> FLAGS = List.of("-Xmx512m", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    private static final List<Fault> COMMIT_FAULTS = List.of(
            Fault.conflict(),
            Fault.statusBefore(503),
            Fault.statusAfter(500),
            Fault.dropAfter(),
            Fault.timeoutBefore(),
            Fault.timeoutAfter());

    private final Random random = new Random(Long.getLong("soak.seed", 1));
    private final String topic = KafkaBroker.shared().createTopic(SoakFeed.PARTITIONS);
    private RestServer catalog;
    private Wire store;
    private ChildJvm steady;
    private ChildJvm rival;

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    @Test
    void landsEveryRecordOnceAndLeaksNothing() throws Exception {
        try (RestServer server = new RestServer(folder, onMinio());
                Wire wire = new Wire(Servers.MINIO.port());
                SoakFeed feed = new SoakFeed(topic)) {
            catalog = server;
            store = wire;
            steady = startCopy();
            await().atMost(Duration.ofMinutes(2))
                    .until(() -> !KafkaBroker.shared().committed(topic, topic).isEmpty());

            Map<Mishap, Integer> caused = causeMishaps();
            List<Sample> samples = SoakRoute.samples(steady.output());
            Map<Integer, Long> ends = feed.finish();
            await().atMost(Duration.ofMinutes(5))
                    .untilAsserted(() -> assertThat(KafkaBroker.shared().committed(topic, topic))
                            .as("the group's offsets; the logs are in %s", folder)
                            .isEqualTo(ends));
            stopRival();
            steady.closeInput();
            steady.awaitSuccess(60);

            Table table = server.catalog().loadTable(TableIdentifier.of("shop", "orders"));
            System.out.printf(
                    "%d records, %s; %d commits, leaving %s data files%n",
                    feed.sent(),
                    caused,
                    table.currentSnapshot().sequenceNumber(),
                    table.currentSnapshot().summary().get("total-data-files"));
            assertHoldsEachIdOnce(table, feed.sent());
            assertFlat("Heap in KiB", SoakRoute.trend(samples, Sample::heapKib));
            assertFlat("Threads", SoakRoute.trend(samples, Sample::threads));
            assertFlat("Open files", SoakRoute.trend(samples, Sample::files));
        } finally {
            stopRival();
            if (steady != null) {
                steady.close();
            }
        }
    }

    private Map<String, String> onMinio() {
        return Map.of(
                "warehouse",
                "s3://" + Servers.BUCKET + "/soak-" + System.nanoTime(),
                "io-impl",
                "org.apache.iceberg.aws.s3.S3FileIO",
                "s3.endpoint",
                Servers.MINIO.uri(),
                "s3.path-style-access",
                "true",
                "client.region",
                Servers.REGION,
                "s3.access-key-id",
                Servers.USER,
                "s3.secret-access-key",
                Servers.SECRET);
    }

    private ChildJvm startCopy() throws IOException {
        String from = "kafka:" + topic + "?brokers=" + KafkaBroker.shared().bootstrap() + "&groupId=" + topic
                + "&sessionTimeoutMs=3000&heartbeatIntervalMs=500";
        String to = "iceberg:shop.orders?schemaEvolution=true&partitionSpec=day(ts),region"
                + "&batchPeriod=2s&maxSnapshotAge=2m&requestTimeout=3s&s3SocketTimeout=3s&catalogUri="
                + catalog.uri() + "&" + Servers.minioOptions().replace(Servers.MINIO.uri(), store.uri());
        return new ChildJvm(folder, FLAGS, SoakRoute.class, from, to, "" + Math.max(2_000, SECONDS * 1000 / 200));
    }

    private Map<Mishap, Integer> causeMishaps() throws IOException, InterruptedException {
        Map<Mishap, Integer> caused = new TreeMap<>();
        long end = System.nanoTime() + Duration.ofSeconds(SECONDS).toNanos();
        while (System.nanoTime() < end) {
            Mishap mishap = Mishap.values()[random.nextInt(Mishap.values().length)];
            caused.merge(mishap, 1, Integer::sum);
            cause(mishap, 1_000 + random.nextInt(5_000));
            Thread.sleep(2_000 + random.nextInt(8_000));
        }
        return caused;
    }

    private void cause(Mishap mishap, long millis) throws IOException, InterruptedException {
        switch (mishap) {
            case COMMITS_FAIL ->
                catalog.commits().next(1 + random.nextInt(3), COMMIT_FAULTS.get(random.nextInt(COMMIT_FAULTS.size())));
            case CATALOG_DOWN -> {
                catalog.goDown();
                Thread.sleep(millis);
                catalog.comeBack();
            }
            case STORE_CUT, STORE_STALLS -> {
                store.failAfter(random.nextInt(20_000), mishap == Mishap.STORE_CUT ? Wire.Fault.CUT : Wire.Fault.STALL);
                Thread.sleep(millis);
                store.mend();
            }
            case FROZEN -> {
                steady.signal("STOP");
                Thread.sleep(millis);
                steady.signal("CONT");
            }
            case RIVAL_JOINS_OR_IS_KILLED -> {
                if (rival == null) {
                    rival = startCopy();
                } else {
                    stopRival();
                }
            }
        }
    }

    private void stopRival() {
        if (rival != null) {
            rival.close();
            rival = null;
        }
    }

    private static void assertHoldsEachIdOnce(Table table, long count) throws IOException {
        BitSet ids = new BitSet();
        long rows = 0;
        try (CloseableIterable<Record> scan =
                IcebergGenerics.read(table).select("id").build()) {
            for (Record row : scan) {
                ids.set(Math.toIntExact((Long) row.getField("id")));
                rows++;
            }
        }
        assertThat(ids.nextClearBit(0)).as("the first missing id").isEqualTo(count);
        assertThat(rows).as("rows").isEqualTo(count);
    }

    private static void assertFlat(String what, List<Long> fifths) {
        System.out.println(what + ", the median in each fifth of the run: " + fifths);
        if (SECONDS >= SETTLED_SECONDS) {
            assertThat(fifths.get(4)).as(what).isLessThanOrEqualTo(fifths.get(1) * 5 / 4);
        }
    }
}
