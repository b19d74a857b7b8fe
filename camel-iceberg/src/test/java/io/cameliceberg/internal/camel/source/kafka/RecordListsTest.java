package io.cameliceberg.internal.camel.source.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.testing.Lake;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The lists of {@code iceberg.batching}. */
class RecordListsTest extends KafkaLakeTest {
    private static final String LISTS = "&additionalProperties.iceberg.batching=true";

    /** With a key and a header each: three rows, a tombstone and a bad row. */
    private void produceAllKinds() {
        String[] values = {"{\"id\":0}", "{\"id\":1}", null, "{", "{\"id\":4}"};
        try (Producer<String, String> producer = producer(Map.of("linger.ms", 1000))) {
            for (int i = 0; i < values.length; i++) {
                ProducerRecord<String, String> record = new ProducerRecord<>(topic, 0, "key" + i, values[i]);
                record.headers().add("trace", ("trace" + i).getBytes(UTF_8)).add("CamelFileName", new byte[1]);
                producer.send(record);
            }
        }
    }

    @Test
    void givesEachMemberTheHeadersThatCamelKafkaWould() {
        List<Exchange> plain = new CopyOnWriteArrayList<>();
        List<List<?>> lists = new CopyOnWriteArrayList<>();
        produceAllKinds();
        lake.routes(routes -> {
            routes.from(kafka().replace(group, group + "-plain") + FACTORY).process(record -> plain.add(record.copy()));
            routes.from(kafka() + LISTS + FACTORY)
                    .process(list -> lists.add(list.getIn().getBody(List.class)));
        });

        soon().until(() -> plain.size() == 5 && lists.size() == 1);
        assertThat(lists.get(0)).hasSize(5).zipSatisfy(plain, (member, own) -> {
            Exchange copy = ((Exchange) member).copy();
            assertThat(copy.getIn().getBody()).isEqualTo(own.getIn().getBody());
            assertThat(Map.copyOf(copy.getIn().getHeaders()))
                    .containsKeys("trace", "CamelKafkaKey")
                    .containsExactlyInAnyOrderEntriesOf(own.getIn().getHeaders());
        });
    }

    @Test
    void makesAnExchangeOnlyForTheFirstTheLastAndABadRecord() {
        List<List<?>> lists = new CopyOnWriteArrayList<>();
        produceAllKinds();
        lake.write(CREATE, "{\"id\":-1}");
        lake.routes(routes -> routes.from(kafka() + LISTS)
                .to(EXACTLY_ONCE + "&" + Lake.LETTERS)
                .process(list -> lists.add(list.getIn().getBody(List.class))));

        awaitCommitted(5, 0);
        assertThat(lake.ids("ns.t")).containsExactly(-1L, 0L, 1L, 4L);
        assertThat(lake.letterHeaders("trace")).containsExactly("trace3");
        assertThat(IntStream.range(0, 5).filter(member -> LazyMessages.unmade(lists.get(0), member) == null))
                .containsExactly(0, 3, 4);
    }

    @ParameterizedTest
    @ValueSource(strings = {LISTS, "&batching=true&pollTimeoutMs=100"})
    void passesOnlyTheBadRecordsWhenTheRouteHandlesTheirErrors(String mode) {
        List<Long> bad = List.of(1L, 10L, 12L, 39L);
        lake.write(CREATE, "{\"id\":-1}");
        produce(0, 40, id -> bad.contains(id) ? "{" : "{\"id\":" + id + "}");
        lake.routes(routes -> {
            routes.onException(IcebergException.class).handled(true);
            routes.from(kafka() + mode).to(EXACTLY_ONCE);
        });

        awaitCommittedAfterBackOffs(20, 20);
        assertThat(lake.ids("ns.t"))
                .isEqualTo(ids(-1, 40).stream().filter(id -> !bad.contains(id)).toList());
    }

    @Test
    void givesAFilterTheRecordsOneByOne() {
        produce(0, 20);
        lake.routes(routes ->
                routes.from(kafka() + LISTS).filter(routes.body().contains("7")).to(EXACTLY_ONCE));

        awaitCommitted(10, 10);
        assertThat(lake.ids("ns.t")).containsExactly(7L, 17L);
    }

    @Test
    void refusesAFilterThatWouldSeeOnlyCamelKafkasLists() {
        assertThatThrownBy(() -> lake.routes(routes -> routes.from(kafka() + "&batching=true")
                        .filter(routes.body().contains("keep"))
                        .to(EXACTLY_ONCE)))
                .hasStackTraceContaining("Turn batching off");
    }

    @Test
    void keepsListsForAFilterOnTheirPartition() {
        List<Object> bodies = new CopyOnWriteArrayList<>();
        produce(0, 6);
        lake.routes(routes -> routes.from(kafka() + LISTS)
                .filter(routes.simple("${header.CamelKafkaPartition} == 0"))
                .process(list -> bodies.add(list.getIn().getBody()))
                .to(EXACTLY_ONCE));

        awaitCommitted(3, 3);
        assertThat(lake.ids("ns.t")).containsExactly(0L, 2L, 4L);
        assertThat(bodies).allMatch(List.class::isInstance);
    }

    @Test
    void writesTheListAsTheRouteHasChangedIt() {
        produceAllKinds();
        lake.routes(routes -> routes.from(kafka() + LISTS)
                .process(list -> {
                    List<?> members = list.getIn().getBody(List.class);
                    members.remove(3);
                    ((Exchange) members.get(1)).getIn().setBody(Map.of("id", 11));
                })
                .to(EXACTLY_ONCE));

        awaitCommitted(5, 0);
        assertThat(lake.ids("ns.t")).containsExactly(0L, 4L, 11L);
    }

    @Test
    void givesEveryMemberAHeaderThatTheRouteSetsOnTheList() {
        produce(0, 6);
        lake.routes(routes -> routes.from(kafka() + LISTS)
                .setHeader("shop", routes.simple("p${header.CamelKafkaPartition}"))
                .to(EXACTLY_ONCE.replace("ns.t", "ns.${header.shop}")));

        awaitCommitted(3, 3);
        assertThat(lake.ids("ns.p0")).containsExactly(0L, 2L, 4L);
        assertThat(lake.ids("ns.p1")).containsExactly(1L, 3L, 5L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"direct", "splitter", "aggregator", "both ways of batching"})
    void landsEachRecordWithItsOwnMetadata(String shape) {
        produceAllKinds();
        String to = EXACTLY_ONCE + "&kafkaMetadata=true&" + Lake.LETTERS;
        lake.routes(routes -> {
            if (shape.equals("aggregator")) {
                routes.from(kafka() + LISTS)
                        .aggregate(routes.constant(true), new IcebergAggregationStrategy())
                        .completionInterval(100)
                        .to(to);
            } else if (shape.equals("splitter")) {
                routes.from(kafka() + LISTS).split(routes.body()).to(to);
            } else {
                routes.from(kafka() + LISTS + (shape.equals("direct") ? "" : "&batching=true&maxPollRecords=5"))
                        .to(to);
            }
        });

        awaitCommitted(5, 0);
        assertThat(lake.rows("ns.t"))
                .hasSize(3)
                .allMatch(row ->
                        row.matches(".*id=(\\d).*offset=\\1,.*key=key\\1.*|.*offset=(\\d),.*key=key\\2.*id=\\2.*"));
        assertThat(lake.letterHeaders("trace")).containsExactly("trace3");
    }
}
