package io.cameliceberg.internal.camel.source.kafka;

import io.cameliceberg.internal.event.Clock;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InterruptException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The ids that tell a topic from an earlier one of the same name. A consumer does not show them, only an admin client. */
public final class TopicIds implements AutoCloseable {
    /** What a broker without topic ids gives for every topic. Old commits of a group may still hold it. */
    static final String ZERO = Uuid.ZERO_UUID.toString();

    private static final Logger LOG = LoggerFactory.getLogger(TopicIds.class);

    /** Stands in for the zero id, under which the partitions of all topics would share their stored offsets. */
    private static final String BY_NAME = "name:";

    private static final long CACHE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** The one request that this makes of an admin client. */
    @FunctionalInterface
    public interface Lookup {
        Map<String, ? extends Future<TopicDescription>> describe(Set<String> topics);

        default void close() {}
    }

    private final Lookup lookup;
    private final Clock clock;
    private final Map<String, String> ids = new HashMap<>();
    private final Map<String, Integer> partitionCounts = new HashMap<>();
    private final Set<String> failing = new HashSet<>();
    private Set<String> asked = Set.of();
    private long askedAt;

    public TopicIds(Lookup lookup, Clock clock) {
        this.lookup = lookup;
        this.clock = clock;
    }

    static String of(TopicDescription topic) {
        Uuid id = topic.topicId();
        return id == null || id.equals(Uuid.ZERO_UUID) ? BY_NAME + topic.name() : id.toString();
    }

    /** Whether they are surely of two topics. A topic gets its first true id when its brokers are upgraded. */
    static boolean differ(String one, String other) {
        return isTrueId(one) && isTrueId(other) && !one.equals(other);
    }

    private static boolean isTrueId(String id) {
        return !id.equals(ZERO) && !id.startsWith(BY_NAME);
    }

    /** The ids by topic, at most half a second old. A topic that cannot be described is left out, and logged. */
    Map<String, String> of(Set<String> topics) {
        if (clock.nanoTime() - askedAt < CACHE_NANOS && asked.containsAll(topics)) {
            return ids;
        }
        forget();
        try {
            lookup.describe(topics).forEach(this::await);
        } catch (InterruptException stopping) {
            throw stopping;
        } catch (KafkaException noClient) {
            topics.forEach(topic -> logFailure(topic, noClient));
        }
        asked = Set.copyOf(topics);
        askedAt = clock.nanoTime();
        return ids;
    }

    private void await(String topic, Future<TopicDescription> answer) {
        try {
            TopicDescription description = answer.get();
            ids.put(topic, of(description));
            partitionCounts.put(topic, description.partitions().size());
            if (failing.remove(topic)) {
                LOG.info("Topic {} can be described again, so its partitions go on", topic);
            }
        } catch (ExecutionException failure) {
            logFailure(topic, failure);
        } catch (InterruptedException interrupt) {
            throw new InterruptException(interrupt);
        }
    }

    private void logFailure(String topic, Exception failure) {
        if (failing.add(topic)) {
            LOG.warn(
                    "Cannot describe topic {}, so its partitions wait. The topic must exist, and an admin client with"
                            + " the consumer's properties must reach the brokers and have the Describe permission. {}",
                    topic,
                    String.valueOf(failure.getCause() == null ? failure : failure.getCause()));
        }
    }

    /** As of the last time that the topic was described. */
    boolean hasSeveralPartitions(String topic) {
        return partitionCounts.getOrDefault(topic, 1) > 1;
    }

    /** Makes the next call ask the brokers. */
    void forget() {
        ids.clear();
        asked = Set.of();
    }

    @Override
    public void close() {
        lookup.close();
    }
}
