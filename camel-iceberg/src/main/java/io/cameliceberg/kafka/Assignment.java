package io.cameliceberg.kafka;

import static io.cameliceberg.kafka.StartPositions.BROKER_TIMEOUT;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.offsets.GapJudge;
import io.cameliceberg.internal.offsets.PartitionHistory;
import io.cameliceberg.internal.offsets.PartitionHistory.LeaderEpoch;
import io.cameliceberg.internal.offsets.PartitionTracker;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.kafka.PartitionState.Origin;
import io.cameliceberg.kafka.StartPositions.Start;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The partitions that a consumer has: it starts their leases, rewinds them and commits their offsets. */
final class Assignment {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");
    /** Well inside the time that the group waits for a member. What has not landed by then is read again. */
    private static final Duration LONGEST_DRAIN = Duration.ofSeconds(15);

    private final Consumer<?, ?> consumer;
    private final TopicIds topicIds;
    private final StartPositions positions;
    private final SourceConsumer feed;
    private final OpenGaps gaps;
    private final Map<TopicPartition, PartitionState> partitions = new HashMap<>();
    private final Set<Class<?>> commitFailures = new HashSet<>();

    Assignment(
            Consumer<?, ?> consumer, TopicIds topicIds, StartPositions positions, SourceConsumer feed, GapJudge judge) {
        this.gaps = new OpenGaps(consumer, feed, judge);
        this.positions = positions;
        this.consumer = consumer;
        this.topicIds = topicIds;
        this.feed = feed;
    }

    Map<TopicPartition, PartitionState> partitions() {
        return partitions;
    }

    /** They stay paused until their leases have started. */
    void add(Collection<TopicPartition> assigned) {
        consumer.pause(assigned);
        for (TopicPartition partition : assigned) {
            partitions.put(partition, new PartitionState(Origin.GROUP_OFFSET));
            // Nothing is read from here. With no position at all, a new group's polls would throw.
            consumer.seek(partition, 0);
        }
    }

    /** Lets their rows land and commits their offsets, so that the next owner repeats nothing. */
    void revoke(Collection<TopicPartition> revoked) {
        try {
            long deadline = System.nanoTime() + LONGEST_DRAIN.toNanos();
            // A group that is flushed may reach its batch on another thread, so once is not enough.
            while (!leases(revoked).allMatch(PartitionTracker::isSettled)
                    && deadline - System.nanoTime() > 0
                    && !Thread.currentThread().isInterrupted()) {
                feed.flush();
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
            }
            commitNow(revoked);
        } finally {
            lose(revoked);
        }
    }

    void lose(Collection<TopicPartition> lost) {
        boolean settled = leases(lost).allMatch(PartitionTracker::isSettled);
        leases(lost).forEach(lease -> lease.abandon(null));
        partitions.keySet().removeAll(lost);
        if (!settled) {
            feed.flush();
        }
    }

    /** Ends the leases of partitions whose position is about to be moved. */
    void restart(Collection<TopicPartition> moved, Origin origin) {
        leases(moved).forEach(lease -> lease.abandon(null));
        moved.forEach(partition -> partitions.computeIfPresent(partition, (same, state) -> new PartitionState(origin)));
    }

    private Stream<PartitionTracker> leases(Collection<TopicPartition> of) {
        return of.stream()
                .map(partitions::get)
                .filter(Objects::nonNull)
                .map(state -> state.lease)
                .filter(Objects::nonNull);
    }

    /** Holds up the partitions whose topic cannot be described, and restarts those whose topic was created again. */
    Map<String, String> checkTopics() {
        Map<String, String> ids = topicIds.of(
                partitions.keySet().stream().map(TopicPartition::topic).collect(Collectors.toSet()));
        List<TopicPartition> recreated = new ArrayList<>();
        partitions.forEach((partition, state) -> {
            String id = ids.get(partition.topic());
            state.isUndescribed = id == null;
            if (id != null && TopicIds.differ(id, state.topicId)) {
                recreated.add(partition);
            }
        });
        restart(recreated, Origin.NEW_TOPIC);
        return ids;
    }

