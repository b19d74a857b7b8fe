package io.cameliceberg.internal.camel.source.kafka;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.kafka.IcebergKafkaClientFactory;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.CamelContext;
import org.apache.camel.ConsumerTemplate;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.ServiceStatus;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RouteDefinition;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Routes share the component's memory, but not each other's fate. */
class SharedComponentTest extends KafkaLakeTest {
    /** Their rows take more than half of what may wait for a record's end, and less than all of it. */
    private static final int PIECES = 20_000;

    private final String otherTopic = BROKER.createTopic(1);
    private final AtomicInteger written = new AtomicInteger();

    private String otherKafka() {
        return kafka(otherTopic).replace(group, group + "-other");
    }

    private void produceOther() {
        try (Producer<String, String> producer = producer(Map.of())) {
            producer.send(new ProducerRecord<>(otherTopic, "{\"id\":0}"));
        }
    }

    private ProcessorDefinition<?> inPieces(RouteBuilder routes, String source, String id, String table) {
        List<Map<String, Long>> pieces =
                ids(0, PIECES).stream().map(each -> Map.of("id", each)).toList();
        return routes.from(source)
                .routeId(id)
                .process(exchange -> exchange.getIn().setBody(pieces))
                .split(routes.body())
                .to(table)
                .end()
                .process(any -> written.incrementAndGet());
    }

    @Test
    void stopsNoRouteForTheRowsThatAnotherKeepsWaiting() {
        lake.component.setMaxBufferBytes("64MiB");
        lake.write(CREATE, json("{'id':-1}"));
        lake.write("iceberg:ns.other?autoCreate=true", json("{'id':-1}"));
        CompletableFuture<Void> slowStep = new CompletableFuture<>();
        produce(0, 1);
        lake.routes(routes -> inPieces(routes, kafka(), "slow", EXACTLY_ONCE).process(any -> slowStep.join()));
        soon().until(() -> written.get() == 1);

        try {
            produceOther();
            lake.routes(routes -> inPieces(routes, otherKafka(), "other", EXACTLY_ONCE.replace("ns.t", "ns.other")));
            soon().until(() -> lake.ids("ns.other").size() == PIECES + 1);
        } finally {
            slowStep.complete(null);
        }

        soon().until(() -> lake.ids("ns.t").size() == PIECES + 1);
        assertThat(lake.camel.getRouteController().getRouteStatus("other")).isEqualTo(ServiceStatus.Started);
    }

    @Test
    void keepsTheOrderOfAtLeastOnceRowsThatAreTooManyToWait() throws InterruptedException {
        lake.component.setMaxBufferBytes("64MiB");
        lake.write(CREATE, json("{'id':-1}"));
        produce(0, 1);

        lake.routes(routes -> inPieces(routes, kafka(), "in", CREATE + "&delivery=atLeastOnce&batchPeriod=1h"));
        soon().until(() -> written.get() == 1);
        soon().until(() -> lake.component.flush() == 0 && lake.ids("ns.t").size() == PIECES + 1);

        List<Long> stored = Tables.records(lake.table("ns.t")).stream()
                .map(row -> (Long) row.getField("id"))
                .filter(id -> id >= 0)
                .toList();
        assertThat(stored.get(0)).isZero();
        assertThat(stored).isSorted();
    }

    @Test
    void completesNoGroupOfAnotherRouteThatSharesItsAggregationStrategy() {
        IcebergAggregationStrategy shared = new IcebergAggregationStrategy();
        AtomicInteger otherGroups = new AtomicInteger();
        produce(0, 1);
        produceOther();
        lake.routes(routes -> {
            routes.from(kafka()).routeId("stays").to("direct:stays").process(any -> written.incrementAndGet());
            routes.from("direct:stays")
                    .aggregate(routes.constant(true), shared)
                    .completionSize(100)
                    .process(any -> otherGroups.incrementAndGet())
                    .to(PLAIN);
            routes.from(otherKafka()).routeId("stops").to("direct:stops").process(any -> written.incrementAndGet());
            routes.from("direct:stops")
                    .aggregate(routes.constant(true), shared)
                    .completionSize(100)
                    .to(PLAIN.replace("ns.t", "ns.other"));
        });
        soon().until(() -> written.get() == 2);

        lake.camel.getRoute("stops").getConsumer().stop();

        soon().until(() -> lake.ids("ns.other").equals(List.of(0L)));
        assertThat(otherGroups).hasValue(0);
    }

