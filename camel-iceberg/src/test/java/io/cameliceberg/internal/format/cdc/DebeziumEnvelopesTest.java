package io.cameliceberg.internal.format.cdc;

import static io.cameliceberg.error.ErrorCode.INVALID_ROW;
import static io.cameliceberg.error.ErrorCode.MISSING_VALUE;
import static io.cameliceberg.error.ErrorCode.TYPE_MISMATCH;
import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Change events as Kafka Connect's JSON converter writes them. */
class DebeziumEnvelopesTest extends LakeTest {
    private static final String KEYLESS = EVOLVE + "&operation=upsert&cdcFormat=debezium";
    private static final String MIRROR = KEYLESS + "&keys=id";
    private static final String UNCHANGED = "'__debezium_unavailable_value'";

    /** An event with its schema part, for a table of {@code id} and {@code v}. */
    private static String described(String typeOfV, String payload) {
        String row = "'type':'struct','optional':true,'fields':[{'type':'int64','optional':false,'field':'id'},{"
                + typeOfV + ",'optional':false,'field':'v'}]";
        return "{'schema':{'type':'struct','fields':[{" + row + ",'field':'before'},{" + row
                + ",'field':'after'},{'type':'string','field':'op'}],'name':'shop.t.Envelope'},'payload':" + payload
                + "}";
    }

    private static String insert(String value) {
        return "{'before':null,'after':{'id':1,'v':" + value + "},'op':'c'}";
    }

    private void write(String... events) {
        lake.write(MIRROR, json(String.join("\n", events)));
    }

    @Test
    void passesOverTheTombstonesInADumpOfATopic() {
        write(insert("1"), "{'before':{'id':1},'op':'d'}", "null", "{'after':{'id':2,'v':2},'op':'c'}", "null");

        assertThat(lake.rows("ns.t")).containsExactly("{id=2, v=2}");
    }

    @Test
    void givesEachLogicalTypeItsColumn() {
        String time = "'name':'io.debezium.time.";
        String connect = "'name':'org.apache.kafka.connect.data.";
        String decimal = connect + "Decimal','parameters':{'scale':'2'";
        String[][] cases = {
            {"'type':'int16'", "7", "int", "7"},
            {"'type':'float'", "1.5", "float", "1.5"},
            {"'type':'double'", "2", "double", "2.0"},
            {"'type':'bytes'", "'AQI='", "binary", "0x0102"},
            {time + "Date'", "-1", "date", "1969-12-31"},
            {connect + "Date'", "19000", "date", "2022-01-08"},
            {time + "IsoDate'", "'2022-01-08Z'", "date", "2022-01-08"},
            {time + "Time'", "3723004", "time", "01:02:03.004"},
            {time + "MicroTime'", "3723000004", "time", "01:02:03.000004"},
            {time + "NanoTime'", "3723000004999", "time", "01:02:03.000004"},
            {time + "Timestamp'", "-1", "timestamp", "1969-12-31T23:59:59.999"},
            {connect + "Timestamp'", "1529507596945", "timestamp", "2018-06-20T15:13:16.945"},
            {time + "MicroTimestamp'", "1529507596945104", "timestamp", "2018-06-20T15:13:16.945104"},
            {time + "NanoTimestamp'", "1529507596945104999", "timestamp", "2018-06-20T15:13:16.945104"},
            {time + "IsoTimestamp'", "'2018-06-20T15:13:16Z'", "timestamp", "2018-06-20T15:13:16"},
            {time + "ZonedTimestamp'", "'2018-06-20T15:13:16.5+02:00'", "timestamptz", "2018-06-20T13:13:16.500Z"},
            {"'type':'string'," + time + "ZonedTime'", "'13:13:16Z'", "string", "13:13:16Z"},
            {decimal + ",'connect.decimal.precision':'10'}", "'z8c='", "decimal(10,2)", "-123.45"},
            {decimal + "}", "123.45", "decimal(38,2)", "123.45"},
            {
                "'type':'struct','name':'io.debezium.data.VariableScaleDecimal'",
                "{'scale':12,'value':'MDk='}",
                "decimal(38,12)",
                "0.000000012345"
            },
            {"'type':'string','name':'io.debezium.data.Json'", "'[1, 2]'", "string", "[1, 2]"},
            {"'type':'array','items':{" + time + "Date'}", "[0,null]", "list<date>", "[1970-01-01, null]"},
            {
                "'type':'map','keys':{'type':'string'},'values':{" + time + "Date'}",
                "{'a':1}",
                "map<string,date>",
                "{a=1970-01-02}"
            },
            {"'type':'struct','fields':[{" + time + "Date','field':'d'}]", "{'d':2}", "struct<d date>", "{d=1970-01-03}"
            }
        };
        for (int i = 0; i < cases.length; i++) {
            String[] each = cases[i];
            // The zone is for text without an offset, and must not move these.
            String uri = MIRROR.replace("ns.t", "ns.t" + i) + "&timeZone=Asia/Tokyo";
            lake.write(uri, json(described(each[0], insert(each[1]))));

            assertThat(lake.schema("ns.t" + i)).as(each[0]).isEqualTo("id long not null, v " + each[2]);
            assertThat(lake.rows("ns.t" + i)).as(each[0]).containsExactly("{id=1, v=" + each[3] + "}");
        }
    }

