package io.cameliceberg.internal.format;

import static io.cameliceberg.error.ErrorCode.INVALID_ROW;
import static io.cameliceberg.error.ErrorCode.LIMIT_EXCEEDED;
import static io.cameliceberg.error.ErrorCode.STORAGE_UNAVAILABLE;
import static io.cameliceberg.error.ErrorCode.TYPE_MISMATCH;
import static io.cameliceberg.testing.Archives.gzip;
import static io.cameliceberg.testing.Archives.join;
import static io.cameliceberg.testing.Archives.zip;
import static io.cameliceberg.testing.Archives.zipWithNamesIn;
import static io.cameliceberg.testing.Archives.zstd;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.Deflater;
import org.apache.camel.Exchange;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;
import org.apache.commons.io.input.BrokenInputStream;
import org.junit.jupiter.api.Test;

/** Gzip, zstd and zip around a body. {@link DamagedFilesTest} has the cuts and the random damage. */
class ArchivesTest extends LakeTest {
    private static final String WITH_LETTERS = CREATE + "&" + Lake.LETTERS;

    /** Rows that hardly compress, so that their archive is too large to be checked ahead. */
    private static String noisyRows() {
        Random random = new Random(1);
        byte[] noise = new byte[50_000];
        return IntStream.range(0, 100)
                .mapToObj(id -> {
                    random.nextBytes(noise);
                    return "{\"id\":" + id + ",\"s\":\"" + Base64.getEncoder().encodeToString(noise) + "\"}\n";
                })
                .collect(Collectors.joining());
    }

    private static String row(int id) {
        return "{\"id\":" + id + "}\n";
    }

    /** The first rows keep the columns of their files in the heap, which for 10,000 such files is a gigabyte. */
    @Test
    void takesTheFirstRowsFromFewerFilesIfEachHasManyColumns() {
        String headings = IntStream.range(0, 100).mapToObj(i -> "c" + i).collect(Collectors.joining(",", "", "\n"));
        Object[] entries = new Object[800];
        for (int i = 0; i < entries.length; i += 2) {
            entries[i] = i + ".csv";
            entries[i + 1] = headings + (i < entries.length - 2 ? "1" : "late") + ",".repeat(99);
        }

        lake.write(WITH_LETTERS, zip(entries));

        assertThat(lake.schema("ns.t")).isEqualTo("c0 long");
        assertThat(lake.rows("ns.t")).hasSize(399);
        assertThat(lake.letters).hasSize(1);
    }

    @Test
    void takesNoZipOfDataForAWorkbook() {
        lake.write(CREATE, zip("mimetypes.csv", "id\n1\n"));

        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    /** Gives a byte at a time, and never says that more is coming. */
    private static InputStream slowly(byte[] body) {
        return new FilterInputStream(new ByteArrayInputStream(body)) {
            @Override
            public int read(byte[] bytes, int from, int length) throws IOException {
                return super.read(bytes, from, Math.min(1, length));
            }

            @Override
            public int available() {
                return 0;
            }
        };
    }

    @Test
    void readsEveryMemberAndFrame() {
        byte[] frameWithoutData = {0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 9};

        lake.write(CREATE, slowly(join(gzip(row(1)), gzip(""), gzip("{\"id\""), gzip(":2}"))));
        lake.write(CREATE, slowly(join(frameWithoutData, zstd(row(3)), zstd(row(4)))));
        lake.write(CREATE + "&format=json", List.of(gzip(row(5)), zstd(row(6))));
        lake.write(CREATE + "&rowsPath=items", gzip("{\"items\":[{\"id\":7}]}"));
        lake.write(CREATE, gzip(""));
        lake.write(CREATE, zip());

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L, 4L, 5L, 6L, 7L);
    }

    @Test
    void landsTheEntriesOfAZipInOneCommitEachInItsOwnFormat() {
        byte[] zip = zipWithNamesIn(
                ISO_8859_1,
                "data/",
                "",
                "data/März.CSV",
                "id,name\n1,a\n",
                "data/b.tsv",
                "name\tid\nb\t2\n",
                "data/c",
                "{\"id\":3,\"name\":\"c\"}",
                "d.csv.gz",
                gzip("id;name\n4;d\n"),
                "inner.zip",
                zip("license.csv", "id,name\n5,e\n"),
                "__MACOSX/data/._b.tsv",
                "\0\5\26\7",
                "data/.DS_Store",
                "\0\0\0\1Bud1",
                "_SUCCESS",
                "",
                "ReadMe.txt",
                "Orders, by day\nSee our site, too\n");

        Exchange sent = lake.write(WITH_LETTERS + "&columns=id long", slowly(join(zip, new byte[100])));

        assertThat(lake.rows("ns.t"))
                .containsExactly(
                        "{id=1, name=a}", "{id=2, name=b}", "{id=3, name=c}", "{id=4, name=d}", "{id=5, name=e}");
        assertThat(lake.table("ns.t").snapshots()).hasSize(1);
        assertThat(sent.getMessage().getHeader(IcebergConstants.REJECTED_COUNT)).isEqualTo(0L);
    }

