package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Warnings;
import org.junit.jupiter.api.Test;

/** A Kafka route whose table is repaired by our own operations. */
class RollbackTest extends OffsetsTest {
    private JsonNode run(String options) {
        return new ObjectMapper()
                .valueToTree(lake.write("iceberg:ns.t?operation=" + options, null)
                        .getMessage()
                        .getBody());
    }

    private void assertResetsTo(JsonNode reply, long offset) {
        assertThat(reply.get("offsets"))
                .map(
                        each -> each.get("group").asText(),
                        each -> each.get("topic").asText() + "-" + each.get("partition"),
                        each -> each.get("resetTo").asLong())
                .containsExactly(tuple(group, topic + "-0", offset), tuple(group, topic + "-1", offset));
    }

    @Test
    void stopsARunningRouteWhichLandsEachRecordOnceAfterTheResetInTheReply() throws Exception {
        route(PLAIN);
        landAndStop(0, 4);
        long good = lake.table("ns.t").currentSnapshot().snapshotId();
        produce(4, 10);
        startRoute();
        awaitCommitted(5, 5);
        assertThat(run("describe").get("snapshots").findValues("last"))
                .map(JsonNode::asLong)
                .contains(1L, 4L);

        try (Warnings log = new Warnings()) {
            assertResetsTo(run("rollback&snapshotId=" + good), 2);
            assertThat(log.containing("group " + group + " were undone"))
                    .singleElement()
                    .asString()
                    .contains(topic + "-0 to 2, " + topic + "-1 to 2");
        }
        assertResetsTo(run("rollback&snapshotId=" + good), 2);
        produce(10, 12);
        afterBackOffs()
                .until(() ->
                        lake.camel.getRouteController().getRouteStatus("in").isStopped());
        assertStopped("rolled back");
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 4));

        moveGroupTo(2);
        landAndStop(12, 14);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 14));
    }

    @Test
    void knowsTheOffsetsOfATagAndStopsARestartedRouteWhateverHasExpired() throws Exception {
        String expire = "expireSnapshots&maxSnapshotAge=1ms&minSnapshots=1";
        route(PLAIN);
        landAndStop(0, 4);
        lake.table("ns.t").newAppend().commit();
        run("tag&tag=good");
        lake.table("ns.t").newAppend().commit();
        landAndStop(4, 8);
        run(expire);

        assertResetsTo(run("rollback&tag=good"), 2);
        lake.table("ns.t").newAppend().commit();
        lake.table("ns.t").newAppend().commit();
        run(expire);
        produce(8, 10);
        startRoute();
        assertStopped("rolled back");
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 4));
    }

    @Test
    void replaysARecordOnceThatWasRefusedTwiceAndEachOfItsEqualParts() throws Exception {
        String letters = "&deadLetterTable=ns.rejected";
        lake.routes(routes -> routes.from(kafka() + "&fetchWaitMaxMs=20&pollTimeoutMs=50")
                .routeId("in")
                .split(routes.body().tokenize(";"))
                .to(PLAIN + "&kafkaMetadata=true" + letters));
        lake.write(CREATE, Lake.json("{'id':0}"));
        BROKER.send(topic, 0, "k", "{\"id\":1};{\"id\":1}");
        soon().until(() ->
                lake.exists("ns.rejected") && lake.rows("ns.rejected").size() == 2);
        stopRoute();
        moveGroupTo(0);
        startRoute();
        soon().until(() -> lake.rows("ns.rejected").size() == 4);

        JsonNode reply = run("replay&schemaEvolution=true&kafkaMetadata=true" + letters);
        assertThat(reply.get("repeats").asInt()).isEqualTo(2);
        assertThat(lake.rows("ns.t"))
                .filteredOn(
                        row -> row.startsWith("{id=1, _kafka={topic=" + topic + ", partition=0, offset=0, timestamp="))
                .hasSize(2)
                .allMatch(row -> row.endsWith("key=k}}"));
    }

    @Test
    void goesOnInMainFromWhereThePublishedBranchStood() throws Exception {
        String exactlyOnce = PLAIN + "&delivery=exactlyOnce&sinkId=s";
        route(exactlyOnce + "&branch=audit");
        landAndStop(0, 4);
        run("publish&branch=audit");
        lake.camel.removeRoute("in");

        moveGroupTo(0);
        route(exactlyOnce);
        landAndStop(4, 8);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 8));
    }
}
