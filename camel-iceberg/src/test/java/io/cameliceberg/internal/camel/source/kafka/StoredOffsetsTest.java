package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.InputFile;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** Exactly once, through what happens to tables, groups and topics over months. */
class StoredOffsetsTest extends KafkaLakeTest {
    private void start() {
        lake.routes(routes ->
                routes.from(kafka() + "&metadataMaxAgeMs=500").routeId("in").to(EXACTLY_ONCE));
    }

    private void landAndStop(long from, long to) throws Exception {
        produce(from, to);
        lake.camel.getRouteController().startRoute("in");
        awaitCommitted(to / 2, to / 2);
        lake.camel.getRouteController().stopRoute("in");
    }

    private String property(int partition) throws Exception {
        String topicId = BROKER.admin()
                .describeTopics(List.of(topic))
                .allTopicNames()
                .get()
                .get(topic)
                .topicId()
                .toString();
        return "camel-iceberg.offset.v1.main.s." + group + "." + topicId + "." + partition;
    }

    @Test
    void outliveExpiryARewriteAndTheLossOfTheGroupsOffsets() throws Exception {
        start();
        landAndStop(0, 10);
        landAndStop(10, 20);
        Table table = lake.table("ns.t");
        assertThat(table.properties().get(property(0))).matches("10,\\d+,\\d+");
        rewriteFiles(table);
        table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
        assertThat(table.snapshots()).hasSize(1);
        BROKER.admin().deleteConsumerGroups(List.of(group)).all().get();

        landAndStop(20, 30);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 30));
    }

    private static void rewriteFiles(Table table) throws Exception {
        RewriteFiles rewrite = table.newRewrite();
        for (DataFile file : Tables.files(table)) {
            InputFile old = table.io().newInputFile(file.location());
            String copy = file.location().replace(".parquet", "-rewritten.parquet");
            try (var in = old.newStream();
                    var out = table.io().newOutputFile(copy).create()) {
                in.transferTo(out);
            }
            rewrite.deleteFile(file)
                    .addFile(DataFiles.builder(table.spec())
                            .copy(file)
                            .withPath(copy)
                            .build());
        }
        rewrite.commit();
    }

    @Test
    void fenceAZombieWhoseCommitArrivesAfterTheNextOwners() throws Exception {
        start();
        landAndStop(0, 2);
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));
        produce(2, 10);
        lake.camel.getRouteController().startRoute("in");
        gate.awaitArrivals(1);

        try (Lake successor = Lake.embedded(folder.resolve("successor"))) {
            BROKER.admin()
                    .removeMembersFromConsumerGroup(group, new RemoveMembersFromConsumerGroupOptions())
                    .all()
                    .get();
            successor.routes(routes -> routes.from(kafka())
                    .to(EXACTLY_ONCE + "&catalogUri=" + lake.server().uri()));
            produce(10, 12);
            // If the zombie joins the group again, it first waits for its commit until the drain times out.
            afterBackOffs().until(() -> lake.ids("ns.t").size() > 2);
            gate.release();

            awaitCommitted(6, 6);
            lake.camel.stop();
        }
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 12));
    }

    @Test
    void readATopicThatWasCreatedAgainFromItsStart() throws Exception {
        start();
        produce(0, 10);
        awaitCommitted(5, 5);

        BROKER.admin().deleteTopics(List.of(topic)).all().get();
        soon().until(() -> BROKER.createTopic(topic, 2, Map.of()) != null);
        produce(10, 40);

        soon().untilAsserted(() -> assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 40)));
    }

    @Test
    void stopTheRouteAfterARollbackAndAllowAReplay() throws Exception {
        start();
        landAndStop(0, 10);
        long good = lake.table("ns.t").currentSnapshot().snapshotId();
        landAndStop(10, 20);
        assertThat(lake.table("ns.t").currentSnapshot().summary().get("camel-iceberg.offsets"))
                .contains("=5..9");
        lake.table("ns.t").manageSnapshots().rollbackTo(good).commit();

        produce(20, 22);
        lake.camel.getRouteController().startRoute("in");
        awaitStopped("in");
        assertThat(lake.camel.getRoute("in").getLastError().getException())
                .hasMessageContainingAll("HISTORY_CHANGED", "new sinkId");
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 10));

        Map<TopicPartition, OffsetAndMetadata> first = Map.of(
                new TopicPartition(topic, 0),
                new OffsetAndMetadata(5),
                new TopicPartition(topic, 1),
                new OffsetAndMetadata(5));
        BROKER.admin().alterConsumerGroupOffsets(group, first).all().get();
        lake.routes(routes -> routes.from(kafka()).to(PLAIN + "&delivery=exactlyOnce&sinkId=replay"));
        awaitCommitted(11, 11);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 22));
    }

    @Test
    void stopTheRouteIfTheyArePastThePartitionsEnd() throws Exception {
        start();
        landAndStop(0, 4);
        Table table = lake.table("ns.t");
        table.updateProperties()
                .set(property(0), table.properties().get(property(0)).replaceFirst("\\d+", "99"))
                .commit();

        BROKER.send(topic, 0, null, "{\"id\":4}");
        lake.camel.getRouteController().startRoute("in");

        awaitStopped("in");
        assertThat(lake.camel.getRoute("in").getLastError().getException())
                .hasMessageContainingAll("HISTORY_CHANGED", "ends at 3");
        assertThat(BROKER.committed(group, topic)).containsEntry(0, 2L);
    }
}
