package io.cameliceberg.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.SftpServer;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Ordered;
import org.apache.camel.Route;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.spi.RoutePolicy;
import org.apache.camel.support.RoutePolicySupport;
import org.apache.camel.support.SynchronizationAdapter;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * A gzipped CSV file that is larger than the heap loads from a server, with no setting of Camel's or ours. {@code
 * load.megabytes} sets the size that it unpacks to, and {@code load.heap} the megabytes of the heap.
 */
@Tag("large")
class LargeSourcesTest {
    private static final long BYTES = Long.getLong("load.megabytes", 66) << 20;
    private static final long HEAP_BYTES = Long.getLong("load.heap", 64) << 20;
    private static final String NAME = "orders.csv.gz";

    private static final List<String> CITIES =
            List.of("Łódź,Poland", "Hamburg,Germany", "\"Washington, D.C.\",United States", "São Paulo,Brazil");
    private static final List<String> STATES = List.of("delivered", "delivered", "shipped", "awaiting payment");
    private static final List<String> NOTES = List.of("", "", "\"leave at the \"\"back\"\" door\"", "gift wrapping");

    private static Path file;
    private static long rows;
    private static long quantity;

    @TempDir
    Path folder;

    @BeforeAll
    static void writeTheFile(@TempDir Path served) throws IOException {
        file = Files.createDirectories(served.resolve("inbox")).resolve(NAME);
        Random random = new Random(1);
        try (OutputStream out = new BufferedOutputStream(new Gzip(Files.newOutputStream(file)), 1 << 16)) {
            out.write("id,placed,customer,email,city,country,sku,quantity,price,state,note\n".getBytes(UTF_8));
            for (long bytes = 0; bytes < BYTES; rows++) {
                int customer = random.nextInt(200_000);
                int sku = random.nextInt(2_000);
                int items = 1 + random.nextInt(5);
                byte[] line = (rows + "," + Instant.ofEpochSecond(1_772_323_200L + (rows / 40)) + "," + customer
                                + ",user" + customer + "@example.com," + CITIES.get(customer % 4) + ",SKU-" + sku + ","
                                + items + "," + (sku % 200) + ".95," + STATES.get(random.nextInt(4)) + ","
                                + NOTES.get(random.nextInt(4)) + "\n")
                        .getBytes(UTF_8);
                out.write(line);
                bytes += line.length;
                quantity += items;
            }
        }
        Files.setLastModifiedTime(file, Inbox.LONG_AGO);
        assertThat(Files.size(file)).as("the download").isGreaterThan(HEAP_BYTES);
    }

    /** Compresses only a file that is still larger than the heap afterwards. */
    private static final class Gzip extends GZIPOutputStream {
        Gzip(OutputStream out) throws IOException {
            super(out, 1 << 16);
            def.setLevel(BYTES > 6 * HEAP_BYTES ? Deflater.BEST_SPEED : Deflater.NO_COMPRESSION);
        }
    }

    @Test
    void loadsFromSftp() throws Exception {
        try (SftpServer server = new SftpServer(file.getParent().getParent())) {
            assertLoads(server.uri("inbox") + "&noop=true");
        }
    }

    @Test
    void loadsFromS3() throws Exception {
        String bucket = "inbox-" + UUID.randomUUID();
        try (S3Client s3 = S3SourceTest.minio()) {
            s3.createBucket(request -> request.bucket(bucket));
            s3.putObject(request -> request.bucket(bucket).key(NAME), file);

            assertLoads("aws2-s3:" + bucket + "?overrideEndpoint=true&forcePathStyle=true&uriEndpointOverride="
                    + Servers.MINIO.uri() + "&region=" + Servers.REGION + "&accessKey=" + Servers.USER + "&secretKey="
                    + Servers.SECRET);

            assertThat(s3.listObjectsV2(request -> request.bucket(bucket)).contents())
                    .isEmpty();
            s3.deleteBucket(request -> request.bucket(bucket));
        }
    }

    @Test
    void loadsFromAnHttpCall() throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", call -> {
            call.sendResponseHeaders(200, Files.size(file));
            Files.copy(file, call.getResponseBody());
            call.close();
        });
        server.start();
        try {
            assertLoads("http://127.0.0.1:" + server.getAddress().getPort() + "/" + NAME);
        } finally {
            server.stop(0);
        }
    }

    private void assertLoads(String source) throws Exception {
        Path temporary = Files.createDirectories(folder.resolve("tmp"));
        List<String> jvm = List.of("-Xmx" + HEAP_BYTES, "-Djava.io.tmpdir=" + temporary);
        String table = "iceberg:shop.orders?schemaEvolution=true&warehouse=" + folder.resolve("lake");
        try (ChildJvm loader = new ChildJvm(folder, jvm, Loader.class, source, table)) {
            loader.awaitSuccess(60 + (int) (BYTES >> 21));
        }
        assertThat(Lake.filesUnder(temporary)).noneMatch(left -> left.toString().endsWith(".tmp"));
        try (Lake lake = Lake.embedded(folder)) {
            assertHasEachRowOnce(lake.table("shop.orders"));
        }
    }

    private static void assertHasEachRowOnce(Table table) throws IOException {
        BitSet ids = new BitSet();
        long read = 0;
        long sum = 0;
        try (CloseableIterable<Record> all = IcebergGenerics.read(table)
                .select("id", "quantity")
                .reuseContainers()
                .build()) {
            for (Record row : all) {
                ids.set(((Long) row.getField("id")).intValue());
                sum += (Long) row.getField("quantity");
                read++;
            }
        }
        assertThat(read).isEqualTo(rows).isEqualTo(ids.nextClearBit(0));
        assertThat(sum).isEqualTo(quantity);
        assertThat(table.snapshots()).hasSize(1);
    }

    /** Reports the end of an exchange once its source has moved or deleted the file. */
    private static final class AfterTheSource extends SynchronizationAdapter {
        private final CompletableFuture<Exception> failure;

        AfterTheSource(CompletableFuture<Exception> failure) {
            this.failure = failure;
        }

        @Override
        public void onDone(Exchange exchange) {
            failure.complete(exchange.getException());
        }

        @Override
        public int getOrder() {
            return Ordered.LOWEST;
        }
    }

    /** Runs the route from a source to a table, until its first exchange has ended. */
    static final class Loader {
        private Loader() {}

        public static void main(String[] args) throws Exception {
            CompletableFuture<Exception> failure = new CompletableFuture<>();
            try (CamelContext camel = new DefaultCamelContext()) {
                RoutePolicy watch = new RoutePolicySupport() {
                    @Override
                    public void onExchangeBegin(Route route, Exchange exchange) {
                        exchange.getExchangeExtension().addOnCompletion(new AfterTheSource(failure));
                    }
                };
                RouteBuilder.addRoutes(camel, routes -> {
                    if (args[0].startsWith("http:")) {
                        routes.from("timer:once?delay=0&repeatCount=1")
                                .routePolicy(watch)
                                .to(args[0])
                                .to(args[1] + "&format=csv");
                    } else {
                        routes.from(args[0]).routePolicy(watch).to(args[1]);
                    }
                });
                camel.start();
                if (failure.get() != null) {
                    throw failure.get();
                }
            }
        }
    }
}
