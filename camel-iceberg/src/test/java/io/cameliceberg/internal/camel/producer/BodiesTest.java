package io.cameliceberg.internal.camel.producer;

import static io.cameliceberg.testing.Lake.json;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.util.Utf8;
import org.apache.camel.Exchange;
import org.apache.camel.dataformat.csv.CsvDataFormat;
import org.junit.jupiter.api.Test;

/** Every kind of body gives the same rows. */
class BodiesTest extends LakeTest {
    private static final Instant NOON = Instant.parse("2026-03-01T12:00:00Z");

    record Item(String sku, int qty) {}

    record Order(
            @JsonProperty("order_id") UUID id,
            Instant at,
            Optional<LocalDate> due,
            DayOfWeek day,
            BigDecimal total,
            List<Item> items,
            @JsonIgnore String secret) {}

    public static final class Bean {
        public long getId() {
            return 7;
        }
    }

    @Test
    void readsEveryFormOfBody() throws IOException {
        String saved = "\uFEFF{\"id\":7}\r\n\r\n";
        Path file = Files.writeString(folder.resolve("rows.json"), saved);
        Map<String, Object> map = Map.of("\uFEFFid", 7);
        List<Object> bodies = List.of(
                saved,
                saved.getBytes(UTF_8),
                ByteBuffer.wrap(json("x{'id':7}")).position(1),
                file,
                file.toFile(),
                Files.newInputStream(file),
                new StringReader(saved),
                json("\uFEFF [\n {\n  'id': 7\n }\n]\n"),
                map,
                new Bean(),
                new ObjectMapper().readTree("[{\"id\":7}]"),
                List.of(map),
                List.of(saved).iterator(),
                Stream.of(new Bean()),
                new Object[] {map},
                List.of(lake.exchange(map, Map.of())));

        for (Object body : bodies) {
            Exchange written = lake.write(CREATE, body);
            assertThat(written.getMessage().getBody()).isSameAs(body);
            assertThat(written.getMessage().getHeader(IcebergConstants.ROW_COUNT))
                    .isEqualTo(1L);
        }

        assertThat(lake.rows("ns.t")).hasSize(bodies.size()).containsOnly("{id=7}");
    }

