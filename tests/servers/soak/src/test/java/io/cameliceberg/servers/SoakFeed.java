package io.cameliceberg.servers;

import io.cameliceberg.testing.KafkaBroker;
import java.time.Instant;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A thousand records a second, whose ids count from 0. */
final class SoakFeed implements AutoCloseable {
    static final int PARTITIONS = 6;

    private final Producer<String, String> producer = KafkaBroker.shared().producer(Map.of("linger.ms", 100));
    private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    private final Map<Integer, Long> ends = new ConcurrentHashMap<>();
    private final AtomicLong sent = new AtomicLong();
    private final Random random = new Random(1);

    SoakFeed(String topic) {
        clock.scheduleAtFixedRate(() -> send(topic), 0, 100, TimeUnit.MILLISECONDS);
    }

    private void send(String topic) {
        for (int i = 0; i < 100; i++) {
            int partition = random.nextInt(PARTITIONS);
            String value = "{\"id\":" + sent.getAndIncrement() + ",\"ts\":\"" + Instant.now() + "\",\"region\":\"r"
                    + random.nextInt(3) + "\",\"total\":" + random.nextInt(100_000) / 100.0 + "}";
            producer.send(new ProducerRecord<>(topic, partition, null, value));
            ends.merge(partition, 1L, Long::sum);
        }
    }

    long sent() {
        return sent.get();
    }

    /** Ends the flow, and returns each partition's next offset. */
    Map<Integer, Long> finish() throws InterruptedException {
        clock.shutdown();
        clock.awaitTermination(1, TimeUnit.MINUTES);
        producer.flush();
        return ends;
    }

    @Override
    public void close() {
        clock.shutdown();
        producer.close();
    }
}
