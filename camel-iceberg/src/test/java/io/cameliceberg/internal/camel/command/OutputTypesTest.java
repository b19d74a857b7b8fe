package io.cameliceberg.internal.camel.command;

import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static io.cameliceberg.testing.OpenedFiles.WATCH;
import static io.cameliceberg.testing.Replies.numbered;
import static io.cameliceberg.testing.Replies.range;
import static io.cameliceberg.testing.Replies.rows;
import static io.cameliceberg.testing.Replies.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.OpenedFiles;
import io.cameliceberg.testing.RandomTable;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.camel.StreamCache;
import org.apache.camel.dataformat.csv.CsvDataFormat;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Test;

/** The bodies that a read gives, and the values in them. */
class OutputTypesTest extends LakeTest {
    private static final String READ = "iceberg:ns.t?operation=read&outputType=";
    private static final String EVERY_TYPE = "&formatVersion=3&columns=i int, f float, d double, m decimal(20,10),"
            + " day date, t time, ts timestamp, tz timestamptz, u uuid, b binary, x fixed[2], s struct<at: date>,"
            + " l list<time>, k map<date,int>, v variant";
    private static final String ROW = ("{'i':1,'f':0.1,'d':'NaN','m':0.0000000001,'day':'2026-03-01','t':'12:00:00',"
                    + "'ts':'2026-03-01T12:00:00','tz':'2026-03-01T12:00:00.5Z',"
                    + "'u':'f79c3e09-677c-4bbd-a479-3f349cb785e7','b':'AQID','x':'BAU=','s':{'at':'2026-03-02'},"
                    + "'l':['01:02:00',null],'k':{'2026-03-03':7},'v':{'a':[1,'😀',null,2.5]}}")
            .replace('\'', '"');

    @Test
    void givesValuesOfTheJdkThatJacksonTakesWithNoModule() throws IOException {
        lake.write(CREATE + EVERY_TYPE, ROW);

        Map<String, Object> row = rows(lake.send(READ + "list", null)).get(0);

        assertThat(new ArrayList<>(row.values()))
                .containsExactly(
                        1,
                        0.1f,
                        Double.NaN,
                        new BigDecimal("0.0000000001"),
                        LocalDate.of(2026, 3, 1),
                        LocalTime.NOON,
                        LocalDateTime.of(2026, 3, 1, 12, 0),
                        OffsetDateTime.parse("2026-03-01T12:00:00.5Z"),
                        UUID.fromString("f79c3e09-677c-4bbd-a479-3f349cb785e7"),
                        new byte[] {1, 2, 3},
                        new byte[] {4, 5},
                        Map.of("at", LocalDate.of(2026, 3, 2)),
                        Stream.of(LocalTime.of(1, 2), null).toList(),
                        Map.of(LocalDate.of(2026, 3, 3), 7),
                        Map.of(
                                "a",
                                Stream.of(1L, "😀", null, new BigDecimal("2.5")).toList()));
        ObjectMapper jackson = new ObjectMapper();
        assertThat(jackson.readTree(jackson.writeValueAsString(row))).isEqualTo(jackson.readTree(ROW));
        assertThat(text(lake.send(READ + "jsonLines", null))).isEqualTo(ROW + "\n");
    }

    @Test
    void copiesRandomTablesExactlyThroughEachTypeThatTheWriterTakes() {
        for (int seed = 0; seed < 8; seed++) {
            RandomTable table = new RandomTable(new Random(seed));
            List<Record> rows = Stream.generate(table::row).limit(100).toList();
            String source = "ns.s" + seed;
            lake.create(source, table.schema, 3);
            lake.write("iceberg:" + source, rows);

            for (String type : List.of("list", "iterator", "jsonLines")) {
                String copy = source + type;
                lake.create(copy, table.schema, 3);
                lake.routes(routes -> routes.from("direct:" + copy)
                        .to("iceberg:" + source + "?operation=read&outputType=" + type)
                        .to("iceberg:" + copy));
                lake.write("direct:" + copy, null);

                assertThat(lake.rows(copy))
                        .as(copy)
                        .isEqualTo(rows.stream().map(Tables::show).toList());
            }
        }
    }

