package io.cameliceberg.internal.camel.source.kafka;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.kafka.IcebergKafkaClientFactory;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import io.cameliceberg.testing.Warnings;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.apache.camel.Exchange;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.AggregationStrategies;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.kafka.DefaultKafkaClientFactory;
import org.apache.camel.component.kafka.KafkaComponent;
import org.apache.camel.component.kafka.KafkaHeaderDeserializer;
import org.apache.camel.model.RouteDefinition;
import org.apache.iceberg.data.Record;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A Kafka route with no option for safety is exactly once, and other Kafka routes are left alone. */
class PlainRouteTest extends KafkaLakeTest {
    private static final String STORED = "camel-iceberg.offset.v1.main.";

    /** A user's factory, which keeps the settings of each consumer that it is asked for. */
    private static class OwnFactory extends DefaultKafkaClientFactory {
        final List<Map<Object, Object>> consumers = new CopyOnWriteArrayList<>();

        @Override
        public Consumer<Object, Object> getConsumer(Properties settings) {
            consumers.add(new HashMap<>(settings));
            return new KafkaConsumer<>(settings);
        }
    }

    /** The names under which the table holds offsets. */
    private Set<String> sinkIds() {
        return lake.table("ns.t").properties().keySet().stream()
                .filter(name -> name.startsWith(STORED))
                .map(name -> name.substring(STORED.length(), name.indexOf('.', STORED.length())))
                .collect(Collectors.toSet());
    }

