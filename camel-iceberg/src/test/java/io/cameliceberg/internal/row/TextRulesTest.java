package io.cameliceberg.internal.row;

import static io.cameliceberg.error.ErrorCode.TYPE_MISMATCH;
import static io.cameliceberg.testing.Lake.json;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.util.List;
import java.util.Map;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Text that arrives for a column of numbers or bytes, mostly because the source's column has changed its type. */
class TextRulesTest extends LakeTest {
    private static final String UPSERT = EVOLVE + "&operation=upsert&keys=id";
    private static final String MIRROR = UPSERT + "&cdcFormat=debezium";

    private static byte[] event(String typeOfId, String typeOfV, String payload) {
        return json("{'schema':{'type':'struct','fields':[{'field':'after','type':'struct','fields':[{'field':'id',"
                + "'type':" + typeOfId + "},{'field':'v','type':" + typeOfV + "}]}]},'payload':" + payload + "}");
    }

    private void createUnmanaged() {
        lake.create(
                "ns.t",
                new Schema(optional(1, "id", Types.IntegerType.get()), optional(2, "v", Types.BinaryType.get())),
                2);
    }

    @Test
    void refusesTextThatAnInferredColumnWouldChange() {
        lake.write(EVOLVE, json("{'zip':10115,'who':{'phones':[1]}}"));

        for (String text : List.of("01067", "+49", "1e3", "1E3", "-07", "00", "007.0")) {
            assertThat(lake.refuse(EVOLVE, json("{'zip':'" + text + "'}"), TYPE_MISMATCH))
                    .contains("zip", text, "columns");
            lake.refuse(EVOLVE, Map.of("who", Map.of("phones", List.of(text))), TYPE_MISMATCH);
        }
        lake.write(EVOLVE, json("{'zip':'80331'} {'zip':'0'} {'zip':'-7'} {'zip':'0.0'} {'zip':1e3}"));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{zip=10115, who={phones=[1]}}", "{zip=80331}", "{zip=0}", "{zip=-7}", "{zip=0}", "{zip=1000}");
    }

    @Test
    void refusesItAmongTheFirstRowsToo() {
        lake.refuse(EVOLVE, json("{'zip':10115} {'zip':'01067'}"), TYPE_MISMATCH);
        assertThat(lake.exists("ns.t")).isFalse();

        lake.write(EVOLVE + "&onTypeMismatch=rescue", json("{'zip':10115} {'zip':'01067'}"));
        assertThat(lake.rows("ns.t")).containsExactly("{zip=10115}", "{_rescued={\"zip\":\"01067\"}}");
    }

    @Test
    void takesItWhereColumnsDeclaresANumber() {
        String uri = EVOLVE + "&columns=Month int, who.days list<long>, sizes map<int,int>";

        lake.write(uri, json("{'month':'04','who':{'days':['+1','1e1']},'sizes':{'01':'02'}}"));

        assertThat(lake.rows("ns.t")).containsExactly("{Month=4, who={days=[1, 10]}, sizes={1=2}}");
        lake.refuse(EVOLVE + "&columns=month string", json("{'month':'04'}"), TYPE_MISMATCH);
    }

    @Test
    void keepsCodesOutOfDecimalsAndDoublesButTakesAnyFraction() {
        lake.write(EVOLVE, json("{'wide':12345678901234567890123,'real':1.5}"));

        lake.refuse(EVOLVE, json("{'wide':'00420'}"), TYPE_MISMATCH);
        lake.refuse(EVOLVE, json("{'real':'+4930'}"), TYPE_MISMATCH);
        lake.write(EVOLVE, json("{'wide':'1E+2','real':'+01.5e1'}"));

        assertThat(lake.rows("ns.t")).contains("{wide=100, real=15.0}").hasSize(2);
    }

    @Test
    void takesPlainTextInAnotherEnginesTableUntilThatIsManaged() {
        createUnmanaged();
        lake.write(EVOLVE, json("{'id':'007','v':'AQI='}"));

        lake.table("ns.t")
                .updateProperties()
                .set("camel-iceberg.managed", "true")
                .commit();

        lake.refuse(EVOLVE, json("{'id':'008'}"), TYPE_MISMATCH);
        assertThat(lake.rows("ns.t")).containsExactly("{id=7, v=0x0102}");
    }

