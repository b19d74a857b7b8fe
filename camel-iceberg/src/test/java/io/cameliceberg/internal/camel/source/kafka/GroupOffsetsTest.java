package io.cameliceberg.internal.camel.source.kafka;

import static io.cameliceberg.testing.Health.awaitState;
import static org.apache.camel.health.HealthCheck.State.DOWN;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Warnings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Group offsets that lag, are moved, expire, or come from another cluster. */
class GroupOffsetsTest extends OffsetsTest {
    private String topicId() throws Exception {
        return BROKER.admin()
                .describeTopics(List.of(topic))
                .allTopicNames()
                .get()
                .get(topic)
                .topicId()
                .toString();
    }

    @Test
    void replaysOnceFromOffsetsThatWereMovedBackAndNotFromThoseThatLag() throws Exception {
        route(PLAIN);
        landAndStop(0, 4);
        Map<TopicPartition, OffsetAndMetadata> beforeTheCrash = groupOffsets();
        landAndStop(4, 8);
        try (Warnings log = new Warnings()) {
            setGroupOffsets(beforeTheCrash);
            landAndStop(8, 10);
            assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 10));
            assertThat(log.containing("moved back")).isEmpty();

            moveGroupTo(4);
            landAndStop(10, 12);
            assertThat(log.containing("moved back")).hasSize(2);
        }
        beforeTheCrash = groupOffsets();
        landAndStop(12, 14);
        setGroupOffsets(beforeTheCrash);
        landAndStop(14, 16);

        assertThat(lake.ids("ns.t")).hasSize(18).containsAll(ids(0, 16)).containsSequence(8L, 8L, 9L, 9L);
    }

    @Test
    void aCrashRightAfterTheFirstCommitOfAReplayRepeatsNothing() throws Exception {
        Map<TopicPartition, OffsetAndMetadata> atTheFirstRecord = new HashMap<>();
        lake.routes(routes -> routes.from(kafka())
                .routeId("in")
                .autoStartup(false)
                .process(exchange -> groupOffsets().forEach(atTheFirstRecord::putIfAbsent))
                .to(PLAIN));
        landAndStop(0, 4);
        moveGroupTo(0);
        atTheFirstRecord.clear();
        landAndStop(4, 6);

        setGroupOffsets(Map.copyOf(atTheFirstRecord));
        landAndStop(6, 8);

        assertThat(lake.ids("ns.t")).containsExactly(0L, 0L, 1L, 1L, 2L, 2L, 3L, 3L, 4L, 5L, 6L, 7L);
    }

    @Test
    void movingThemBackMendsARollback() throws Exception {
        route(PLAIN);
        landAndStop(0, 4);
        long good = lake.table("ns.t").currentSnapshot().snapshotId();
        landAndStop(4, 8);
        lake.table("ns.t").manageSnapshots().rollbackTo(good).commit();
        produce(8, 10);
        startRoute();
        assertStopped("rolled back");

        moveGroupTo(2);
        landAndStop(10, 12);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 12));
    }

    @Test
    void exactlyOnceSkipsWhatWasMovedBack() throws Exception {
        route(EXACTLY_ONCE);
        landAndStop(0, 4);
        moveGroupTo(0);

        landAndStop(4, 6);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 6));
    }

    @Test
    void aGroupThatStartsAtTheEndGoesOnFromTheTableOnceItsOffsetsHaveExpired() throws Exception {
        produce(0, 4);
        route("&autoOffsetReset=latest", PLAIN);
        startRoute();
        awaitCommitted(2, 2);
        landAndStop(4, 6);
        deleteGroup();
        produce(6, 10);

        startRoute();
        awaitCommitted(5, 5);
        produce(10, 12);

        soon().untilAsserted(() -> assertThat(lake.ids("ns.t")).isEqualTo(ids(4, 12)));
    }

    @Test
    void aGroupThatStartsAtTheEndReadsAllOfAPartitionThatIsAddedLater() throws Exception {
        produce(0, 4);
        route("&autoOffsetReset=latest", PLAIN);
        startRoute();
        awaitCommitted(2, 2);
        stopRoute();
        BROKER.admin()
                .createPartitions(Map.of(topic, NewPartitions.increaseTo(3)))
                .all()
                .get();
        soon().untilAsserted(() -> BROKER.admin()
                .listOffsets(Map.of(partition(2), OffsetSpec.latest()))
                .all()
                .get());
        try (var producer = producer(Map.of())) {
            producer.send(new ProducerRecord<>(topic, 2, null, "{\"id\":4}")).get();
        }

        startRoute();

        soon().untilAsserted(() -> assertThat(lake.ids("ns.t")).containsExactly(4L));
    }

    /** MirrorMaker 2 translates an offset, and copies its metadata, which names the topic of the other cluster. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void goesOnFromOffsetsThatWereMirrored(boolean byTheFirstRelease) throws Exception {
        route(EXACTLY_ONCE);
        landAndStop(0, 4);
        produce(4, 8);
        String otherId = Uuid.randomUuid().toString();
        String metadata = byTheFirstRelease
                ? "camel-iceberg.topic-id=" + otherId
                : groupOffsets().get(partition(0)).metadata().replace(topicId(), otherId);
        var update = lake.table("ns.t").updateProperties();
        lake.table("ns.t").properties().keySet().stream()
                .filter(name -> name.contains(group))
                .forEach(update::remove);
        update.commit();
        OffsetAndMetadata mirrored = new OffsetAndMetadata(2, metadata);
        setGroupOffsets(Map.of(partition(0), mirrored, partition(1), mirrored));

        landAndStop(8, 10);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 10));
    }

    /** Brokers before Kafka 2.8 give the zero id, and the true one after their upgrade. */
    @Test
    void keepsOffsetsThatWereStoredUnderTheZeroId() throws Exception {
        route(EXACTLY_ONCE);
        landAndStop(0, 8);
        String id = topicId();
        var update = lake.table("ns.t").updateProperties();
        lake.table("ns.t").properties().forEach((name, value) -> {
            if (name.contains(id)) {
                update.remove(name).set(name.replace(id, Uuid.ZERO_UUID.toString()), value);
            }
        });
        update.commit();
        OffsetAndMetadata lagging = new OffsetAndMetadata(2, "camel-iceberg.topic-id=" + Uuid.ZERO_UUID);
        setGroupOffsets(Map.of(partition(0), lagging, partition(1), lagging));

        landAndStop(8, 10);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 10));
    }

    @Test
    void readsATopicFromItsStartThatWasCreatedAgainWhileTheRouteWasIdle() throws Exception {
        route(EXACTLY_ONCE);
        produce(0, 10);
        startRoute();
        awaitCommitted(5, 5);
        BROKER.admin().deleteTopics(List.of(topic)).all().get();
        soon().until(() -> BROKER.createTopic(topic, 2, Map.of()) != null);
        stopRoute();

        produce(10, 40);
        startRoute();

        soon().untilAsserted(() -> assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 40)));
    }

    /** The admin client refuses a setting that means nothing to the consumer. */
    @Test
    void isNotReadyAndSaysWhyWhileTheTopicCannotBeDescribed() throws Exception {
        route("&additionalProperties.bootstrap.controllers=" + BROKER.bootstrap(), EXACTLY_ONCE);
        produce(0, 2);
        try (Warnings log = new Warnings()) {
            startRoute();

            assertThat(awaitState(lake.camel, DOWN).getMessage().orElseThrow()).contains(topic + "-0");
            assertThat(log.containing("Cannot describe"))
                    .singleElement()
                    .asString()
                    .contains("WARN", topic);
        }
    }
}
