package io.cameliceberg.internal.format;

import static io.cameliceberg.testing.Lake.LETTERS;
import static io.cameliceberg.testing.Lake.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.objects.JdbcValues;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import io.cameliceberg.testing.Warnings;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The options {@code exclude} and {@code rename}. */
class RowShapeTest extends LakeTest {
    private static final String SHAPE = "&exclude=card, who.mail&rename=ID as order_id, who.city as town";
    private static final String MIRROR = EVOLVE + "&operation=upsert&cdcFormat=debezium" + SHAPE;

    record Who(String city, String mail) {}

    record Order(long id, String card, Who who) {}

    private static String quoted(String text) {
        return text.replace('\'', '"');
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            exclude=card | {'id':1,'card':1,'CARD':2,'c\\u0061rd':3,'o':{'card':4}} | {id=1, o={card=4}}
            exclude=straße, ОПЛАТА | {'id':1,'Straße':1,'оплата':2} | {id=1}
            exclude=l.x&rename=l.y as z | {'l':[[{'x':1,'y':2},null],[{'Y':3}]]} | {l=[[{z=2}, null], [{z=3}]]}
            rename=a as b, b as a | {'a':1,'b':'x'} | {b=1, a=x}
            rename=ID as order_id | {'id':1,'ID':2} | {id=1, order_id=2}
            rename=`a.b` as c, `x y` as `z z` | {'a.b':1,'x y':2} | {c=1, z z=2}
            rename=who as person&exclude=person.mail | {'who':{'mail':1,'n':2}} | {person={n=2}}
            rename=who as person&exclude=who.mail | {'person':{'mail':1,'n':2}} | {person={n=2}}
            exclude=o.p.x&inferDepth=1 | {'o':{'p':{'x':1,'y':2}}} | {o={"p":{"y":2}}}
            exclude=m.x&columns=m map<string,int> | {'m':{'x':1,'y':2}} | {m={y=2}}
            exclude=o.x | {'o':'{\\'x\\':1, \\'y\\':2}','p':'{\\'x\\':1}'} | {o={"y":2}, p={"x":1}}
            exclude=x, l.x | {'_rescued':'{\\'x\\':1,\\'l[0].x\\':2,\\'l[1]\\':{\\'x\\':3},\\'y\\':4}'} | {_rescued={"l[1]":{},"y":4}}
            exclude=x, o.x&columns=id long&strictColumns=true&unknownFields=rescue | {'id':1,'x':1,'o':{'x':2,'y':3}} | {id=1, _rescued={"o":{"y":3}}}
            """)
    void shapesFields(String options, String row, String stored) {
        lake.write(CREATE + "&" + options, json(row));

        assertThat(lake.rows("ns.t")).containsExactly(stored);
    }

    @Test
    void warnsOnceOfTheEntriesThatMatchNothing() {
        String uri = CREATE + "&exclude=card, crad, who.mail, who.mial&rename=ID as n, Idd as m";

        try (Warnings log = new Warnings()) {
            lake.write(uri, json("{'id':1,'card':1,'who':{'a':1}} {'who':{'mail':1}}"));
            lake.write(uri, json("{'id':2}"));

            assertThat(log.containing("of the first rows"))
                    .singleElement()
                    .asString()
                    .contains("ns.t matches exclude=crad or exclude=who.mial or rename=Idd as m.");
        }
    }

    @Test
    void anErrorQuotesNoSurplusCell() {
        Map<String, String> row = MalformedCsvRow.withLostCell(Map.of("id", "1"), List.of("1", "4111"), 1);

        for (Object body : List.of(row, List.of(row, row))) {
            assertThat(lake.refuse(CREATE + SHAPE, body, ErrorCode.INVALID_ROW))
                    .contains("cell 2 has no heading")
                    .doesNotContain("4111");
        }
    }

    @Test
    void shapesMapsPojosAndJsonFromSql() {
        lake.write(
                CREATE + SHAPE + "&columns=who struct<town: string>",
                List.of(
                        new Order(1, "4111", new Who("Oslo", "a@example.com")),
                        Map.of("ID", 2, "card", "4111", "who", Map.of("city", "Rome", "mail", "b@example.com")),
                        Map.of("ID", 3, "who", new JdbcValues.Json(quoted("{'city':'Bern','mail':'c'}")))));

        assertThat(lake.schema("ns.t")).isEqualTo("who struct<town string>, order_id long");
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{who={town=Oslo}, order_id=1}",
                        "{who={town=Rome}, order_id=2}",
                        "{who={town=Bern}, order_id=3}");
    }

    @Test
    void aRenamedFieldOfAnAvroRecordIsStillAString() {
        Schema schema =
                SchemaBuilder.record("r").fields().requiredString("text").endRecord();
        lake.write(CREATE, Map.of("raw", new byte[] {1}));

        lake.write(
                CREATE + "&rename=text as raw",
                new GenericRecordBuilder(schema).set("text", "done").build());

        assertThat(lake.rows("ns.t")).contains("{raw=0x646f6e65}");
    }

    @Test
    void otherOptionsUseTheNewName() {
        lake.write(
                "iceberg:ns.t?autoCreate=true&operation=upsert&rename=ID as k, at as ts, v as seq&keys=k"
                        + "&columns=k int&partitionSpec=day(ts)&orderField=seq",
                json("{'ID':1,'at':'2026-03-01T09:00:00Z','v':2} {'ID':1,'at':'2026-03-02T09:00:00Z','v':1}"));
        lake.write("iceberg:ns.*?autoCreate=true&rename=type as kind&tableField=kind", json("{'type':'routed'}"));

        assertThat(lake.schema("ns.t")).isEqualTo("k int not null, ts timestamptz, seq long");
        assertThat(lake.rows("ns.t")).containsExactly("{k=1, ts=2026-03-01T09:00Z, seq=2}");
        assertThat(lake.rows("ns.routed")).containsExactly("{kind=routed}");
    }

    @Test
    void refusesARowThatHasBothNames() {
        assertThat(lake.refuse(CREATE + SHAPE, json("{'ID':1,'order_id':2}"), ErrorCode.INVALID_ROW))
                .contains("order_id is the second field");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rename=a", "exclude=a b", "rowsPath=a,b", "rename=a as b&exclude=a", "inferDepth=-1"})
    void aBadOptionFailsTheStart(String option) {
        assertThatThrownBy(() -> lake.routes(routes -> routes.from("direct:in").to(CREATE + "&" + option)))
                .hasStackTraceContaining("INVALID_OPTION");
    }

    @Test
    void anOptionThatNeedsAFieldWhichIsGoneFailsTheStart() {
        String upsert = CREATE + SHAPE + "&operation=upsert";

        assertThatThrownBy(() -> lake.send(upsert + "&keys=ID", null))
                .hasStackTraceContaining("keys names ID, but rename has ID as order_id");
        assertThatThrownBy(() -> lake.send(upsert + "&keys=order_id&orderField=card", null))
                .hasStackTraceContaining("orderField names card, but exclude leaves card out");

        lake.write(upsert + "&keys=card&column.card=masked", json("{'card':'4111'}"));
        assertThat(lake.rows("ns.t")).containsExactly("{card=masked}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"list", "jsonLines"})
    void shapesTheSchemaOfRowsFromATable(String outputType) {
        String columns = "ID int not null, card string, who struct<city: date, mail: string>, none decimal(5,2)";
        lake.write(CREATE + "&columns=" + columns, json("{'ID':1,'card':'4111','who':{'mail':'a'}}"));
        lake.routes(routes -> routes.from("direct:copy")
                .to("iceberg:ns.t?operation=read&outputType=" + outputType + "&filter=ID = :#id")
                .to("iceberg:ns.${header.to}?schemaEvolution=true" + SHAPE));

        Lake.succeeded(lake.send("direct:copy", null, Map.of("id", 1, "to", "copy")));
        Lake.succeeded(lake.send("direct:copy", null, Map.of("id", 1, "to", "copy")));
        Lake.succeeded(lake.send("direct:copy", null, Map.of("id", 2, "to", "empty")));

        String shaped = "order_id int not null, who struct<town date>, none decimal(5,2)";
        assertThat(lake.schema("ns.copy")).isEqualTo(shaped);
        assertThat(lake.rows("ns.copy")).containsExactly("{order_id=1, who={}}", "{order_id=1, who={}}");
        assertThat(lake.schema("ns.empty")).isEqualTo(shaped);
    }

    @Test
    void aTableThatIsReplacedWithItsRenamedRowsKeepsItsLayout() {
        lake.write(CREATE + "&operation=upsert&keys=ID&partitionSpec=bucket(2, ID)&sortOrder=ID", json("{'ID':1}"));
        lake.routes(routes -> routes.from("direct:again")
                .to("iceberg:ns.t?operation=read")
                .to("iceberg:ns.t?operation=replace" + SHAPE));

        lake.write("direct:again", null);

        Table table = lake.table("ns.t");
        assertThat(table.schema().identifierFieldNames()).containsExactly("order_id");
        assertThat(table.spec().fields()).hasSize(1);
        assertThat(table.sortOrder().fields()).hasSize(1);
        assertThat(Tables.rows(table)).containsExactly("{order_id=1}");
    }

    @Test
    void shapesTheRowsKeysAndSchemaOfChangeEvents() {
        String schema = "{'type':'struct','fields':[{'field':'after','type':'struct','fields':["
                + "{'field':'ID','type':'int32'},{'field':'card','type':'string'},{'field':'doc','type':'string'},"
                + "{'field':'who','type':'struct','fields':[{'field':'mail','type':'string'},"
                + "{'field':'city','type':'int32','name':'io.debezium.time.Date'}]}]}]}";
        String same = "'__debezium_unavailable_value'";
        for (String event : List.of(
                "{'op':'c','after':{'ID':1,'card':'4111','doc':'long','who':{'mail':'a','city':1}}}",
                "{'op':'c','after':{'ID':2}}",
                "{'op':'c','after':{'ID':3}}",
                "{'op':'u','after':{'ID':1,'card':" + same + ",'doc':" + same + ",'who':{'city':2}}}",
                "{'op':'d','before':{'ID':3}}",
                "{'op':'u','before':{'ID':2},'after':{'ID':4}}",
                "{'op':'c','after':{'ID':5,'doc':" + same + ",'who':{'city':2}}}")) {
            Map<String, Object> headers = event.contains("'ID':5")
                    ? Map.of("__debezium.oldkey", json("{'ID':1}"))
                    : Map.of("CamelKafkaKey", json("{'ID':1}"));
            String body = "{'schema':" + schema + ",'payload':" + event + "}";
            Lake.succeeded(lake.send(MIRROR + ", doc as text", json(body), headers));
        }

        assertThat(lake.schema("ns.t")).isEqualTo("order_id int not null, text string, who struct<town date>");
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{order_id=1, text=long, who={town=1970-01-03}}",
                        "{order_id=4}",
                        "{order_id=5, text=long, who={town=1970-01-03}}");
    }

    @Test
    void aDeadLetterKeepsItsFormAndItsOldNamesButNoExcludedField() {
        String uri = CREATE + SHAPE + "&columns=order_id date&maxRowBytes=1000&" + LETTERS;
        String large = "'pad':'" + "x".repeat(2 << 20) + "'";

        lake.write(
                uri,
                List.of(
                        json("{'ID':'x','card':'4111','who':{'city':'Oslo','mail':'a'}}"),
                        quoted("{'card':'4111', 'ID':'x','who':'{\\'mail\\':1}'}"),
                        Map.of("ID", "x", "card", "4111"),
                        new Order(1, "4111", new Who("Oslo", "a")),
                        json("{ 'ID' : 'x' }"),
                        json("[[{'card':'4111'}]]"),
                        json("{" + large + ",'card':'4111'}"),
                        json("{'card':'4111',}")));

        assertThat(lake.letterBodies())
                .containsExactly(
                        quoted("{'ID':'x','who':{'city':'Oslo'}}"),
                        quoted("{'ID':'x','who':'{}'}"),
                        "{ID=x}",
                        quoted("{'id':1,'who':{'city':'Oslo'}}"),
                        quoted("{ 'ID' : 'x' }"),
                        "[{}]",
                        quoted("{" + large + "}"),
                        quoted("{'card':'4111',}"));
        assertThat(lake.letters.get(2).getIn().getBody()).isInstanceOf(Map.class);
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_MESSAGE)).noneMatch(error -> error.contains("4111"));
    }

    @Test
    void theLettersOfChangeEventsAreEnvelopesWithNoExcludedField() {
        String uri = EVOLVE + "&operation=upsert&cdcFormat=debezium&keys=id&exclude=card, source"
                + "&deadLetterTable=ns.bad";
        lake.write(uri, json("{'op':'c','after':{'id':1,'doc':'long'}}"));

        lake.write(uri, json("""
                {'op':'u','source':{},'before':{'id':'x','card':1},'after':'{\\'id\\':\\'x\\',\\'source\\':2}'}
                {'schema':null,'payload':{'op':'u','after':{'id':2,'card':1,'doc':'__debezium_unavailable_value'}}}
                {'id':3,'card':1}"""));

        assertThat(Tables.records(lake.table("ns.bad")))
                .map(letter ->
                        UTF_8.decode((ByteBuffer) letter.getField("payload")).toString())
                .containsExactlyInAnyOrder(
                        quoted("{'op':'u','source':{},'before':{'id':'x'},'after':'{\\'id\\':\\'x\\'}'}"),
                        quoted("{'schema':null,'payload':{'op':'u','after':{'id':2,"
                                + "'doc':'__debezium_unavailable_value'}}}"),
                        quoted("{'id':3}"));
    }
}