    /** Starts the leases that are missing, and rewinds those that have failed and have no batch left on its way. */
    void tend() {
        try {
            if (partitions.values().stream().anyMatch(state -> state.lease == null || state.isUndescribed)) {
                start(checkTopics());
            }
            partitions.forEach(this::resumeIfOutOfRange);
            gaps.judge();
            partitions.forEach(this::checkStoredOffsets);
            partitions.values().forEach(state -> state.isUnanswered = false);
        } catch (TimeoutException silence) {
            if (partitions.values().stream().noneMatch(state -> state.isUnanswered)) {
                LOG.warn("The brokers did not answer, so partitions wait for their offsets: {}", silence.toString());
            }
            partitions.values().forEach(state -> state.isUnanswered = state.lease == null || state.outOfRange != null);
        } catch (RebalanceInProgressException | CommitFailedException rebalancing) {
            LOG.debug("The group is rebalancing; the next poll starts the partitions that are left", rebalancing);
        }
        partitions.forEach(this::rewindIfFailed);
    }

    private void start(Map<String, String> ids) {
        Map<TopicPartition, PartitionState> unstarted = new HashMap<>(partitions);
        unstarted.values().removeIf(state -> state.lease != null || state.isUndescribed);
        if (unstarted.isEmpty()) {
            return;
        }
        Map<TopicPartition, OffsetAndMetadata> committed = consumer.committed(unstarted.keySet(), BROKER_TIMEOUT);
        Map<TopicPartition, Start> starts = positions.of(unstarted, ids, committed);
        // A crash after the first rows must find these. A replay would otherwise begin again, and a group that starts
        // at the end would start at a later one.
        Map<TopicPartition, OffsetAndMetadata> first = new HashMap<>();
        starts.forEach((partition, start) -> {
            if (!start.isCommitted()) {
                PartitionHistory history = start.history();
                first.put(
                        partition, CommitMetadata.commit(start.topicId(), start.offset(), history, history.openGap()));
            }
        });
        if (!first.isEmpty()) {
            consumer.commitSync(first, BROKER_TIMEOUT);
        }
        starts.forEach((partition, start) -> {
            PartitionState state = Objects.requireNonNull(partitions.get(partition));
            state.topicId = Objects.requireNonNull(ids.get(partition.topic()));
            startLease(partition, state, start.topicId(), start.offset(), start.history());
        });
    }

    private void startLease(
            TopicPartition partition, PartitionState state, String topicId, long offset, PartitionHistory history) {
        PartitionTracker lease = new PartitionTracker(feed, partition.topic(), topicId, partition.partition(), offset);
        lease.setHasSiblings(topicIds.hasSeveralPartitions(partition.topic()));
        history.attachTo(lease);
        state.lease = lease;
        gaps.add(partition, lease);
        state.outOfRange = null;
        state.draining = false;
        seek(partition, offset, history);
    }

    /** With the leader epoch of the last record read, the consumer has the broker confirm that the log still has it. */
    void seek(TopicPartition partition, long offset, PartitionHistory history) {
        LeaderEpoch last = history.epochBefore(offset);
        if (last == null) {
            consumer.seek(partition, offset);
        } else {
            consumer.seek(partition, new OffsetAndMetadata(last.end(), Optional.of(last.epoch()), ""));
        }
    }

    /** Holds up the partitions whose log lacks the consumer's position, unless their topic was created again. */
    void outOfRange(OffsetOutOfRangeException failure) {
        failure.offsetOutOfRangePartitions().forEach((partition, position) -> {
            PartitionState state = partitions.get(partition);
            if (state != null) {
                state.outOfRange = state.lease == null ? null : failure;
                // A position that has a leader epoch would fail every poll again, even while it is paused.
                consumer.seek(partition, position);
            }
        });
        topicIds.forget();
        checkTopics();
    }

    /** The records that were read before cannot be read again, so they land first. */
    private void resumeIfOutOfRange(TopicPartition partition, PartitionState state) {
        PartitionTracker lease = state.lease;
        OffsetOutOfRangeException failure = state.outOfRange;
        if (lease == null || failure == null || state.isUndescribed || feed.isStopping()) {
            return;
        }
        if (!lease.isSettled()) {
            feed.flush();
            return;
        }
        PartitionHistory history = PartitionHistory.of(lease);
        long offset = positions.afterOutOfRange(partition, lease.resumeOffset(), failure, history);
        PartitionTracker.Failure failed = lease.failure();
        if (failed != null) {
            state.backOff(lease, failed);
        }
        lease.abandon(null);
        startLease(partition, state, lease.topicId(), offset, history);
    }

