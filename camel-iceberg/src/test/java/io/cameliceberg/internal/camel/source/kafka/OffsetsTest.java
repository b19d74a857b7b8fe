package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** The route {@code in}, which a test starts and stops while it changes the topic, the group or the table. */
abstract class OffsetsTest extends KafkaLakeTest {
    void route(String endpoint) {
        route("", endpoint);
    }

    void route(String consumerOptions, String endpoint) {
        lake.routes(routes -> routes.from(kafka() + "&fetchWaitMaxMs=20&pollTimeoutMs=50" + consumerOptions)
                .routeId("in")
                .autoStartup(false)
                .to(endpoint));
    }

    void startRoute() throws Exception {
        lake.camel.getRouteController().startRoute("in");
    }

    void stopRoute() throws Exception {
        lake.camel.getRouteController().stopRoute("in");
    }

    /** For a topic that has had every id before {@code from}. */
    void landAndStop(long from, long to) throws Exception {
        produce(from, to);
        startRoute();
        awaitCommitted(to / 2, to / 2);
        stopRoute();
    }

    void assertStopped(String... message) {
        awaitStopped("in");
        soon().untilAsserted(() -> assertThat(
                        lake.camel.getRoute("in").getLastError().getException())
                .hasMessageStartingWith("HISTORY_CHANGED")
                .hasMessageContainingAll(message));
    }

    TopicPartition partition(int number) {
        return new TopicPartition(topic, number);
    }

    Map<TopicPartition, OffsetAndMetadata> groupOffsets() throws Exception {
        return BROKER.admin()
                .listConsumerGroupOffsets(group)
                .partitionsToOffsetAndMetadata()
                .get();
    }

    /** The broker refuses this until the route's consumer has left the group. */
    void setGroupOffsets(Map<TopicPartition, OffsetAndMetadata> offsets) {
        soon().untilAsserted(() ->
                BROKER.admin().alterConsumerGroupOffsets(group, offsets).all().get());
    }

    /** As {@code kafka-consumer-groups.sh --reset-offsets} does. */
    void moveGroupTo(long offset) {
        setGroupOffsets(
                Map.of(partition(0), new OffsetAndMetadata(offset), partition(1), new OffsetAndMetadata(offset)));
    }

    void deleteGroup() {
        soon().untilAsserted(() ->
                BROKER.admin().deleteConsumerGroups(List.of(group)).all().get());
    }
}
