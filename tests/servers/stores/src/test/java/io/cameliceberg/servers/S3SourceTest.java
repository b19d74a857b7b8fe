package io.cameliceberg.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.internal.camel.source.stream.SpooledStream;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LargeBody;
import io.cameliceberg.testing.ManualClock;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.Processor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** An object from Camel's {@code aws2-s3} consumer lands once. */
class S3SourceTest {
    @TempDir
    Path folder;

    private final String bucket = "inbox-" + UUID.randomUUID();
    private final AtomicInteger writes = new AtomicInteger();
    private final ManualClock clock = ManualClock.running();
    private S3Client s3;
    private Lake lake;

    static S3Client minio() {
        return S3Client.builder()
                .httpClientBuilder(Apache5HttpClient.builder())
                .endpointOverride(URI.create(Servers.MINIO.uri()))
                .forcePathStyle(true)
                .region(Region.of(Servers.REGION))
                .credentialsProvider(
                        StaticCredentialsProvider.create(AwsBasicCredentials.create(Servers.USER, Servers.SECRET)))
                .build();
    }

    @BeforeEach
    void connect() {
        s3 = minio();
        s3.createBucket(request -> request.bucket(bucket));
        lake = Lake.embedded(folder);
    }

    @AfterEach
    void disconnect() {
        lake.close();
        s3.deleteObject(request -> request.bucket(bucket).key("a.json"));
        s3.deleteBucket(request -> request.bucket(bucket));
        s3.close();
    }

    private void put(String rows) {
        put(Lake.json(rows));
    }

    private void put(byte[] content) {
        s3.putObject(request -> request.bucket(bucket).key("a.json"), RequestBody.fromBytes(content));
    }

    private void route(String options, Processor afterTheCommit) {
        clock.installIn(lake.camel);
        lake.camel.getRegistry().bind("s3", s3);
        lake.routes(routes -> routes.from("aws2-s3:" + bucket + "?amazonS3Client=#s3&initialDelay=0&delay=50" + options)
                .to("iceberg:ns.t?schemaEvolution=true")
                .process(exchange -> writes.incrementAndGet())
                .process(afterTheCommit));
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(Duration.ofSeconds(60)).until(condition);
    }

    /** Skips the pause after which the mark of a deleted object is removed. */
    private void awaitDeletion() {
        until(() ->
                s3.listObjectsV2(request -> request.bucket(bucket)).contents().isEmpty());
        until(() -> {
            clock.advance(Duration.ofSeconds(1));
            return lake.table("ns.t").properties().keySet().stream()
                    .noneMatch(name -> name.startsWith("camel-iceberg.file."));
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&includeBody=false"})
    void landsAnObjectOnceThatWasNotDeletedAndAgainWhenItComesAgain(String options) {
        put("{'id':0}\n");
        route(options + "&repeatCount=1", exchange -> {
            throw new IOException("the route fails after the commit");
        });
        until(() -> writes.get() == 1);
        lake.close();
        lake = Lake.embedded(folder);
        route(options, exchange -> {});
        awaitDeletion();
        assertThat(lake.ids("ns.t")).containsExactly(0L);

        put("{'id':0}\n");
        awaitDeletion();
        assertThat(lake.ids("ns.t")).containsExactly(0L, 0L);
    }

    @Test
    void keepsAnObjectThatIsOverwrittenWhileItLoads() {
        put("{'id':0}\n");
        route("", exchange -> {
            switch (writes.get()) {
                case 1 -> put("{'id':0}\n{'id':1}\n");
                case 2 -> put("{'id':2}\n");
                default -> {}
            }
        });
        awaitDeletion();

        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L);
    }

    @Test
    void downloadsOnlyALargeObjectToDiskAndLandsItOnceAsItFailsAndGrows() {
        put(LargeBody.rows(0, 2));
        List<Object> bodies = new CopyOnWriteArrayList<>();
        route("", exchange -> {
            bodies.add(exchange.getMessage().getBody());
            if (writes.get() == 1) {
                throw new IOException("the route fails after the commit");
            } else if (writes.get() == 2) {
                put(exchange.getMessage().getBody(String.class) + "{'id':2}\n");
            } else if (writes.get() == 3) {
                put("{'id':3}\n");
            }
        });
        awaitDeletion();

        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L, 3L);
        assertThat(bodies.subList(0, 3)).hasOnlyElementsOfType(SpooledStream.class);
        assertThat(bodies.get(3)).isInstanceOf(byte[].class);
        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void readsALargeObjectIntoTheHeapIfTheUserHasAskedForThat() {
        put(LargeBody.rows(0, 1));
        List<Object> bodies = new CopyOnWriteArrayList<>();
        route("&includeBody=true", exchange -> bodies.add(exchange.getMessage().getBody()));
        awaitDeletion();

        assertThat(lake.ids("ns.t")).containsExactly(0L);
        assertThat(bodies).singleElement().isInstanceOf(byte[].class);
    }

    @Test
    void downloadsALargeObjectThatAStepPollsToDisk() {
        put(LargeBody.rows(0, 2));
        List<Object> bodies = new CopyOnWriteArrayList<>();
        lake.camel.getRegistry().bind("s3", s3);
        lake.routes(routes -> routes.from("direct:load")
                .pollEnrich("aws2-s3:" + bucket + "?amazonS3Client=#s3&initialDelay=0", 30_000)
                .to("iceberg:ns.t?schemaEvolution=true")
                .process(exchange -> bodies.add(exchange.getMessage().getBody())));

        lake.write("direct:load", null);

        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
        assertThat(bodies).singleElement().isInstanceOf(SpooledStream.class);
        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void landsAnObjectOnceThatEveryPollBrings() {
        put("{'id':0}\n");
        route("&deleteAfterRead=false", exchange -> {});
        until(() -> writes.get() >= 3);

        assertThat(lake.ids("ns.t")).containsExactly(0L);
    }
}
