package io.cameliceberg.internal.format;

import static io.cameliceberg.error.ErrorCode.INVALID_ROW;
import static io.cameliceberg.error.ErrorCode.LIMIT_EXCEEDED;
import static io.cameliceberg.testing.Archives.gzip;
import static io.cameliceberg.testing.Archives.join;
import static io.cameliceberg.testing.Archives.zip;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.junit.jupiter.api.Test;

/** Avro container files as bodies. {@link DamagedFilesTest} has the cuts and the random damage. */
class AvroFilesTest extends LakeTest {
    static final List<String> CODECS = List.of("null", "deflate", "snappy", "zstandard", "bzip2");
    static final String ID_AND_TEXT = "{'name':'id','type':'long'},{'name':'s','type':'string'}";
    static final byte[] MARKER = join("0123456789abcdef");

    private static final String TYPED = """
            {'name':'id','type':'int'},
            {'name':'total','type':{'type':'bytes','logicalType':'decimal','precision':9,'scale':2}},
            {'name':'ts','type':{'type':'long','logicalType':'timestamp-millis'}},
            {'name':'tags','type':{'type':'array','items':'string'}},
            {'name':'none','type':['null','float']}""";
    private static final String TYPED_ROW = "{'id':2,'total':'\\u0003\\u00b6','ts':1000,'tags':['a'],'none':null}";
    private static final String TYPED_SCHEMA =
            "id int, total decimal(9,2), ts timestamptz, tags list<string>, none float";

