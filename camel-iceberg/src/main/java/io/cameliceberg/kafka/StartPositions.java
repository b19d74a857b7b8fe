package io.cameliceberg.kafka;

import static java.util.Objects.requireNonNull;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.offsets.PartitionHistory;
import io.cameliceberg.internal.offsets.PartitionHistory.Cause;
import io.cameliceberg.internal.offsets.PartitionHistory.Gap;
import io.cameliceberg.internal.offsets.PartitionHistory.Generation;
import io.cameliceberg.kafka.PartitionState.Origin;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides where to read a partition from: when it is assigned, and when its log no longer has the consumer's position.
 * Kafka's own {@code auto.offset.reset} would pass lost records in silence, so the consumer runs with {@code none}. Here
 * each jump is noted as a gap in the partition's history, which the route's endpoints judge.
 */
final class StartPositions {
    static final Duration BROKER_TIMEOUT = Duration.ofSeconds(3);

    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");
    private static final String BY_DURATION = "by_duration:";
    private static final long MOST_GENERATIONS = 1L << 48;

    /**
     * @param topicId under which tables store the partition's offsets
     * @param isCommitted false if the group must be told before a record is read
     */
    record Start(String topicId, long offset, PartitionHistory history, boolean isCommitted) {}

    private final Consumer<?, ?> consumer;
    private final String newGroupPolicy;