    @Test
    void doesNotTakeTheKey007ForTheKey7() {
        lake.write(UPSERT, json("{'id':7,'v':'seven'}"));

        lake.refuse(UPSERT, json("{'id':'007','v':'other'}"), TYPE_MISMATCH);
        lake.refuse(UPSERT.replace("upsert", "delete"), Map.of("id", "007"), TYPE_MISMATCH);
        lake.refuse(UPSERT + "&cdcField=op", json("{'id':'007','op':'d'}"), TYPE_MISMATCH);

        assertThat(lake.rows("ns.t")).containsExactly("{id=7, v=seven}");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "{'op':'c','after':{'id':'007'}}",
                "{'op':'d','before':{'id':'007'}}",
                "{'op':'u','before':{'id':'007'},'after':{'id':'8'}}"
            })
    void followsDebeziumsSchemaInAnyTable(String payload) {
        createUnmanaged();
        lake.write(MIRROR, event("'int32'", "'bytes'", "{'op':'c','after':{'id':7,'v':'AQI='}}"));

        lake.refuse(MIRROR, event("'string'", "'bytes'", payload), TYPE_MISMATCH);

        assertThat(lake.rows("ns.t")).containsExactly("{id=7, v=0x0102}");
    }

    @Test
    void storesASchemasStringAsUtf8UnlessColumnsDeclaresBase64() {
        createUnmanaged();

        lake.write(MIRROR, event("'int32'", "'string'", "{'op':'c','after':{'id':1,'v':'done'}}"));
        lake.write(MIRROR, event("'int32'", "'string'", "{'op':'c','after':{'id':2,'v':'é!'}}"));
        lake.write(MIRROR, event("'int32'", "'bytes'", "{'op':'c','after':{'id':3,'v':'done'}}"));
        lake.write(
                MIRROR + "&columns=v binary", event("'int32'", "'string'", "{'op':'c','after':{'id':4,'v':'AQI='}}"));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{id=1, v=0x646f6e65}", "{id=2, v=0xc3a921}", "{id=3, v=0x7689de}", "{id=4, v=0x0102}");
    }

    @Test
    void followsTheSchemaOfARecordInTheBody() {
        createUnmanaged();
        GenericRecordBuilder avro = new GenericRecordBuilder(SchemaBuilder.record("row")
                .fields()
                .requiredString("id")
                .optionalString("v")
                .endRecord());
        org.apache.kafka.connect.data.Schema text = org.apache.kafka.connect.data.Schema.STRING_SCHEMA;
        Struct struct = new Struct(org.apache.kafka.connect.data.SchemaBuilder.struct()
                .field("id", text)
                .field("v", text)
                .build());

        lake.refuse(EVOLVE, avro.set("id", "007").build(), TYPE_MISMATCH);
        lake.refuse(EVOLVE, struct.put("id", "007").put("v", ""), TYPE_MISMATCH);
        Map<String, Object> delete = Map.of("CamelDebeziumOperation", "d", "CamelDebeziumKey", struct);
        Lake.failed(lake.send(MIRROR, null, delete), TYPE_MISMATCH);
        lake.write(EVOLVE, List.of(avro.set("id", "1").set("v", "done").build(), Map.of("id", "02", "v", "done")));
        lake.write(EVOLVE, struct.put("id", "3").put("v", "done"));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder("{id=1, v=0x646f6e65}", "{id=2, v=0x7689de}", "{id=3, v=0x646f6e65}");
    }

    @Test
    void followsAnAvroSchemaThroughAnAggregator() {
        createUnmanaged();
        lake.routes(routes -> routes.from("direct:in")
                .aggregate(routes.constant(true), new IcebergAggregationStrategy())
                .completionSize(1)
                .to(EVOLVE));
        GenericRecordBuilder avro = new GenericRecordBuilder(
                SchemaBuilder.record("row").fields().requiredString("v").endRecord());

        lake.send("direct:in", avro.set("v", "done").build());

        await().untilAsserted(() -> assertThat(lake.rows("ns.t")).containsExactly("{v=0x646f6e65}"));
    }

    @ParameterizedTest
    @CsvSource({
        "MicroTime, 3600000000, 01:00:00",
        "MicroTime, 108000000000, 30:00:00",
        "MicroTime, -500000, -00:00:00.5",
        "MicroTime, -3020399000001, -838:59:59.000001",
        "Time, 86400000, 24:00:00",
        "NanoTime, 90000000000010, 25:00:00.00000001"
    })
    void spellsEveryTimeAlikeInAStringColumn(String type, String units, String text) {
        String time = "'int64','name':'io.debezium.time." + type + "'";

        lake.write(
                MIRROR + "&columns=v string", event("'int32'", time, "{'op':'c','after':{'id':1,'v':" + units + "}}"));

        assertThat(lake.rows("ns.t")).singleElement().asString().isEqualTo("{v=" + text + ", id=1}");
    }
}
