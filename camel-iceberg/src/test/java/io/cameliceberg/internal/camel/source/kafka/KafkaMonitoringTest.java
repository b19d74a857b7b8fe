package io.cameliceberg.internal.camel.source.kafka;

import static io.cameliceberg.testing.Health.awaitState;
import static org.apache.camel.health.HealthCheck.State.DOWN;
import static org.apache.camel.health.HealthCheck.State.UP;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Scrape;
import java.util.List;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class KafkaMonitoringTest extends KafkaLakeTest {
    @Test
    void isNotReadyWhileAPartitionIsStuckAndCountsReplays() throws Exception {
        Scrape scrape = new Scrape(lake.camel);
        lake.write(CREATE, Lake.json("{'id':-1}"));
        produce(0, 10, id -> id == 4 ? "{\"id\":4,\"note\":\"private\"}" : "{\"id\":" + id + "}");
        lake.routes(routes -> routes.from(kafka()).routeId("in").to(EXACTLY_ONCE));

        assertThat(awaitState(lake.camel, DOWN).getMessage().orElseThrow())
                .contains(group + "/" + topic + "-0=2")
                .doesNotContain("private");
        assertThat(scrape.value("iceberg_partitions_stuck")).isEqualTo(1);
        lake.table("ns.t")
                .updateSchema()
                .addColumn("note", Types.StringType.get())
                .commit();
        awaitCommittedAfterBackOffs(5, 5);
        awaitState(lake.camel, UP);
        assertThat(scrape.value("iceberg_replays_skipped_total")).isZero();

        lake.camel.getRouteController().stopRoute("in");
        BROKER.admin().deleteConsumerGroups(List.of(group)).all().get();
        lake.camel.getRouteController().startRoute("in");
        awaitCommitted(5, 5);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(-1, 10));
        soon().untilAsserted(() ->
                assertThat(scrape.value("iceberg_replays_skipped_total")).isEqualTo(10));
    }

    @Test
    void countsTheTimeForWhichAFullBufferPausesTheConsumer() {
        Scrape scrape = new Scrape(lake.camel);
        lake.component.setMaxBufferBytes("4KiB");
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));
        produce(0, 10);
        lake.routes(routes -> routes.from(kafka()).to(AT_LEAST_ONCE));

        soon().until(() -> scrape.value("iceberg_source_paused_seconds_total") > 0.1);
        gate.release();

        awaitCommitted(5, 5);
    }
}
