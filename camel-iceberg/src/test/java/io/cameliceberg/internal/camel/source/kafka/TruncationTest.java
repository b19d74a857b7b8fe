package io.cameliceberg.internal.camel.source.kafka;

import static io.cameliceberg.internal.camel.source.kafka.KafkaLakeTest.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.EnglishLocale;
import io.cameliceberg.testing.KafkaBroker;
import io.cameliceberg.testing.LakeTest;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.camel.ServiceStatus;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A new leader lacks the last records of the old one, and gives their offsets to new records. */
@ExtendWith(EnglishLocale.class)
class TruncationTest extends LakeTest {
    private static final KafkaBroker BROKER = KafkaBroker.separate();

    /** Each is a topic, a group, a route and a table. They share one restart of the broker, which is slow. */
    private static final List<String> CASES =
            List.of("down_fail", "down_skip", "lagging_fail", "lagging_skip", "running_fail", "running_skip");

    @AfterAll
    static void stopBroker() {
        BROKER.stop();
    }

    private static void send(String topic, int from, int to) {
        for (int id = from; id < to; id++) {
            BROKER.send(topic, 0, null, "{\"id\":" + id + "}");
        }
    }

    private static void awaitCommitted(String name, long offset) {
        soon().untilAsserted(
                        () -> assertThat(BROKER.committed(name, name)).as(name).containsEntry(0, offset));
    }

    private void start(String name) {
        BROKER.createTopic(name, 1, Map.of());
        send(name, 0, 2);
        lake.routes(routes -> routes.from("kafka:" + name + "?brokers=" + BROKER.bootstrap() + "&groupId=" + name)
                .routeId(name)
                .to("iceberg:ns." + name + "?autoCreate=true&batchPeriod=200ms"
                        + (name.endsWith("skip") ? "&onDataLoss=skip" : "")));
    }

    @Test
    void neverTakesTheNewRecordsForThoseThatLanded() throws Exception {
        CASES.forEach(this::start);
        for (String name : CASES) {
            awaitCommitted(name, 2);
            Map<TopicPartition, OffsetAndMetadata> early = BROKER.admin()
                    .listConsumerGroupOffsets(name)
                    .partitionsToOffsetAndMetadata()
                    .get();
            send(name, 2, 6);
            awaitCommitted(name, 6);
            if (!name.startsWith("running")) {
                lake.camel.getRouteController().stopRoute(name);
            }
            if (name.startsWith("lagging")) {
                soon().untilAsserted(() -> BROKER.admin()
                        .alterConsumerGroupOffsets(name, early)
                        .all()
                        .get());
            }
        }

        BROKER.restartTruncated(
                CASES.stream().collect(Collectors.toMap(name -> new TopicPartition(name, 0), name -> 4L)));
        for (String name : CASES) {
            send(name, 10, 14);
            lake.camel.getRouteController().startRoute(name);
        }

        for (String name : CASES) {
            if (name.endsWith("skip")) {
                awaitCommitted(name, 8);
                assertThat(lake.ids("ns." + name)).as(name).containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 10L, 11L, 12L, 13L);
            } else {
                soon().alias(name)
                        .until(() -> lake.camel.getRouteController().getRouteStatus(name) == ServiceStatus.Stopped);
                soon().untilAsserted(() -> assertThat(
                                lake.camel.getRoute(name).getLastError().getException())
                        .hasMessageContainingAll("HISTORY_CHANGED", "truncated", "offsets 4 to 5"));
                assertThat(lake.ids("ns." + name)).as(name).isEqualTo(KafkaLakeTest.ids(0, 6));
            }
        }
    }
}
