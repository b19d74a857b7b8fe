package io.cameliceberg.internal.camel.source.kafka;

import static io.cameliceberg.internal.format.registry.FakeRegistry.frame;
import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.node.NullNode;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.TextFormat;
import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.internal.format.registry.FakeRegistry;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Replies;
import io.cameliceberg.testing.Warnings;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.spi.DataFormat;
import org.apache.camel.support.service.ServiceSupport;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.JsonUtil;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kafka records with no value. Each test fills partition 0, and then reads it. */
class TombstoneTest extends KafkaLakeTest {
    private static final String UPSERT = PLAIN + "&operation=upsert&keys=id";
    private static final String LETTERS = "&" + Lake.LETTERS;
    private static final String DESERIALIZERS = "org.apache.kafka.common.serialization.";

    private final Producer<byte[], byte[]> producer = BROKER.producer(
            Map.of("key.serializer", ByteArraySerializer.class, "value.serializer", ByteArraySerializer.class));

    private long sent;

    /** Gives null for every value but JSON objects, as one does that swallows its errors. */
    public static final class LenientDeserializer implements Deserializer<byte[]> {
        @Override
        public byte[] deserialize(String topic, byte[] value) {
            return value == null || value[0] != '{' ? null : value;
        }
    }

    private static final class JsonMaps extends ServiceSupport implements DataFormat {
        @Override
        public void marshal(Exchange exchange, Object body, OutputStream out) throws IOException {
            JsonUtil.mapper().writeValue(out, body);
        }

        @Override
        public Object unmarshal(Exchange exchange, InputStream in) throws IOException {
            return JsonUtil.mapper().readValue(in, Map.class);
        }
    }

    /** Offsets are committed between polls, so short ones make the tests quick. */
    @Override
    String kafka() {
        return super.kafka() + "&pollTimeoutMs=50";
    }

    @AfterEach
    void closeProducer() {
        producer.close();
    }

    private void send(Object key, String value) {
        byte[] bytes = key instanceof String text ? json(text) : (byte[]) key;
        producer.send(new ProducerRecord<>(topic, 0, bytes, value == null ? null : json(value)));
        producer.flush();
        sent++;
    }

    private void sendRows(int count) {
        for (int id = 1; id <= count; id++) {
            send(null, "{'id':" + id + "}");
        }
    }

