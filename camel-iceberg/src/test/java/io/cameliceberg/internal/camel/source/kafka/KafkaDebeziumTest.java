package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** Debezium's events that one partition of a topic cannot apply by itself. */
class KafkaDebeziumTest extends KafkaLakeTest {
    private static final String MIRROR = AT_LEAST_ONCE + "&operation=upsert&cdcFormat=debezium&keys=id&sinkId=s";
    private static final String SAME = "'doc':'__debezium_unavailable_value'";

    private static void send(String topic, String value) {
        BROKER.send(topic, 0, null, value.replace('\'', '"'));
    }

    private void awaitRows(String... rows) {
        soon().untilAsserted(() -> assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder(rows));
    }

    private Throwable awaitError() {
        awaitStopped("in");
        return lake.camel.getRoute("in").getLastError().getException();
    }

    @Test
    void stopsAtAPlaceholderWithNoStoredValueAndPassesItWithDeadLetters() throws Exception {
        lake.routes(routes -> routes.from(kafka()).routeId("in").to(MIRROR));
        send(topic, "{'op':'c','after':{'id':1,'doc':'long'}}");
        awaitCommitted(1, 0);
        send(topic, "{'op':'u','after':{'id':2," + SAME + "}}");
        send(topic, "{'op':'c','after':{'id':3,'doc':'good'}}");

        assertThat(awaitError()).hasMessageStartingWith("MISSING_VALUE");
        assertThat(lake.ids("ns.t")).containsExactly(1L);

        lake.camel.removeRoute("in");
        lake.routes(routes -> routes.from(kafka()).to(MIRROR + "&" + Lake.LETTERS));
        awaitCommitted(3, 0);
        awaitRows("{id=1, doc=long}", "{id=3, doc=good}");
        assertThat(lake.letterBodies()).singleElement().asString().contains("\"id\":2");
    }

    @Test
    void mirrorsATableWithNoKeyAndStopsAtARowThatItLacks() {
        String keyless = MIRROR.replace("&keys=id", "&kafkaMetadata=true");
        lake.routes(routes -> routes.from(kafka()).routeId("in").to(keyless));
        send(topic, "{'op':'c','after':{'id':1}}");
        send(topic, "{'op':'c','after':{'id':1}}");
        send(topic, "{'op':'c','after':{'id':1}}");
        awaitCommitted(3, 0);
        send(topic, "{'op':'u','before':{'id':1},'after':{'id':2}}");
        send(topic, "{'op':'d','before':{'id':1}}");
        awaitCommitted(5, 0);

        send(topic, "{'op':'d','before':{'id':3}}");

        assertThat(awaitError()).hasMessageStartingWith("MISSING_VALUE");
        assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(1L, 2L);
    }

    @Test
    void takesTheValueOfAChangedKeyFromAnotherPartition() {
        lake.routes(routes -> routes.from(kafka()).to(MIRROR));
        send(topic, "{'op':'c','after':{'id':1,'doc':'long'}}");
        awaitCommitted(1, 0);

        try (Producer<String, String> producer = producer(Map.of())) {
            String value = "{'op':'c','after':{'id':2," + SAME + "}}";
            ProducerRecord<String, String> insert = new ProducerRecord<>(topic, 1, null, value.replace('\'', '"'));
            insert.headers().add("__debezium.oldkey", "{\"id\":1}".getBytes(StandardCharsets.UTF_8));
            producer.send(insert);
        }
        awaitCommitted(1, 1);
        send(topic, "{'op':'d','before':{'id':1}}");

        awaitRows("{id=2, doc=long}");
    }

    @Test
    void aLogBesideAMirrorHasEachChangeOnceAfterACrash() throws Exception {
        String log = "iceberg:ns.log?autoCreate=true&batchPeriod=200ms&cdcFormat=debezium&sinkId=log";
        send(topic, "{'op':'c','after':{'id':1,'doc':'long'}}");
        lake.routes(routes -> routes.from(kafka()).routeId("in").to(MIRROR).to(log));
        awaitCommitted(1, 0);
        Map<TopicPartition, OffsetAndMetadata> behind = BROKER.admin()
                .listConsumerGroupOffsets(group)
                .partitionsToOffsetAndMetadata()
                .get();
        send(topic, "{'op':'u','after':{'id':1," + SAME + "}}");
        awaitCommitted(2, 0);
        awaitRows("{id=1, doc=long}");
        lake.camel.getRouteController().stopRoute("in");

        send(topic, "{'op':'d','before':{'id':1}}");
        BROKER.send(topic, 0, "{\"id\":1}", null);
        send(topic, "{'op':'t'}");
        // A crash leaves the group's offset behind the table's.
        soon().untilAsserted(() ->
                BROKER.admin().alterConsumerGroupOffsets(group, behind).all().get());
        lake.routes(routes -> routes.from(kafka()).to(log));

        soon().until(() -> lake.rows("ns.log").contains("{_cdc={op=t}}"));
        assertThat(lake.rows("ns.log"))
                .containsExactlyInAnyOrder(
                        "{id=1, doc=long, _cdc={op=c}}",
                        "{id=1, _cdc={op=u, unavailable=[doc]}}",
                        "{id=1, _cdc={op=d}}",
                        "{_cdc={op=t}}");
    }

    @Test
    void truncatesOnlyFromATopicOfOnePartition() {
        String single = BROKER.createTopic(1);
        lake.routes(routes -> routes.from(kafka(single + "," + topic)).to(MIRROR + "&" + Lake.LETTERS));
        send(single, "{'op':'c','after':{'id':1}}");
        send(single, "{'op':'t'}");
        send(single, "{'op':'c','after':{'id':2}}");
        awaitRows("{id=2}");

        send(topic, "{'op':'t'}");

        awaitCommitted(1, 0);
        assertThat(lake.rows("ns.t")).containsExactly("{id=2}");
        assertThat(lake.letterHeaders("CamelIcebergErrorMessage"))
                .singleElement()
                .asString()
                .contains("INVALID_ROW", "several partitions");
    }
}
