package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Lake;
import java.util.List;
import java.util.Map;
import org.apache.camel.main.Main;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.junit.jupiter.api.Test;

/** Upserts from Kafka, none of which asks for {@code delivery=exactlyOnce}. */
class KafkaUpsertTest extends KafkaLakeTest {
    private static final String UNNAMED = PLAIN + "&operation=upsert&keys=id";
    private static final String UPSERT = UNNAMED + "&sinkId=s";

    private void send(String value) {
        BROKER.send(topic, 0, null, value.replace('\'', '"'));
    }

    private void awaitRows(String table, String... rows) {
        soon().untilAsserted(() -> assertThat(lake.rows(table)).containsExactlyInAnyOrder(rows));
    }

    @Test
    void keepsAZombieFromBringingOldValuesBack() throws Exception {
        lake.routes(routes -> routes.from(kafka()).to(UPSERT));
        send("{'id':1,'v':'first'}");
        awaitCommitted(1, 0);
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));
        send("{'id':1,'v':'old'}");
        gate.awaitArrivals(1);

        try (Lake successor = Lake.embedded(folder.resolve("successor"))) {
            BROKER.admin()
                    .removeMembersFromConsumerGroup(group, new RemoveMembersFromConsumerGroupOptions())
                    .all()
                    .get();
            // The zombie's consumer must not join again and write the new value itself.
            lake.camel.getShutdownStrategy().setTimeout(1);
            Thread stopping = new Thread(lake.camel::stop);
            stopping.start();
            successor.routes(routes -> routes.from(kafka())
                    .to(UPSERT + "&catalogUri=" + lake.server().uri()));
            send("{'id':1,'v':'new'}");
            afterBackOffs().untilAsserted(() -> assertThat(lake.rows("ns.t")).containsExactly("{id=1, v=new}"));
            gate.release();
            stopping.join();
        }

        assertThat(lake.rows("ns.t")).containsExactly("{id=1, v=new}");
    }

    @Test
    void doesNotApplyOldChangesAgainWhenTheGroupLosesItsOffsets() throws Exception {
        lake.routes(routes -> routes.from(kafka()).routeId("in").to(UPSERT + "&cdcFormat=debezium"));
        send("{'op':'c','after':{'id':1}}");
        send("{'op':'c','after':{'id':2}}");
        awaitCommitted(2, 0);
        // A batch of deletes alone has no data file, and must store its offsets all the same.
        send("{'op':'d','before':{'id':1}}");
        awaitCommitted(3, 0);
        send("{'op':'d','before':{'id':3}}");
        awaitCommitted(4, 0);
        lake.camel.getRouteController().stopRoute("in");
        BROKER.admin().deleteConsumerGroups(List.of(group)).all().get();
        lake.write(CREATE + "&operation=upsert", Lake.json("[{'id':1},{'id':3}]"));

        send("{'op':'c','after':{'id':4}}");
        lake.camel.getRouteController().startRoute("in");
        awaitCommitted(5, 0);

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L, 4L);
    }

    @Test
    void refusesARouteThatCannotBeFenced() {
        assertRefused(kafka().replace("&groupId=" + group, ""), UNNAMED.replace("upsert", "delete"), "groupId");
        assertRefused(kafka(), UPSERT + "&waitForCommit=true", "operation=upsert from Kafka", "waitForCommit=true");
    }

    private void assertRefused(String from, String to, String... words) {
        try (Lake own = Lake.embedded(folder.resolve("own"))) {
            assertThatThrownBy(() -> own.routes(routes -> routes.from(from).to(to)))
                    .rootCause()
                    .hasMessageStartingWith("INVALID_OPTION")
                    .hasMessageContainingAll(words);
        }
    }

    @Test
    void stopsAnUnfencedRouteThatArrivesByAnotherWay() {
        lake.routes(routes -> {
            routes.from(kafka() + "&autoOffsetReset=earliest&pollTimeoutMs=100")
                    .routeId("in")
                    .setHeader("to", routes.constant("direct:write"))
                    .toD("${header.to}");
            routes.from("direct:write").to(UPSERT);
        });
        send("{'id':1}");

        awaitStopped("in");
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void runsTheExample() {
        String orders = BROKER.createTopic(topic + ".public.orders", 1, Map.of());
        String users = BROKER.createTopic(topic + ".public.users", 1, Map.of());
        BROKER.send(orders, 0, "{\"id\":1}", "{\"op\":\"r\",\"after\":{\"id\":1,\"v\":\"a\"}}");
        BROKER.send(orders, 0, "{\"id\":2}", "{\"op\":\"c\",\"after\":{\"id\":2,\"v\":\"b\"}}");
        BROKER.send(orders, 0, "{\"id\":1}", "{\"op\":\"d\",\"before\":{\"id\":1}}");
        BROKER.send(orders, 0, "{\"id\":1}", null);
        BROKER.send(users, 0, "{\"name\":\"x\"}", "{\"op\":\"c\",\"after\":{\"name\":\"x\",\"age\":1}}");
        BROKER.send(users, 0, "{\"name\":\"x\"}", "{\"op\":\"u\",\"after\":{\"name\":\"x\",\"age\":2}}");
        Main camel = new Main();
        camel.configure().withRoutesIncludePattern("file:../examples/routes/debezium.yaml");
        camel.addOverrideProperty("brokers", BROKER.bootstrap());
        camel.addOverrideProperty("prefix", topic);
        camel.addOverrideProperty("group", group);
        camel.addOverrideProperty("warehouse", folder.resolve("lake").toString());
        camel.addOverrideProperty("period", "100ms");

        camel.start();
        try {
            soon().until(() -> BROKER.committed(group, orders).equals(Map.of(0, 4L))
                    && BROKER.committed(group, users).equals(Map.of(0, 2L)));
        } finally {
            camel.stop();
        }

        try (Lake mirror = Lake.embedded(folder)) {
            assertThat(mirror.rows("mirror." + orders.replaceAll("\\W", "_"))).containsExactly("{id=2, v=b}");
            assertThat(mirror.rows("mirror." + users.replaceAll("\\W", "_"))).containsExactly("{name=x, age=2}");
        }
    }
}
