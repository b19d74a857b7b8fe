package io.cameliceberg.internal.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A body that is not JSON is one failure, however many lines it has. */
class OtherFormatsTest extends LakeTest {
    private static final String URI = CREATE + "&" + Lake.LETTERS;
    private static final String STRAY = "{\"id\":1}\n";

    private void assertRefusedWhole(byte[] body, String format) {
        assertRefusedWhole(body, format, "");
    }

    private void assertRefusedWhole(byte[] body, String format, String options) {
        for (Object form : List.of(body, new ByteArrayInputStream(body))) {
            lake.letters.clear();
            lake.write(URI + options, form);

            assertThat(lake.letters.size()).as("letters for %s", format).isEqualTo(1);
            assertThat(lake.letters.get(0).getIn().getBody()).isEqualTo(body);
            assertThat(lake.letterHeaders(IcebergConstants.ERROR_MESSAGE).get(0))
                    .startsWith("INVALID_ROW")
                    .contains(format);
        }
        assertThat(lake.refuse(CREATE + options, body, ErrorCode.INVALID_ROW)).contains(format);
        assertThat(lake.exists("ns.t")).isFalse();
        assertThat(lake.spillFiles()).isEmpty();
    }

    private void assertRefusedWhole(String body, String format) {
        assertRefusedWhole(body.getBytes(UTF_8), format);
    }

    @Test
    void refusesTextOfAnotherFormatWhole() {
        assertRefusedWhole("<orders>\n<order id='1'/>\n<order id='2'/>\n</orders>\n", "XML");
        assertRefusedWhole("<order id='1'/>", "XML");
        assertRefusedWhole("\uFEFFid;name\r\n" + "1;Zoë\r\n".repeat(300_000), "format=csv");
        assertRefusedWhole("\"id\",\"name\"\n\"1\",\"a\"\n", "format=csv");
        assertRefusedWhole("id\tname\r1\ta\r", "format=csv");
        assertRefusedWhole("\n[INFO] started\n[INFO] stopped\n", "text");
        assertRefusedWhole("1\n2\n3\n", "text");
        assertRefusedWhole(STRAY.repeat(3).getBytes(UTF_16), "UTF-16");
    }

    @Test
    void refusesJsonWholeIfNoRowOfItParses() {
        String row = "{\"pad\":\"" + "x".repeat(10_000) + "\",\"name\":\"Zoë\"}";

        assertRefusedWhole(("[" + row + ",\n" + row + "]").getBytes(ISO_8859_1), "UTF-8");
        assertRefusedWhole("{'id':1}\n{'id':2}\n", "JSON");
        assertRefusedWhole("[[1,2],[3,4]]", "must be an object");
    }

    @Test
    void takesNoRowFromALineThatHappensToParse() throws IOException {
        assertRefusedWhole("<?xml version='1.0'?>\n<a><![CDATA[\n" + STRAY.repeat(9) + "]]></a>", "XML");
        assertRefusedWhole("<a>\n" + STRAY + "</a>", "XML");
        assertRefusedWhole("id,note\n1,plain\n2,\"see\n{}\nabove\"\n", "CSV");
        assertRefusedWhole("started\n".repeat(500) + STRAY, "text");

        assertRefusedWhole("\0".repeat(257) + "ustar\0\n" + STRAY.repeat(100), "tar");

        byte[] noise = new byte[100_000];
        new Random(1).nextBytes(noise);
        System.arraycopy("\n{}\n".getBytes(UTF_8), 0, noise, 500, 4);
        assertRefusedWhole(noise, "binary");

        lake.write(
                "iceberg:ns.source?autoCreate=true&compression=uncompressed",
                IntStream.range(0, 100)
                        .mapToObj(n -> Map.of("text", n + "\n" + STRAY))
                        .toList());
        assertRefusedWhole(Files.readAllBytes(lake.parquetFiles().get(0)), "Parquet", "&format=json");
    }

    @Test
    void landsTheRowsOfJsonThatStartsBadly() {
        lake.write(URI, "3,\"b\":2}\n{\"id\":1}");
        lake.write(URI, "Export of Monday\n---\n\n3 rows\n{\"id\":2}");
        lake.write(URI, "[7, {\"id\":3}]");

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L);
        assertThat(lake.letterBodies()).containsExactly("3,\"b\":2}", "Export of Monday", "---", "3 rows", "7");
    }

    @Test
    void findsARowBehindMegabytesOfBadOnes() {
        String bad = "{\"pad\":\"" + "x".repeat(100_000) + "\",}\n";

        lake.write(URI, new ByteArrayInputStream((bad.repeat(20) + STRAY).getBytes(UTF_8)));

        assertThat(lake.ids("ns.t")).containsExactly(1L);
        assertThat(lake.letters).hasSize(20);
        assertThat(lake.spillFiles()).isEmpty();
    }
}
