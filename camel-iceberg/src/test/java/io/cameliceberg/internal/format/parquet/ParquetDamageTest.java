package io.cameliceberg.internal.format.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.BodyFault;
import io.cameliceberg.testing.AddedFile;
import io.cameliceberg.testing.LakeTest;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.apache.parquet.crypto.FileEncryptionProperties;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.junit.jupiter.api.Test;

/** A damaged Parquet file gets a coded error, and nothing is allocated on its word. */
class ParquetDamageTest extends LakeTest {
    private static final int SEEDS = Integer.getInteger("seeds", 40);
    private static final int TAIL_BYTES = 8;

    private static AddedFile numbers(int rows) {
        AddedFile file = new AddedFile("required int64 id;");
        for (long id = 0; id < rows; id++) {
            file.row().append("id", id);
        }
        return file;
    }

    private static int footerStart(byte[] file) {
        int tail = file.length - TAIL_BYTES;
        return tail - ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).getInt(tail);
    }

    private static byte[] assemble(byte[] pages, byte[] footer) {
        return ByteBuffer.allocate(pages.length + footer.length + TAIL_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(pages)
                .put(footer)
                .putInt(footer.length)
                .put("PAR1".getBytes(StandardCharsets.US_ASCII))
                .array();
    }

    /** A file of three numbers, but with this page in the place of its own, and with a changed footer. */
    private byte[] withPage(PageHeader header, byte[] page, Consumer<ColumnMetaData> change) throws IOException {
        byte[] file = numbers(3).bytes(folder);
        int start = footerStart(file);
        FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(file, start, file.length - start));
        change.accept(footer.getRow_groups().get(0).getColumns().get(0).getMeta_data());
        ByteArrayOutputStream pages = new ByteArrayOutputStream();
        pages.write(file, 0, 4);
        Util.writePageHeader(header, pages);
        pages.write(page);
        ByteArrayOutputStream tail = new ByteArrayOutputStream();
        Util.writeFileMetaData(footer, tail);
        return assemble(pages.toByteArray(), tail.toByteArray());
    }

    private static PageHeader dataPage(Encoding encoding, int size, int stored) {
        return new PageHeader(PageType.DATA_PAGE, size, stored)
                .setData_page_header(new DataPageHeader(3, encoding, Encoding.RLE, Encoding.RLE));
    }

    private static byte[] bytes(int... values) {
        byte[] bytes = new byte[values.length];
        for (int i = 0; i < values.length; i++) {
            bytes[i] = (byte) values[i];
        }
        return bytes;
    }

    @Test
    void readsOrRefusesRandomDamageWithNoOtherException() throws IOException {
        int refused = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            RandomParquet source = new RandomParquet(random, 40, false).withoutChecksums();
            byte[] file = source.file.bytes(folder);
            for (int trial = 0; trial < 60; trial++) {
                byte[] damaged = file.clone();
                for (int flips = 1 + random.nextInt(3); flips > 0; flips--) {
                    int at = random.nextInt(random.nextBoolean() ? file.length : footerStart(file));
                    damaged[at] ^= (byte) (random.nextBoolean() ? 1 << random.nextInt(8) : random.nextInt(256));
                }
                // Without checksums, damage to a value cannot be told. But both ways must then give the same.
                String byTokens = outcome(damaged, source, false);
                assertThat(outcome(damaged, source, true))
                        .as("seed %d, trial %d", seed, trial)
                        .isEqualTo(byTokens);
                refused += byTokens.equals("refused") ? 1 : 0;
            }
        }
        assertThat(refused).isGreaterThan(SEEDS * 10);
    }

    private static String outcome(byte[] file, RandomParquet source, boolean copies) throws IOException {
        try {
            BlockLoad load = new BlockLoad(file, source.schema(), copies);
            return load.faults + " " + load.stored.hashCode();
        } catch (BodyFault fault) {
            assertThat(fault.code()).isIn(ErrorCode.INVALID_ROW, ErrorCode.LIMIT_EXCEEDED);
            return "refused";
        }
    }

    @Test
    void landsNothingOfAFileThatIsCutOrFailsAChecksum() throws IOException {
        lake.write(CREATE, numbers(1).bytes(folder));
        byte[] file = numbers(30_000)
                .with(writer -> writer.withPageRowCountLimit(1000))
                .bytes(folder);
        byte[] flipped = file.clone();
        flipped[200_000] ^= 1;
        byte[] wrongLength = file.clone();
        wrongLength[file.length - 5] = 0x7F;

        assertThat(lake.refuse(CREATE, flipped, ErrorCode.INVALID_ROW)).contains("column id", "checksum");
        assertThat(lake.refuse(CREATE, wrongLength, ErrorCode.INVALID_ROW)).contains("length of its footer");
        for (int length : new int[] {12, 100_000, file.length - 1}) {
            assertThat(lake.refuse(CREATE, new ByteArrayInputStream(file, 0, length), ErrorCode.INVALID_ROW))
                    .contains("cut short");
        }

        assertThat(lake.ids("ns.t")).containsExactly(0L);
        assertThat(lake.parquetFiles()).hasSize(1);
        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void refusesHugeClaimsBeforeAllocating() throws IOException {
        byte[] magic = "PAR1".getBytes(StandardCharsets.US_ASCII);
        byte[] nested = new byte[200_000];
        Arrays.fill(nested, (byte) 0xFC);
        List<byte[]> files = List.of(
                // A schema of 80 million elements, a string of as many bytes, and structs within structs.
                assemble(magic, bytes(0x15, 2, 0x19, 0xFC, 0x80, 0xE8, 0x92, 0x26, 0)),
                assemble(magic, bytes(0x68, 0x80, 0xE8, 0x92, 0x26, 0)),
                assemble(magic, nested),
                withPage(
                        dataPage(Encoding.PLAIN, Integer.MAX_VALUE, 4),
                        new byte[4],
                        column -> column.setCodec(CompressionCodec.ZSTD)),
                withPage(dataPage(Encoding.PLAIN, 24, 1 << 30), new byte[24], column -> {}),
                // Blocks of 128 in four parts, and 80 million values.
                withPage(
                        dataPage(Encoding.DELTA_BINARY_PACKED, 8, 8),
                        bytes(0x80, 1, 4, 0x80, 0xE8, 0x92, 0x26, 0),
                        column -> {}),
                withPage(
                        new PageHeader(PageType.DICTIONARY_PAGE, 8, 8)
                                .setDictionary_page_header(new DictionaryPageHeader(80_000_000, Encoding.PLAIN)),
                        new byte[8],
                        column -> {}));
        RandomParquet any = new RandomParquet(new Random(0), 3, false);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

        for (byte[] file : files) {
            long before = threads.getCurrentThreadAllocatedBytes();
            assertThat(outcome(file, any, false)).isEqualTo("refused");
            assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(20 << 20);
        }
    }

    @Test
    void readsAColumnOfAnUnknownLogicalTypeAsItIsStored() throws IOException {
        AddedFile source = new AddedFile("required binary x (STRING);");
        source.row().append("x", "a");
        byte[] file = source.bytes(folder);
        int start = footerStart(file);
        FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(file, start, file.length - start));
        footer.getSchema().get(1).unsetConverted_type();
        ByteArrayOutputStream known = new ByteArrayOutputStream();
        Util.writeFileMetaData(footer, known);
        // The logical type is a union. Its member 1 is STRING, and it has no member 9.
        String unknown = known.toString(StandardCharsets.ISO_8859_1).replace("xl\u001C", "xl\u009C");

        lake.write(CREATE, assemble(Arrays.copyOf(file, start), unknown.getBytes(StandardCharsets.ISO_8859_1)));

        assertThat(lake.schema("ns.t")).isEqualTo("x binary");
    }

    @Test
    void readsLz4WithAndWithoutHadoopsFrames() throws IOException {
        // One block of 24 bytes, in one part of 26: a token and a length that say "24 literals", and those.
        ByteBuffer page = ByteBuffer.allocate(34).putInt(24).putInt(26).put(bytes(0xF0, 9));
        page.order(ByteOrder.LITTLE_ENDIAN).putLong(4).putLong(5).putLong(6);

        for (byte[] stored : List.of(page.array(), Arrays.copyOfRange(page.array(), 8, 34))) {
            PageHeader header = dataPage(Encoding.PLAIN, 24, stored.length);
            lake.write(CREATE, withPage(header, stored, column -> column.setCodec(CompressionCodec.LZ4)));
        }

        assertThat(lake.ids("ns.t")).containsExactly(4L, 4L, 5L, 5L, 6L, 6L);
    }

    @Test
    void namesACodecOrEncryptionThatItCannotRead() throws IOException {
        byte[] brotli = withPage(
                dataPage(Encoding.PLAIN, 24, 4), new byte[4], column -> column.setCodec(CompressionCodec.BROTLI));
        assertThat(lake.refuse(CREATE, brotli, ErrorCode.INVALID_ROW)).contains("BROTLI", "zstd");

        byte[] key = "0123456789abcdef".getBytes(StandardCharsets.US_ASCII);
        for (FileEncryptionProperties.Builder keys : List.of(
                FileEncryptionProperties.builder(key),
                FileEncryptionProperties.builder(key).withPlaintextFooter())) {
            byte[] file = numbers(3)
                    .with(writer -> writer.withEncryption(keys.build()))
                    .bytes(folder);
            assertThat(lake.refuse(CREATE, file, ErrorCode.INVALID_ROW)).contains("encrypted");
        }
        assertThat(lake.exists("ns.t")).isFalse();
    }
}
