package io.cameliceberg.kafka;

import io.cameliceberg.internal.offsets.GapJudge;
import io.cameliceberg.internal.offsets.PartitionHistory;
import io.cameliceberg.internal.offsets.PartitionHistory.LeaderEpoch;
import io.cameliceberg.internal.offsets.PartitionTracker;
import io.cameliceberg.internal.offsets.SourceConsumer;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Polls for camel-kafka, and keeps the position of every record that it hands out. One thread uses it. */
final class TrackingConsumer {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");
    /** Offsets are committed, and a stop is noticed, between polls. */
    private static final Duration LONGEST_POLL = Duration.ofMillis(250);

    private static final Duration PAUSED_POLL = Duration.ofMillis(25);
    private static final long COMMIT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    final Consumer<Object, Object> kafka;

    private final TopicIds topicIds;
    final ConsumerEvents events;
    private final SourceConsumer feed = new SourceConsumer();
    private final PolledRecords polled;
    private final Assignment assignment;
    private final @Nullable ResetWatch resets;
    private final Set<TopicPartition> pausedByCamel = new HashSet<>();
    private long lastCommit = System.nanoTime();
    private long lastPoll;
    private boolean waitsForRoom;

    TrackingConsumer(
            Consumer<Object, Object> kafka,
            TopicIds topicIds,
            String newGroupPolicy,
            boolean resetsItself,
            ConsumerEvents events,
            boolean makesLists,
            GapJudge judge) {
        this.polled = new PolledRecords(feed, makesLists);
        this.kafka = kafka;
        this.resets = resetsItself ? new ResetWatch(kafka) : null;
        this.topicIds = topicIds;
        this.events = events;
        this.assignment = new Assignment(kafka, topicIds, new StartPositions(kafka, newGroupPolicy), feed, judge);
    }

    SourceConsumer feed() {
        return feed;
    }