    /** Written by Avro's own writer, from rows in its JSON encoding. An empty row ends a block. */
    static byte[] file(String codec, String fields, String... rows) throws IOException {
        Schema schema = new Schema.Parser()
                .parse(("{'type':'record','name':'R','fields':[" + fields + "]}").replace('\'', '"'));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataFileWriter<Object> file = new DataFileWriter<>(new GenericDatumWriter<>())) {
            file.setCodec(CodecFactory.fromString(codec)).setSyncInterval(1 << 20);
            file.create(schema, bytes, MARKER);
            GenericDatumReader<Object> json = new GenericDatumReader<>(schema);
            for (String row : rows) {
                if (row.isEmpty()) {
                    file.sync();
                } else {
                    file.append(json.read(null, DecoderFactory.get().jsonDecoder(schema, row.replace('\'', '"'))));
                }
            }
        }
        return bytes.toByteArray();
    }

    private static byte[] numbers(long... values) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Encoder encoder = EncoderFactory.get().directBinaryEncoder(bytes, null);
        for (long value : values) {
            encoder.writeLong(value);
        }
        return bytes.toByteArray();
    }

    private static byte[] replace(byte[] file, String from, String to) {
        return new String(file, ISO_8859_1).replace(from, to).getBytes(ISO_8859_1);
    }

    @Test
    void takesTheColumnsFromTheFilesSchema() throws IOException {
        byte[] file = file("deflate", TYPED, TYPED_ROW);

        lake.write(CREATE, Files.write(folder.resolve("misnamed.csv"), file));
        lake.write(CREATE + "&format=avro", new ByteArrayInputStream(file));
        lake.write(CREATE, zip("a.avro", file, "b.avro.gz", gzip(file), "empty.avro", file("null", TYPED)));

        assertThat(lake.schema("ns.t")).isEqualTo(TYPED_SCHEMA);
        assertThat(lake.rows("ns.t")).hasSize(4).allMatch(row -> row.contains("total=9.50, ts=1970-01-01T00:00:01Z"));
        assertThat(lake.refuse(CREATE + "&format=avro", "{}", INVALID_ROW)).contains("Leave format unset");
    }

    @Test
    void readsBlocksOfAnySizeInEachCodec() throws IOException {
        List<byte[]> files = new ArrayList<>();
        for (String codec : CODECS) {
            int first = files.size() * 300;
            String[] rows = IntStream.rangeClosed(first, first + 300)
                    .mapToObj(id ->
                            id == first + 300 ? "" : "{'id':" + id + ",'s':'" + (id + "é").repeat(id % 500) + "'}")
                    .toArray(String[]::new);
            files.add(file(codec, ID_AND_TEXT, rows));
        }

        lake.write(CREATE, files);

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 1500)
                        .mapToObj(id -> "{id=" + id + ", s=" + (id + "é").repeat((int) id % 500) + "}")
                        .toList());
    }

    @Test
    void believesNoSizeThatAFileClaims() throws IOException {
        byte[] header = file("null", ID_AND_TEXT);
        String uri = CREATE + "&maxRowBytes=1KiB&" + Lake.LETTERS;

        lake.refuse(uri, join(header, numbers(1, Integer.MAX_VALUE - 9, 7, 0), MARKER), INVALID_ROW);
        lake.refuse(uri, join(header, numbers(Long.MAX_VALUE, 2, 7, 0), MARKER), INVALID_ROW);
        lake.refuse(uri, join(header, numbers(1, 4, 7, 0, 8, 0), MARKER), INVALID_ROW);
        lake.refuse(uri, join(header, numbers(1, 6, 7, Integer.MAX_VALUE - 9), MARKER), INVALID_ROW);
        lake.refuse(uri, join("Obj\1", numbers(1, Integer.MAX_VALUE - 9)), INVALID_ROW);
        lake.refuse(uri, join(file("null", ""), numbers(Long.MAX_VALUE, 0), MARKER), INVALID_ROW);
        byte[] large = file("zstandard", ID_AND_TEXT, "{'id':1,'s':'" + "x".repeat(1 << 20) + "'}");
        assertThat(lake.refuse(uri, large, LIMIT_EXCEEDED)).contains("maxRowBytes");
        assertThat(lake.refuse(uri, replace(large, "zstandard", "lzstrange"), INVALID_ROW))
                .contains("codec lzstrange");

        assertThat(lake.letters).isEmpty();
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void goesOnBehindARowThatDoesNotDecode() throws IOException {
        String tags = ",{'name':'tags','type':{'type':'map','values':['null','double']}}";
        String rest = "','tags':{'a':{'double':1.5},'b':null}}";
        byte[] file = file(
                "null",
                ID_AND_TEXT + tags,
                "{'id':1,'s':'bad" + rest,
                "{'id':2,'s':'" + "x".repeat(2000) + rest,
                "{'id':3,'s':'good" + rest);

        lake.write(CREATE + "&maxRowBytes=1KiB&" + Lake.LETTERS, replace(file, "bad", "bäd"));

        assertThat(lake.ids("ns.t")).containsExactly(3L);
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_CODE)).containsExactly("INVALID_ROW", "LIMIT_EXCEEDED");
    }

    @Test
    void replaysADeadLetterWithItsTypes() throws IOException {
        String options = "&format=avro&deadLetterTable=ns.rejected";
        lake.write(CREATE, file("null", "{'name':'id','type':'int'}", "{'id':1}"));
        lake.write(CREATE + options, file("snappy", TYPED, TYPED_ROW));
        assertThat(lake.rows("ns.t")).containsExactly("{id=1}");

        lake.write(EVOLVE + "&operation=replay&deadLetterTable=ns.rejected", null);

        assertThat(lake.rows("ns.t")).hasSize(2).anyMatch(row -> row.startsWith("{id=2, total=9.50, ts=1970"));
        assertThat(lake.schema("ns.t")).isEqualTo(TYPED_SCHEMA);
        assertThat(lake.rows("ns.rejected")).isEmpty();
    }

    @Test
    void keepsAnExcludedFieldOutOfADeadLetter() throws IOException {
        lake.write(
                CREATE + "&columns=id boolean&exclude=s&" + Lake.LETTERS,
                file("null", ID_AND_TEXT, "{'id':7,'s':'secret'}"));

        assertThat(lake.letterBodies()).containsExactly("{\"id\":7}");
    }

    @Test
    void followsRowsPathInEachRow() throws IOException {
        String items = "{'name':'items','type':{'type':'array','items':{'type':'record','name':'Item','fields':["
                + "{'name':'id','type':'int'}]}}}";

        lake.write(
                CREATE + "&rowsPath=items",
                file("null", items, "{'items':[{'id':1},{'id':2}]}", "{'items':[{'id':3}]}"));

        assertThat(lake.rows("ns.t")).containsExactly("{id=1}", "{id=2}", "{id=3}");
        assertThat(lake.schema("ns.t")).isEqualTo("id int");
    }
}
