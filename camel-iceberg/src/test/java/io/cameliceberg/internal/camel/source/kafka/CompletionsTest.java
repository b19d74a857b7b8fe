package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.Exchange;
import org.apache.camel.model.IdempotentConsumerDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.spi.IdempotentRepository;
import org.apache.camel.support.SynchronizationAdapter;
import org.apache.camel.support.processor.idempotent.FileIdempotentRepository;
import org.apache.camel.support.processor.idempotent.MemoryIdempotentRepository;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a step of a Kafka route does on completion waits for the commit of its record's rows. */
class CompletionsTest extends KafkaLakeTest {
    @ParameterizedTest
    @ValueSource(strings = {"plain", "not eager", "completionEager", "in a splitter", "before an aggregator"})
    void landsEachKeyOfAnIdempotentConsumerOnceThoughACommitFails(String shape) {
        produce(0, 60, id -> "{\"id\":" + id % 20 + "}");
        lake.server().commits().next(Fault.statusBefore(403));
        lake.routes(routes -> {
            ProcessorDefinition<?> start = shape.equals("in a splitter")
                    ? routes.from(kafka()).split(routes.body().tokenize("\n"))
                    : routes.from(kafka());
            IdempotentConsumerDefinition once = start.idempotentConsumer(
                            routes.simple("${bodyAs(String)}"), new MemoryIdempotentRepository())
                    .eager(!shape.equals("not eager"))
                    .completionEager(shape.equals("completionEager"));
            if (shape.equals("before an aggregator")) {
                once.aggregate(routes.constant(true), new IcebergAggregationStrategy())
                        .completionInterval(100)
                        .to(EXACTLY_ONCE);
            } else {
                once.to(EXACTLY_ONCE);
            }
        });

        awaitCommittedAfterBackOffs(30, 30);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 20));
    }

    /** A key that was stored sooner would outlast a crash, and have its record passed over. */
    @Test
    void storesNoIdempotentKeyBeforeTheCommit() {
        IdempotentRepository keys = FileIdempotentRepository.fileIdempotentRepository(
                folder.resolve("keys").toFile());
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));
        produce(0, 1);
        lake.routes(routes ->
                routes.from(kafka()).idempotentConsumer(routes.body(), keys).to(EXACTLY_ONCE));

        gate.awaitArrivals(1);
        boolean storedEarly = keys.contains("{\"id\":0}");
        gate.release();

        assertThat(storedEarly).isFalse();
        soon().until(() -> keys.contains("{\"id\":0}"));
    }

    @Test
    void runsTheCompletionsOfAnyStepAfterTheCommitAndAsItEnded() {
        List<String> outcomes = new CopyOnWriteArrayList<>();
        AtomicInteger passed = new AtomicInteger();
        Gate gate = new Gate();
        lake.server().commits().next(Fault.statusBefore(403)).next(Fault.holdBefore(gate));
        produce(0, 1);
        lake.routes(routes -> routes.from(kafka())
                .onCompletion()
                .onCompleteOnly()
                .process(done -> outcomes.add("route done"))
                .end()
                .split(routes.body().tokenize("\n"))
                .process(piece -> piece.getExchangeExtension().addOnCompletion(new SynchronizationAdapter() {
                    @Override
                    public void onDone(Exchange ended) {
                        outcomes.add(ended.isFailed() ? "piece failed" : "piece done");
                    }
                }))
                .multicast()
                .to(EXACTLY_ONCE)
                .end()
                .end()
                .process(record -> passed.incrementAndGet()));

        afterBackOffs().until(() -> passed.get() == 2);
        gate.awaitArrivals(1);
        List<String> beforeCommit = List.copyOf(outcomes);
        gate.release();

        assertThat(beforeCommit).containsExactly("piece failed");
        soon().untilAsserted(() -> assertThat(outcomes).containsExactly("piece failed", "piece done", "route done"));
        assertThat(passed).hasValue(2);
    }
}
