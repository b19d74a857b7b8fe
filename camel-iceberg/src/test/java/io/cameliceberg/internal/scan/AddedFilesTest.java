package io.cameliceberg.internal.scan;

import static io.cameliceberg.testing.AddedFile.set;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Replies.ids;
import static io.cameliceberg.testing.Replies.rows;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.AddedFile;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Tables;
import io.cameliceberg.testing.Warnings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.parquet.example.data.Group;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The layouts and the bounds of Parquet files that were added to a table. {@link ParquetTypesTest} has their values. */
class AddedFilesTest extends LakeTest {
    private static final String TABLE = "iceberg:ns.t?operation=";
    private static final long JUNE = 1_717_243_200L;

    private Table create(String columns) {
        lake.write(CREATE + "&formatVersion=3&columns=id long, " + columns, json("{'id':0}"));
        return lake.table("ns.t");
    }

    private Exchange read(String options) {
        return lake.send(TABLE + "read&" + options, null);
    }

    private List<String> locations() {
        return Tables.files(lake.table("ns.t")).stream().map(DataFile::location).toList();
    }

    private void assertReadsAndCompactsTo(String... expected) {
        assertThat(rows(read("filter=id > 0")))
                .map(row -> Tables.show(row).replaceAll(", \\w+=null", ""))
                .containsExactly(expected);
        lake.write(TABLE + "compact", null);
        assertThat(locations()).hasSize(1);
        assertThat(lake.rows("ns.t")).hasSize(expected.length + 1).contains(expected);
    }

    @Test
    void readsTheListsAndMapsOfOldWriters() {
        AddedFile file = new AddedFile("""
                required int64 id;
                optional group two (LIST) { repeated int32 array (INTEGER(32,false)); }
                optional group avro (LIST) { repeated group array { required int32 n; } }
                optional group thrift (LIST) { repeated group thrift_tuple { required int32 n; } }
                optional group deep (LIST) { repeated group array (LIST) { repeated int32 array; } }
                repeated int32 bare;
                repeated group proto { optional int32 n; }
                optional group hive (MAP_KEY_VALUE) { repeated group map { required binary k; optional int32 v; } }
                """);
        Group row = file.row().append("id", 1L).append("bare", 1).append("bare", 2);
        row.addGroup("two").append("array", -1).append("array", 2);
        row.addGroup("avro").addGroup("array").append("n", 3);
        row.addGroup("thrift").addGroup("thrift_tuple").append("n", 4);
        row.addGroup("deep").addGroup("array").append("array", 8).append("array", 9);
        row.addGroup("proto").append("n", 5);
        row.addGroup("proto").append("n", 6);
        row.addGroup("hive").addGroup("map").append("k", "a").append("v", 7);
        file.row().append("id", 2L).addGroup("two");
        file.addTo(create("two list<long>, avro list<struct<n int>>, thrift list<struct<n int>>, deep list<list<int>>,"
                + " bare list<int>, proto list<struct<n int>>, hive map<string,int>"));

        assertReadsAndCompactsTo(
                "{id=1, two=[4294967295, 2], avro=[{n=3}], thrift=[{n=4}], deep=[[8, 9]], bare=[1, 2],"
                        + " proto=[{n=5}, {n=6}], hive={a=7}}",
                "{id=2, two=[], bare=[], proto=[]}");
    }

    @Test
    void readsAColumnOfOnlyNullsUnderAnyType() {
        AddedFile file = new AddedFile("""
                required int64 id;
                optional int32 text (UNKNOWN);
                optional int32 place (UNKNOWN);
                optional group tags (LIST) { repeated group list { optional int32 item (UNKNOWN); } }
                """);
        file.row().append("id", 1L).addGroup("tags").addGroup("list");
        file.addTo(create("text string, place struct<n int>, tags list<string>"));

        assertThat(ids(read("filter=text is null and place is null and tags is not null")))
                .containsExactly(1L);
        assertReadsAndCompactsTo("{id=1, tags=[null]}");
    }