    /**
     * Turns the consumer's own resets off, and returns the policy that the properties had, for a new group.
     *
     * @throws IcebergException if that is none that Kafka knows, which the consumer can no longer tell
     */
    static String takeOverResets(Properties consumerProperties) {
        Object given = consumerProperties.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
        String policy = given == null ? "earliest" : given.toString().strip();
        if (!policy.matches("earliest|latest|none|" + BY_DURATION + "P.+")) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "autoOffsetReset must be earliest, latest, none or by_duration:<duration>, but is " + policy + ".");
        }
        return policy;
    }

    /** @param newGroupPolicy the value of {@code auto.offset.reset} for a partition that the group has no offset for */
    StartPositions(Consumer<?, ?> consumer, String newGroupPolicy) {
        this.consumer = consumer;
        this.newGroupPolicy = newGroupPolicy;
    }

    /**
     * @param ids of the partitions' topics
     * @param committed the group's offsets
     */
    Map<TopicPartition, Start> of(
            Map<TopicPartition, PartitionState> partitions,
            Map<String, String> ids,
            Map<TopicPartition, OffsetAndMetadata> committed) {
        Map<TopicPartition, Long> newGroup = ofNewGroup(partitions.entrySet().stream()
                .filter(entry ->
                        entry.getValue().origin == Origin.GROUP_OFFSET && committed.get(entry.getKey()) == null)
                .map(Map.Entry::getKey)
                .toList());
        Map<TopicPartition, Start> starts = new HashMap<>();
        partitions.forEach((partition, state) -> {
            String id = requireNonNull(ids.get(partition.topic()));
            OffsetAndMetadata offset = committed.get(partition);
            starts.put(
                    partition,
                    switch (state.origin) {
                        case SEEK -> afterSeek(partition, id, offset);
                        case NEW_TOPIC -> ofRecreatedTopic(partition, id);
                        case GROUP_OFFSET ->
                            offset == null
                                    ? withNoOffset(partition, id, requireNonNull(newGroup.get(partition)))
                                    : atGroupOffset(partition, id, offset);
                    });
        });
        return starts;
    }

    private Start withNoOffset(TopicPartition partition, String topicId, long offset) {
        PartitionHistory history = new PartitionHistory(Generation.FIRST);
        if (partition.partition() == 0 && !newGroupPolicy.equals("earliest")) {
            history.setFirstPartitionCount(
                    consumer.partitionsFor(partition.topic(), BROKER_TIMEOUT).size());
        }
        if (offset > 0) {
            history.addGap(new Gap(Cause.NEW_GROUP, 0, offset));
        }
        return new Start(topicId, offset, history, false);
    }

    private Start atGroupOffset(TopicPartition partition, String topicId, OffsetAndMetadata committed) {
        long offset = committed.offset();
        CommitMetadata ours = CommitMetadata.parse(committed);
        if (ours != null && TopicIds.differ(ours.topicId(), topicId)) {
            return ofOtherTopic(partition, topicId, offset);
        }
        if (ours == null || ours.isMoved()) {
            return new Start(topicId, offset, new PartitionHistory(newGeneration(offset, false)), false);
        }
        // The tables know the topic by the id in the commit, unless that is the zero id and other topics have it too.
        boolean isShared =
                ours.topicId().equals(TopicIds.ZERO) && consumer.subscription().size() > 1;
        return new Start(isShared ? topicId : ours.topicId(), offset, ours.history(), true);
    }

    /** For a partition whose position Camel has set, as with {@code seekTo}. Tables still skip what they have. */
    private Start afterSeek(TopicPartition partition, String topicId, @Nullable OffsetAndMetadata committed) {
        long position = consumer.position(partition, BROKER_TIMEOUT);
        if (committed == null) {
            return new Start(topicId, position, new PartitionHistory(Generation.FIRST), false);
        }
        Start group = atGroupOffset(partition, topicId, committed);
        group.history().forgetEpochs();
        return new Start(group.topicId(), position, group.history(), false);
    }

    private Start ofRecreatedTopic(TopicPartition partition, String topicId) {
        LOG.warn("The topic of {} was deleted and created again, so it is read from its start", partition);
        return new Start(topicId, beginning(partition), new PartitionHistory(Generation.FIRST), false);
    }

    /**
     * Kafka deletes a group's offsets with their topic, and we commit none for a topic that is gone. So one that names
     * another topic was copied here, as MirrorMaker 2 does, which translates the offset and keeps its metadata.
     */
    private Start ofOtherTopic(TopicPartition partition, String topicId, long offset) {
        if (offset > end(partition)) {
            return ofRecreatedTopic(partition, topicId);
        }
        LOG.warn(
                "The group's offset for {} was copied from another topic or cluster, so reading goes on from it, at {}."
                        + " Records that had landed after it was copied are written again.",
                partition,
                offset);
        return new Start(topicId, offset, new PartitionHistory(Generation.FIRST), false);
    }

    private Map<TopicPartition, Long> ofNewGroup(List<TopicPartition> partitions) {
        if (partitions.isEmpty()) {
            return Map.of();
        } else if (newGroupPolicy.equals("none")) {
            throw new NoOffsetForPartitionException(partitions);
        } else if (newGroupPolicy.equals("earliest")) {
            return consumer.beginningOffsets(partitions, BROKER_TIMEOUT);
        }
        Map<TopicPartition, Long> offsets = new HashMap<>(consumer.endOffsets(partitions, BROKER_TIMEOUT));
        if (newGroupPolicy.startsWith(BY_DURATION)) {
            Instant since = Instant.now().minus(Duration.parse(newGroupPolicy.substring(BY_DURATION.length())));
            Map<TopicPartition, Long> times = new HashMap<>();
            partitions.forEach(partition -> times.put(partition, since.toEpochMilli()));
            consumer.offsetsForTimes(times, BROKER_TIMEOUT).forEach((partition, first) -> {
                if (first != null) {
                    offsets.put(partition, first.offset());
                }
            });
        }
        List<TopicPartition> added = addedLater(partitions);
        if (!added.isEmpty()) {
            offsets.putAll(consumer.beginningOffsets(added, BROKER_TIMEOUT));
        }
        return offsets;
    }

    /**
     * Those that their topic got after the group began to read it, and whose every record is therefore due. The commit of
     * partition 0 tells them from those that another member of a new group has merely not started yet.
     */
    private List<TopicPartition> addedLater(List<TopicPartition> partitions) {
        Set<TopicPartition> firsts = new HashSet<>();
        partitions.forEach(partition -> firsts.add(new TopicPartition(partition.topic(), 0)));
        Map<TopicPartition, OffsetAndMetadata> commits = consumer.committed(firsts, BROKER_TIMEOUT);
        return partitions.stream()
                .filter(partition -> {
                    OffsetAndMetadata commit = commits.get(new TopicPartition(partition.topic(), 0));
                    CommitMetadata ours = commit == null ? null : CommitMetadata.parse(commit);
                    return ours != null
                            && partition.partition() >= ours.history().firstPartitionCount();
                })
                .toList();
    }

    /**
     * Notes in the history what the log has lost, and returns the offset to go on from.
     *
     * @param next the first offset that has not landed
     */
    long afterOutOfRange(
            TopicPartition partition, long next, OffsetOutOfRangeException failure, PartitionHistory history) {
        long position = requireNonNull(failure.offsetOutOfRangePartitions().get(partition));
        OffsetAndMetadata divergent = failure instanceof LogTruncationException truncation
                ? truncation.divergentOffsets().get(partition)
                : null;
        long beginning = beginning(partition);
        long end = end(partition);
        if (divergent != null || position >= beginning) {
            long from = divergent == null ? Math.min(end, position) : divergent.offset();
            truncate(history, from, Math.max(position, from + 1));
            LOG.warn("The log of {} was truncated to offset {}, so onDataLoss applies.", partition, from);
            return Math.min(next, from);
        }
        history.forgetEpochs();
        if (next < beginning) {
            history.addGap(new Gap(Cause.DELETED, next, beginning));
            if (beginning == end) {
                LOG.warn(
                        "Kafka has deleted every record of {}, and the group had reached offset {} of {}. onDataLoss"
                                + " applies, unless the table has them.",
                        partition,
                        next,
                        end);
            }
        }
        return Math.max(next, beginning);
    }

    /** Notes that the offsets from {@code from} on belong to other records than those which were read there. */
    static void truncate(PartitionHistory history, long from, long to) {
        history.forgetEpochs();
        history.begin(newGeneration(from, true));
        history.addGap(new Gap(Cause.TRUNCATED, from, to));
    }

    private static Generation newGeneration(long from, boolean isTruncation) {
        return new Generation(ThreadLocalRandom.current().nextLong(1, MOST_GENERATIONS), from, isTruncation);
    }

    private long beginning(TopicPartition partition) {
        return requireNonNull(
                consumer.beginningOffsets(List.of(partition), BROKER_TIMEOUT).get(partition));
    }

    long end(TopicPartition partition) {
        return requireNonNull(
                consumer.endOffsets(List.of(partition), BROKER_TIMEOUT).get(partition));
    }
}