    /** An offset that a table has stored past the partition's end would skip new records. */
    private void checkStoredOffsets(TopicPartition partition, PartitionState state) {
        PartitionTracker lease = state.lease;
        long stored = lease == null ? 0 : lease.highestStored();
        if (lease == null || lease.failure() != null || stored <= Math.max(state.knownEnd, lease.next())) {
            return;
        }
        state.knownEnd = positions.end(partition);
        if (stored <= state.knownEnd) {
            return;
        }
        lease.fail(lease.start(), new PartitionTracker.Failure(lease.start(), null));
        PartitionHistory history = PartitionHistory.of(lease);
        if (history.skipsLoss()) {
            StartPositions.truncate(history, lease.start(), stored);
        } else {
            feed.stop(new IcebergException(
                    ErrorCode.HISTORY_CHANGED,
                    "A table has the records of " + partition + " up to offset " + (stored - 1)
                            + ", but the partition ends at " + state.knownEnd
                            + ": its log was truncated, and new records would be skipped. To go on with them, set"
                            + " onDataLoss=skip or start with a new sinkId."));
        }
    }

    private void rewindIfFailed(TopicPartition partition, PartitionState state) {
        PartitionTracker lease = state.lease;
        if (lease == null || lease.failure() == null || state.outOfRange != null || feed.isStopping()) {
            return;
        }
        if (!state.draining) {
            state.draining = true;
            feed.review();
            if (lease.hasClaims() || lease.firstInRoute() < lease.next()) {
                feed.flush();
            }
        }
        if (!lease.hasClaims()) {
            PartitionTracker.Failure failure = Objects.requireNonNull(lease.failure());
            lease.abandon(null);
            long offset = lease.resumeOffset();
            state.backOff(lease, failure);
            startLease(partition, state, lease.topicId(), offset, PartitionHistory.of(lease));
        }
    }

    /** Commits the offsets that have moved, without waiting. */
    void commitSoon() {
        Map<TopicPartition, OffsetAndMetadata> offsets = offsets(partitions.keySet(), false);
        if (!offsets.isEmpty()) {
            consumer.commitAsync(offsets, (sent, failure) -> {
                if (failure != null) {
                    warnOfCommit(offsets.keySet(), failure);
                    offsets.keySet().stream()
                            .map(partitions::get)
                            .filter(Objects::nonNull)
                            .forEach(state -> state.committed = null);
                }
            });
        }
    }

    private void commitNow(Collection<TopicPartition> of) {
        try {
            topicIds.forget();
            Map<TopicPartition, OffsetAndMetadata> offsets = offsets(of, true);
            if (!offsets.isEmpty()) {
                consumer.commitSync(offsets, BROKER_TIMEOUT);
            }
        } catch (WakeupException stopping) {
            commitNow(of);
        } catch (KafkaException failure) {
            warnOfCommit(of, failure);
        }
    }

    /** Once for each kind of failure, since a commit is tried several times a second. */
    private void warnOfCommit(Collection<TopicPartition> of, Exception failure) {
        if (!(failure instanceof RebalanceInProgressException) && commitFailures.add(failure.getClass())) {
            LOG.warn(
                    "Cannot commit the offsets of {}, so their last records may be read again. Tables skip those that"
                            + " they have, unless delivery is at least once. {}",
                    of,
                    failure.toString());
        }
    }

    private Map<TopicPartition, OffsetAndMetadata> offsets(Collection<TopicPartition> of, boolean alsoUnmoved) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        for (TopicPartition partition : of) {
            PartitionState state = partitions.get(partition);
            OffsetAndMetadata offset = state == null ? null : state.offsetToCommit();
            if (state != null && offset != null && (alsoUnmoved || !offset.equals(state.committed))) {
                offsets.put(partition, offset);
            }
        }
        // A commit names its topic by name, and would hold for a later topic of that name.
        if (!offsets.isEmpty()) {
            checkTopics();
        }
        offsets.entrySet().removeIf(offset -> {
            PartitionState state = Objects.requireNonNull(partitions.get(offset.getKey()));
            state.committed = state.lease == null || state.isUndescribed ? null : offset.getValue();
            return state.committed == null;
        });
        return offsets;
    }
}