    @Test
    void keepsAStructOfWhichTheTableKnowsNoStoredField() {
        AddedFile file = new AddedFile("""
                required int64 id;
                optional group items (LIST) { repeated group list { optional group element { repeated int32 old; } } }
                """);
        Group items = file.row().append("id", 1L).addGroup("items");
        items.addGroup("list").addGroup("element").append("old", 1).append("old", 2);
        items.addGroup("list");
        items.addGroup("list").addGroup("element");
        file.row().append("id", 2L);
        file.addTo(create("items list<struct<n int>>"));

        assertThat(rows(read("filter=id > 0")))
                .hasToString("[{id=1, items=[{n=null}, null, {n=null}]}, {id=2, items=null}]");
    }

    @Test
    void findsColumnsByTheirIdsAndOnlyThoseWithoutByTheirNames() {
        AddedFile file = new AddedFile("""
                required int64 ip = 1;
                optional int32 id (INTEGER(32,false)) = 2;
                optional group tags (LIST) = 3 { repeated group list { optional binary item; } }
                optional binary note;
                """);
        Group row = file.row().append("ip", 1L).append("id", -1).append("note", "n");
        row.addGroup("tags").addGroup("list").append("item", "a");
        file.addTo(create("ip long, tags list<string>, note string"));

        assertReadsAndCompactsTo("{id=1, ip=4294967295, tags=[a], note=n}");
    }

    @Test
    void refusesAFileWithNoIdsInATableWithNoMapping() {
        AddedFile file = new AddedFile("required int64 b; required int64 id;");
        file.row().append("b", 5L).append("id", 1L);
        DataFile added = file.addUnmappedTo(create("b long"));

        assertThat(Lake.failed(read("limit=9"), ErrorCode.UNREADABLE_FILE))
                .contains(added.location(), "schema.name-mapping.default");
    }

    @ParameterizedTest
    @CsvSource({
        "timestamptz, MILLIS, 1000",
        "timestamptz, NANOS, 1000000000",
        "timestamptz_ns, MILLIS, 1000",
        "timestamptz_ns, MICROS, 1000000"
    })
    void isNotMisledByBoundsInTheUnitOfTheFile(String column, String unit, long perSecond) {
        AddedFile file = new AddedFile("required int64 id; optional int64 ts (TIMESTAMP(" + unit + ",true));");
        for (long id = 1; id <= 4; id++) {
            file.row().append("id", id).append("ts", (JUNE + (id - 1) * 86_400) * perSecond);
        }
        file.withBounds().addTo(create("ts " + column));
        lake.table("ns.t").updateSpec().addField(Expressions.day("ts")).commit();
        List<Object> tailed = new CopyOnWriteArrayList<>();
        lake.routes(
                routes -> routes.from("iceberg:ns.t?startFrom=earliest&select=id&filter=ts = '2024-06-02T12:00:00Z'")
                        .process(exchange -> tailed.add(exchange.getIn().getBody())));
        await().untilAsserted(() -> assertThat(tailed.toString()).contains("{id=2}"));

        assertThat(ids(read("filter=ts > '2024-06-03T12:00:00Z'"))).containsExactly(4L);
        assertThat(ids(read("filter=ts <= '2024-06-01T12:00:00Z'"))).containsExactly(1L);
        assertThat(ids(read("filter=ts in ('2024-06-02T12:00:00Z', '2025-01-01T00:00:00Z')")))
                .containsExactly(2L);

        lake.write(TABLE + "upsert&keys=id&orderField=ts", json("{'id':3,'ts':'2024-01-01T00:00:00Z'}"));
        assertThat(ids(read("filter=ts = '2024-06-03T12:00:00Z'"))).containsExactly(3L);
        lake.write(TABLE + "delete&keys=ts", json("{'ts':'2024-06-02T12:00:00Z'}"));
        lake.write(TABLE + "overwrite&allowEmpty=true&filter=ts > '2030-01-01T00:00:00Z'", "[]");
        lake.write(TABLE + "overwrite&allowEmpty=true&filter=ts < '2024-06-02T00:00:00Z'", "[]");
        assertThat(lake.ids("ns.t")).containsExactly(0L, 3L, 4L);
    }

