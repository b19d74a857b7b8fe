package io.cameliceberg.internal.format;

import static io.cameliceberg.testing.Archives.gzip;
import static io.cameliceberg.testing.Archives.join;
import static io.cameliceberg.testing.Archives.zip;
import static io.cameliceberg.testing.Archives.zstd;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Damage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A damaged archive or Avro file gives a fault. It never gives another exception, or fewer rows in silence. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DamagedFilesTest {
    private static final int ROUNDS = Integer.getInteger("rounds", 400);
    private static final String FIRST = "{\"id\":1,\"s\":\"one\"}\n".repeat(5);
    private static final String SECOND = "{\"id\":2,\"s\":\"two\"}\n".repeat(5);

    @TempDir
    Path folder;

    /** Empty if the body or one of its rows has a fault. */
    private Optional<List<String>> rows(byte[] body) throws IOException {
        List<String> rows = new ArrayList<>();
        boolean hasFault = false;
        try (RefusedRows refused = new RefusedRows(folder);
                BodyReader reader = new BodyReader(new ReadLimits(1 << 20, 64), any -> any, refused)) {
            reader.readAs(new BodyOptions(BodyOptions.Format.AUTO, BodyOptions.Csv.DEFAULTS, folder));
            reader.open(body);
            for (Row row = reader.next(); row != null; row = reader.next()) {
                if (row.fault() == null) {
                    rows.add(new String(JsonText.of(row.tokens(), Tokens.ROOT), UTF_8));
                } else {
                    hasFault = true;
                    assertThat(row.payload()).isNotNull();
                }
            }
        } catch (BodyFault fault) {
            hasFault = true;
        }
        return hasFault ? Optional.empty() : Optional.of(rows);
    }

    /** Its entries are not compressed, and have their checksums before them. */
    private static byte[] storedZip() throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(packed)) {
            for (byte[] content : List.of(join(FIRST), zip("b.json", SECOND))) {
                CRC32 checksum = new CRC32();
                checksum.update(content);
                ZipEntry entry = new ZipEntry(content.length + ".data");
                entry.setTime(1_700_000_000_000L);
                entry.setMethod(ZipEntry.STORED);
                entry.setSize(content.length);
                entry.setCrc(checksum.getValue());
                zip.putNextEntry(entry);
                zip.write(content);
            }
        }
        return packed.toByteArray();
    }

    /** As zip -0 writes to a pipe: the entry is not compressed, and has its checksum and lengths behind it. */
    private static byte[] pipedZip() {
        byte[] content = join(FIRST, SECOND);
        byte[] deflated = zip("a.json", content);
        int descriptor = new String(deflated, ISO_8859_1).lastIndexOf("PK\7\b");
        byte[] header = Arrays.copyOf(deflated, 30 + "a.json".length());
        header[8] = ZipEntry.STORED;
        byte[] rest = Arrays.copyOfRange(deflated, descriptor, deflated.length);
        System.arraycopy(rest, 12, rest, 8, Integer.BYTES);
        return join(header, content, rest);
    }

    private static byte[] avro(String codec) throws IOException {
        String fields = AvroFilesTest.ID_AND_TEXT + ",{'name':'next','type':['null',{'type':'array','items':'R'}]}";
        String row = "{'id':1,'s':'one','next':{'array':[{'id':2,'s':'two','next':null}]}}";
        return AvroFilesTest.file(codec, fields, row, row, "", row);
    }

    /** The lengths to which the file can be cut with no fault. */
    private List<Integer> unnoticedCuts(byte[] file) throws IOException {
        List<Integer> lengths = new ArrayList<>();
        for (int length = 1; length < file.length; length++) {
            if (rows(Arrays.copyOf(file, length)).isPresent()) {
                lengths.add(length);
            }
        }
        return lengths;
    }

    @Test
    void noticesEveryCutThatDoesNotLeaveAWholeFile() throws IOException {
        assertThat(unnoticedCuts(join(gzip(FIRST), gzip(SECOND)))).containsExactly(gzip(FIRST).length);
        assertThat(unnoticedCuts(join(zstd(FIRST), zstd(SECOND)))).containsExactly(zstd(FIRST).length);
        assertThat(unnoticedCuts(zip("a.json", FIRST, "b.json", SECOND))).isEmpty();
        assertThat(unnoticedCuts(storedZip())).isEmpty();
        assertThat(unnoticedCuts(pipedZip())).isEmpty();
        assertThat(unnoticedCuts(zip())).isEmpty();
        for (String codec : AvroFilesTest.CODECS) {
            byte[] file = avro(codec);
            // Behind the header, and behind the first block.
            assertThat(unnoticedCuts(file))
                    .as(codec)
                    .hasSize(2)
                    .allMatch(length -> new String(file, 0, length, ISO_8859_1).endsWith("0123456789abcdef"));
        }
    }

    @Test
    void givesTheRightRowsOrAFaultForADamagedArchive() throws IOException {
        List<String> right = (FIRST + SECOND).lines().toList();
        Random random = new Random(14);
        for (byte[] file : List.of(
                gzip(FIRST + SECOND),
                zstd(FIRST + SECOND),
                zip("a.json", FIRST, "b.json.gz", gzip(SECOND)),
                storedZip(),
                pipedZip())) {
            assertThat(rows(file)).contains(right);
            for (int round = 0; round < ROUNDS; round++) {
                byte[] damaged = damage(file, random);
                assertThat(rows(damaged).orElse(right)).as("round %d", round).isEqualTo(right);
            }
        }
    }

    /** Most codecs have no checksum, so damage can change a value. */
    @Test
    void givesAllRowsOrAFaultForADamagedAvroFile() throws IOException {
        Random random = new Random(14);
        for (String codec : AvroFilesTest.CODECS) {
            byte[] file = avro(codec);
            for (int round = 0; round < ROUNDS; round++) {
                byte[] damaged = damage(file, random);
                assertThat(rows(damaged).map(List::size).orElse(3))
                        .as("round %d of %s", round, codec)
                        .isEqualTo(3);
            }
        }
    }

    private static byte[] damage(byte[] file, Random random) {
        if (random.nextBoolean()) {
            return Damage.of(file, random);
        }
        byte[] damaged = file.clone();
        damaged[random.nextInt(file.length)] ^= (byte) (1 << random.nextInt(8));
        return damaged;
    }
}