    ConsumerRebalanceListener listener(@Nullable ConsumerRebalanceListener camels) {
        return new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                assignment.add(partitions);
                if (camels != null) {
                    camels.onPartitionsAssigned(partitions);
                }
            }

            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                revoke(partitions);
                if (camels != null) {
                    camels.onPartitionsRevoked(partitions);
                }
            }

            @Override
            public void onPartitionsLost(Collection<TopicPartition> partitions) {
                pausedByCamel.removeAll(partitions);
                assignment.lose(partitions);
            }
        };
    }

    @SuppressWarnings("deprecation") // The constructor that replaces this one is not in Kafka 3.
    ConsumerRecords<Object, Object> poll(Duration timeout) {
        polled.bindToThisThread();
        assignment.tend();
        if (System.nanoTime() - lastCommit >= COMMIT_NANOS) {
            lastCommit = System.nanoTime();
            notePositions();
            assignment.commitSoon();
            events.review(assignment.partitions());
        }
        Duration longest = pauseWhatCannotBeRead() ? PAUSED_POLL : LONGEST_POLL;
        ConsumerRecords<Object, Object> records;
        try {
            records = kafka.poll(timeout.compareTo(longest) < 0 ? timeout : longest);
        } catch (RecordDeserializationException unreadable) {
            PartitionState state = assignment.partitions().get(unreadable.topicPartition());
            if (state != null && state.lease != null) {
                state.lease.advance(unreadable.offset());
                state.lease.fail(unreadable.offset(), new PartitionTracker.Failure(unreadable.offset(), unreadable));
            }
            return ConsumerRecords.empty();
        } catch (OffsetOutOfRangeException gone) {
            assignment.outOfRange(gone);
            return ConsumerRecords.empty();
        }
        if (!records.isEmpty()) {
            assignment.checkTopics();
        }
        Map<TopicPartition, List<ConsumerRecord<Object, Object>>> admitted = new LinkedHashMap<>();
        for (TopicPartition partition : records.partitions()) {
            List<ConsumerRecord<Object, Object>> taken = admit(partition, records.records(partition));
            if (!taken.isEmpty()) {
                admitted.put(partition, polled.makesLists ? taken.subList(0, 1) : taken);
            }
        }
        return new ConsumerRecords<>(admitted);
    }

    /** Under back-pressure the consumer goes on polling, and so stays in its group. Returns whether it is waiting for room. */
    private boolean pauseWhatCannotBeRead() {
        long now = System.nanoTime();
        if (waitsForRoom) {
            events.paused(Duration.ofNanos(now - lastPoll));
        }
        lastPoll = now;
        waitsForRoom = feed.isFull();
        boolean full = waitsForRoom || feed.isStopping();
        Set<TopicPartition> paused = kafka.paused();
        boolean soon = full;
        for (Map.Entry<TopicPartition, PartitionState> entry :
                assignment.partitions().entrySet()) {
            TopicPartition partition = entry.getKey();
            boolean pause = full
                    || pausedByCamel.contains(partition)
                    || !entry.getValue().canRead();
            soon |= entry.getValue().draining || entry.getValue().lease == null;
            if (pause && !paused.contains(partition)) {
                kafka.pause(List.of(partition));
            } else if (!pause && paused.contains(partition)) {
                kafka.resume(List.of(partition));
            }
        }
        return soon;
    }

    /** The first of the records, as far as they may be handed out now. The consumer is set back to the rest. */
    private List<ConsumerRecord<Object, Object>> admit(
            TopicPartition partition, List<ConsumerRecord<Object, Object>> records) {
        PartitionState state = assignment.partitions().get(partition);
        PartitionTracker lease = state == null ? null : state.lease;
        if (state == null || lease == null) {
            kafka.seek(partition, records.get(0).offset());
            return List.of();
        }
        if (hasJumped(partition, lease, records.get(0).offset())) {
            return List.of();
        }
        int count = 0;
        while (count < records.size()
                && !state.isUndescribed
                && lease.failure() == null
                && !state.holdsBack(records.get(count).offset())) {
            ConsumerRecord<Object, Object> record = records.get(count++);
            polled.add(record, lease.add(record.offset()), count == 1);
        }
        PartitionHistory history = PartitionHistory.of(lease);
        noteEpochs(records.subList(0, count), history);
        if (count < records.size()) {
            assignment.seek(partition, records.get(count).offset(), history);
        }
        return records.subList(0, count);
    }

    /** Whether the consumer may have reset its position to this record. It is then set back. */
    private boolean hasJumped(TopicPartition partition, PartitionTracker lease, long offset) {
        try {
            if (resets != null) {
                resets.checkRecord(partition, lease, offset);
            }
            return false;
        } catch (OffsetOutOfRangeException gone) {
            assignment.outOfRange(gone);
        } catch (TimeoutException notKnownYet) {
            assignment.seek(partition, lease.next(), PartitionHistory.of(lease));
        }
        return true;
    }

    /** Epochs never fall along a log, so records whose first and last have the same one need no closer look. */
    private static void noteEpochs(List<ConsumerRecord<Object, Object>> records, PartitionHistory history) {
        if (records.isEmpty()) {
            return;
        }
        ConsumerRecord<Object, Object> first = records.get(0);
        ConsumerRecord<Object, Object> last = records.get(records.size() - 1);
        if (first.leaderEpoch().equals(last.leaderEpoch())) {
            int epoch = first.leaderEpoch().orElse(PartitionHistory.NO_EPOCH);
            history.noteRead(first.offset(), new LeaderEpoch(epoch, last.offset() + 1));
        } else {
            noteEpochs(records.subList(0, records.size() / 2), history);
            noteEpochs(records.subList(records.size() / 2, records.size()), history);
        }
    }

    /** The end of a transaction takes an offset but holds no record. */
    private void notePositions() {
        try {
            assignment.partitions().forEach(this::notePosition);
        } catch (OffsetOutOfRangeException gone) {
            assignment.outOfRange(gone);
        }
    }

    private void notePosition(TopicPartition partition, PartitionState state) {
        try {
            if (state.lease != null && state.lease.failure() == null) {
                long position = kafka.position(partition, Duration.ZERO);
                if (resets != null) {
                    resets.checkPosition(partition, state.lease, position);
                }
                state.lease.advance(position);
            }
        } catch (TimeoutException notKnownYet) {
            LOG.trace("The position of {} is not known yet", partition);
        }
    }

    /** Records that Camel has not started on, as in a batch that is not full yet, are not waited for. */
    private void revoke(Collection<TopicPartition> partitions) {
        pausedByCamel.removeAll(partitions);
        polled.giveUpRest(null);
        assignment.revoke(partitions);
    }

    void revokeAll() {
        revoke(List.copyOf(assignment.partitions().keySet()));
    }

    /** A suspended route commits what it holds. */
    void pause(Collection<TopicPartition> partitions) {
        kafka.pause(partitions);
        if (pausedByCamel.addAll(partitions)) {
            feed.flush();
        }
    }

    void resume(Collection<TopicPartition> partitions) {
        pausedByCamel.removeAll(partitions);
    }

    /** @param partitions empty for all */
    void beforeSeek(Collection<TopicPartition> partitions) {
        assignment.restart(
                partitions.isEmpty() ? List.copyOf(assignment.partitions().keySet()) : partitions,
                PartitionState.Origin.SEEK);
    }

    /** The consumer's own close revokes its partitions only if it is still in its group. */
    void beforeClose() {
        try {
            revokeAll();
        } finally {
            events.review(Map.of());
            polled.unbind();
            topicIds.close();
        }
    }
}
