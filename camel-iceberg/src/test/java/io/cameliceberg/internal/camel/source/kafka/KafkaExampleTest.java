package io.cameliceberg.internal.camel.source.kafka;

import static io.cameliceberg.testing.Lake.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.EnglishLocale;
import io.cameliceberg.testing.KafkaBroker;
import io.cameliceberg.testing.LakeTest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.camel.main.Main;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Runs the routes of {@code examples/routes} that need Kafka. It is here because the broker is. */
@ExtendWith(EnglishLocale.class)
class KafkaExampleTest extends LakeTest {
    private final KafkaBroker kafka = KafkaBroker.shared();
    private final String topic = kafka.createTopic(2);
    private final String rejected = kafka.createTopic(topic + "-rejected", 1, Map.of());

    @Test
    void landsGoodRecordsOnceAndSendsBadOnesToATopicWithTheirReason() throws Exception {
        kafka.send(topic, 0, "a", "{\"id\":1}");
        kafka.send(topic, 1, "b", "{\"id\":");
        kafka.send(topic, 1, "c", "{\"id\":2}");
        runUntil(Map.of(0, 1L, 1, 2L));

        assertThat(lake.ids("shop.orders")).containsExactly(1L, 2L);
        assertThat(kafka.readAll(rejected)).singleElement().satisfies(letter -> {
            assertThat(letter.key()).isEqualTo("b");
            assertThat(letter.value()).isEqualTo("{\"id\":");
            assertThat(letter.headers().lastHeader("reason").value())
                    .asString(UTF_8)
                    .startsWith("INVALID_ROW: ");
        });

        // Only the offsets in the table can now keep the first rows from landing again.
        kafka.admin().deleteConsumerGroups(List.of(topic)).all().get();
        kafka.send(topic, 0, "d", "{\"id\":3}");
        runUntil(Map.of(0, 2L, 1, 2L));

        assertThat(lake.ids("shop.orders")).containsExactly(1L, 2L, 3L);
    }

    @Test
    void sendsEachRowsChangesInOrderToOnePartitionAndGoesOnAfterARestart() {
        String orders = "iceberg:bronze.orders?autoCreate=true&keys=id&operation=";
        lake.write(orders + "upsert", json("{'id':1,'status':'new'} {'id':2,'status':'new'}"));
        sendChangesUntil(2);
        lake.write(orders + "upsert", json("{'id':1,'status':'paid'}"));
        lake.write(orders + "delete", json("{'id':1}"));
        sendChangesUntil(5);

        List<ConsumerRecord<String, String>> records = kafka.readAll(topic);
        assertThat(records).map(ConsumerRecord::key).containsExactlyInAnyOrder("1", "1", "1", "1", "2");
        assertThat(records)
                .filteredOn(record -> record.key().equals("1"))
                .map(record -> record.value().replace('"', '\''))
                .containsExactly(
                        "{'id':1,'status':'new','_change_type':'INSERT'}",
                        "{'id':1,'status':'new','_change_type':'UPDATE_BEFORE'}",
                        "{'id':1,'status':'paid','_change_type':'UPDATE_AFTER'}",
                        "{'id':1,'status':'paid','_change_type':'DELETE'}");
    }

    private void sendChangesUntil(int records) {
        run("changes-to-kafka.yaml", () -> assertThat(kafka.readAll(topic)).hasSizeGreaterThanOrEqualTo(records));
    }

    private void runUntil(Map<Integer, Long> offsets) {
        run("kafka.yaml", () -> assertThat(kafka.committed(topic, topic)).isEqualTo(offsets));
    }

    private void run(String route, ThrowingRunnable until) {
        Main camel = new Main();
        camel.configure().withRoutesIncludePattern("file:../examples/routes/" + route);
        camel.addOverrideProperty("brokers", kafka.bootstrap());
        camel.addOverrideProperty("topic", topic);
        camel.addOverrideProperty("group", topic);
        camel.addOverrideProperty("warehouse", folder.resolve("lake").toString());
        camel.addOverrideProperty("period", "100ms");
        camel.addOverrideProperty("positions", folder.resolve("positions.txt").toString());
        camel.start();
        try {
            await().atMost(Duration.ofSeconds(60)).untilAsserted(until);
        } finally {
            camel.stop();
        }
    }
}