    static Stream<Arguments> otherTypes() {
        return Stream.of(
                arguments("time", "int64 v (TIME(NANOS,true))", 3_600_000_000_000L, "'01:00:00'", "'02:00:00'"),
                arguments("decimal(9,1)", "int32 v (DECIMAL(9,3))", 1500, "1.5", "2"),
                arguments("float", "double v", 1.5, "1.5", "2"),
                arguments("timestamp", "int32 v (DATE)", 19875, "'2024-06-01T00:00:00'", "'2024-06-02T00:00:00'"));
    }

    @ParameterizedTest
    @MethodSource("otherTypes")
    void isNotMisledByBoundsInTheTypeOfTheFile(String column, String stored, Object raw, String value, String more) {
        AddedFile file = new AddedFile("required int64 id; optional " + stored + ";");
        set(file.row().append("id", 1L), "v", raw);
        file.withBounds().addTo(create("v " + column));

        assertThat(ids(read("filter=v = " + value))).containsExactly(1L);
        lake.write(TABLE + "overwrite&allowEmpty=true&filter=v > " + more + " or v < " + value, "[]");
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
        lake.write(TABLE + "delete&keys=v", json("{'v':" + value + "}"));
        assertThat(lake.ids("ns.t")).containsExactly(0L);
    }

    @Test
    void overwritesNoNaNThatTheBoundsOfAFileLeaveOut() {
        Table table = create("x double");
        AddedFile file = new AddedFile("required int64 id = 1; optional double x = 2;").rowsPerGroup(1);
        file.row().append("id", 1L).append("x", 1.0);
        DataFile bounds = file.withBounds().addUnmappedTo(table);
        file.row().append("id", 2L).append("x", Double.NaN);
        DataFile withNaN = file.addUnmappedTo(table);
        // As PyIceberg describes a file: bounds without NaN, and no count of it.
        table.newOverwrite().deleteFile(bounds).deleteFile(withNaN).commit();
        table.newAppend()
                .appendFile(DataFiles.builder(table.spec())
                        .copy(withNaN)
                        .withMetrics(new Metrics(
                                2L,
                                null,
                                withNaN.valueCounts(),
                                bounds.nullValueCounts(),
                                null,
                                bounds.lowerBounds(),
                                bounds.upperBounds()))
                        .build())
                .commit();

        assertThat(ids(read("filter=x > 5"))).containsExactly(2L);
        lake.write(TABLE + "overwrite&allowEmpty=true&filter=x < 5", "[]");
        assertThat(lake.ids("ns.t")).containsExactly(0L, 2L);
    }

    @Test
    void readsNanosecondsAsTheMicrosecondsOfTheirColumnAndKeepsTheirFile() {
        AddedFile file = new AddedFile("required int64 id; optional int64 ts (TIMESTAMP(NANOS,true));");
        file.row().append("id", 1L).append("ts", JUNE * 1_000_000_000 + 1999);
        file.row().append("id", 2L);
        DataFile added = file.addTo(create("ts timestamptz"));
        lake.write(CREATE, json("{'id':3}"));

        assertThat(rows(read("filter=ts = '2024-06-01T12:00:00.000001Z'")))
                .hasToString("[{id=1, ts=2024-06-01T12:00:00.000001Z}]");
        lake.write(TABLE + "compact", null);
        assertThat(lake.refuse(TABLE + "overwrite&allowEmpty=true&filter=id = 2", "[]", ErrorCode.UNREADABLE_FILE))
                .contains(added.location(), "column ts");
        assertThat(locations()).hasSize(2).contains(added.location());
    }

