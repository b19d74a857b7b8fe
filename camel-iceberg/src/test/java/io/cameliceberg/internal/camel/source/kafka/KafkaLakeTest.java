package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.EnglishLocale;
import io.cameliceberg.testing.KafkaBroker;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.apache.camel.ServiceStatus;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.ExtendWith;

/** A lake, and a topic of two partitions on a real broker. */
@ExtendWith(EnglishLocale.class)
abstract class KafkaLakeTest extends LakeTest {
    static final KafkaBroker BROKER = KafkaBroker.shared();
    static final String FACTORY = "&kafkaClientFactory=#class:io.cameliceberg.kafka.IcebergKafkaClientFactory";
    static final String PLAIN = CREATE + "&batchPeriod=200ms";
    static final String AT_LEAST_ONCE = PLAIN + "&delivery=atLeastOnce";
    static final String EXACTLY_ONCE = PLAIN + "&delivery=exactlyOnce&sinkId=s";

    final String topic = BROKER.createTopic(2);
    final String group = "group-" + UUID.randomUUID();

    final ManualClock clock = ManualClock.running();

    @Override
    protected Lake open() {
        return clock.installIn(Lake.rest(folder));
    }

    String kafka() {
        return kafka(topic);
    }

    String kafka(String topics) {
        return "kafka:" + topics + "?brokers=" + BROKER.bootstrap() + "&groupId=" + group + "&heartbeatIntervalMs=200";
    }

    static Producer<String, String> producer(Map<String, ?> more) {
        Map<String, Object> options = new HashMap<>(more);
        options.put("key.serializer", StringSerializer.class.getName());
        options.put("value.serializer", StringSerializer.class.getName());
        return BROKER.producer(options);
    }

    /** Even ids go to partition 0, odd ones to 1. */
    void produce(long from, long to, LongFunction<String> value) {
        try (Producer<String, String> producer = producer(Map.of())) {
            LongStream.range(from, to)
                    .forEach(id -> producer.send(new ProducerRecord<>(topic, (int) (id % 2), null, value.apply(id))));
        }
    }

    void produce(long from, long to) {
        produce(from, to, id -> "{\"id\":" + id + "}");
    }

    static List<Long> ids(long from, long to) {
        return LongStream.range(from, to).boxed().toList();
    }

    static ConditionFactory soon() {
        return await().atMost(Duration.ofSeconds(30)).ignoreExceptions();
    }

    /** As {@link #soon}, and moves the clock on after each look, so that no back-off is waited for. */
    ConditionFactory afterBackOffs() {
        return soon().conditionEvaluationListener(look -> clock.advance(Duration.ofSeconds(1)));
    }

    void awaitCommitted(long first, long second) {
        awaitCommitted(soon(), first, second);
    }

    void awaitCommittedAfterBackOffs(long first, long second) {
        awaitCommitted(afterBackOffs(), first, second);
    }

    private void awaitCommitted(ConditionFactory wait, long first, long second) {
        wait.untilAsserted(() -> assertThat(BROKER.committed(group, topic)).isEqualTo(Map.of(0, first, 1, second)));
    }

    void awaitStopped(String route) {
        soon().until(() -> lake.camel.getRouteController().getRouteStatus(route) == ServiceStatus.Stopped);
    }
}
