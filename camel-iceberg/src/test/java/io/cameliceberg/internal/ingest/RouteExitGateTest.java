package io.cameliceberg.internal.ingest;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.testing.LakeTest;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rows of tracked records enter their batch only when the records have left the route. */
class RouteExitGateTest extends LakeTest {
    private TrackedPartition route(String options) {
        lake.write(CREATE + "&columns=id long, v long", json("{'id':-1}"));
        lake.routes(routes -> routes.from("direct:in").routeId("in").to("iceberg:ns.t?batchPeriod=1h&" + options));
        return new TrackedPartition(lake);
    }

    private void commit() throws InterruptedException {
        assertThat(lake.component.flush()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"delivery=atLeastOnce", "delivery=exactlyOnce&sinkId=s"})
    void dropsOnlyTheRowsOfARecordThatALaterStepFails(String options) throws InterruptedException {
        TrackedPartition partition = route(options);
        partition.send(json("{'id':0}"));

        TrackedPartition.leave(partition.enter(json("{'id':1}")), new IllegalStateException("a later step"));

        commit();
        assertThat(lake.ids("ns.t")).containsExactly(-1L, 0L);
        assertThat(partition.tracker.resumeOffset()).isEqualTo(1);
        assertThat(lake.component.getBufferedBytes()).isZero();
    }

    @Test
    void letsAtLeastOnceRowsPassAnEarlierRecordThatIsStillInTheRoute() throws InterruptedException {
        TrackedPartition partition = route("delivery=atLeastOnce");
        partition.enter(json("{'id':0}"));
        partition.send(json("{'id':1}"));

        commit();

        assertThat(lake.ids("ns.t")).containsExactly(-1L, 1L);
        assertThat(partition.tracker.resumeOffset()).isZero();
    }

    @Test
    void keepsChangesBehindAnEarlierRecordAndThenSubmitsThemInOrder() throws InterruptedException {
        TrackedPartition partition = route("operation=upsert&keys=id&sinkId=s");
        SourceRecord slow = partition.enter(json("{'id':0,'v':0}"));
        IntStream.rangeClosed(1, 20).forEach(v -> partition.send(json("{'id':0,'v':" + v + "}")));
        commit();
        assertThat(lake.ids("ns.t")).containsExactly(-1L);
        assertThat(lake.component.runtime().get().memory().used(MemoryPart.WAITING))
                .isPositive();

        TrackedPartition.leave(slow, null);

        partition.drainTo(21);
        assertThat(lake.rows("ns.t")).hasSize(2).contains("{id=0, v=20}");
        assertThat(lake.component.runtime().get().memory().used(MemoryPart.WAITING))
                .isZero();
    }
}