    @Test
    void namesTheEntryOfABadRowOrFile() {
        byte[] zip = zip("a.json", row(1), "in.zip", zip("b.csv", "id\n2\nx\n"), "notes.txt", "one\ntwo\n", "c", "{\n");
        String uri = CREATE + "&columns=id long";

        Exchange failed = lake.send(uri, zip, Map.of(Exchange.FILE_NAME_CONSUMED, "all.zip"));
        assertThat(Lake.failed(failed, TYPE_MISMATCH)).contains("line 3", "entry in.zip/b.csv", "file all.zip");
        assertThat(lake.refuse(
                        WITH_LETTERS, zip("a.json", row(1), "b.gz", Arrays.copyOf(gzip(row(2)), 15)), INVALID_ROW))
                .contains("gzip file is damaged", "entry b.gz");
        assertThat(lake.exists("ns.t")).isFalse();

        lake.write(uri + "&" + Lake.LETTERS, zip);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_MESSAGE))
                .satisfiesExactly(
                        first -> assertThat(first).contains("entry in.zip/b.csv"),
                        second -> assertThat(second).contains("entry notes.txt", "plain text"),
                        third -> assertThat(third).contains("entry c."));
    }

    /** Windows packs large files with Deflate64. A block that is stored is the same in both. */
    @Test
    void readsDeflate64() throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (ZipArchiveOutputStream zip = new ZipArchiveOutputStream(packed)) {
            zip.setLevel(Deflater.NO_COMPRESSION);
            zip.putArchiveEntry(new ZipArchiveEntry("a.json"));
            zip.write(join(row(1)));
            zip.closeArchiveEntry();
        }
        byte[] zip = packed.toByteArray();
        zip[8] = 9;

        lake.write(CREATE, zip);

        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    @Test
    void saysWhyItCannotUnpack() {
        byte[] encrypted = zip("secret.csv", "id\n1\n");
        encrypted[6] |= 1;
        byte[] lzma = zip("a.csv", "id\n1\n");
        lzma[8] = 14;

        assertThat(lake.refuse(WITH_LETTERS, encrypted, INVALID_ROW)).contains("secret.csv is encrypted");
        assertThat(lake.refuse(WITH_LETTERS, lzma, INVALID_ROW)).contains("a.csv", "deflate");
        assertThat(lake.refuse(WITH_LETTERS, gzip(zstd(zip("a", gzip(row(1))))), LIMIT_EXCEEDED))
                .contains("more than 3 deep");
        assertThat(lake.refuse(WITH_LETTERS, zip("report.pdf", "%PDF-"), INVALID_ROW))
                .contains("no data", "report.pdf");
        lake.refuse(WITH_LETTERS, join(gzip(row(1)), row(2)), INVALID_ROW);
        lake.refuse(WITH_LETTERS, join(zstd(row(1)), row(2)), INVALID_ROW);
        lake.refuse(WITH_LETTERS, join(zip("a", row(1)), zip("b", row(2))), INVALID_ROW);
        assertThat(lake.exists("ns.t")).isFalse();

        lake.write(CREATE, gzip(zip("a", zstd(row(1)))));
        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    @Test
    void makesNoLetterOrColumnOfASmallDamagedArchive() {
        lake.write(CREATE, row(0));
        byte[] damaged = gzip("{\"id\":\"x\"}\n{\"ix\":1}\n" + row(1).repeat(100_000));
        damaged[damaged.length - 6]++;

        assertThat(lake.refuse(EVOLVE + "&" + Lake.LETTERS, new ByteArrayInputStream(damaged), INVALID_ROW))
                .contains("gzip file is damaged");

        assertThat(lake.letters).isEmpty();
        assertThat(lake.rows("ns.t")).containsExactly("{id=0}");
    }

    @Test
    void tellsALargeCutArchiveFromASourceThatFails() {
        String rows = noisyRows();
        for (byte[] whole : List.of(gzip(rows), zstd(rows), zip("a.json", rows))) {
            byte[] cut = Arrays.copyOf(whole, whole.length - 100_000);
            InputStream failing = new SequenceInputStream(
                    new ByteArrayInputStream(cut), new BrokenInputStream(() -> new EOFException("connection lost")));

            assertThat(lake.refuse(WITH_LETTERS, cut, INVALID_ROW)).contains("cut short");
            assertThat(lake.refuse(WITH_LETTERS, failing, STORAGE_UNAVAILABLE)).contains("connection lost");
        }
        assertThat(lake.letters).isEmpty();
        assertThat(lake.exists("ns.t")).isFalse();
    }

    /** The archives unpack to 100 GB each. */
    @Test
    void refusesAnEndlessRowAtOnce() {
        Object[] letters =
                Collections.nCopies(10_000, zstd("x".repeat(10 << 20))).toArray();
        Object[] spaces =
                Collections.nCopies(10_000, zstd(" ".repeat(10 << 20))).toArray();
        String limit = "&maxRowBytes=1MiB";
        byte[] json = join(zstd(row(1) + "{\"s\":\""), join(letters));

        assertThat(lake.refuse(CREATE + limit, json, LIMIT_EXCEEDED)).contains("maxRowBytes");
        assertThat(lake.refuse(WITH_LETTERS + limit, json, LIMIT_EXCEEDED)).contains("maxRowBytes");
        lake.refuse(WITH_LETTERS + limit + "&format=csv", join(zstd("s\n"), join(letters)), LIMIT_EXCEEDED);
        lake.refuse(WITH_LETTERS + limit, join(spaces), LIMIT_EXCEEDED);
        lake.refuse(WITH_LETTERS + limit, join(zstd("PAR1\25"), join(letters)), LIMIT_EXCEEDED);
        assertThat(lake.refuse(WITH_LETTERS + limit, join(zstd("a,b\n1,2\n"), join(letters)), INVALID_ROW))
                .contains("format=csv");

        assertThat(lake.letters).isEmpty();
        assertThat(lake.exists("ns.t")).isFalse();
        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void makesALetterOfARowThatIsOnlyTooLarge() {
        String large = "{\"s\":\"" + "x".repeat(5000) + "\"}";

        lake.write(WITH_LETTERS + "&maxRowBytes=1KiB", gzip(row(1) + large + "\n" + row(2)));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
        assertThat(lake.letterBodies()).containsExactly(large);
    }
}
