package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Warnings;
import java.util.Map;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.model.RouteDefinition;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records that Kafka deletes, when no row follows them to the table. */
class IdleDataLossTest extends OffsetsTest {
    private static final String ROUTED = PLAIN.replace("ns.t", "ns.${header.table}");

    private RouteDefinition from(RouteBuilder routes) {
        return routes.from(kafka() + "&fetchWaitMaxMs=20&pollTimeoutMs=50")
                .routeId("in")
                .autoStartup(false)
                .setHeader("table", routes.constant("t"));
    }

    private void deleteRecordsBefore(long offset) throws Exception {
        BROKER.admin()
                .deleteRecords(Map.of(partition(0), RecordsToDelete.beforeOffset(offset)))
                .all()
                .get();
    }

    /** Leaves partition 0 empty, with two records landed and three lost. */
    private void loseTheLastRecords() throws Exception {
        landAndStop(0, 4);
        produce(4, 10);
        deleteRecordsBefore(5);
    }

    @ParameterizedTest
    @ValueSource(strings = {"fixed", "atLeastOnce", "routed", "expired"})
    void stopsTheRoute(String kind) throws Exception {
        String endpoint = kind.equals("routed") ? ROUTED : PLAIN;
        lake.routes(routes -> from(routes).to(endpoint + (kind.equals("atLeastOnce") ? "&delivery=atLeastOnce" : "")));
        landAndStop(0, 4);
        if (kind.equals("expired")) {
            deleteGroup();
        }
        for (int id = 4; id < 7; id++) {
            BROKER.send(topic, 0, null, "{\"id\":" + id + "}");
        }
        deleteRecordsBefore(5);

        startRoute();

        assertStopped("offsets 2 to 4 of " + topic + "-0");
    }

    @Test
    void logsTheLossOnceAndMovesTheGroupWithSkip() throws Exception {
        route(PLAIN + "&onDataLoss=skip");
        loseTheLastRecords();

        try (Warnings log = new Warnings()) {
            startRoute();
            awaitCommitted(5, 5);
            assertThat(log.containing("offsets 2 to 4")).hasSize(1);
            produce(10, 12);
            awaitCommitted(6, 6);
            assertThat(log.containing("offsets 2 to 4")).hasSize(1);
        }
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L, 3L, 5L, 7L, 9L, 10L, 11L);
    }

    @Test
    void isNoLossIfTheTableIsAheadOfTheGroupThoughATableForErrorsIsNot() throws Exception {
        lake.routes(routes -> {
            routes.errorHandler(routes.deadLetterChannel(PLAIN.replace("ns.t", "ns.errors")));
            from(routes).to(PLAIN);
        });
        landAndStop(0, 4);
        Map<TopicPartition, OffsetAndMetadata> beforeTheCrash = groupOffsets();
        landAndStop(4, 10);
        setGroupOffsets(beforeTheCrash);
        deleteRecordsBefore(5);

        startRoute();

        awaitCommitted(5, 5);
        produce(10, 12);
        awaitCommitted(6, 6);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 12));
    }

    @Test
    void stopsThoughOnlyATombstoneAndAFilteredRecordFollow() throws Exception {
        lake.routes(routes -> from(routes)
                .filter(exchange -> !"noise".equals(exchange.getIn().getBody()))
                .to(PLAIN));
        loseTheLastRecords();
        BROKER.send(topic, 0, "key", null);
        BROKER.send(topic, 0, null, "noise");

        startRoute();

        assertStopped("offsets 2 to 4");
        assertThat(BROKER.committed(group, topic)).containsEntry(0, 2L);
    }

    @Test
    void isKeptOverARestartForAnEndpointThatOnlyARecordShows() throws Exception {
        lake.routes(routes -> from(routes)
                .filter(exchange -> !"noise".equals(exchange.getIn().getBody()))
                .toD(ROUTED));
        loseTheLastRecords();
        BROKER.send(topic, 0, null, "noise");
        BROKER.send(topic, 0, "key", null);
        startRoute();
        awaitCommitted(7, 5);
        stopRoute();
        BROKER.send(topic, 0, null, "{\"id\":10}");

        startRoute();

        assertStopped("offsets 2 to 4");
    }
}
