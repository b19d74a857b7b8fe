package io.cameliceberg.servers;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.storage.StoreFileIO;
import io.cameliceberg.testing.CatalogContract;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.PlainThreads;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.camel.Exchange;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What every object store must do. Iceberg's own FileIO for the cloud reads back what ours wrote. */
abstract class StoreContract extends CatalogContract
        implements CatalogContract.Conflicts, CatalogContract.NestedNamespaces {
    /** In Base64 too. */
    static final String MARKER = "M4RK3RM4RK3RM4RK";

    private static final int MIB = 1 << 20;

    private final ManualClock clock = ManualClock.running();

    /** With no slash at its end. */
    abstract String bucket(String name);

    /** Of a server that checks credentials and takes large files. */
    abstract int port();

    /** The options, as in a URI, with good credentials. */
    abstract String storage(String endpoint);

    /** With a secret that holds {@link #MARKER}. */
    abstract String wrongCredentials(String endpoint);

    abstract String socketTimeoutOption();

    /** With {@code io-impl} and credentials. */
    abstract Map<String, String> icebergsProperties();

    /** For our FileIO, with no credentials. */
    abstract Map<String, String> address(String endpoint);

    /** As a catalog sends them: good ones that differ for each number. */
    abstract Map<String, String> vended(int number, long expiresAtMillis);

    /** What a request shows of those credentials. */
    abstract String traceOf(Map<String, String> vended);

    /** What the store keeps of uploads under the prefix that never became objects. */
    abstract List<String> unfinishedUploads(String prefix);

    String endpoint() {
        return "http://127.0.0.1:" + port();
    }

    String namespace() {
        return namespace;
    }

    String root() {
        return bucket(Servers.BUCKET) + "/" + namespace;
    }

    String catalog(String warehouse) {
        return "catalogUri=jdbc:sqlite:" + folder.resolve("stores.db") + "&warehouse=" + warehouse;
    }

    /** The table {@code orders}, created if need be. */
    String orders(String storage) {
        return "iceberg:" + namespace + ".orders?autoCreate=true&" + catalog(root()) + "&" + storage;
    }

    @Override
    protected String options() {
        return catalog(root()) + "&" + storage(endpoint());
    }

    @Override
    protected Catalog openCatalog() {
        Map<String, String> properties = new HashMap<>(icebergsProperties());
        properties.put("uri", "jdbc:sqlite:" + folder.resolve("stores.db"));
        properties.put("warehouse", root());
        JdbcCatalog catalog = new JdbcCatalog();
        catalog.initialize("default", properties);
        return catalog;
    }

    @Test
    void keepsAnyPartitionValueInItsFileName() {
        List<String> kinds = List.of("a b", "50%", "x/y", "ü+?#&=", "%2F", "..");

        lake.write(
                uri("orders") + "&autoCreate=true&partitionSpec=kind",
                IntStream.range(0, 30)
                        .mapToObj(id -> Map.of("id", (long) id, "kind", kinds.get(id % 6) + id / 6))
                        .toList());

        assertThat(Tables.longs(table("orders"), "id")).hasSize(30);
        assertThat(parquetFiles()).hasSize(30).containsExactlyInAnyOrderElementsOf(committedFiles());
    }

    @Test
    void listsAndDeletesWithNoCatalog() throws IOException {
        StoreFileIO io = ours(endpoint());
        List<String> files = IntStream.range(0, 20)
                .mapToObj(i -> root() + "/t/" + i % 3 + "/f" + i)
                .toList();
        for (String file : files) {
            write(io, file, new byte[7]);
        }
        String neighbour = root() + "/t_old/f";
        write(io, neighbour, new byte[0]);

        assertThat(io.listPrefix(root() + "/t"))
                .allMatch(file ->
                        file.size() == 7 && Math.abs(file.createdAtMillis() - System.currentTimeMillis()) < 120_000)
                .map(FileInfo::location)
                .containsExactlyInAnyOrderElementsOf(files);
        assertThatThrownBy(() -> io.newOutputFile(neighbour).create()).isInstanceOf(AlreadyExistsException.class);

        io.deleteFile(files.get(0));
        io.deleteFiles(files.subList(0, 15));
        assertThat(io.listPrefix(root() + "/t/"))
                .map(FileInfo::location)
                .containsExactlyInAnyOrderElementsOf(files.subList(15, 20));

        io.deletePrefix(root() + "/t");
        assertThat(io.listPrefix(root())).map(FileInfo::location).containsExactly(neighbour);
        assertThat(io.newInputFile(neighbour).getLength()).isZero();
        assertThat(io.newInputFile(files.get(0)).exists()).isFalse();
        assertThatThrownBy(() -> io.newInputFile(files.get(0)).getLength()).isInstanceOf(NotFoundException.class);
        assertThatThrownBy(() -> read(io, files.get(0))).isInstanceOf(NotFoundException.class);
    }

    @Test
    void sendsPartsWhileTheFileIsWrittenAndRenewsCredentialsBetweenThem() throws IOException {
        byte[] bytes = new byte[17 * MIB + 5];
        new Random(1).nextBytes(bytes);
        String file = root() + "/large";
        try (Wire wire = new Wire(port())) {
            List<Map<String, String>> issued = new CopyOnWriteArrayList<>();
            IntFunction<StoreFileIO> load = millis -> {
                issued.add(vended(issued.size(), clock.currentTimeMillis() + millis));
                return vendedTo(wire.uri(), issued.get(issued.size() - 1));
            };
            StoreFileIO io = load.apply(0);
            AtomicInteger life = new AtomicInteger();
            io.renewWith(() -> load.apply(life.get()));

            int before;
            try (OutputStream stream = io.newOutputFile(file).create()) {
                stream.write(bytes, 0, 16 * MIB + 1);
                await().until(() -> wire.sent() > 8 * MIB);
                assertThat(ours(endpoint()).newInputFile(file).exists()).isFalse();
                before = issued.size();
                life.set(600_000);
                // Even credentials that come expired are used for a moment.
                clock.advance(Duration.ofSeconds(1));
                await().until(() -> io.newInputFile(root() + "/none").exists() || issued.size() > before);
                stream.write(bytes, 16 * MIB + 1, bytes.length - 16 * MIB - 1);
            }

            String last = traceOf(issued.get(issued.size() - 1));
            assertThat(wire.requests().substring(wire.requests().lastIndexOf(" HTTP/1.1") - 1000))
                    .contains(last);
            try (FileIO icebergs =
                    CatalogUtil.loadFileIO(icebergsProperties().get("io-impl"), icebergsProperties(), null)) {
                assertThat(Arrays.equals(read(icebergs, file), bytes)).isTrue();
            }
            try (SeekableInputStream stream = io.newInputFile(file).newStream()) {
                for (int from : new int[] {bytes.length - 9, 3, 9 * MIB}) {
                    stream.seek(from);
                    assertThat(stream.readNBytes(9)).isEqualTo(Arrays.copyOfRange(bytes, from, from + 9));
                    assertThat(stream.getPos()).isEqualTo(from + 9);
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void failsTheExchangeAndRecoversWhenTheStoreFailsMidUpload(Wire.Fault fault) throws IOException {
        clock.installIn(lake.camel);
        try (Wire wire = new Wire(port())) {
            String uri = orders(storage(wire.uri())) + "&compression=uncompressed&partitionSpec=kind&"
                    + socketTimeoutOption() + "=" + (fault == Wire.Fault.STALL ? "700ms" : "30s");
            lake.write(orders(storage(endpoint())) + "&partitionSpec=kind", json("{'id':0,'kind':'a','text':''}"));
            // A small file, which arrives, and one of three parts.
            Random random = new Random(2);
            byte[] rows = LongStream.rangeClosed(1, 180)
                    .mapToObj(id -> {
                        byte[] noise = new byte[id == 1 ? 1 : 75_000];
                        random.nextBytes(noise);
                        return "{\"id\":" + id + ",\"kind\":\"" + (id == 1 ? "a" : "b") + "\",\"text\":\""
                                + Base64.getEncoder().encodeToString(noise) + "\"}";
                    })
                    .collect(Collectors.joining("\n"))
                    .getBytes(StandardCharsets.UTF_8);

            wire.failAfter(fault == Wire.Fault.STALL ? MIB : 12 * MIB, fault);
            String message = lake.refuse(uri, rows, ErrorCode.STORAGE_UNAVAILABLE);

            assertThat(message).contains(namespace + ".orders", ".parquet");
            assertThat(Tables.longs(table("orders"), "id")).containsExactly(0L);

            wire.mend();
            await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                // Skips the back-offs of the cleanup.
                clock.advance(Duration.ofSeconds(1));
                assertThat(parquetFiles()).isEqualTo(committedFiles());
                assertThat(unfinishedUploads(namespace)).isEmpty();
                assertThat(lake.spillFiles()).isEmpty();
            });

            // Under the short timeout, a busy machine would look like a store that stalls.
            lake.write(uri, fault == Wire.Fault.STALL ? json("{'id':1,'kind':'a'}") : rows);
            assertThat(Tables.longs(table("orders"), "id"))
                    .isEqualTo(LongStream.rangeClosed(0, fault == Wire.Fault.STALL ? 1 : 180)
                            .boxed()
                            .toList());
        }
    }

    @Test
    void deniesWrongCredentialsBesideRightOnesAndShowsNeither() {
        String wrong = orders(wrongCredentials(endpoint()));

        Exchange creating = lake.send(wrong, json("{'id':1}"));
        lake.write(orders(storage(endpoint())), json("{'id':2}"));
        Exchange loading = lake.send(wrong, json("{'id':3}"));

        for (Exchange refused : List.of(creating, loading)) {
            assertThat(Lake.failed(refused, ErrorCode.ACCESS_DENIED)).contains(root());
            StringWriter trace = new StringWriter();
            refused.getException().printStackTrace(new PrintWriter(trace));
            assertThat(trace.toString()).doesNotContain(MARKER);
        }
        assertThat(lake.camel.getEndpoint(wrong).toString()).doesNotContain(MARKER);
        assertThat(Tables.longs(table("orders"), "id")).containsExactly(2L);
    }

    @Test
    void namesTheMissingBucket() {
        String uri = "iceberg:shop.orders?autoCreate=true&" + catalog(bucket("missing")) + "&" + storage(endpoint());

        assertThat(lake.refuse(uri, json("{'id':1}"), ErrorCode.INVALID_OPTION))
                .contains(bucket("missing"), "warehouse or tableLocation");
        assertThatThrownBy(() -> ours(endpoint())
                        .listPrefix(bucket("missing"))
                        .iterator()
                        .hasNext())
                .isInstanceOf(IcebergException.class)
                .hasMessageStartingWith("INVALID_OPTION");
    }

    @Test
    void namesTheUntrustedCertificate() throws Exception {
        try (FakeService store = TrustedService.stranger(folder)) {
            String uri = orders(storage("https://127.0.0.1:" + store.port()));

            assertThat(lake.refuse(uri, json("{'id':1}"), ErrorCode.INVALID_OPTION))
                    .contains("trust store");
        }
    }

    @Test
    void takesTablesOfTheEmbeddedCatalog() {
        lake.write(
                "iceberg:shop.orders?autoCreate=true&tableLocation=" + root() + "/&" + storage(endpoint()),
                json("{'id':1}"));

        assertThat(parquetFiles()).singleElement().asString().startsWith(root() + "/shop/orders/data/");
        assertThat(lake.parquetFiles()).isEmpty();
    }

    /** A rival lands between a commit's look for the next version and its write. */
    @Test
    void losesNoCommitOfAHadoopCatalogToAnotherProcess() throws Exception {
        String table = "iceberg:shop.orders?autoCreate=true&catalogType=hadoop&warehouse=" + root() + "&";
        lake.write(table + storage(endpoint()), json("{'id':0}"));
        try (Wire wire = new Wire(port())) {
            wire.beforeFirst(
                    "(?s)(PUT \\S*|.*\"name\":\"[^\"]*)v3\\.metadata\\.json",
                    () -> lake.write(table + storage(endpoint()), json("{'id':2}")));

            lake.write(table + storage(wire.uri()), json("{'id':1}"));
        }
        Exchange read = lake.write(table.replace("autoCreate=true", "operation=read") + storage(endpoint()), null);
        assertThat((List<?>) read.getMessage().getBody())
                .map(Object::toString)
                .containsExactlyInAnyOrder("{id=0}", "{id=1}", "{id=2}");
    }

    /** Writes with these storage options, and reads back. */
    void assertWrites(String storage) {
        lake.write(orders(storage), json("{'id':1}"));
        assertThat(Tables.longs(table("orders"), "id")).containsExactly(1L);
    }

    private StoreFileIO ours(String endpoint) {
        return vendedTo(endpoint, vended(-1, Long.MAX_VALUE / 100));
    }

    private StoreFileIO vendedTo(String endpoint, Map<String, String> credentials) {
        StoreFileIO io = PlainThreads.fileIO(address(endpoint), clock);
        io.setCredentials(List.of(
                StorageCredential.create(root(), credentials),
                StorageCredential.create(bucket("missing"), credentials)));
        return io;
    }

    private List<String> parquetFiles() {
        List<String> files = new ArrayList<>();
        ours(endpoint()).listPrefix(root()).forEach(file -> files.add(file.location()));
        return files.stream().filter(file -> file.endsWith(".parquet")).toList();
    }

    private List<String> committedFiles() {
        return Tables.files(table("orders")).stream().map(DataFile::location).toList();
    }

    private static void write(FileIO io, String location, byte[] bytes) throws IOException {
        try (OutputStream stream = io.newOutputFile(location).create()) {
            stream.write(bytes);
        }
    }

    private static byte[] read(FileIO io, String location) throws IOException {
        try (InputStream stream = io.newInputFile(location).newStream()) {
            return stream.readAllBytes();
        }
    }
}