    @Test
    void anUnreadableKeyFailsTheUpsertAndIsNoDeadLetter() {
        AddedFile file = new AddedFile("required int64 id; optional int64 k (INTEGER(64,false));");
        set(file.row().append("id", 1L), "k", -1L);
        DataFile added = file.addTo(create("k long"));

        assertThat(lake.refuse(
                        TABLE + "upsert&keys=k&" + Lake.LETTERS, json("{'id':2,'k':-1}"), ErrorCode.UNREADABLE_FILE))
                .contains(added.location(), "column k");
        assertThat(lake.letters).isEmpty();
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"append&schemaEvolution=true", "replace"})
    void findsANewColumnInAFileThatIsAddedLater(String operation) {
        AddedFile first = new AddedFile("required int64 id;");
        first.row().append("id", 1L);
        first.addTo(create("shop struct<city string>"));
        lake.write(TABLE + operation, json("{'id':2,'note':'a','shop':{'city':'b','zip':1},'items':[{'n':1}]}"));
        AddedFile later = new AddedFile("""
                required int64 id;
                optional binary note;
                optional group shop { optional int64 zip; }
                repeated group items { optional int64 n; }
                """);
        Group row = later.row().append("id", 3L).append("note", "c");
        row.addGroup("shop").append("zip", 4L);
        row.addGroup("items").append("n", 5L);
        later.addUnmappedTo(lake.table("ns.t"));

        assertThat(rows(read("filter=id = 3&select=note, shop.zip, items")))
                .hasToString("[{note=c, shop={zip=4}, items=[{n=5}]}]");
    }

    @Test
    void upsertsIntoAFileThatWasWrittenAnewUnderItsOldName() throws IOException {
        Table table = create("note string");
        AddedFile before = new AddedFile("required int64 id;");
        AddedFile after = new AddedFile("required int64 id;");
        for (long id = 1; id <= 3; id++) {
            before.row().append("id", id);
            after.row().append("id", 4 - id);
        }
        DataFile file = before.addTo(table);
        lake.write(TABLE + "delete&keys=id", json("{'id':9}"));
        DataFile other = after.addTo(table);
        table.newDelete().deleteFile(file).deleteFile(other).commit();
        Files.move(Path.of(other.location()), Path.of(file.location()), StandardCopyOption.REPLACE_EXISTING);
        table.newAppend()
                .appendFile(DataFiles.builder(table.spec())
                        .copy(other)
                        .withPath(file.location())
                        .build())
                .commit();

        lake.write(TABLE + "delete&keys=id", json("{'id':1}"));
        assertThat(lake.ids("ns.t")).containsExactly(0L, 2L, 3L);
    }

    @Test
    void neverRewritesANullInARequiredColumn() {
        lake.write(CREATE + "&columns=id long not null", json("{'id':0}"));
        lake.write(CREATE, json("{'id':1}"));
        AddedFile file = new AddedFile("optional int64 id;");
        file.row();
        DataFile added = file.addTo(lake.table("ns.t"));

        assertThat(lake.refuse(TABLE + "compact", null, ErrorCode.UNREADABLE_FILE))
                .contains(added.location(), "no value for id");
        assertThat(locations()).hasSize(2).contains(added.location());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void callsADamagedFileUnreadableAndNotAnOutage(boolean inFooter) throws IOException {
        AddedFile file = new AddedFile("required int64 id; required binary note;");
        file.row().append("id", 1L).append("note", "marker");
        Path path = Path.of(file.addTo(create("note string")).location());
        byte[] bytes = Files.readAllBytes(path);
        // The last byte of the magic number, or of the text's length.
        bytes[inFooter ? bytes.length - 1 : new String(bytes, ISO_8859_1).indexOf("marker") - 1] = 0x01;
        Files.write(path, bytes);

        assertThat(Lake.failed(read("limit=9"), ErrorCode.UNREADABLE_FILE)).contains(path.toString());
    }

    @Test
    void compactsBesideTheWritesAroundAnUnreadableFile() {
        ManualClock clock = ManualClock.frozen().installIn(lake.camel);
        AddedFile file = new AddedFile("required int64 id; optional int64 k (INTEGER(64,false));");
        set(file.row().append("id", 1L), "k", -1L);
        DataFile added = file.addTo(create("k long"));

        try (Warnings log = new Warnings()) {
            for (int id = 2; id < 16; id++) {
                lake.write(CREATE, json("{'id':" + id + "}"));
            }

            await().conditionEvaluationListener(look -> clock.advance(Duration.ofSeconds(2)))
                    .untilAsserted(
                            () -> assertThat(locations()).hasSizeLessThan(13).contains(added.location()));
            assertThat(log.containing(added.location())).hasSize(1);
        }
        assertThat(lake.ids("ns.t")).hasSize(16).doesNotHaveDuplicates();
    }
}