    private void run(String consumerOptions, String endpoint) {
        lake.routes(routes -> routes.from(kafka() + consumerOptions).to(endpoint));
        awaitCommitted(sent, 0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "&batching=true&maxPollRecords=4",
                "&additionalProperties.iceberg.batching=true&keyDeserializer=" + DESERIALIZERS + "ByteArrayDeserializer"
            })
    void deletesTheRowThatAJsonKeyNames(String options) {
        send("{'KEY':9}", null);
        for (int id = 1; id <= 4; id++) {
            send(null, "{'KEY':" + id + ",'a':'x'}");
        }
        send("{'KEY':1}", null);
        send("{'schema':{'type':'struct','fields':[{'field':'KEY','type':'int64'}]},'payload':{'KEY':2}}", null);
        send("{'key':3,'other':true}", null);
        send("{'KEY':3}", "{'KEY':3,'b':'again'}");
        send("{'KEY':4}", "{'KEY':4,'b':'y'}");

        run(options, UPSERT.replace("upsert", "merge") + "&rename=KEY as id&schemaEvolution=true");

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=3, b=again}", "{id=4, a=x, b=y}");
    }

    @Test
    void takesAPlainKeyByItsSpelling() {
        lake.create("ns.numbers", new Schema(Types.NestedField.required(1, "id", Types.LongType.get())), 2);
        for (String id : "7 8 10 11 1000".split(" ")) {
            send(null, "{'id':'" + id + "'}");
        }
        send("007", null);
        send("1e3", null);
        send("8", null);
        send("'10'", null);
        send("{'schema':{'type':'int64'},'payload':11}", null);

        String options = UPSERT + "&tombstoneKey=id" + LETTERS;
        lake.routes(routes -> routes.from(kafka()).to(options).to(options.replace("ns.t", "ns.numbers")));
        awaitCommitted(sent, 0);

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=7}", "{id=1000}");
        assertThat(lake.ids("ns.numbers")).containsExactly(7L, 1000L);
        assertThat(lake.letterBodies()).containsExactly("007", "1e3");
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_CODE)).containsOnly("TYPE_MISMATCH");
    }

    @Test
    void takesTheNumberOfADeserializerAndNoValueThatItMadeNull() {
        sendRows(2);
        send(ByteBuffer.allocate(Long.BYTES).putLong(1).array(), null);
        send(ByteBuffer.allocate(Long.BYTES).putLong(2).array(), "damaged");

        run(
                "&keyDeserializer=" + DESERIALIZERS + "LongDeserializer&valueDeserializer="
                        + LenientDeserializer.class.getName(),
                UPSERT + "&tombstoneKey=id");

        assertThat(lake.ids("ns.t")).containsExactly(2L);
    }

    @Test
    void decodesKeysWithTheRegistry() throws IOException {
        try (FakeRegistry registry = new FakeRegistry()) {
            String record = "{'type':'record','name':'k','fields':[{'name':'id','type':'long'}]}";
            String object = "{'type':'object','properties':{'id':{'type':'integer'}}}";
            FileDescriptorProto proto = TextFormat.parse(
                    "name: 'default' message_type { name: 'K' field { name: 'id' number: 1 type: TYPE_INT64 } }",
                    FileDescriptorProto.class);
            registry.registerIn(".keys", topic + "-key", 1, record.replace('\'', '"'));
            sendRows(7);
            send(frame(1, new byte[] {2}), null);
            send(frame(registry.register("AVRO", "\"long\""), new byte[] {4}), null);
            send(frame(registry.register("JSON", object.replace('\'', '"')), "{\"id\":3}"), null);
            send(frame(registry.register("JSON", "{\"type\":\"integer\"}"), "4"), null);
            String serialized = Base64.getEncoder().encodeToString(proto.toByteArray());
            send(frame(registry.register("PROTOBUF", serialized), new byte[] {0, 8, 5}), null);
            send(frame(registry.register("AVRO", "\"string\""), new byte[] {2, '6'}), null);
            send(frame(2, new byte[] {14}), null);

            run("", UPSERT + "&tombstoneKey=id&schemaRegistryUrl=" + registry.url() + LETTERS);
        }

        assertThat(lake.letterHeaders(IcebergConstants.ERROR_MESSAGE))
                .singleElement()
                .asString()
                .contains("does not know", "tombstone");
        assertThat(lake.ids("ns.t")).containsExactly(7L);
    }

    @Test
    void refusesAKeyThatNamesNoRowAndKeepsItATombstoneInADeadLetterTopic() {
        String rejected = BROKER.createTopic(1);
        sendRows(1);
        send("1", null);
        send("{'other':1}", null);
        send(null, null);

        run("", UPSERT + "&deadLetterUri=RAW(kafka:" + rejected + "?brokers=" + BROKER.bootstrap() + ")");

        assertThat(lake.ids("ns.t")).containsExactly(1L);
        assertThat(BROKER.readAll(rejected))
                .allSatisfy(letter -> assertThat(letter.headers()
                                .lastHeader("IcebergErrorMessage")
                                .value())
                        .asString()
                        .contains("MISSING_VALUE", "tombstoneKey"))
                .map(ConsumerRecord::key, ConsumerRecord::value)
                .containsExactly(tuple("1", null), tuple("{\"other\":1}", null), tuple(null, null));
    }

    @Test
    void stopsItsPartitionWithoutDeadLetters() {
        sendRows(1);
        send(frame(1, new byte[] {2}), null);
        try (Warnings log = new Warnings()) {
            lake.routes(routes -> routes.from(kafka()).to(UPSERT));

            awaitCommitted(1, 0);
            assertThat(log.containing("stops at offset 1"))
                    .first()
                    .asString()
                    .contains("MISSING_VALUE", "tombstoneKey", "schemaRegistryUrl", "keyDeserializer");
        }
        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    @Test
    void passesTombstonesOverWhereTheyDoNotDelete() {
        send(null, "{'id':1,'op':'c','after':{'id':1}}");
        send("{'id':1}", null);

        lake.routes(routes -> routes.from(kafka())
                .to(UPSERT + "&tombstoneKey=none")
                .to(UPSERT.replace("ns.t", "ns.flat") + "&cdcField=op")
                .to(UPSERT.replace("ns.t", "ns.events") + "&cdcFormat=debezium"));
        awaitCommitted(sent, 0);

        assertThat(lake.tablesOf("ns"))
                .hasSize(3)
                .allMatch(table -> lake.ids("ns." + table).size() == 1);
        assertThatThrownBy(() ->
                        lake.routes(routes -> routes.from("direct:in").to(UPSERT + "&cdcField=op&tombstoneKey=id")))
                .rootCause()
                .hasMessageContainingAll("INVALID_OPTION", "Remove tombstoneKey");
    }

    @Test
    void goesByTheRecordItselfAndNotByWhatStepsMakeOfIt() {
        sendRows(4);
        send("1", null);
        send("2", "{'id':2,'drop':true}");
        send("3", null);

        lake.routes(routes -> {
            routes.from(kafka())
                    .process(exchange -> {
                        Object key = exchange.getIn().getHeader("CamelKafkaKey");
                        if ("2".equals(key)) {
                            exchange.getIn().setBody(null);
                        } else if ("3".equals(key)) {
                            exchange.getIn().setBody(Map.of("id", 30));
                        }
                        exchange.getIn().setHeader("CamelKafkaKey", "4");
                    })
                    .aggregate(routes.constant(1), new IcebergAggregationStrategy())
                    .completionSize(7)
                    .to(UPSERT + "&tombstoneKey=id");
        });
        awaitCommitted(sent, 0);

        assertThat(lake.ids("ns.t")).containsExactly(2L, 3L, 4L, 30L);
    }

    @Test
    void findsItsTableByTopicOrByAFieldOfItsKeyAfterAnUnmarshalStep() {
        send(null, "{'id':1,'kind':'a'}");
        send(null, "{'id':1,'kind':'b'}");
        send("{'id':1,'kind':'a'}", null);
        send("{'id':1,'kind':'missing'}", null);
        send("{'id':1}", null);

        lake.routes(routes -> routes.from(kafka())
                .unmarshal(new JsonMaps(), true)
                .to(UPSERT.replace("ns.t", "topics.${header.CamelKafkaTopic}"))
                .to(UPSERT.replace("ns.t", "ns.*") + "&tableField=kind" + LETTERS));
        awaitCommitted(sent, 0);

        assertThat(lake.ids("topics." + topic)).isEmpty();
        assertThat(lake.tablesOf("ns")).containsExactly("a", "b");
        assertThat(lake.ids("ns.a")).isEmpty();
        assertThat(lake.ids("ns.b")).containsExactly(1L);
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_MESSAGE))
                .singleElement()
                .asString()
                .contains("kind", "tombstone");
    }

    @Test
    void marksARowByTheKeyThatTheEndpointAddsAndCreatesNoTable() {
        String uri = PLAIN + "&schemaEvolution=true&operation=merge&softDeleteField=gone&kafkaMetadata=true"
                + "&keys=_kafka.key&tombstoneKey=_kafka.key";
        send("early", null);
        run("", uri);
        assertThat(lake.exists("ns.t")).isFalse();

        send("a", "{'v':1}");
        send("b", "{'v':2}");
        send("a", null);
        awaitCommitted(sent, 0);

        assertThat(Replies.rows(lake.send("iceberg:ns.t?operation=read&select=v, gone", null)))
                .containsExactlyInAnyOrder(Map.of("v", 1L, "gone", true), Map.of("v", 2L, "gone", false));
    }

    @Test
    void deletesThoughAColumnsExpressionNeedsABody() {
        sendRows(2);
        send("{'id':1}", null);

        run("", UPSERT + "&column.a=${body.length()}&column.b=${mandatoryBodyAs(String)}");

        assertThat(lake.ids("ns.t")).containsExactly(2L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"marshal", "null node", "empty stream", "empty list"})
    void deletesUnlessAStepHasGivenItARow(String step) {
        lake.write(UPSERT, json("{'id':1} {'id':2}"));
        send("{'id':1}", null);

        lake.routes(routes -> {
            RouteDefinition route = routes.from(kafka());
            switch (step) {
                case "marshal" -> route.marshal(new JsonMaps());
                case "null node" -> route.setBody(any -> NullNode.getInstance());
                case "empty stream" -> route.setBody(any -> InputStream.nullInputStream());
                default -> route.setBody(any -> List.of());
            }
            route.to(UPSERT);
        });
        awaitCommitted(sent, 0);

        assertThat(lake.ids("ns.t")).containsExactly(2L);
    }

    @Test
    void replaysItsLetterOnlyAgainstOlderRows() {
        String options = "&kafkaMetadata=true&orderField=_kafka.offset&deadLetterTable=ns.bad";
        sendRows(2);
        send("1", null);
        send("2", null);
        send(null, null);
        send("2", "{'id':2}");
        run("", UPSERT + options);
        assertThat(lake.rows("ns.bad")).hasSize(3).allMatch(letter -> letter.contains("operation=tombstone"));

        lake.write("iceberg:ns.t?operation=replay&tombstoneKey=id&orderField=_kafka.offset&deadLetterTable=ns.bad", "");

        assertThat(lake.ids("ns.t")).containsExactly(2L);
        assertThat(lake.rows("ns.bad")).singleElement().asString().contains("it has no key");
    }
}
