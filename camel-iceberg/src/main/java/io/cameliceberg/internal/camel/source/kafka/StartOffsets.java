package io.cameliceberg.internal.camel.source.kafka;

import static io.cameliceberg.internal.camel.source.kafka.Assignment.BROKER_TIMEOUT;
import static java.util.Objects.requireNonNull;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.offsets.PartitionHistory;
import io.cameliceberg.internal.offsets.PartitionHistory.Cause;
import io.cameliceberg.internal.offsets.PartitionHistory.Committed;
import io.cameliceberg.internal.offsets.PartitionHistory.Gap;
import io.cameliceberg.internal.offsets.PartitionTracker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
 *
 * <p>Kafka's own {@code auto.offset.reset} would skip lost records in silence, so the consumer runs with {@code none}.
 * Each jump is noted here as a gap in the partition's history, and the route's endpoints apply {@code onDataLoss} to it.
 */
final class StartOffsets {
    private static final Logger LOG = LoggerFactory.getLogger(StartOffsets.class);
    private static final String BY_DURATION = "by_duration:";

    /**
     * @param topicId the one under which tables store the partition's offsets
     * @param isCommitted whether the group has this very offset and history
     */
    record Start(String topicId, long offset, PartitionHistory history, boolean isCommitted) {
        Start(String topicId, long offset) {
            this(topicId, offset, new PartitionHistory(), false);
        }

        OffsetAndMetadata toCommit() {
            return new OffsetAndMetadata(offset, history.toMetadata(topicId, offset, history.openGap()));
        }
    }

    private final Consumer<?, ?> kafka;
    private final TrackingConsumer.Settings settings;
    private final String resetPolicy;

    StartOffsets(Consumer<?, ?> kafka, TrackingConsumer.Settings settings) {
        this.kafka = kafka;
        this.settings = settings;
        this.resetPolicy = settings.resetPolicy();
    }