    @Test
    void makesAColumnThatHasNoValueYetAndFollowsTheSchemaWhenItChanges() {
        write(described("'type':'int32'", insert("null")));
        assertThat(lake.schema("ns.t")).isEqualTo("id long not null, v int");

        write(described("'type':'int64'", insert("1")));
        assertThat(lake.schema("ns.t")).isEqualTo("id long not null, v long");
    }

    @Test
    void readsEachEventByItsOwnSchema() {
        write(
                described("'name':'io.debezium.time.Timestamp'", insert("1000")),
                described("'name':'io.debezium.time.MicroTimestamp'", "{'after':{'v':1000,'id':2},'op':'c'}"),
                described("'name':'io.debezium.time.Timestamp'", "{'after':{'id':3,'v':2000},'op':'c'}"));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{id=1, v=1970-01-01T00:00:01}",
                        "{id=2, v=1970-01-01T00:00:00.001}",
                        "{id=3, v=1970-01-01T00:00:02}");
    }

    @ParameterizedTest
    @CsvSource({"MicroTimestamp, 9223372036825200000, infinity, ''", "MicroTime, 86400000000, 24:00:00, &columns=v time"
    })
    void refusesATimeThatItsColumnDoesNotHold(String type, String value, String shown, String options) {
        byte[] event = json(described("'name':'io.debezium.time." + type + "'", insert(value)));

        assertThat(lake.refuse(MIRROR + "&epochUnit=micros" + options, event, TYPE_MISMATCH))
                .contains(shown, "onTypeMismatch=rescue");
    }

    @Test
    void appliesReadsUpdatesKeyChangesAndDeletes() {
        write("{'op':'r','after':{'id':1,'v':'a'}}", "{'op':'r','after':{'id':2,'v':'b'}}");
        write("{'schema':null,'payload':{'op':'c','after':{'id':3,'v':'c'}}}");
        write("{'op':'u','before':{'id':1,'v':'a'},'after':{'id':4,'v':'moved'}}");
        write("{'op':'d','before':{'id':2,'v':null},'after':null}", "{'op':'d','before':{'id':99}}");
        write("{'op':'u','before':null,'after':{'id':3,'v':null}}");

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=3}", "{id=4, v=moved}");
    }

    @Test
    void decodesTheKeyOfTheRowBeforeAnUpdate() {
        String date = "'name':'io.debezium.time.Date'";
        lake.write(KEYLESS + "&keys=v", json(described(date, insert("1"))));
        lake.write(
                KEYLESS + "&keys=v",
                json(described(date, "{'op':'u','before':{'id':1,'v':1},'after':{'id':1,'v':2}}")));

        assertThat(lake.rows("ns.t")).containsExactly("{id=1, v=1970-01-03}");
    }

    @Test
    void truncatesWhatCameBefore() {
        write(insert("'old'"));
        write("{'op':'c','after':{'id':2}}", "{'op':'t','before':null,'after':null}", "{'op':'c','after':{'id':3}}");

        assertThat(lake.ids("ns.t")).containsExactly(3L);
    }

    @Test
    void passesOverEventsThatChangeNoRow() {
        write(insert("'a'"));
        long snapshot = lake.table("ns.t").currentSnapshot().snapshotId();

        write(
                "{'ts_ms':1}",
                "{'schema':{'type':'struct'},'payload':{'ts_ms':1}}",
                "{'schema':null,'payload':null}",
                "{'op':'m','message':{'prefix':'p','content':'AA=='}}",
                "{'status':'BEGIN','id':'571:53195829','event_count':null,'data_collections':null}",
                "{'source':{},'databaseName':'shop','ddl':'DROP TABLE t','tableChanges':[]}");
        write("null");
        Lake.succeeded(lake.send(MIRROR, null, Map.of("CamelKafkaKey", "{\"id\":1}")));

        assertThat(lake.table("ns.t").currentSnapshot().snapshotId()).isEqualTo(snapshot);
    }

    @Test
    void keepsTheValuesThatPostgresDidNotSend() {
        String codes = "__debezium_unavailable_value"
                .chars()
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(","));
        String uri = MIRROR + "&columns=b binary, m map<string,string>, bs list<binary>";
        lake.write(
                uri,
                json("{'op':'c','after':{'id':1,'n':1,'t':'long','b':'AQI=','ts':['x'],'is':[1],'m':{'k':'v'},"
                        + "'bs':['AQ==']}}"));
        String before = lake.rows("ns.t").get(0);
        String bytes = "'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=='";

        lake.write(
                uri,
                json("{'op':'u','after':{'id':1,'n':2,'t':" + UNCHANGED + ",'b':" + bytes + ",'ts':[" + UNCHANGED
                        + "],'is':[" + codes + "],'m':{" + UNCHANGED + ":" + UNCHANGED + "},'bs':[" + bytes + "]}}"));

        assertThat(before).contains("n=1", "t=long");
        assertThat(lake.rows("ns.t")).containsExactly(before.replace("n=1", "n=2"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'id':1,'region':'eu'}",
                "{'schema':{'type':'struct','fields':[]},'payload':{'id':1,'region':'eu'}}"
            })
    void takesTheKeysFromTheRecordsKey(String key) {
        for (String row : new String[] {"'region':'eu','v':1", "'region':'us','v':2", "'region':'eu','v':3"}) {
            Lake.succeeded(lake.send(
                    KEYLESS, json("{'op':'c','after':{'id':1," + row + "}}"), Map.of("CamelKafkaKey", json(key))));
        }

        assertThat(lake.table("ns.t").schema().identifierFieldNames()).containsExactlyInAnyOrder("id", "region");
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, region=eu, v=3}", "{id=1, region=us, v=2}");

        // A truncate has no key.
        lake.write(KEYLESS, json("{'op':'t'}"));
        assertThat(lake.rows("ns.t")).isEmpty();
    }

    @Test
    void refusesWhatIsNoChangeEvent() {
        assertThat(lake.refuse(MIRROR, json("{'id':1,'ts_ms':2}"), INVALID_ROW)).contains("cdcField");
        assertThat(lake.refuse(MIRROR, json("{'op':'x','after':{'id':1}}"), INVALID_ROW))
                .contains("op is \"x\"");
        assertThat(lake.refuse(MIRROR, json("{'op':'u','after':7}"), INVALID_ROW))
                .contains("after does not hold a row");
        assertThat(lake.refuse(MIRROR, json("{'op':'d','before':null}"), INVALID_ROW))
                .contains("before does not hold a row");
        lake.refuse(MIRROR, json("{'op':'c','after':{'id':null,'v':1}}"), MISSING_VALUE);
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void sendsTheWholeEventToTheDeadLetters() {
        write(insert("1"));
        String bad = "{'op':'c','after':{'id':2,'v':'two'},'source':{'lsn':9}}";

        lake.write(MIRROR + "&" + Lake.LETTERS, json(bad + "\n{'op':'c','after':{'id':3,'v':3}}"));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 3L);
        assertThat(lake.letterBodies()).containsExactly(bad.replace('\'', '"'));
    }
}
