package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.internal.commit.ValidThrough;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Warnings;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.camel.ServiceStatus;
import org.apache.camel.spi.RouteController;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types.LongType;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Records have timestamps in the past, in minutes after {@link #START}, so that every value is known exactly. */
class ValidThroughTest extends KafkaLakeTest {
    private static final Instant START = Instant.parse("2024-03-01T10:00:00Z");
    private static final String QUICK = "&fetchWaitMaxMs=20&pollTimeoutMs=20";

    private final Producer<String, String> producer = producer(Map.of());
    private final List<Lake> others = new ArrayList<>();

    @AfterEach
    void closeOthers() {
        producer.close();
        others.forEach(Lake::close);
    }

    private Lake otherInstance() {
        Lake other = clock.installIn(lake.otherProcess());
        others.add(other);
        return other;
    }

    private static String at(long minute) {
        return START.plus(Duration.ofMinutes(minute)).toString();
    }

    private static ProducerRecord<String, String> record(String topic, int partition, long minute) {
        return new ProducerRecord<>(
                topic, partition, Instant.parse(at(minute)).toEpochMilli(), null, "{\"id\":" + minute + "}");
    }

    private void send(String to, int partition, long minute) throws Exception {
        producer.send(record(to, partition, minute)).get();
    }

    private void route(String to) {
        lake.routes(r -> r.from(kafka() + QUICK).routeId("in").to(to));
    }

    private Object described(String table) {
        return lake.write("iceberg:" + table + (table.contains("?") ? "&" : "?") + "operation=describe", "")
                .getMessage()
                .getBody(Map.class)
                .get("validThrough");
    }

    private String inSummary() {
        return lake.table("ns.t").currentSnapshot().summary().get("validThrough");
    }

    private void awaitValid(String table, long minute) {
        afterBackOffs().untilAsserted(() -> assertThat(described(table)).isEqualTo(at(minute)));
    }

    private void awaitIds(Long... ids) {
        afterBackOffs().untilAsserted(() -> assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(ids));
    }

    /** Gives the consumers the time, and the samples, in which they would move the value if they could. */
    private void letTimePass() {
        AtomicLong looks = new AtomicLong();
        afterBackOffs().pollInterval(Duration.ofMillis(50)).until(() -> looks.incrementAndGet() == 15);
    }

    private void awaitMembers(int count) {
        soon().until(() ->
                BROKER.admin().describeConsumerGroups(List.of(group)).all().get().get(group).members().stream()
                                .filter(member ->
                                        !member.assignment().topicPartitions().isEmpty())
                                .count()
                        == count);
    }

    @Test
    void passesIdlePartitionsAndOutlastsOtherSnapshotsWithAtMostOneEmptyCommit() throws Exception {
        send(topic, 0, 1);
        send(topic, 0, 5);
        route(PLAIN);
        awaitValid("ns.t", 5);
        assertThat(inSummary()).isEqualTo(at(5));
        long first = lake.table("ns.t").currentSnapshot().snapshotId();

        send(topic, 1, 9);
        awaitValid("ns.t", 9);
        letTimePass();
        assertThat(lake.table("ns.t").snapshots()).hasSizeLessThanOrEqualTo(4);
        assertThat(described("ns.t?snapshotId=" + first)).isEqualTo(at(5));

        lake.write("iceberg:ns.t", Lake.json("{\"id\":100}"));
        assertThat(inSummary()).isEqualTo(at(9));
        Table table = lake.table("ns.t");
        table.newAppend().commit();
        table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
        assertThat(table.snapshots()).hasSize(1);
        assertThat(described("ns.t")).isEqualTo(at(9));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&delivery=atLeastOnce", "&operation=upsert"})
    void countsTheRecordsOfTheCommitItself(String options) throws Exception {
        send(topic, 0, 1);
        send(topic, 1, 2);
        lake.create("ns.t", new Schema(List.of(NestedField.required(1, "id", LongType.get())), Set.of(1)), 2);
        route("iceberg:ns.t?batchPeriod=1h" + options);
        afterBackOffs().until(() -> lake.component.getOldestUncommittedMillis() > 8_000);
        lake.component.flush();
        assertThat(lake.table("ns.t").snapshots()).hasSize(1);
        assertThat(inSummary()).isEqualTo(at(2));
    }

    @Test
    void waitsForAStuckPartitionOfAnotherInstanceButNotForFilteredOrDeadRecords() throws Exception {
        AtomicBoolean isStuck = new AtomicBoolean(true);
        for (Lake instance : List.of(lake, otherInstance())) {
            instance.routes(r -> r.from(kafka() + QUICK)
                    .process(record -> {
                        if (isStuck.get()
                                && record.getIn().getBody(String.class).contains("3")) {
                            throw new IOException("Not yet");
                        }
                    })
                    .filter(r.header("CamelKafkaPartition").isEqualTo(0))
                    .to(PLAIN + "&columns=id long&deadLetterTable=ns.dead"));
        }
        awaitMembers(2);
        send(topic, 1, 1);
        send(topic, 0, 2);
        awaitValid("ns.t", 2);

        // The record that is stuck comes after a younger one.
        send(topic, 1, 6);
        send(topic, 1, 3);
        send(topic, 0, 7);
        awaitIds(2L, 7L);
        letTimePass();
        assertThat(described("ns.t")).isEqualTo(at(2));

        isStuck.set(false);
        producer.send(new ProducerRecord<>(topic, 0, START.toEpochMilli(), null, "{\"id\":\"x\"}"));
        send(topic, 0, 8);
        awaitValid("ns.t", 8);
        assertThat(lake.rows("ns.dead")).hasSize(1);
        assertThat(described("ns.dead")).isNull();
    }

    @Test
    void waitsForAnOpenTransactionAndPassesMarkersAndAbortedRecords() throws Exception {
        route(PLAIN);
        try (Producer<String, String> transactional = producer(Map.of("transactional.id", group))) {
            transactional.initTransactions();
            transactional.beginTransaction();
            transactional.send(record(topic, 1, 1)).get();
            send(topic, 0, 2);
            awaitIds(2L);
            letTimePass();
            assertThat(described("ns.t")).isNull();

            transactional.commitTransaction();
            awaitValid("ns.t", 2);
            transactional.beginTransaction();
            transactional.send(record(topic, 1, 50)).get();
            transactional.abortTransaction();
        }
        send(topic, 0, 3);
        awaitValid("ns.t", 3);
    }

    @Test
    void waitsForPartitionsAndTopicsThatTheGroupHasNotFoundYet() throws Exception {
        BROKER.createTopic(topic + "-a", 1, Map.of());
        send(topic + "-a", 0, 1);
        lake.routes(r -> r.from(kafka(topic + "-.*") + QUICK + "&topicIsPattern=true")
                .routeId("in")
                .to(PLAIN));
        awaitValid("ns.t", 1);

        BROKER.admin()
                .createPartitions(Map.of(topic + "-a", NewPartitions.increaseTo(2)))
                .all()
                .get();
        BROKER.createTopic(topic + "-b", 1, Map.of());
        send(topic + "-a", 0, 2);
        awaitValid("ns.t", 2);

        send(topic + "-b", 0, 3);
        send(topic + "-a", 0, 4);
        awaitIds(1L, 2L, 4L);
        letTimePass();
        assertThat(described("ns.t")).isEqualTo(at(2));

        lake.camel.getRouteController().stopRoute("in");
        lake.camel.getRouteController().startRoute("in");
        send(topic + "-a", 1, 5);
        awaitValid("ns.t", 5);
        assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(1L, 2L, 3L, 4L, 5L);
    }

    @Test
    void neverPassesTheClockForATimestampInTheFuture() throws Exception {
        send(topic, 0, Duration.between(START, clock.now()).toMinutes() + 50);
        Instant before = clock.now();
        route(PLAIN);
        afterBackOffs().until(() -> described("ns.t") != null);
        assertThat(Instant.parse((String) described("ns.t"))).isBetween(before.minusSeconds(5), clock.now());
    }

    @Test
    void givesEachTableThatRowsPickAndEachBranchItsValue() throws Exception {
        send(topic, 0, 1);
        send(topic, 1, 2);
        lake.routes(r -> r.from(kafka(topic + ",missing-" + topic) + QUICK
                        + "&additionalProperties.allow.auto.create.topics=false")
                .to("iceberg:ns.t${header.CamelKafkaPartition}?autoCreate=true&batchPeriod=200ms&branch=audit"));
        awaitValid("ns.t0?branch=audit", 2);
        awaitValid("ns.t1?branch=audit", 2);
        assertThat(described("ns.t0")).isNull();

        lake.write("iceberg:ns.t0?operation=publish&branch=audit", "");
        lake.table("ns.t0").newAppend().commit();
        assertThat(described("ns.t0")).isEqualTo(at(2));
    }

    @Test
    void waitsForAnotherGroupUnlessItIsIdleOrRetired() throws Exception {
        String quiet = BROKER.createTopic(1);
        lake.routes(r -> {
            r.from(kafka() + QUICK).to(PLAIN);
            r.from(kafka(quiet).replace(group, "other-" + group) + QUICK)
                    .routeId("quiet")
                    .to(PLAIN);
        });
        send(topic, 0, 1);
        awaitValid("ns.t", 1);

        lake.camel.getRouteController().stopRoute("quiet");
        send(quiet, 0, 9);
        clock.advance(Duration.ofMinutes(1));
        Instant stopped = clock.now().minusSeconds(30);
        long now = clock.currentTimeMillis();
        producer.send(new ProducerRecord<>(topic, 0, now, null, "{\"id\":2}"));
        awaitIds(1L, 2L);
        letTimePass();
        assertThat(Instant.parse((String) described("ns.t"))).isBefore(stopped);

        try (Warnings log = new Warnings()) {
            clock.advance(Duration.ofMinutes(61));
            letTimePass();
            send(topic, 0, 3);
            afterBackOffs()
                    .until(() ->
                            !log.containing("Group other-" + group + " holds").isEmpty());
        }

        String property = lake.table("ns.t").properties().keySet().stream()
                .filter(name -> name.startsWith(ValidThrough.PREFIX + "main.other-"))
                .findAny()
                .orElseThrow();
        lake.write("iceberg:ns.t?operation=alter&tableProperty." + property + "=retired", "");
        afterBackOffs()
                .untilAsserted(() -> assertThat(described("ns.t"))
                        .isEqualTo(Instant.ofEpochMilli(now).toString()));
    }

    private String sendNow(long id) throws Exception {
        long now = clock.currentTimeMillis();
        producer.send(new ProducerRecord<>(topic, 0, now, null, "{\"id\":" + id + "}"))
                .get();
        return Instant.ofEpochMilli(now).toString();
    }

    @Test
    void passesAnIdleOrDeletedTopicOfAnotherProcess() throws Exception {
        String quiet = BROKER.createTopic(1);
        Lake other = otherInstance();
        other.routes(r -> r.from(kafka(quiet).replace(group, "other.group " + topic) + QUICK)
                .routeId("quiet")
                .to(PLAIN));
        send(quiet, 0, 1);
        awaitValid("ns.t", 1);
        route(PLAIN);
        String first = sendNow(2);
        afterBackOffs().untilAsserted(() -> assertThat(inSummary()).isEqualTo(first));

        other.camel.getRouteController().stopRoute("quiet");
        send(quiet, 0, 3);
        String second = sendNow(4);
        awaitIds(1L, 2L, 4L);
        letTimePass();
        assertThat(Instant.parse(inSummary())).isBefore(Instant.parse(second));

        BROKER.admin().deleteTopics(List.of(quiet)).all().get();
        String third = sendNow(5);
        afterBackOffs().untilAsserted(() -> assertThat(inSummary()).isEqualTo(third));
    }

    @Test
    void followsAConsumerThatNeverCatchesUp() throws Exception {
        AtomicLong limit = new AtomicLong(1);
        send(topic, 0, 1);
        send(topic, 0, 2);
        lake.routes(r -> r.from(kafka() + QUICK + "&maxPollRecords=1")
                .process(record -> {
                    if (record.getIn().getHeader("CamelKafkaOffset", Long.class) >= limit.get()) {
                        throw new IOException("Not yet");
                    }
                })
                .to(PLAIN));
        awaitIds(1L);
        send(topic, 0, 3);
        letTimePass();
        assertThat(described("ns.t")).isNull();

        send(topic, 0, 4);
        limit.set(3);
        awaitValid("ns.t", 3);
        assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(1L, 2L, 3L);
    }

    private double adminRequests(String clientId) throws JMException {
        ObjectName client = new ObjectName("kafka.admin.client:type=admin-client-metrics,client-id=" + clientId);
        return (Double) ManagementFactory.getPlatformMBeanServer().getAttribute(client, "request-total");
    }

    @Test
    void asksLittleWhileIdleAndWakesWithAGroupOfItsTable() throws Exception {
        String quiet = BROKER.createTopic(1);
        lake.routes(r -> {
            r.from(kafka() + QUICK).to(PLAIN);
            r.from(kafka(quiet).replace(group, "other-" + group) + QUICK + "&clientId=" + group)
                    .to(PLAIN);
        });
        send(quiet, 0, 1);
        awaitValid("ns.t", 1);
        clock.advance(Duration.ofMinutes(20));
        double before = adminRequests(group);
        letTimePass();
        assertThat(adminRequests(group) - before).isLessThan(10);

        String last = sendNow(2);
        afterBackOffs().untilAsserted(() -> assertThat(inSummary()).isEqualTo(last));
    }

    /** Gives records as a broker does that keeps them in the format of Kafka 0.9. */
    public static final class WithoutTimestamps implements ConsumerInterceptor<Object, Object> {
        @Override
        @SuppressWarnings("deprecation") // Kafka 3.9 has no other constructor of ConsumerRecords.
        public ConsumerRecords<Object, Object> onConsume(ConsumerRecords<Object, Object> records) {
            Map<TopicPartition, List<ConsumerRecord<Object, Object>>> bare = new HashMap<>();
            records.forEach(each -> bare.computeIfAbsent(
                            new TopicPartition(each.topic(), each.partition()), id -> new ArrayList<>())
                    .add(new ConsumerRecord<>(each.topic(), each.partition(), each.offset(), null, each.value())));
            return new ConsumerRecords<>(bare);
        }

        @Override
        public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

        @Override
        public void configure(Map<String, ?> settings) {}

        @Override
        public void close() {}
    }

    @Test
    void datesARecordWithoutTimestampByItsPollAndLetsAFeedPassTheEmptySnapshot() throws Exception {
        send(topic, 0, 1);
        lake.routes(r -> {
            r.from(kafka() + QUICK + "&additionalProperties.interceptor.classes=" + WithoutTimestamps.class.getName())
                    .to(PLAIN);
            r.from("iceberg:ns.t?onChange=emit&initialDelay=0&delay=50").to("iceberg:ns.feed?autoCreate=true");
            r.from("iceberg:ns.t?initialDelay=0&delay=50").to("iceberg:ns.tail?autoCreate=true");
        });
        soon().until(() -> lake.ids("ns.feed").size() + lake.ids("ns.tail").size() == 2);
        Instant before = clock.now();
        send(topic, 0, 2);
        soon().until(() -> lake.ids("ns.t").size() == 2);
        afterBackOffs()
                .until(() -> !lake.table("ns.t").currentSnapshot().summary().containsKey("added-records"));
        assertThat(Instant.parse(inSummary())).isBetween(before, clock.now());

        send(topic, 0, 3);
        for (String copy : List.of("ns.feed", "ns.tail")) {
            soon().untilAsserted(() -> assertThat(lake.ids(copy)).containsExactlyInAnyOrder(1L, 2L, 3L));
            assertThat(lake.table(copy).snapshots()).hasSize(3);
        }
    }

    @Test
    void goesBackWithARollbackAndStaysThereUntilTheReplay() throws Exception {
        send(topic, 0, 1);
        route(PLAIN);
        awaitValid("ns.t", 1);
        long target = lake.table("ns.t").currentSnapshot().snapshotId();
        send(topic, 1, 2);
        awaitValid("ns.t", 2);

        lake.table("ns.t").manageSnapshots().rollbackTo(target).commit();
        assertThat(described("ns.t")).isEqualTo(at(1));
        send(topic, 0, 3);
        awaitIds(1L, 3L);
        letTimePass();
        assertThat(lake.camel.getRouteController().getRouteStatus("in")).isEqualTo(ServiceStatus.Started);
        assertThat(described("ns.t")).isNull();

        lake.camel.getRouteController().stopRoute("in");
        BROKER.admin()
                .alterConsumerGroupOffsets(group, Map.of(new TopicPartition(topic, 1), new OffsetAndMetadata(0)))
                .all()
                .get();
        lake.camel.getRouteController().startRoute("in");
        send(topic, 0, 4);
        awaitValid("ns.t", 4);
        assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(1L, 2L, 3L, 4L);
    }

    /** As after a reset in Nessie, which leaves no snapshot that would show the loss. */
    @ParameterizedTest
    @CsvSource({"fail, 1", "skip, 3"})
    void staysWhereTheTableWentBackToUnlessTheLossIsSkipped(String onDataLoss, long minute) throws Exception {
        send(topic, 1, 1);
        route(PLAIN + "&onDataLoss=" + onDataLoss);
        awaitValid("ns.t", 1);
        TableOperations table = ((HasTableOperations) lake.table("ns.t")).operations();
        String earlier = TableMetadataParser.toJson(table.current());
        send(topic, 1, 2);
        awaitValid("ns.t", 2);

        table.commit(table.refresh(), TableMetadataParser.fromJson(earlier));
        awaitCommitted(0, 2);
        send(topic, 0, 3);
        awaitIds(1L, 3L);
        letTimePass();
        awaitValid("ns.t", minute);
    }

    @Test
    void reachesTheNewestRecordWhenAnotherInstanceCommitsAnOlderOneLast() throws Exception {
        Lake slow = otherInstance();
        AtomicInteger slowPartition = new AtomicInteger(-1);
        route(PLAIN);
        slow.routes(r -> r.from(kafka() + QUICK)
                .routeId("in")
                .to(CREATE + "&batchPeriod=1h")
                .process(record -> slowPartition.set(record.getIn().getHeader("CamelKafkaPartition", Integer.class))));
        awaitMembers(2);
        send(topic, 0, 1);
        send(topic, 1, 2);
        soon().until(() -> slowPartition.get() >= 0);
        IcebergComponent component = slow.camel.getComponent("iceberg", IcebergComponent.class);
        afterBackOffs().until(() -> {
            component.flush();
            return lake.ids("ns.t").size() == 2;
        });
        int partition = slowPartition.getAndSet(-1);
        send(topic, partition, 3);
        soon().until(() -> slowPartition.get() >= 0);
        send(topic, 1 - partition, 9);
        awaitIds(1L, 2L, 9L);

        component.flush();

        afterBackOffs().untilAsserted(() -> assertThat(inSummary()).isEqualTo(at(9)));
    }

    /**
     * Each round sends records that are up to four seconds old, and so out of order, to random partitions. Meanwhile a
     * partition fails, or an instance stops, starts or is suspended.
     */
    @ParameterizedTest
    @ValueSource(strings = {"1 &delivery=exactlyOnce", "2 &delivery=atLeastOnce"})
    void noSnapshotOfTwoInstancesLacksARecordBeforeItsValue(String run) throws Exception {
        Random random = new Random(Long.getLong("validThrough.seed", Long.parseLong(run.split(" ")[0])));
        String busy = BROKER.createTopic(4);
        AtomicLong failing = new AtomicLong(-1);
        List<Lake> instances = List.of(lake, otherInstance());
        for (Lake instance : instances) {
            String period = "&batchPeriod=" + (instance.equals(lake) ? 1 : 4) + "s";
            instance.routes(r -> r.from(kafka(busy) + QUICK)
                    .routeId("in")
                    .process(record -> {
                        if (record.getIn().getHeader("CamelKafkaPartition", Long.class) == failing.get()) {
                            throw new IOException("Not now");
                        }
                    })
                    .to(CREATE + "&columns=id long&autoCompact=false" + period + run.split(" ")[1]));
        }
        awaitMembers(2);
        Map<Long, Long> timestamps = new HashMap<>();
        RouteController routes = instances.get(1).camel.getRouteController();
        AtomicInteger rounds = new AtomicInteger();
        await().pollInSameThread().pollInterval(Duration.ofMillis(60)).until(() -> {
            switch (random.nextInt(10)) {
                case 0 -> failing.set(random.nextInt(3));
                case 1, 2 -> failing.set(-1);
                case 3 -> routes.stopRoute("in");
                case 4 -> routes.suspendRoute("in");
                case 5, 6 -> routes.startRoute("in");
                default -> {}
            }
            for (int count = random.nextInt(4); count > 0; count--) {
                sendNow(busy, random.nextInt(3), random.nextInt(4000), timestamps);
            }
            clock.advance(Duration.ofSeconds(1 + random.nextInt(2)));
            return rounds.incrementAndGet() == 40;
        });
        failing.set(-1);
        routes.startRoute("in");
        String last = Instant.ofEpochMilli(sendNow(busy, 0, 0, timestamps)).toString();
        afterBackOffs().untilAsserted(() -> assertThat(inSummary()).isEqualTo(last));

        Table table = lake.table("ns.t");
        Set<Instant> values = new HashSet<>();
        Instant previous = Instant.EPOCH;
        for (Snapshot snapshot : table.snapshots()) {
            Instant value = Instant.parse(snapshot.summary().getOrDefault("validThrough", Instant.EPOCH.toString()));
            assertThat(value).isAfterOrEqualTo(previous);
            if (values.add(value)) {
                assertThat(idsIn(table, snapshot))
                        .as("Snapshot %d is valid through %s", snapshot.sequenceNumber(), value)
                        .containsAll(timestamps.keySet().stream()
                                .filter(id -> timestamps.get(id) < value.toEpochMilli())
                                .toList());
            }
            previous = value;
        }
        assertThat(values).hasSizeGreaterThan(1);
    }

    private long sendNow(String to, int partition, long ageMillis, Map<Long, Long> timestamps) throws Exception {
        long id = timestamps.size();
        long timestamp = clock.currentTimeMillis() - ageMillis;
        timestamps.put(id, timestamp);
        producer.send(new ProducerRecord<>(to, partition, timestamp, null, "{\"id\":" + id + "}"))
                .get();
        return timestamp;
    }

    private static List<Long> idsIn(Table table, Snapshot snapshot) throws IOException {
        List<Long> ids = new ArrayList<>();
        try (CloseableIterable<Record> rows =
                IcebergGenerics.read(table).useSnapshot(snapshot.snapshotId()).build()) {
            rows.forEach(row -> ids.add((Long) row.getField("id")));
        }
        return ids;
    }
}