    /**
     * Sets {@code auto.offset.reset} to {@code none}, and returns the value that it had.
     *
     * @throws IcebergException if that value is invalid, which Kafka's client can no longer report
     */
    static String takeResetPolicy(Properties consumerProperties) {
        Object given = consumerProperties.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
        String policy = given == null ? "earliest" : given.toString().strip();
        if (!policy.matches("earliest|latest|none|" + BY_DURATION + "P.+")) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "autoOffsetReset must be earliest, latest, none or by_duration:<duration>, but is " + policy + ".");
        }
        return policy;
    }

    /** @param topicIds by the name of each partition's topic */
    Map<AssignedPartition, Start> find(List<AssignedPartition> partitions, Map<String, String> topicIds) {
        Map<TopicPartition, OffsetAndMetadata> commits =
                committed(partitions.stream().map(each -> each.id));
        Map<TopicPartition, Long> resets = applyResetPolicy(partitions.stream()
                .filter(each -> each.origin == AssignedPartition.Origin.GROUP_OFFSET && commits.get(each.id) == null)
                .map(each -> each.id)
                .toList());
        Map<AssignedPartition, Start> starts = new LinkedHashMap<>();
        for (AssignedPartition partition : partitions) {
            TopicPartition id = partition.id;
            String topicId = requireNonNull(topicIds.get(id.topic()));
            OffsetAndMetadata commit = commits.get(id);
            Start start = switch (partition.origin) {
                case SEEK -> afterSeek(id, topicId, commit);
                case NEW_TOPIC -> ofRecreatedTopic(id, topicId);
                case GROUP_OFFSET ->
                    commit == null
                            ? ofNewGroup(id, topicId, requireNonNull(resets.get(id)))
                            : atGroupOffset(id, topicId, commit);
            };
            starts.put(partition, start);
        }
        return starts;
    }

    /** The group may only look new because its offsets have expired, so the tables get a say through a gap. */
    private Start ofNewGroup(TopicPartition id, String topicId, long offset) {
        Start start = new Start(topicId, offset);
        if (id.partition() == 0 && !resetPolicy.equals("earliest")) {
            int count = kafka.partitionsFor(id.topic(), BROKER_TIMEOUT).size();
            start.history().setFirstPartitionCount(count);
        }
        if (offset > 0) {
            start.history().addGap(new Gap(Cause.NEW_GROUP, 0, offset));
        }
        return start;
    }

    private Start atGroupOffset(TopicPartition id, String topicId, OffsetAndMetadata commit) {
        long offset = commit.offset();
        Committed ours = PartitionHistory.parse(offset, commit.metadata());
        if (ours != null && TopicIds.differ(ours.topicId(), topicId)) {
            return ofOtherTopic(id, topicId, offset);
        }
        if (ours == null || ours.isMoved()) {
            Start replay = new Start(topicId, offset);
            replay.history().beginGeneration(offset, false, settings.random());
            return replay;
        }
        // The tables know the topic by the id in the commit, unless that is the zero id and other topics have it too.
        boolean isShared =
                ours.topicId().equals(TopicIds.ZERO) && kafka.subscription().size() > 1;
        return new Start(isShared ? topicId : ours.topicId(), offset, ours.history(), true);
    }

    /** A seek by Camel is no replay: tables still skip what they have. */
    private Start afterSeek(TopicPartition id, String topicId, @Nullable OffsetAndMetadata commit) {
        long position = kafka.position(id, BROKER_TIMEOUT);
        if (commit == null) {
            return new Start(topicId, position);
        }
        Start group = atGroupOffset(id, topicId, commit);
        group.history().forgetEpochs();
        return new Start(group.topicId(), position, group.history(), false);
    }

    private Start ofRecreatedTopic(TopicPartition id, String topicId) {
        LOG.warn("The topic of {} was deleted and created again, so it is read from its start", id);
        return new Start(topicId, beginning(id));
    }

    /**
     * Kafka deletes a group's offsets with their topic, and we commit none for a topic that is gone. So a commit that
     * names another topic was copied here, as by MirrorMaker 2, which translates the offset and keeps its metadata.
     */
    private Start ofOtherTopic(TopicPartition id, String topicId, long offset) {
        if (offset > end(id)) {
            return ofRecreatedTopic(id, topicId);
        }
        LOG.warn(
                "The group's offset for {} was copied from another topic or cluster, so reading goes on from it, at {}."
                        + " Records that had landed after it was copied are written again.",
                id,
                offset);
        return new Start(topicId, offset);
    }

    /** Where {@code autoOffsetReset} starts partitions that the group has no offset for. */
    private Map<TopicPartition, Long> applyResetPolicy(List<TopicPartition> ids) {
        if (ids.isEmpty()) {
            return Map.of();
        } else if (resetPolicy.equals("none")) {
            throw new NoOffsetForPartitionException(ids);
        } else if (resetPolicy.equals("earliest")) {
            return kafka.beginningOffsets(ids, BROKER_TIMEOUT);
        }
        Map<TopicPartition, Long> offsets = new HashMap<>(kafka.endOffsets(ids, BROKER_TIMEOUT));
        if (resetPolicy.startsWith(BY_DURATION)) {
            long since = settings.clock().currentTimeMillis()
                    - Duration.parse(resetPolicy.substring(BY_DURATION.length()))
                            .toMillis();
            Map<TopicPartition, Long> times = ids.stream().collect(Collectors.toMap(id -> id, id -> since));
            kafka.offsetsForTimes(times, BROKER_TIMEOUT).forEach((id, first) -> {
                if (first != null) {
                    offsets.put(id, first.offset());
                }
            });
        }
        List<TopicPartition> added = addedLater(ids);
        if (!added.isEmpty()) {
            offsets.putAll(kafka.beginningOffsets(added, BROKER_TIMEOUT));
        }
        return offsets;
    }

    /**
     * The partitions that were added after the group began to read their topic, so that all their records are due. The
     * count in partition 0's commit tells them from those that another member of a new group has not started yet.
     */
    private List<TopicPartition> addedLater(List<TopicPartition> ids) {
        Map<TopicPartition, OffsetAndMetadata> commits =
                committed(ids.stream().map(id -> new TopicPartition(id.topic(), 0)));
        List<TopicPartition> added = new ArrayList<>();
        for (TopicPartition id : ids) {
            OffsetAndMetadata commit = commits.get(new TopicPartition(id.topic(), 0));
            Committed ours = commit == null ? null : PartitionHistory.parse(commit.offset(), commit.metadata());
            if (ours != null && id.partition() >= ours.history().firstPartitionCount()) {
                added.add(id);
            }
        }
        return added;
    }

    /** Notes in the tracker's history what the log has lost, and returns the offset to go on from. */
    long afterOutOfRange(TopicPartition id, PartitionTracker tracker, OffsetOutOfRangeException failure) {
        long next = tracker.resumeOffset();
        long position = requireNonNull(failure.offsetOutOfRangePartitions().get(id));
        OffsetAndMetadata divergent = failure instanceof LogTruncationException truncation
                ? truncation.divergentOffsets().get(id)
                : null;
        long beginning = beginning(id);
        long end = end(id);
        if (divergent != null || position >= beginning) {
            long from = divergent == null ? Math.min(end, position) : divergent.offset();
            truncate(tracker, from, Math.max(position, from + 1));
            LOG.warn("The log of {} was truncated to offset {}, so onDataLoss applies.", id, from);
            return Math.min(next, from);
        }
        tracker.history().forgetEpochs();
        if (next < beginning) {
            tracker.history().addGap(new Gap(Cause.DELETED, next, beginning));
            if (beginning == end) {
                LOG.warn(
                        "Kafka has deleted every record of {}, and the group had reached offset {} of {}. onDataLoss"
                                + " applies, unless the table has them.",
                        id,
                        next,
                        end);
            }
        }
        return Math.max(next, beginning);
    }

    void truncate(PartitionTracker tracker, long from, long to) {
        tracker.history().truncate(from, to, settings.random());
    }

    private Map<TopicPartition, OffsetAndMetadata> committed(Stream<TopicPartition> ids) {
        return kafka.committed(ids.collect(Collectors.toSet()), BROKER_TIMEOUT);
    }

    private long beginning(TopicPartition id) {
        return requireNonNull(
                kafka.beginningOffsets(List.of(id), BROKER_TIMEOUT).get(id));
    }

    long end(TopicPartition id) {
        return requireNonNull(kafka.endOffsets(List.of(id), BROKER_TIMEOUT).get(id));
    }
}
