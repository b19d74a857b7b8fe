package io.cameliceberg.internal.batch;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;

/** An exchange whose rows have landed succeeds, however late it hears of it. */
class LateOutcomesTest extends LakeTest {
    private final Gate gate = new Gate();

    @Override
    protected Lake open() {
        return Lake.rest(folder);
    }

    @Test
    void succeedsAtTheTimeoutIfOnlyOtherExchangesOfItsCommitHeldItUp() {
        lake.write(CREATE, json("{'id':0}"));
        lake.server().commits().next(Fault.holdBefore(gate));
        Phaser slowStep = new Phaser(12);

        List<CompletableFuture<Exchange>> exchanges = IntStream.rangeClosed(1, 12)
                .mapToObj(id -> lake.start(CREATE + "&batchCount=12&writeTimeout=5s", json("{'id':" + id + "}"))
                        .whenComplete((exchange, failure) -> slowStep.arriveAndAwaitAdvance()))
                .toList();
        gate.release();

        exchanges.forEach(exchange -> Lake.succeeded(exchange.join()));
        assertThat(lake.ids("ns.t")).hasSize(13);
    }

    @Test
    void keepsTheCatalogOpenForACommitThatOutlastsTheStop() {
        ManualClock clock = ManualClock.running().installIn(lake.camel);
        lake.write(CREATE, json("{'id':0}"));
        lake.server().commits().next(Fault.holdAfter(gate));
        CompletableFuture<Exchange> write = lake.start(CREATE + "&commitRetries=0", json("{'id':1}"));
        gate.awaitArrivals(1);

        CompletableFuture<Void> stop = CompletableFuture.runAsync(lake.component::stop);
        await().until(() -> {
            clock.advance(Duration.ofSeconds(10));
            return stop.isDone();
        });
        stop.join();
        gate.release();

        Lake.succeeded(write.join());
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
    }
}
