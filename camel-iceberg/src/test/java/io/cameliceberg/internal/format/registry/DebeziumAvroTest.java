package io.cameliceberg.internal.format.registry;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.EncoderFactory;
import org.junit.jupiter.api.Test;

/** Change events as Connect's Avro converter writes them. */
class DebeziumAvroTest extends LakeTest {
    private static final String MIRROR = EVOLVE + "&operation=upsert&cdcFormat=debezium";
    private static final Schema KEY = parse("{'type':'record','name':'Key','fields':[{'name':'id','type':'long'}]}");
    private static final Schema ENVELOPE = parse("""
            {'type':'record','name':'Envelope','fields':[
              {'name':'before','default':null,'type':['null',{'type':'record','name':'Value','fields':[
                {'name':'id','type':'long'},
                {'name':'days','type':{'type':'array','items':{'type':'int','connect.name':'io.debezium.time.Date'}}},
                {'name':'seen','type':['null',{'type':'long','connect.name':'io.debezium.time.MicroTimestamp'}]},
                {'name':'total','type':{'type':'bytes','logicalType':'decimal','precision':9,'scale':2,
                  'connect.name':'org.apache.kafka.connect.data.Decimal','connect.parameters':{'scale':'2'}}},
                {'name':'rate','type':{'type':'record','name':'VariableScaleDecimal','namespace':'io.debezium.data',
                  'fields':[{'name':'scale','type':'int'},{'name':'value','type':'bytes'}]}},
                {'name':'ref','default':null,'type':['null',{'type':'string','connect.name':'io.debezium.data.Uuid'}]}
              ]}]},
              {'name':'after','default':null,'type':['null','Value']},
              {'name':'op','type':'string'}]}""");
    private static final String COLUMNS =
            "id long not null, days list<date>, seen timestamp, total decimal(9,2), rate decimal(38,9), ref uuid";
    private static final String SECOND =
            "{id=2, days=[1970-01-02], seen=1970-01-01T00:00:00.000007, total=1.00, rate=0.100000000}";

    private static Schema parse(String schema) {
        return new Schema.Parser().parse(schema.replace('\'', '"'));
    }

    private static GenericRecord event(String op, long id) {
        Schema value = ENVELOPE.getField("after").schema().getTypes().get(1);
        ByteBuffer hundred = ByteBuffer.wrap(new byte[] {100});
        GenericRecord row = new GenericRecordBuilder(value)
                .set("id", id)
                .set("days", List.of(1))
                .set("seen", 7L)
                .set("total", hundred)
                .set(
                        "rate",
                        new GenericRecordBuilder(value.getField("rate").schema())
                                .set("scale", 3)
                                .set("value", hundred)
                                .build())
                .build();
        return new GenericRecordBuilder(ENVELOPE)
                .set("op", op)
                .set(op.equals("d") ? "before" : "after", row)
                .build();
    }

    private static byte[] framed(int id, GenericRecord record) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new GenericDatumWriter<>(record.getSchema())
                .write(record, EncoderFactory.get().directBinaryEncoder(bytes, null));
        return FakeRegistry.frame(id, bytes.toByteArray());
    }

    @Test
    void theLetterOfAnEventWithAnExcludedFieldIsJsonThatLandsLater() throws IOException {
        String shaped = MIRROR + "&keys=key&exclude=total&rename=id as key";
        try (FakeRegistry registry = new FakeRegistry()) {
            int valueId = registry.register("AVRO", ENVELOPE.toString());
            String uri = shaped + "&schemaRegistryUrl=" + registry.url();
            lake.write(uri, framed(valueId, event("c", 1)));
            lake.write(uri + "&orderField=ref&" + Lake.LETTERS, framed(valueId, event("c", 2)));
        }

        assertThat(lake.letterBodies()).singleElement().asString().doesNotContain("total");
        lake.write(shaped, lake.letterBodies().get(0));
        assertThat(lake.schema("ns.t"))
                .isEqualTo("key long not null, days list<date>, seen timestamp, rate decimal(38,9), ref uuid");
        assertThat(lake.rows("ns.t"))
                .contains("{key=2, days=[1970-01-02], seen=1970-01-01T00:00:00.000007, rate=0.100000000}");
    }

    @Test
    void followsRowsPathInARegistryValueAndInAnAvroRecord() throws IOException {
        Schema page = SchemaBuilder.record("Page")
                .fields()
                .name("events")
                .type(Schema.createArray(ENVELOPE))
                .noDefault()
                .endRecord();
        GenericRecord events = new GenericRecordBuilder(page)
                .set("events", List.of(event("c", 1), event("c", 2), event("d", 1)))
                .build();
        String options = "&keys=id&rowsPath=events";
        try (FakeRegistry registry = new FakeRegistry()) {
            byte[] value = framed(registry.register("AVRO", page.toString()), events);
            lake.write(MIRROR + options + "&schemaRegistryUrl=" + registry.url(), value);
        }
        lake.write(MIRROR.replace("ns.t", "ns.u") + options, events);

        for (String table : List.of("ns.t", "ns.u")) {
            assertThat(lake.schema(table)).isEqualTo(COLUMNS);
            assertThat(lake.rows(table)).containsExactly(SECOND);
        }
    }

    @Test
    void decodesKeysAndValuesWithTheRegistry() throws IOException {
        try (FakeRegistry registry = new FakeRegistry()) {
            int keyId = registry.register("AVRO", KEY.toString());
            int valueId = registry.register("AVRO", ENVELOPE.toString());
            byte[] key =
                    framed(keyId, new GenericRecordBuilder(KEY).set("id", 1L).build());

            for (GenericRecord event : new GenericRecord[] {event("c", 1), event("c", 2), event("d", 1)}) {
                Lake.succeeded(lake.send(
                        MIRROR + "&schemaRegistryUrl=" + registry.url(),
                        framed(valueId, event),
                        Map.of("CamelKafkaKey", key)));
            }
        }

        assertThat(lake.schema("ns.t")).isEqualTo(COLUMNS);
        assertThat(lake.rows("ns.t")).containsExactly(SECOND);
    }

    @Test
    void aLogHasTheSameColumnTypesAndNoKey() throws IOException {
        try (FakeRegistry registry = new FakeRegistry()) {
            int valueId = registry.register("AVRO", ENVELOPE.toString());
            for (String op : List.of("d", "c")) {
                lake.write(
                        CREATE + "&cdcFormat=debezium&schemaRegistryUrl=" + registry.url(),
                        framed(valueId, event(op, 2)));
            }
        }

        assertThat(lake.schema("ns.t")).startsWith(COLUMNS.replace(" not null", "") + ", _cdc struct<");
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        SECOND.replace("}", ", _cdc={op=d}}"), SECOND.replace("}", ", _cdc={op=c}}"));
    }

    @Test
    void takesRecordsThatADeserializerHasRead() {
        GenericRecord key = new GenericRecordBuilder(KEY).set("id", 2L).build();

        Lake.succeeded(lake.send(MIRROR, event("c", 2), Map.of("CamelKafkaKey", key)));

        assertThat(lake.schema("ns.t")).isEqualTo(COLUMNS);
        assertThat(lake.rows("ns.t")).containsExactly(SECOND);
    }
}