    @Test
    void stopsTheRouteWithAHiddenWayAndNoOtherReaderOfItsTopic() {
        ProducerTemplate template = lake.camel.createProducerTemplate();
        String options = "&autoOffsetReset=earliest&pollTimeoutMs=100";
        produce(0, 1);
        lake.routes(routes -> {
            routes.from("seda:later").to(PLAIN);
            routes.from(kafka().replace(group, group + "-other") + options)
                    .routeId("other")
                    .to("log:other?level=DEBUG");
            routes.from(kafka() + options).routeId("hidden").process(record -> template.send("seda:later", record));
        });

        awaitStopped("hidden");
        assertThat(lake.camel.getRouteController().getRouteStatus("other")).isEqualTo(ServiceStatus.Started);
    }

    @ParameterizedTest
    @ValueSource(strings = {"pollEnrich", "ConsumerTemplate", "copied headers"})
    void stopsNoReaderOfATopicForARecordThatWasPolledElsewhere(String way) throws Exception {
        String polled = kafka() + "&autoOffsetReset=earliest&pollTimeoutMs=100";
        produce(0, 1);
        lake.routes(routes -> {
            RouteDefinition reader = routes.from(polled.replace(group, group + "-other"))
                    .routeId("reader")
                    .to("log:other?level=DEBUG");
            if (!way.equals("copied headers")) {
                // With code of the user's, the reader could have sent the record.
                reader.process(any -> {});
            }
            routes.from("direct:poll").pollEnrich(polled, 30_000).to(PLAIN);
        });

        if (way.equals("pollEnrich")) {
            lake.write("direct:poll", "");
        } else {
            try (ConsumerTemplate consumer = lake.camel.createConsumerTemplate();
                    ProducerTemplate producer = lake.camel.createProducerTemplate()) {
                Exchange record = consumer.receive(polled, 30_000);
                Message message = record.getMessage();
                Lake.succeeded(
                        way.equals("ConsumerTemplate")
                                ? producer.send(PLAIN, record)
                                : lake.send(PLAIN, message.getBody(), message.getHeaders()));
            }
        }

        assertThat(lake.ids("ns.t")).containsExactly(0L);
        assertThat(lake.camel.getRouteController().getRouteStatus("reader")).isEqualTo(ServiceStatus.Started);
    }

    @Test
    void givesEachRouteItsOwnOptionsThoughTheyNameOneFactoryBeforeTheComponentExists() throws Exception {
        List<Exchange> records = new CopyOnWriteArrayList<>();
        String factory = "&kafkaClientFactory=#factory";
        produce(0, 1);
        try (CamelContext camel = new DefaultCamelContext()) {
            camel.getRegistry().bind("factory", new IcebergKafkaClientFactory());
            RouteBuilder.addRoutes(camel, routes -> {
                routes.from(kafka() + factory).process(record -> records.add(record.copy()));
                routes.from(otherKafka() + factory
                                + "&autoOffsetReset=latest&additionalProperties.iceberg.batching=true")
                        .to("log:other?level=DEBUG");
            });
            camel.start();

            awaitCommitted(1, 0);
        }
        assertThat(records).map(record -> record.getIn().getBody()).containsExactly("{\"id\":0}");
    }

    @Test
    void commitsNoBatchOfAnotherRouteWhenOneStops() throws Exception {
        lake.write(CREATE, json("{'id':-1}"));
        produce(0, 1);
        produceOther();
        lake.routes(routes -> {
            routes.from(kafka())
                    .routeId("stays")
                    .to(CREATE + "&batchPeriod=1h")
                    .to("iceberg:ns.fresh?autoCreate=true&batchPeriod=1h")
                    .process(any -> written.incrementAndGet());
            routes.from(otherKafka())
                    .routeId("stops")
                    .to("iceberg:ns.other?autoCreate=true&batchPeriod=1h")
                    .process(any -> written.incrementAndGet());
        });
        soon().until(() -> written.get() == 2);

        // A consumer flushes by itself when it loses its partitions.
        lake.camel.getRoute("stops").getConsumer().stop();
        lake.camel.getRouteController().stopRoute("stops");

        soon().until(() -> lake.ids("ns.other").equals(List.of(0L)));
        assertThat(lake.ids("ns.t")).containsExactly(-1L);
        assertThat(lake.exists("ns.fresh")).isFalse();
    }
}
