package io.cameliceberg.internal.camel.source.kafka;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Overwrites whose exchanges do not wait, and so reach their table together when their record leaves the route. */
class OverwritesFromKafkaTest extends KafkaLakeTest {
    @Test
    void givesEachPieceOfARecordASnapshotOfItsOwn() {
        lake.write(CREATE, json("{'id':-1}"));
        produce(0, 1);

        lake.routes(routes -> routes.from(kafka())
                .process(exchange -> exchange.getIn().setBody(List.of(Map.of("id", 1), Map.of("id", 2))))
                .split(routes.body())
                .to("iceberg:ns.t?operation=overwrite&waitForCommit=false&delivery=atLeastOnce"));

        soon().until(() -> lake.ids("ns.t").contains(2L));
        assertThat(lake.ids("ns.t")).containsExactly(2L);
    }
}
