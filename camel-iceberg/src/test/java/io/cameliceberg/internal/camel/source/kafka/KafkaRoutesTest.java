package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Warnings;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.builder.AggregationStrategies;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No shape of route loses a record. */
class KafkaRoutesTest extends KafkaLakeTest {
    private static final String BATCHING = "&batching=true&maxPollRecords=7&pollTimeoutMs=100";
    private static final String LISTS = "&additionalProperties.iceberg.batching=true&maxPollRecords=7";

    @Test
    void commitsNoOffsetBeforeItsRowsHaveLanded() {
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));
        produce(0, 10);
        lake.routes(routes -> routes.from(kafka()).to(AT_LEAST_ONCE));

        gate.awaitArrivals(1);
        awaitCommitted(0, 0);
        gate.release();

        awaitCommitted(5, 5);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 10));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", BATCHING, LISTS})
    void readsARecordAgainWhenAStepThrows(String mode) {
        Set<String> thrown = ConcurrentHashMap.newKeySet();
        AtomicInteger steps = new AtomicInteger();
        produce(0, 60);
        lake.routes(routes -> routes.from(kafka() + mode)
                .process(exchange -> {
                    if (steps.incrementAndGet() % 5 == 0 && thrown.size() < 3 && thrown.add("" + steps)) {
                        throw new IllegalStateException("not now");
                    }
                })
                .to(EXACTLY_ONCE));

        awaitCommittedAfterBackOffs(30, 30);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 60));
        assertThat(thrown).isNotEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {EXACTLY_ONCE, AT_LEAST_ONCE})
    void landsASplitRecordWholeAndOnceThoughAPieceFails(String endpoint) {
        AtomicInteger failures = new AtomicInteger(2);
        produce(0, 20, id -> "{\"id\":" + 3 * id + "}\n{\"id\":" + (3 * id + 1) + "}\n{\"id\":" + (3 * id + 2) + "}");
        lake.routes(routes -> routes.from(kafka())
                .split(routes.body().tokenize("\n"))
                .stopOnException()
                .process(piece -> {
                    if (piece.getIn().getBody(String.class).contains(":31}") && failures.getAndDecrement() > 0) {
                        throw new IllegalStateException("not now");
                    }
                })
                .to(endpoint + "&batchCount=2&autoCompact=false"));

        awaitCommittedAfterBackOffs(10, 10);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 60));
        assertThat(lake.table("ns.t").snapshots())
                .allMatch(snapshot -> Long.parseLong(snapshot.summary().get("added-records")) % 3 == 0);
    }

    @Test
    void feedsOneTableFromTwoEndpointsAndPassesOverWhatIsFiltered() {
        produce(0, 30);
        lake.server().commits().next(Fault.none()).next(Fault.statusBefore(403));
        lake.routes(routes -> routes.from(kafka())
                .filter(routes.simple("${header.CamelKafkaOffset} < 10"))
                .to(EXACTLY_ONCE)
                .to(PLAIN + "&delivery=exactlyOnce&sinkId=other"));

        awaitCommittedAfterBackOffs(15, 15);
        assertThat(lake.ids("ns.t"))
                .isEqualTo(ids(0, 40).stream().map(id -> id / 2).toList());
    }

    @Test
    void stopsARouteWhoseEndpointsShareASinkId() {
        produce(0, 4);
        lake.create("ns.t", new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())), 2);
        lake.routes(
                routes -> routes.from(kafka()).routeId("in").to(EXACTLY_ONCE).to(EXACTLY_ONCE + "&compression=gzip"));

        awaitStopped("in");
        assertThat(lake.camel.getRoute("in").getLastError().getException()).hasMessageContaining("sinkId of its own");
        assertThat(lake.ids("ns.t")).isEmpty();
        assertThat(BROKER.committed(group, topic).values()).allMatch(offset -> offset == 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"all", "${header.CamelKafkaPartition}", "${random(3)}"})
    void losesNothingThroughAnAggregatorWhateverItsKey(String key) {
        produce(0, 100);
        lake.server().commits().next(Fault.statusBefore(403));
        lake.routes(routes -> routes.from(kafka())
                .aggregate(routes.simple(key), new IcebergAggregationStrategy())
                .completionSize(7)
                .completionInterval(300)
                .to(EXACTLY_ONCE));

        awaitCommittedAfterBackOffs(50, 50);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 100));
    }

    @Test
    void refusesAnAggregatorWithAnotherStrategy() {
        assertThatThrownBy(() -> lake.routes(routes -> routes.from(kafka())
                        .aggregate(routes.constant(true), AggregationStrategies.groupedBody())
                        .completionSize(7)
                        .to(AT_LEAST_ONCE)))
                .hasStackTraceContaining("without IcebergAggregationStrategy");
    }

    @Test
    void sendsEachBadRecordToTheDeadLetterTopicWithItsReason() {
        String dead = BROKER.createTopic(1);
        produce(0, 1000, id -> id % 100 == 7 ? "bad " + id : "{\"id\":" + id + "}");
        lake.routes(routes -> routes.from(kafka())
                .to(EXACTLY_ONCE + "&deadLetterUri=RAW(kafka:" + dead + "?brokers=" + BROKER.bootstrap() + ")"));

        awaitCommitted(500, 500);
        assertThat(lake.ids("ns.t"))
                .isEqualTo(ids(0, 1000).stream().filter(id -> id % 100 != 7).toList());
        List<ConsumerRecord<String, String>> letters = BROKER.readAll(dead);
        assertThat(letters)
                .map(ConsumerRecord::value)
                .isEqualTo(ids(0, 10).stream().map(n -> "bad " + (100 * n + 7)).toList());
        assertThat(letters)
                .allSatisfy(letter -> assertThat(new String(
                                letter.headers()
                                        .lastHeader("IcebergErrorMessage")
                                        .value(),
                                StandardCharsets.UTF_8))
                        .startsWith("INVALID_ROW"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", BATCHING, LISTS})
    void stopsOnlyThePartitionOfABadRecordAndSaysWhichAndWhy(String mode) {
        try (Warnings warnings = new Warnings()) {
            produce(0, 40, id -> id == 10 ? "{\"id\":\"x\"}" : "{\"id\":" + id + "}");
            lake.routes(routes -> routes.from(kafka() + mode).to(EXACTLY_ONCE + "&columns=id long"));

            awaitCommitted(5, 20);
            produce(40, 50);
            awaitCommitted(5, 25);

            assertThat(lake.ids("ns.t"))
                    .isEqualTo(ids(0, 50).stream()
                            .filter(id -> id < 10 || id % 2 == 1)
                            .toList());
            assertThat(warnings.containing("Partition " + topic + "-0 stops at offset 5"))
                    .isNotEmpty()
                    .allMatch(line -> line.contains("TYPE_MISMATCH") && line.contains("deadLetterUri"));
        }
    }

    @Test
    void keepsTheRecordsOfABatchApartThroughTheAggregator() {
        produce(0, 20, id -> "{\"id\":" + id + "}");
        lake.routes(routes -> routes.from(kafka() + BATCHING)
                .aggregate(routes.constant(true), new IcebergAggregationStrategy())
                .completionInterval(100)
                .to(EXACTLY_ONCE + "&column.at=${header.CamelKafkaOffset}"));

        awaitCommitted(10, 10);
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrderElementsOf(ids(0, 20).stream()
                        .map(id -> "{id=" + id + ", at=" + id / 2 + "}")
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"stop", "suspend", "stop aggregator"})
    void landsWhatItHoldsWhenStoppedOrSuspended(String how) throws Exception {
        AtomicInteger seen = new AtomicInteger();
        produce(0, 10);
        lake.routes(routes -> {
            routes.from(kafka()).routeId("in").to("direct:write").process(any -> seen.incrementAndGet());
            (how.endsWith("aggregator")
                            ? routes.from("direct:write")
                                    .aggregate(routes.constant(true), new IcebergAggregationStrategy())
                                    .completionSize(99)
                            : routes.from("direct:write"))
                    .to(CREATE + "&batchPeriod=1h");
        });
        soon().until(() -> seen.get() == 10);

        if (how.startsWith("stop")) {
            lake.camel.getRouteController().stopRoute("in", 15, TimeUnit.SECONDS);
        } else {
            lake.camel.getRouteController().suspendRoute("in", 15, TimeUnit.SECONDS);
        }

        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 10));
        produce(10, 12);
        lake.camel.getRouteController().resumeRoute("in");
        soon().until(() -> seen.get() == 12);
        lake.camel.stop();
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 12));
        assertThat(BROKER.committed(group, topic)).isEqualTo(Map.of(0, 6L, 1, 6L));
    }

    @Test
    void keepsMetadataAndPassesOverTombstonesAndAbortedTransactions() {
        try (Producer<String, String> producer = producer(Map.of("transactional.id", group))) {
            producer.initTransactions();
            for (int id = 0; id < 3; id++) {
                producer.beginTransaction();
                producer.send(new ProducerRecord<>(
                        topic, 0, 1_772_366_400_000L, id == 0 ? null : "k" + id, "{\"id\":" + id + "}"));
                producer.send(new ProducerRecord<>(topic, 1, "gone", null));
                producer.flush();
                if (id == 1) {
                    producer.abortTransaction();
                } else {
                    producer.commitTransaction();
                }
            }
        }
        lake.routes(routes ->
                routes.from(kafka()).to(EXACTLY_ONCE + "&kafkaMetadata=true&partitionSpec=hour(_kafka.timestamp)"));

        awaitCommitted(6, 6);
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{_kafka={topic=" + topic + ", partition=0, offset=0, timestamp=2026-03-01T12:00Z}, id=0}",
                        "{_kafka={topic=" + topic
                                + ", partition=0, offset=4, timestamp=2026-03-01T12:00Z, key=k2}, id=2}");
    }

    @Test
    void writesATableForEachTopicOfAPatternFromAllItsFirstRecords() {
        String other = BROKER.createTopic(topic + "x", 1, Map.of());
        produce(0, 3, id -> id == 2 ? "{\"id\":2,\"p\":1.5,\"late\":true}" : "{\"id\":" + id + ",\"p\":1}");
        BROKER.send(other, 0, null, "{\"id\":7}");
        lake.routes(routes -> routes.from(kafka(topic + ".*") + "&topicIsPattern=true")
                .routeId("named")
                .to("iceberg:ns.${header.CamelKafkaTopic}?autoCreate=true&batchPeriod=1s&delivery=exactlyOnce"));

        soon().untilAsserted(() -> assertThat(List.of(lake.ids("ns." + topic), lake.ids("ns." + other)))
                .containsExactly(ids(0, 3), List.of(7L)));
        assertThat(lake.schema("ns." + topic)).isEqualTo("id long, p double, late boolean");
    }

    @Test
    void readsACompactedTopicAcrossItsGaps() {
        String compacted = BROKER.createTopic(
                1, Map.of("cleanup.policy", "compact", "segment.ms", "1", "min.cleanable.dirty.ratio", "0"));
        soon().pollInterval(Duration.ofMillis(300)).until(() -> {
            long offset = BROKER.send(compacted, 0, "key", "{\"id\":0}");
            BROKER.send(compacted, 0, "own" + offset, "{\"id\":1}");
            return BROKER.readAll(compacted).size() < offset - 2;
        });
        long end = BROKER.send(compacted, 0, "last", "{\"id\":2}") + 1;
        lake.routes(routes -> routes.from(kafka(compacted)).to(EXACTLY_ONCE + "&batchCount=2&kafkaMetadata=true"));

        soon().untilAsserted(
                        () -> assertThat(BROKER.committed(group, compacted)).isEqualTo(Map.of(0, end)));
        assertThat(lake.rows("ns.t"))
                .doesNotHaveDuplicates()
                .hasSizeLessThan((int) end)
                .filteredOn(row -> row.contains("key=own"))
                .hasSize((int) end / 2);
    }

    @Test
    void holdsItsPlaceAndItsMemoryThroughAnOutage() {
        lake.component.setMaxBufferBytes("256KiB");
        produce(0, 2);
        lake.routes(routes -> routes.from(kafka() + "&maxPollIntervalMs=10000").to(EXACTLY_ONCE + "&commitRetries=1"));
        awaitCommitted(1, 1);

        try (Warnings warnings = new Warnings()) {
            lake.server().goDown();
            produce(2, 20_000);
            afterBackOffs()
                    .until(() -> warnings.containing("stops at offset 1,").size() >= 4);
        }
        assertThat(BROKER.committed(group, topic)).isEqualTo(Map.of(0, 1L, 1, 1L));
        lake.server().comeBack();

        awaitCommittedAfterBackOffs(10_000, 10_000);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 20_000));
    }
}
