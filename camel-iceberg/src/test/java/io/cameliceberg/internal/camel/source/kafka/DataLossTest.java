package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Warnings;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.camel.component.kafka.DefaultKafkaClientFactory;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records that Kafka deletes before or after they have landed. */
class DataLossTest extends OffsetsTest {
    private void deleteRecordsBefore(long offset) throws Exception {
        BROKER.admin()
                .deleteRecords(Map.of(partition(0), RecordsToDelete.beforeOffset(offset)))
                .all()
                .get();
    }

    private List<Long> evenIds() {
        return lake.ids("ns.t").stream().filter(id -> id % 2 == 0).toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"exactlyOnce", "atLeastOnce"})
    void stopsTheRouteAtEachStartUntilTheGroupIsMoved(String delivery) throws Exception {
        route(CREATE + "&batchPeriod=200ms&delivery=" + delivery);
        landAndStop(0, 4);
        produce(4, 12);
        deleteRecordsBefore(5);

        for (int start = 0; start < 2; start++) {
            startRoute();
            assertStopped(topic + "-0", "offsets 2 to 4", "onDataLoss=skip");
        }
        assertThat(BROKER.committed(group, topic)).containsEntry(0, 2L);
        assertThat(evenIds()).containsExactly(0L, 2L);

        setGroupOffsets(Map.of(partition(0), new OffsetAndMetadata(5)));
        landAndStop(12, 14);
        assertThat(evenIds()).containsExactly(0L, 2L, 10L, 12L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"earliest", "latest"})
    void isSeenThroughAFactoryThatSetsItsOwnOffsetReset(String policy) throws Exception {
        lake.camel.getRegistry().bind("own", new DefaultKafkaClientFactory() {
            @Override
            public Consumer<Object, Object> getConsumer(Properties settings) {
                settings.put("auto.offset.reset", policy);
                return new KafkaConsumer<>(settings);
            }
        });
        route("&kafkaClientFactory=#own", PLAIN);
        moveGroupTo(0);
        landAndStop(0, 4);
        produce(4, 12);
        deleteRecordsBefore(5);

        startRoute();

        assertStopped("offsets 2 to 4");
    }

    @Test
    void stopsARouteThatIsRunning() throws Exception {
        lake.routes(routes -> routes.from(kafka() + "&maxPollRecords=1&maxPartitionFetchBytes=1&fetchMaxBytes=1")
                .routeId("in")
                .process(exchange -> {
                    if (exchange.getIn().getBody(String.class).contains("-1")) {
                        for (int id = 1; id <= 6; id++) {
                            BROKER.send(topic, 0, null, "{\"id\":" + id + "}");
                        }
                        deleteRecordsBefore(6);
                    }
                })
                .to(PLAIN));

        BROKER.send(topic, 0, null, "{\"id\":-1}");

        assertStopped(topic + "-0", " to 5");
        assertThat(lake.ids("ns.t")).contains(-1L).doesNotContain(6L);
    }

    @Test
    void logsTheLossOnceAndGoesOnWithSkip() throws Exception {
        route(PLAIN + "&onDataLoss=skip");
        landAndStop(0, 4);
        produce(4, 12);
        deleteRecordsBefore(5);

        try (Warnings log = new Warnings()) {
            landAndStop(12, 14);
            landAndStop(14, 16);
            assertThat(log.containing("offsets 2 to 4"))
                    .singleElement()
                    .asString()
                    .contains("WARN");
        }
        assertThat(evenIds()).containsExactly(0L, 2L, 10L, 12L, 14L);
    }

    @Test
    void isNoLossIfTheTableHasTheRecordsThatTheGroupLagsBehind() throws Exception {
        route(PLAIN);
        landAndStop(0, 4);
        Map<TopicPartition, OffsetAndMetadata> beforeTheCrash = groupOffsets();
        landAndStop(4, 10);
        setGroupOffsets(beforeTheCrash);
        deleteRecordsBefore(5);

        landAndStop(10, 12);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 12));
    }

    @Test
    void isJudgedFromTheTableOnceTheGroupHasExpired() throws Exception {
        route(PLAIN);
        landAndStop(0, 4);
        deleteGroup();
        produce(4, 12);
        deleteRecordsBefore(5);

        startRoute();

        assertStopped("offsets 2 to 4");
    }

    @Test
    void isNoLossForANewGroupAndTable() throws Exception {
        route(PLAIN);
        produce(0, 10);
        deleteRecordsBefore(4);

        landAndStop(10, 12);

        assertThat(evenIds()).containsExactly(8L, 10L);
    }

    @Test
    void gapsFromCompactionAreNoLoss() throws Exception {
        route(PLAIN);
        var configs = Map.of("cleanup.policy", "compact", "segment.ms", "1", "min.cleanable.dirty.ratio", "0")
                .entrySet()
                .stream()
                .map(set -> new AlterConfigOp(new ConfigEntry(set.getKey(), set.getValue()), AlterConfigOp.OpType.SET))
                .toList();
        BROKER.admin()
                .incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic), configs))
                .all()
                .get();
        BROKER.send(topic, 0, "key", "{\"id\":0}");
        startRoute();
        awaitCommitted(1, 0);
        stopRoute();
        long[] last = {0};
        soon().until(() -> {
            last[0] = BROKER.send(topic, 0, "key", "{\"id\":" + (last[0] + 1) + "}");
            return BROKER.readAll(topic).get(0).offset() > 2;
        });

        startRoute();

        awaitCommitted(last[0] + 1, 0);
        assertThat(lake.ids("ns.t")).contains(0L, last[0]).doesNotContain(1L, 2L);
    }
}
