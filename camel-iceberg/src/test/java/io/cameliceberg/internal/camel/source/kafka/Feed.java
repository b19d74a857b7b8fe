package io.cameliceberg.internal.camel.source.kafka;

import io.cameliceberg.testing.KafkaBroker;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/** A steady flow of records {@code {"id": 7, "kind": "a"}}, keyed by id, each to a random partition and table. */
final class Feed implements AutoCloseable {
    private static final int RECORDS_PER_TICK = 10;

    private final Producer<String, String> producer = KafkaBroker.shared().producer(Map.of("linger.ms", 5));
    private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    private final List<Future<RecordMetadata>> answers = new ArrayList<>();
    private final Map<String, List<Long>> ids = new TreeMap<>();
    private final Map<Integer, Long> ends = new TreeMap<>();

    Feed(String topic, int partitions, List<String> tables, long seed) {
        Random random = new Random(seed);
        clock.scheduleWithFixedDelay(
                () -> {
                    for (int i = 0; i < RECORDS_PER_TICK; i++) {
                        send(topic, random.nextInt(partitions), tables.get(random.nextInt(tables.size())));
                    }
                },
                0,
                100,
                TimeUnit.MILLISECONDS);
    }

    private synchronized void send(String topic, int partition, String table) {
        long id = answers.size();
        String value = "{\"id\":" + id + ",\"kind\":\"" + table + "\"}";
        answers.add(producer.send(new ProducerRecord<>(topic, partition, Long.toString(id), value)));
        ids.computeIfAbsent(table, name -> new ArrayList<>()).add(id);
        ends.merge(partition, 1L, Long::sum);
    }

    /** Each partition's next offset, once all that has been sent so far has arrived. */
    synchronized Map<Integer, Long> ends() {
        return new TreeMap<>(ends);
    }

    synchronized List<Long> ids(String table) {
        return List.copyOf(ids.get(table));
    }

    /** Ends the flow, and throws if the broker refused a record. */
    void finish() throws Exception {
        clock.shutdown();
        clock.awaitTermination(1, TimeUnit.MINUTES);
        for (Future<RecordMetadata> answer : answers) {
            answer.get();
        }
    }

    @Override
    public void close() {
        clock.shutdown();
        producer.close();
    }
}