    /** As the Kamelet kafka-source: no property for a factory, latest by default, and every header made text. */
    private String sourceKamelet() {
        KafkaHeaderDeserializer headers = new KafkaHeaderDeserializer();
        headers.setEnabled("true");
        lake.routes(routes -> routes.routeTemplate("topic-source")
                .templateParameter("topic")
                .templateParameter("consumerGroup")
                .templateParameter("autoOffsetReset", "latest")
                .from("kafka:{{topic}}?brokers=" + BROKER.bootstrap()
                        + "&groupId={{consumerGroup}}&autoOffsetReset={{autoOffsetReset}}&autoCommitEnable=true")
                .process(headers)
                .to("kamelet:sink"));
        return "kamelet:topic-source?topic=" + topic + "&consumerGroup=" + group;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"to", "direct", "toD", "recipientList", "threads", "aggregator", "sink Kamelet", "source Kamelet"
            })
    void landsEachRecordOnceAndInBatchesThoughACommitFails(String way) {
        produce(0, 40);
        lake.server().commits().next(Fault.statusBefore(403));
        String from = way.equals("source Kamelet") ? sourceKamelet() : kafka();
        lake.routes(routes -> {
            RouteDefinition route = routes.from(from);
            switch (way) {
                case "direct" -> {
                    route.choice().when(routes.body().isNotNull()).to("direct:write");
                    routes.from("direct:write").to(PLAIN);
                }
                case "toD" -> route.toD(PLAIN);
                case "recipientList" -> route.recipientList(routes.constant(PLAIN));
                case "aggregator" ->
                    route.aggregate(routes.constant(true), new IcebergAggregationStrategy())
                            .completionInterval(100)
                            .to(PLAIN);
                case "threads" -> route.threads(2).to(PLAIN);
                case "sink Kamelet" -> route.to("kamelet:iceberg-sink?table=ns.t&autoCreate=true&batchPeriod=200ms");
                default -> route.to(PLAIN);
            }
        });

        awaitCommittedAfterBackOffs(20, 20);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 40));
        assertThat(lake.table("ns.t").snapshots()).hasSizeLessThan(20);
        assertThat(sinkIds()).containsExactly("default");
    }

    @Test
    void losesNothingInAnOutageOfTheCatalog() {
        produce(0, 2);
        lake.routes(routes -> routes.from(kafka()).to(PLAIN + "&commitRetries=0"));
        awaitCommitted(1, 1);

        try (Warnings warnings = new Warnings()) {
            lake.server().goDown();
            produce(2, 200);
            soon().until(() -> !warnings.containing("stops at offset 1,").isEmpty());
        }
        lake.server().comeBack();

        awaitCommittedAfterBackOffs(100, 100);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 200));
    }

    @Test
    void worksAroundAFactoryThatKnowsHowToConnect() {
        OwnFactory factory = new OwnFactory() {
            @Override
            public Consumer<Object, Object> getConsumer(Properties settings) {
                Properties own = new Properties();
                own.putAll(settings);
                own.put("bootstrap.servers", BROKER.bootstrap());
                own.put("security.protocol", "PLAINTEXT");
                return super.getConsumer(own);
            }
        };
        lake.camel.getRegistry().bind("own", factory);
        produce(0, 10);
        lake.routes(routes -> routes.from(kafka() + "&kafkaClientFactory=#own&securityProtocol=SSL")
                .routeId("in")
                .to(PLAIN));

        awaitCommitted(5, 5);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 10));
        assertThat(sinkIds()).containsExactly("in");
        assertThat(factory.consumers).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void leavesTheSettingsOfARouteThatSharesItsEndpoint(boolean writerFirst) throws Exception {
        OwnFactory factory = new OwnFactory();
        lake.camel.getComponent("kafka", KafkaComponent.class).setKafkaClientFactory(factory);
        lake.routes(routes -> routes.from(kafka()).routeId("other").to("log:other"));
        soon().until(() -> factory.consumers.size() == 1);
        Map<Object, Object> untouched = factory.consumers.remove(0);
        lake.camel.getRouteController().stopRoute("other");

        if (!writerFirst) {
            lake.camel.getRouteController().startRoute("other");
        }
        lake.routes(routes -> routes.from(kafka()).to(PLAIN));
        lake.camel.getRouteController().startRoute("other");

        soon().until(() -> factory.consumers.size() == 2);
        assertThat(factory.consumers).containsOnlyOnce(untouched);
        assertThat(untouched).containsEntry("auto.offset.reset", "latest");
    }

    @Test
    void leavesOtherRoutesAloneWhenOurFactoryIsABean() {
        lake.camel.getRegistry().bind("factory", new IcebergKafkaClientFactory());
        List<Exchange> others = new CopyOnWriteArrayList<>();
        produce(0, 4);
        lake.routes(routes -> {
            routes.from(kafka()).to(PLAIN);
            routes.from(kafka().replace(group, group + "-other") + "&autoOffsetReset=earliest")
                    .process(record -> others.add(record.copy()))
                    .throwException(new IllegalStateException("camel-kafka passes over this"));
        });

        awaitCommitted(2, 2);
        soon().until(() -> others.size() >= 4);
        assertThat(others).map(record -> record.getIn().getBody()).doesNotHaveDuplicates();
        assertThat(others.get(0).getProperties().keySet()).noneMatch(name -> name.contains("Iceberg"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void startsANewGroupWhereTheUserSays(boolean kamelet) {
        produce(0, 4);
        String from = (kamelet ? sourceKamelet() : kafka()) + "&autoOffsetReset=latest";
        lake.routes(routes -> routes.from(from).to(PLAIN));
        awaitCommitted(2, 2);

        produce(4, 6);

        awaitCommitted(3, 3);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(4, 6));
    }

    @Test
    void failsToStartWithoutAGroup() {
        assertThatThrownBy(() -> lake.routes(routes ->
                        routes.from(kafka().replace("&groupId=" + group, "")).to(PLAIN)))
                .hasStackTraceContaining("Set groupId");
    }

    @Test
    void namesTwoEndpointsOnOneTableApartAndAlikeAfterARestart() throws Exception {
        Set<String> names = Set.of();
        for (int run = 1; run <= 2; run++) {
            produce(4L * run - 4, 4L * run);
            List<String> endpoints = List.of(PLAIN + "&column.via=a", PLAIN + "&column.via=b");
            int first = run - 1;
            lake.routes(routes ->
                    routes.from(kafka()).routeId("in").to(endpoints.get(first)).to(endpoints.get(1 - first)));
            awaitCommitted(2L * run, 2L * run);
            lake.camel.getRouteController().stopRoute("in");
            lake.camel.removeRoute("in");
            names = run == 1 ? sinkIds() : names;
        }

        assertThat(lake.rows("ns.t")).hasSize(16).doesNotHaveDuplicates();
        assertThat(sinkIds()).hasSize(2).isEqualTo(names);
    }

    @Test
    void keepsTheRouteIdForAnEndpointThatAsksForExactlyOnce() {
        produce(0, 4);
        lake.routes(routes -> routes.from(kafka()).routeId("in").to(PLAIN).to(PLAIN + "&delivery=exactlyOnce"));

        awaitCommitted(2, 2);
        assertThat(sinkIds()).hasSize(2).contains("in");
    }

    @ParameterizedTest
    @CsvSource({
        "&waitForCommit=true, waitForCommit",
        "&idempotencyKey=${body}, idempotencyKey",
        "aggregator, splits a partition",
        "splitter, between the pieces",
        "properties, dropped",
        "merge, merges"
    })
    void saysOnceWhyARouteIsOnlyAtLeastOnce(String cause, String reason) {
        produce(0, 6);
        try (Warnings log = new Warnings()) {
            lake.routes(routes -> {
                if (cause.startsWith("&")) {
                    routes.from(kafka()).to(CREATE + cause);
                } else if (cause.equals("properties")) {
                    routes.from(kafka()).removeProperties("*").to(CREATE);
                } else if (cause.equals("splitter")) {
                    routes.from(kafka())
                            .split(routes.body().tokenize("\n"))
                            .aggregate(routes.constant(true), new IcebergAggregationStrategy())
                            .completionInterval(100)
                            .to(PLAIN);
                } else if (cause.equals("aggregator")) {
                    routes.from(kafka())
                            .aggregate(routes.body(), new IcebergAggregationStrategy())
                            .completionTimeout(100)
                            .to(PLAIN);
                } else {
                    routes.from(kafka() + "&additionalProperties.iceberg.batching=true")
                            .process(PlainRouteTest::mergeBodies)
                            .to(PLAIN);
                }
            });

            awaitCommittedAfterBackOffs(3, 3);
            assertThat(log.containing("at least once"))
                    .singleElement()
                    .asString()
                    .contains(reason);
        }
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 6));
    }

    @Test
    void saysOnceThatASourceWithoutOffsetsIsAtLeastOnce() {
        lake.routes(routes -> routes.from("seda:orders").to(CREATE));
        try (Warnings log = new Warnings()) {
            lake.send("seda:orders", "{\"id\":0}");
            lake.send("seda:orders", "{\"id\":1}");

            soon().until(() -> lake.ids("ns.t").size() == 2);
            assertThat(log.containing("at least once"))
                    .singleElement()
                    .asString()
                    .contains("idempotencyKey");
        }
    }

    private static void mergeBodies(Exchange list) {
        List<?> members = list.getIn().getBody(List.class);
        list.getIn()
                .setBody(members.stream()
                        .map(member -> ((Exchange) member).getIn().getBody(String.class))
                        .collect(Collectors.joining("\n")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"seda:later", "wireTap", "aggregator", "resequencer"})
    void failsToStartWithAnAsynchronousWay(String way) {
        assertThatThrownBy(() -> lake.routes(routes -> {
                    routes.from("direct:write").to(PLAIN);
                    routes.from("seda:later").to("direct:write");
                    asynchronous(routes, routes.from("direct:hop"), way);
                    routes.from(kafka()).to("direct:hop");
                }))
                .hasStackTraceContaining("INVALID_OPTION")
                .hasStackTraceContaining(way);
    }

    private static void asynchronous(RouteBuilder routes, RouteDefinition route, String way) {
        switch (way) {
            case "wireTap" -> route.wireTap("direct:write");
            case "aggregator" ->
                route.aggregate(routes.constant(true), AggregationStrategies.groupedBody())
                        .completionSize(2)
                        .to("direct:write");
            case "resequencer" -> route.resequence(routes.body()).to("direct:write");
            default -> route.to(way);
        }
    }

    @Test
    void failsToStartWithAQueueToARouteThatIsDefinedLater() {
        assertThatThrownBy(() -> lake.routes(routes -> {
                    routes.from(kafka()).to("seda:later");
                    routes.from("seda:later").to(PLAIN);
                }))
                .hasStackTraceContaining("seda:later");
    }

    @Test
    void takesOverARunningRouteOnceALaterRouteLinksItToATable() {
        lake.routes(routes -> routes.from(kafka() + "&autoOffsetReset=earliest&pollTimeoutMs=100")
                .to("direct:later"));
        lake.routes(routes -> routes.from("direct:later").to(PLAIN));
        produce(0, 4);

        awaitCommitted(2, 2);
        assertThat(sinkIds()).containsExactly("default");
    }

    @ParameterizedTest
    @CsvSource({"direct:write, ''", "seda:later, ''", "seda:later, " + FACTORY})
    void stopsAtTheFirstRecordOnAWayThatShowsOnlyThen(String link, String factory) {
        BROKER.send(topic, 0, null, "{\"id\":0}");
        ProducerTemplate template = lake.camel.createProducerTemplate();
        lake.routes(routes -> {
            routes.from(link).to(PLAIN);
            routes.from(kafka() + "&autoOffsetReset=earliest&pollTimeoutMs=100" + factory)
                    .routeId("in")
                    .process(record -> template.send(link, record));
        });

        awaitStopped("in");
        assertThat(lake.camel.getRoute("in").getLastError().getException())
                .hasMessageContainingAll("INVALID_OPTION", "direct:", "offset 0 of " + topic + "-0");
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void takesOverARouteWithAHiddenWayIfItNamesOurFactory() {
        produce(0, 4);
        ProducerTemplate template = lake.camel.createProducerTemplate();
        lake.routes(routes -> routes.from(kafka() + FACTORY).process(record -> template.send(PLAIN, record)));

        awaitCommitted(2, 2);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 4));
        assertThat(sinkIds()).hasSize(1);
    }

    private void send(byte[] key, byte[] value) {
        try (Producer<byte[], byte[]> producer = BROKER.producer(
                Map.of("key.serializer", ByteArraySerializer.class, "value.serializer", ByteArraySerializer.class))) {
            producer.send(new ProducerRecord<>(topic, 0, 1_772_366_400_000L, key, value));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void replacesNoByteOfAValueOrAKeyAndGivesStepsText(boolean kamelet) {
        byte[] key = {(byte) 0xFF, 1};
        byte[] latin = "{\"id\":1,\"name\":\"é\"}".getBytes(ISO_8859_1);
        send(key, "{\"id\":0,\"name\":\"é\uFFFD\"}".getBytes(UTF_8));
        send(key, latin);
        List<Object> bodies = new CopyOnWriteArrayList<>();
        String from = kamelet ? sourceKamelet() : kafka();
        lake.routes(routes -> routes.from(from)
                .process(record -> bodies.add(record.getIn().getBody()))
                .to(PLAIN + "&kafkaMetadata=true&columns=_kafka.key binary&" + Lake.LETTERS));

        awaitCommitted(2, 0);
        assertThat(bodies.get(0)).isEqualTo("{\"id\":0,\"name\":\"é\uFFFD\"}");
        assertThat(lake.letters).map(letter -> letter.getIn().getBody()).containsExactly((Object) latin);
        assertThat(Tables.records(lake.table("ns.t"))).singleElement().satisfies(row -> {
            Record metadata = (Record) row.getField("_kafka");
            assertThat(metadata.getField("key")).isEqualTo(ByteBuffer.wrap(key));
            assertThat(metadata.getField("timestamp")).hasToString("2026-03-01T12:00Z");
        });
    }

    @Test
    void replacesNoByteOfADeadLetter() {
        String dead = BROKER.createTopic(1);
        byte[] key = {(byte) 0xFF, 1};
        byte[] latin = "{\"name\":\"é\"}".getBytes(ISO_8859_1);
        send(key, latin);
        lake.routes(routes -> routes.from(kafka())
                .to(PLAIN + "&deadLetterUri=RAW(kafka:" + dead + "?brokers=" + BROKER.bootstrap() + ")"));

        awaitCommitted(1, 0);
        try (Consumer<byte[], byte[]> letters = new KafkaConsumer<>(
                Map.of("bootstrap.servers", BROKER.bootstrap(), "auto.offset.reset", "earliest"),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            letters.assign(List.of(new TopicPartition(dead, 0)));
            assertThat(letters.poll(Duration.ofSeconds(30)))
                    .singleElement()
                    .satisfies(letter ->
                            assertThat(List.of(letter.key(), letter.value())).containsExactly(key, latin));
        }
    }
}
