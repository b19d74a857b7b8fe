package io.cameliceberg.internal.camel.source.file;

import static io.cameliceberg.internal.camel.source.file.FileSourceTest.ids;
import static io.cameliceberg.internal.camel.source.file.FileSourceTest.until;
import static io.cameliceberg.testing.Inbox.drop;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The promises of {@link FileSourceTest}, for CSV, archives, Avro and Parquet. */
class FileFormatsTest extends LakeTest {
    private static final String TABLE = EVOLVE + "&columns=id long";
    private static final String WITH_LETTERS = TABLE + "&" + Lake.LETTERS;

    /** Takes the file with a new consumer, and leaves it in its folder, as a crash before its move does. */
    private Exchange take(String table, Processor first) throws Exception {
        CompletableFuture<Exchange> ended = new CompletableFuture<>();
        lake.routes(routes -> routes.from(
                        "file:" + folder.resolve("inbox") + "?noop=true&idempotent=false&initialDelay=0&repeatCount=1")
                .routeId("take")
                .onCompletion()
                .process(exchange -> ended.complete(exchange.copy()))
                .end()
                .process(first)
                .to(table));
        Exchange exchange = ended.get();
        until(() -> lake.camel.getInflightRepository().size() == 0);
        lake.camel.getRouteController().stopRoute("take");
        lake.camel.removeRoute("take");
        exchange.setException(exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class));
        return exchange;
    }

    private Exchange take(String table, String name, byte[] content) throws Exception {
        drop(folder.resolve("inbox").resolve(name), content);
        return take(table, exchange -> {});
    }

    private Exchange take(String table, String csv) throws Exception {
        return take(table, "a.csv", csv.getBytes(UTF_8));
    }

    private static byte[] csv(boolean hasHeadings, int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(id -> id + ",n" + id + "\n")
                .collect(Collectors.joining("", hasHeadings ? "id,name\n" : "", ""))
                .getBytes(UTF_8);
    }

    /** The file with the ids below {@code rows}, an even number, as a writer that adds two at a time leaves it. */
    private byte[] file(String name, int rows) throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        if (name.endsWith(".parquet")) {
            String table = "made.t" + UUID.randomUUID().toString().replace("-", "");
            lake.write("iceberg:" + table + "?autoCreate=true&format=csv&columns=id long", csv(true, 0, rows));
            return Files.readAllBytes(lake.parquetFiles().stream()
                    .filter(data -> data.toString().contains(table.substring("made.".length())))
                    .findFirst()
                    .orElseThrow());
        } else if (name.endsWith(".avro")) {
            Schema schema =
                    SchemaBuilder.record("row").fields().requiredLong("id").endRecord();
            try (DataFileWriter<GenericRecord> avro = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
                avro.create(schema, file, "sixteen bytes ..".getBytes(UTF_8));
                for (long id = 0; id < rows; id++) {
                    avro.append(new GenericRecordBuilder(schema).set("id", id).build());
                    avro.sync();
                }
            }
        } else if (name.endsWith(".zip")) {
            try (ZipOutputStream zip = new ZipOutputStream(file)) {
                for (int id = 0; id < rows; id += 2) {
                    zip.putNextEntry(new ZipEntry(id + ".csv"));
                    zip.write(csv(true, id, id + 2));
                }
            }
        } else {
            for (int id = 0; id < rows; id += 2) {
                byte[] lines = csv(id == 0, id, id + 2);
                try (OutputStream out = name.endsWith(".gz") ? new GZIPOutputStream(file) : file) {
                    out.write(name.endsWith(".zst") ? Zstd.compress(lines) : lines);
                }
            }
        }
        return file.toByteArray();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a.csv", "a.csv.gz", "a.csv.zst", "a.avro"})
    void landsAFileOnceAndThenOnlyWhatIsAppended(String name) throws Exception {
        Lake.succeeded(take(TABLE, name, file(name, 2)));
        Exchange again = take(TABLE, exchange -> {});
        Lake.succeeded(take(TABLE, name, file(name, 6)));

        assertThat(again.getMessage().getHeader(IcebergConstants.DUPLICATE)).isEqualTo(true);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(6));
    }

    @ParameterizedTest
    @ValueSource(strings = {"a.zip", "a.parquet"})
    void landsAFileOnceAndAllOfOneThatIsWrittenAnew(String name) throws Exception {
        Lake.succeeded(take(TABLE, name, file(name, 4)));
        Exchange again = take(TABLE, exchange -> {});
        assertThat(again.getMessage().getHeader(IcebergConstants.DUPLICATE)).isEqualTo(true);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(4));

        Lake.succeeded(take(TABLE, name, file(name, 2)));
        assertThat(lake.ids("ns.t")).containsExactly(0L, 0L, 1L, 1L, 2L, 3L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a.csv.gz", "a.csv.zst", "a.avro", "a.zip", "a.parquet"})
    void landsNothingOfAnUnfinishedFileAndAllOfItOnceItIsWhole(String name) throws Exception {
        byte[] whole = file(name, 4);
        byte[] start = Arrays.copyOf(whole, whole.length - 5);
        Lake.failed(take(TABLE, name, start), ErrorCode.INVALID_ROW);

        // One that its writer has gone on with is no dead letter, since it is taken again.
        Path file = folder.resolve("inbox").resolve(name);
        Exchange changed = take(
                WITH_LETTERS,
                exchange -> Files.write(file, new byte[] {whole[start.length]}, StandardOpenOption.APPEND));
        Lake.failed(changed, ErrorCode.COMMIT_CONFLICT);
        Lake.succeeded(take(WITH_LETTERS, name, whole));

        assertThat(lake.ids("ns.t")).isEqualTo(ids(4));
        assertThat(lake.letters).isEmpty();
    }

    @Test
    void reportsARowThatLandedWithItsLastCellCut() throws Exception {
        Lake.succeeded(take(TABLE, "id,total\n1,10\n2,2"));
        String whole = "id,total\n1,10\n2,25\n3,30\n";

        assertThat(Lake.failed(take(TABLE, whole), ErrorCode.INVALID_ROW))
                .contains("line 3", "last cell cut short", "deadLetterUri");
        Lake.succeeded(take(WITH_LETTERS, whole));
        Lake.succeeded(take(WITH_LETTERS, whole + "4,40\n"));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{id=1, total=10}", "{id=2, total=2}", "{id=3, total=30}", "{id=4, total=40}");
        assertThat(lake.letterBodies()).singleElement().asString().contains("2,25");
    }

    @Test
    void takesALastLineThatLackedOnlyItsLineEndForWhole() throws Exception {
        Lake.succeeded(take(TABLE, "id,name\r\n1,a"));
        Lake.succeeded(take(TABLE, "id,name\r\n1,a\r\n2,\"b\"\r"));
        Lake.succeeded(take(TABLE, "id,name\r\n1,a\r\n2,\"b\"\r\n\r\n3,c\r\n"));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, name=a}", "{id=2, name=b}", "{id=3, name=c}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"3", "3,\"c"})
    void landsALineThatWasABadRowOnceItIsWhole(String cut) throws Exception {
        Lake.succeeded(take(WITH_LETTERS, "id,name\n1,a\n2,b\n" + cut));
        Lake.succeeded(take(WITH_LETTERS, "id,name\n1,a\n2,b\n3,\"cd\"\n4,e\n"));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder("{id=1, name=a}", "{id=2, name=b}", "{id=3, name=cd}", "{id=4, name=e}");
        assertThat(lake.letters).hasSize(1);
    }
}
