package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.KafkaBroker;
import io.cameliceberg.testing.Lake;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("large")
class KafkaLoadTest {
    private static final int TABLES = 200;
    private static final int RECORDS = 600_000;

    @Test
    void feedsTwoHundredTablesFromOneRouteInASmallHeap(@TempDir Path folder) throws Exception {
        KafkaBroker broker = KafkaBroker.shared();
        String topic = broker.createTopic(2);
        String pad = "0123456789".repeat(80);
        try (Producer<String, String> producer =
                KafkaLakeTest.producer(Map.of("compression.type", "lz4", "batch.size", 1 << 18))) {
            for (int id = 0; id < RECORDS; id++) {
                String row = "{\"id\":" + id + ",\"t\":" + id / 2 % TABLES + ",\"pad\":\"" + id + pad + "\"}";
                producer.send(new ProducerRecord<>(topic, id % 2, null, row));
            }
        }
        String from = "kafka:" + topic + "?brokers=" + broker.bootstrap() + "&groupId=" + topic;
        String to = "iceberg:ns.t*?tableField=t&autoCreate=true&batchPeriod=20s&warehouse=" + folder.resolve("lake");

        try (ChildJvm route = new ChildJvm(folder, List.of("-Xmx512m"), Route.class, from, to)) {
            await().atMost(Duration.ofMinutes(4))
                    .untilAsserted(() -> assertThat(broker.committed(topic, topic))
                            .as(route.output())
                            .isEqualTo(Map.of(0, RECORDS / 2L, 1, RECORDS / 2L)));
        }

        try (Lake lake = Lake.embedded(folder)) {
            for (long table = 0; table < TABLES; table++) {
                long own = table;
                assertThat(lake.ids("ns.t" + table))
                        .hasSize(RECORDS / TABLES)
                        .doesNotHaveDuplicates()
                        .allMatch(id -> id / 2 % TABLES == own);
            }
        }
    }

    static final class Route {
        private Route() {}

        public static void main(String[] args) throws Exception {
            CamelContext camel = new DefaultCamelContext();
            RouteBuilder.addRoutes(camel, routes -> routes.from(args[0]).to(args[1]));
            camel.start();
            new CountDownLatch(1).await();
        }
    }
}