    @Test
    void writesCsvThatAParserReadsBack() {
        List<String> texts = List.of("a,b", "say \"hi\"", "two\r\nlines", " padded ", "Łódź 😀", "=1+1", "");
        lake.write(
                CREATE + "&columns=s string, n long",
                texts.stream().map(text -> Map.of("s", text, "n", -1)).toList());
        lake.write(EVOLVE, json("{'tags':['x','y']}"));
        lake.routes(routes -> routes.from("direct:csv")
                .to(READ + "csv&escapeFormulas=false")
                .unmarshal(new CsvDataFormat().setUseMaps(true)));

        assertThat(rows(lake.send("direct:csv", null)))
                .extracting(row -> row.get("s"))
                .startsWith(texts.toArray())
                .hasSize(8);
        assertThat(text(lake.send(READ + "csv&escapeFormulas=false", null)))
                .startsWith("s,n,tags\n\"a,b\",-1,\n")
                .endsWith("=1+1,-1,\n\"\",-1,\n,,\"[\"\"x\"\",\"\"y\"\"]\"\n");
        assertThat(text(lake.send(READ + "csv", null))).contains("\n'=1+1,-1,\n");
        assertThat(text(lake.send(READ + "csv&select=n&filter=n is null", null)))
                .isEqualTo("n\n\"\"\n");
        assertThat(text(lake.send(READ + "csv&filter=false", null))).isEqualTo("s,n,tags\n");
    }

    @Test
    void escapesFormulasOnlyInTextColumns() {
        lake.write(
                CREATE + "&formatVersion=3&columns=s string, raw binary, v variant",
                Map.of("s", "-2+3", "raw", new byte[] {-5}, "v", -4));

        assertThat(text(lake.send(READ + "csv", null))).isEqualTo("s,raw,v\n'-2+3,+w==,-4\n");
    }

    @Test
    void refusesAListPastTheBuffer() {
        lake.write(CREATE, numbered(0, 20_000));
        lake.component.setMaxBufferBytes("1MiB");
        OpenedFiles.reset();

        assertThat(lake.refuse(READ + "list&" + WATCH, null, ErrorCode.LIMIT_EXCEEDED))
                .contains("ns.t", "maxBufferBytes", "outputType=iterator");
        assertThat(OpenedFiles.STILL_OPEN).hasValue(0);
        assertThat(text(lake.send(READ + "jsonLines", null)).lines()).hasSize(20_000);
    }

    @Test
    void readsLazilyAndClosesWithTheExchange() {
        // Iceberg loads a small file whole, and closes it at once.
        lake.write(CREATE + "&compression=uncompressed", numbered(0, 200_000));
        lake.write(CREATE, numbered(0, 1));
        List<Integer> openFiles = new ArrayList<>();
        lake.routes(routes -> routes.from("direct:first")
                .toD(READ + "iterator&" + WATCH)
                .process(exchange -> {
                    openFiles.add(OpenedFiles.DATA.size());
                    assertThat(exchange.getMessage().getBody(Iterator.class).next())
                            .isEqualTo(Map.of("id", 0L));
                    openFiles.add(OpenedFiles.STILL_OPEN.get());
                }));
        lake.routes(routes -> routes.from("direct:byte")
                .to(READ + "jsonLines&" + WATCH)
                .process(exchange -> {
                    assertThat(exchange.getMessage().getBody()).isNotInstanceOf(StreamCache.class);
                    assertThat(exchange.getMessage().getBody(InputStream.class).read())
                            .isEqualTo('{');
                }));
        OpenedFiles.reset();

        Iterator<?> rest = lake.write("direct:first", null).getMessage().getBody(Iterator.class);
        InputStream bytes = lake.write("direct:byte", null).getMessage().getBody(InputStream.class);

        assertThat(openFiles).containsExactly(0, 1);
        assertThat(OpenedFiles.DATA).hasSize(1);
        assertThat(OpenedFiles.STILL_OPEN).hasValue(0);
        assertThatThrownBy(rest::hasNext).hasMessageContaining("closed with their exchange");
        assertThatThrownBy(bytes::readAllBytes).hasMessageContaining("closed with their exchange");
    }

    @Test
    void feedsTheSplitter() {
        lake.write(CREATE, numbered(0, 100));
        List<Object> seen = new ArrayList<>();
        lake.routes(routes -> routes.from("direct:split")
                .to(READ + "iterator")
                .split(routes.body())
                .streaming()
                .process(row -> seen.add(row.getMessage().getBody(Map.class).get("id"))));

        succeeded(lake.send("direct:split", null));

        assertThat(seen).isEqualTo(range(0, 100));
    }

    @Test
    void copiesNothingIfAFileIsLostMidway() throws IOException {
        lake.write(CREATE, numbered(0, 10));
        List<Path> first = lake.parquetFiles();
        lake.write(CREATE, numbered(10, 20));
        Files.delete(lake.parquetFiles().stream()
                .filter(file -> !first.contains(file))
                .findAny()
                .orElseThrow());

        for (String type : List.of("iterator", "jsonLines")) {
            lake.routes(routes -> routes.from("direct:" + type).to(READ + type).to("iceberg:ns.copy?autoCreate=true"));
            Exchange exchange = lake.send("direct:" + type, null);

            assertThat(exchange.getException()).hasMessageStartingWith("STORAGE_UNAVAILABLE");
            assertThat(lake.exists("ns.copy") ? lake.rows("ns.copy") : List.of())
                    .isEmpty();
        }
    }
}