    @Test
    void commitsNothingForABodyWithNoRows() {
        for (Object body : Arrays.asList(null, "", " \r\n", "\uFEFF", "[]", new byte[0], List.of())) {
            Exchange written = Lake.succeeded(lake.send(CREATE, body, Map.of(IcebergConstants.SNAPSHOT_ID, 1L)));
            assertThat(written.getMessage().getHeaders())
                    .containsEntry(IcebergConstants.ROW_COUNT, 0L)
                    .containsEntry(IcebergConstants.TABLE, "ns.t")
                    .doesNotContainKey(IcebergConstants.SNAPSHOT_ID);
        }
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void keepsTheTypesOfJavaValues() {
        Map<String, Object> row = new LinkedHashMap<>();
        row.put("i", NOON);
        row.put("z", NOON.atZone(ZoneId.of("Asia/Tokyo")));
        row.put("old", Date.from(NOON));
        row.put("t", LocalDateTime.of(2026, 3, 1, 12, 0));
        row.put("d", java.sql.Date.valueOf("2026-03-01"));
        row.put("c", LocalTime.NOON);
        row.put("n", new BigDecimal("0.0000000001"));
        row.put("b", new byte[] {1});
        row.put("f", new float[] {0.1f, Float.NaN});

        lake.write(CREATE, row);

        assertThat(lake.schema("ns.t"))
                .isEqualTo(
                        "i timestamptz, z timestamptz, old timestamptz, t timestamp, d date, c time, n decimal(38,10), b binary, f list<double>");
        assertThat(lake.rows("ns.t"))
                .containsExactly(
                        "{i=2026-03-01T12:00Z, z=2026-03-01T12:00Z, old=2026-03-01T12:00Z, t=2026-03-01T12:00, "
                                + "d=2026-03-01, c=12:00, n=0.0000000001, b=0x01, f=[0.1, NaN]}");
    }

    @Test
    void readsRecordsAsJacksonNamesThem() {
        UUID id = new UUID(1, 2);
        lake.write(
                CREATE,
                new Order(
                        id,
                        NOON,
                        Optional.of(LocalDate.EPOCH),
                        DayOfWeek.MONDAY,
                        new BigDecimal("100"),
                        List.of(new Item("x", 2)),
                        "s"));

        assertThat(lake.schema("ns.t"))
                .isEqualTo(
                        "order_id uuid, at timestamptz, due date, day string, total decimal(38,9), items list<struct<sku string, qty long>>");
        assertThat(lake.rows("ns.t"))
                .containsExactly(
                        "{order_id=" + id
                                + ", at=2026-03-01T12:00Z, due=1970-01-01, day=MONDAY, total=100.000000000, items=[{sku=x, qty=2}]}");
    }

    @Test
    void readsAvroRecordsByTheirLogicalTypes() {
        Schema schema = new Schema.Parser().parse("""
                {"type":"record","name":"r","fields":[
                 {"name":"at","type":["null",{"type":"long","logicalType":"timestamp-millis"}]},
                 {"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}},
                 {"name":"days","type":{"type":"array","items":{"type":"int","logicalType":"date"}}},
                 {"name":"m","type":{"type":"map","values":"string"}},
                 {"name":"e","type":{"type":"enum","name":"e","symbols":["A"]}}]}""");
        GenericData.Record row = new GenericData.Record(schema);
        row.put("at", NOON.toEpochMilli());
        row.put("total", ByteBuffer.wrap(new byte[] {1, 0}));
        row.put("days", List.of(1));
        row.put("m", Map.of(new Utf8("k"), new Utf8("v")));
        row.put("e", new GenericData.EnumSymbol(schema.getField("e").schema(), "A"));

        lake.write(CREATE, List.of(row, row));

        assertThat(lake.rows("ns.t"))
                .hasSize(2)
                .containsOnly("{at=2026-03-01T12:00Z, total=2.560000000, days=[1970-01-02], m={k=v}, e=A}");
    }

    @Test
    void copiesATableThroughIcebergRecords() {
        String options = "?autoCreate=true&formatVersion=3&columns=m map<date,fixed[1]>, v variant, t timestamptz_ns";
        lake.write(
                "iceberg:ns.a" + options,
                json(
                        "{'m':{'2026-01-02':'AQ=='},'v':{'a':[1.5,null]},'t':'2026-01-02T03:04:05.000000006Z','s':{'x':1}}"));

        lake.write("iceberg:ns.b" + options, Tables.records(lake.table("ns.a")));

        assertThat(lake.rows("ns.b")).hasSize(1).isEqualTo(lake.rows("ns.a"));
    }

    @Test
    void refusesWhatIsNoRowAndSaysWhy() {
        Map<String, Object> cycle = new HashMap<>();
        cycle.put("self", cycle);

        assertThat(lake.refuse(CREATE, 42, ErrorCode.INVALID_ROW)).contains("must be an object, but this is 42");
        assertThat(lake.refuse(CREATE, json("[{'a':1},null]"), ErrorCode.INVALID_ROW))
                .contains("row 2");
        assertThat(lake.refuse(CREATE, json("[{'a':1}"), ErrorCode.INVALID_ROW)).contains("before its array is closed");
        assertThat(lake.refuse(CREATE, "{\"a\":1}".getBytes(UTF_16), ErrorCode.INVALID_ROW))
                .contains("UTF-16");
        assertThat(lake.refuse(CREATE, "{\"a\":\"été\"}".getBytes(ISO_8859_1), ErrorCode.INVALID_ROW))
                .contains("UTF-8");
        assertThat(lake.refuse(CREATE, "{\"a\":\"\uD83D\"}", ErrorCode.INVALID_ROW))
                .contains("Unicode");
        assertThat(lake.refuse(CREATE, Map.of("a", "\uD83D"), ErrorCode.INVALID_ROW))
                .contains("Unicode");
        assertThat(lake.refuse(CREATE, Map.of("a", new Object()), ErrorCode.INVALID_ROW))
                .contains("java.lang.Object");
        lake.refuse(CREATE, cycle, ErrorCode.LIMIT_EXCEEDED);
        lake.refuse(CREATE + "&maxRowBytes=64", Map.of("a", "x".repeat(64)), ErrorCode.LIMIT_EXCEEDED);
        lake.refuse(CREATE, folder.resolve("missing.json"), ErrorCode.STORAGE_UNAVAILABLE);
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void refusesAStreamThatAnEarlierAttemptHasRead() {
        InputStream stream = new ByteArrayInputStream(json("{'id':1} {'id':2}"));
        Iterator<?> iterator = List.of(Map.of("id", 1), Map.of("id", 2)).iterator();

        for (Object body : List.of(stream, iterator)) {
            lake.refuse("iceberg:ns.t", body, ErrorCode.NO_SUCH_TABLE);
            assertThat(lake.refuse(CREATE + "&" + Lake.LETTERS, body, ErrorCode.INVALID_ROW))
                    .contains("earlier attempt");
        }
        assertThat(lake.letters).isEmpty();
    }

    @Test
    void leavesACachedStreamForTheRestOfTheRoute() {
        lake.routes(routes -> routes.from("direct:in").to(CREATE).to(CREATE).convertBodyTo(String.class));

        Exchange written = lake.write("direct:in", new ByteArrayInputStream(json("{'id':1}")));

        assertThat(written.getMessage().getBody()).isEqualTo("{\"id\":1}");
        assertThat(lake.ids("ns.t")).containsExactly(1L, 1L);
    }

    @Test
    void readsAFileInTheCharsetOfItsEndpoint() throws IOException {
        Path in = folder.resolve("in");
        Inbox.drop(in.resolve("a.json"), "{\"s\":\"été\"}".getBytes(ISO_8859_1));

        lake.routes(routes -> routes.from("file:" + in + "?charset=iso-8859-1&initialDelay=0&move=done")
                .to(CREATE));

        await().until(() -> Files.exists(in.resolve("done/a.json")));
        assertThat(lake.rows("ns.t")).containsExactly("{s=été}");
    }

    @Test
    void refusesACsvRowThatCamelsMapWouldHoldOnlyInPart() {
        lake.routes(routes -> {
            routes.from("direct:in")
                    .unmarshal(new CsvDataFormat().setUseOrderedMaps(true))
                    .to(CREATE);
            routes.from("direct:lazy")
                    .unmarshal(routes.dataFormat()
                            .csv()
                            .useMaps(true)
                            .lazyLoad(true)
                            .end())
                    .to(CREATE + "&deadLetterTable=ns.letters");
        });
        byte[] shifted = "name,town\nAl,Rome\nSmith, Jo,Oslo\n".getBytes(UTF_8);

        assertThat(lake.refuse("direct:in", shifted, ErrorCode.INVALID_ROW)).contains("row 2", "cell 3", "Oslo");
        assertThat(lake.refuse("direct:in", "a,a\n1,2\n".getBytes(UTF_8), ErrorCode.INVALID_ROW))
                .contains("cell 2");
        lake.write("direct:lazy", shifted);

        assertThat(lake.rows("ns.t")).containsExactly("{name=Al, town=Rome}");
        assertThat(Tables.records(lake.table("ns.letters")))
                .map(letter ->
                        UTF_8.decode((ByteBuffer) letter.getField("payload")).toString())
                .containsExactly("[\"Smith\",\" Jo\",\"Oslo\"]");
    }

    @Test
    void loadsASpreadsheetsExport() {
        CsvDataFormat csv =
                new CsvDataFormat().setDelimiter(';').setUseOrderedMaps(true).setAllowMissingColumnNames(true);
        lake.routes(routes -> routes.from("direct:in")
                .unmarshal(csv)
                .to(CREATE + "&columns=`Order Date` date, total decimal(9,2)&dateFormat=dd.MM.yyyy&decimalSeparator=,"
                        + "&groupingSeparator=.&nullValues=N/A&skipEmptyRows=true"));

        lake.write(
                "direct:in",
                "\uFEFF\"Order Date\";Total;\r\n03.04.2026;1.234,56;\r\n;;\r\n04.04.2026;N/A;\r\n".getBytes(UTF_8));

        assertThat(lake.rows("ns.t"))
                .containsExactly("{Order Date=2026-04-03, total=1234.56}", "{Order Date=2026-04-04}");
    }

    @Test
    void takesARowAtEachLimitAndRefusesOnePast() {
        String uri = CREATE + "&maxDepth=3&maxRowBytes=21&columns=a string";
        lake.write(uri, json("{'a':[[1]]}\n{'a':'1234567890123'}\n"));

        lake.refuse(uri, json("{'a':[[[1]]]}"), ErrorCode.LIMIT_EXCEEDED);
        lake.refuse(uri, json("{'a':'12345678901234'}"), ErrorCode.LIMIT_EXCEEDED);
        assertThat(lake.rows("ns.t")).hasSize(2);
    }

    @Test
    void stopsReadingARowAtItsLimit() {
        List<Endless> bodies = new ArrayList<>();
        for (String repeated : List.of("1,", "[", "\"xxxxxxxx\",", " ")) {
            bodies.add(new Endless(repeated));
            lake.refuse(CREATE + "&maxRowBytes=4MiB", bodies.get(bodies.size() - 1), ErrorCode.LIMIT_EXCEEDED);
        }

        assertThat(bodies).allMatch(body -> body.count < 5 << 20);
        assertThat(bodies.get(1).count).isLessThan(64 << 10);
    }

    private static final class Endless extends InputStream {
        private static final String START = "{\"a\":[";
        private final String repeated;
        private long count;

        Endless(String repeated) {
            this.repeated = repeated;
        }

        @Override
        public int read() {
            long at = count++;
            return at < START.length()
                    ? START.charAt((int) at)
                    : repeated.charAt((int) ((at - START.length()) % repeated.length()));
        }
    }
}
