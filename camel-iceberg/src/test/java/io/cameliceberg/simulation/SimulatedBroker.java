package io.cameliceberg.simulation;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;

/**
 * One topic and one consumer group. As in Kafka, a partition gets a new owner only once the old one has given it up in a
 * poll, or has been expelled from the group, which it does not learn until its next poll.
 */
final class SimulatedBroker {
    static final String TOPIC = "orders";
    static final int SESSION_TIMEOUT_MILLIS = 1000;

    private static final class Partition {
        final TopicPartition id;

        /** The offsets that hold a record. Others are gaps, as from transactions. */
        final BitSet log = new BitSet();

        int end;
        OffsetAndMetadata committed;
        Member owner;
        Member nextOwner;

        Partition(int number) {
            this.id = new TopicPartition(TOPIC, number);
        }
    }

    private final Scheduler scheduler;
    private final RandomGenerator random;
    private final FaultPlan faults;
    private final Checks checks;
    private final List<Partition> partitions = new ArrayList<>();
    private final List<Member> members = new ArrayList<>();

    SimulatedBroker(int partitionCount, Scheduler scheduler, RandomGenerator random, FaultPlan faults, Checks checks) {
        this.scheduler = scheduler;
        this.random = random;
        this.faults = faults;
        this.checks = checks;
        IntStream.range(0, partitionCount).forEach(number -> partitions.add(new Partition(number)));
    }

    void produce() {
        Partition partition = partitions.get(random.nextInt(partitions.size()));
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            checks.produced(partition.id.partition(), partition.end);
            partition.log.set(partition.end++);
        }
        partition.end += random.nextInt(8) == 0 ? 1 : 0;
    }

    TopicDescription describe() {
        List<Node> none = List.of();
        return new TopicDescription(
                TOPIC,
                false,
                partitions.stream()
                        .map(partition -> new TopicPartitionInfo(partition.id.partition(), null, none, none))
                        .toList(),
                Set.of(),
                new Uuid(1, 1));
    }

    boolean isAllAcknowledged() {
        return partitions.stream()
                .allMatch(partition ->
                        (partition.committed == null ? 0 : partition.committed.offset()) >= partition.log.length());
    }

    /** As {@code kafka-consumer-groups.sh --reset-offsets}. */
    void resetOffset(int partition, long offset) {
        partitions.get(partition).committed = new OffsetAndMetadata(offset);
    }

    /** Deals the partitions out again. */
    void rebalance() {
        for (Partition partition : partitions) {
            partition.nextOwner = members.isEmpty() ? null : members.get(random.nextInt(members.size()));
        }
    }

    /** One consumer's connection, and what its client believes. */
    final class Member {
        private final Scheduler.Process process;
        private final Map<TopicPartition, Long> positions = new LinkedHashMap<>();
        private final Set<TopicPartition> paused = new HashSet<>();
        private final Deque<Runnable> callbacks = new ArrayDeque<>();
        private ConsumerRebalanceListener listener;

        Member(Scheduler.Process process) {
            this.process = process;
        }

        void subscribe(ConsumerRebalanceListener rebalances) {
            this.listener = rebalances;
        }

        boolean ownsPartitions() {
            return partitions.stream().anyMatch(partition -> equals(partition.owner));
        }

        /** The group has missed its heartbeats, or it has left. */
        void expel() {
            if (members.remove(this)) {
                scheduler.log(process, "is out of the group");
                partitions.stream().filter(each -> equals(each.owner)).forEach(each -> each.owner = null);
                rebalance();
            }
        }

        /** Only the calls that the component makes. */
        @SuppressWarnings("unchecked")
        Consumer<Object, Object> consumer() {
            InvocationHandler calls = (proxy, method, arguments) -> {
                process.checkAlive();
                Object first = arguments == null ? null : arguments[0];
                switch (method.getName()) {
                    case "pause" -> paused.addAll((Collection<TopicPartition>) first);
                    case "resume" -> paused.removeAll((Collection<TopicPartition>) first);
                    case "seek" -> seek((TopicPartition) first, arguments[1]);
                    case "commitSync" -> commitSync((Map<TopicPartition, OffsetAndMetadata>) first);
                    case "commitAsync" ->
                        commitAsync(
                                (Map<TopicPartition, OffsetAndMetadata>) first, (OffsetCommitCallback) arguments[1]);
                    default -> {
                        return answer(method.getName(), first);
                    }
                }
                return null;
            };
            return (Consumer<Object, Object>)
                    Proxy.newProxyInstance(Consumer.class.getClassLoader(), new Class<?>[] {Consumer.class}, calls);
        }

        private Object answer(String call, Object argument) {
            return switch (call) {
                case "poll" -> poll();
                case "subscription" -> Set.of(TOPIC);
                case "paused" -> new HashSet<>(paused);
                case "position" -> positions.get(argument);
                case "committed" -> ofEach(argument, partition -> partition.committed);
                case "beginningOffsets" -> ofEach(argument, partition -> 0L);
                case "endOffsets" -> ofEach(argument, partition -> (long) partition.end);
                default -> throw new UnsupportedOperationException(call);
            };
        }

        private Map<TopicPartition, Object> ofEach(Object ids, Function<Partition, Object> value) {
            Map<TopicPartition, Object> values = new HashMap<>();
            partitions.stream()
                    .filter(partition -> ((Collection<?>) ids).contains(partition.id))
                    .forEach(partition -> values.put(partition.id, value.apply(partition)));
            return values;
        }

        private void seek(TopicPartition id, Object to) {
            if (positions.replace(id, to instanceof OffsetAndMetadata at ? at.offset() : (Long) to) == null) {
                throw new IllegalStateException("No current assignment for partition " + id);
            }
        }

        /** Returns at once. The caller waits between its polls. */
        private ConsumerRecords<Object, Object> poll() {
            while (!callbacks.isEmpty()) {
                callbacks.remove().run();
            }
            followGroup();
            Map<TopicPartition, List<ConsumerRecord<Object, Object>>> fetched = new LinkedHashMap<>();
            for (Partition partition : partitions) {
                Long position = positions.get(partition.id);
                if (position != null && position < partition.end && !paused.contains(partition.id)) {
                    int end = (int) Math.min(partition.end, position + 1 + random.nextInt(12));
                    List<ConsumerRecord<Object, Object>> records = IntStream.range(position.intValue(), end)
                            .filter(partition.log::get)
                            .mapToObj(offset -> record(partition.id, offset))
                            .toList();
                    positions.put(partition.id, (long) end);
                    if (!records.isEmpty()) {
                        fetched.put(partition.id, records);
                    }
                }
            }
            return fetched.isEmpty() ? ConsumerRecords.empty() : new ConsumerRecords<>(fetched, Map.of());
        }

        private ConsumerRecord<Object, Object> record(TopicPartition id, long offset) {
            return new ConsumerRecord<>(
                    TOPIC,
                    id.partition(),
                    offset,
                    0,
                    TimestampType.CREATE_TIME,
                    0,
                    0,
                    null,
                    null,
                    new RecordHeaders(),
                    Optional.of(0));
        }

        private void followGroup() {
            if (!members.contains(this)) {
                List<TopicPartition> lost = List.copyOf(positions.keySet());
                if (!lost.isEmpty()) {
                    scheduler.log(process, "has lost", lost);
                    listener.onPartitionsLost(lost);
                    forget(lost);
                }
                members.add(this);
                rebalance();
            }
            List<TopicPartition> revoked = ids(each -> equals(each.owner) && !equals(each.nextOwner));
            if (!revoked.isEmpty()) {
                scheduler.log(process, "gives up", revoked);
                if (faults.isActive()) {
                    faults.tookEffect(FaultPlan.Kind.REBALANCE, process);
                }
                listener.onPartitionsRevoked(revoked);
                forget(revoked);
            }
            List<TopicPartition> assigned = ids(each -> each.owner == null && equals(each.nextOwner));
            if (!assigned.isEmpty()) {
                scheduler.log(process, "gets", assigned);
                for (TopicPartition id : assigned) {
                    partitions.get(id.partition()).owner = this;
                    positions.put(id, 0L);
                }
                listener.onPartitionsAssigned(assigned);
            }
        }

        private List<TopicPartition> ids(Predicate<Partition> which) {
            List<TopicPartition> ids = new ArrayList<>(0);
            for (Partition partition : partitions) {
                if (which.test(partition)) {
                    ids.add(partition.id);
                }
            }
            return ids;
        }

        private void forget(List<TopicPartition> ids) {
            for (TopicPartition id : ids) {
                positions.remove(id);
                paused.remove(id);
                Partition partition = partitions.get(id.partition());
                partition.owner = equals(partition.owner) ? null : partition.owner;
            }
        }

        private void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets) {
            RuntimeException failure = commit(offsets);
            if (failure != null) {
                throw failure;
            }
        }

        private void commitAsync(Map<TopicPartition, OffsetAndMetadata> offsets, OffsetCommitCallback callback) {
            RuntimeException failure = commit(offsets);
            callbacks.add(() -> callback.onComplete(offsets, failure));
        }

        private RuntimeException commit(Map<TopicPartition, OffsetAndMetadata> offsets) {
            offsets.forEach((id, offset) -> {
                scheduler.log(process, "acknowledges", id, offset.offset());
                checks.acknowledged(id.partition(), offset.offset(), process);
            });
            if (!members.contains(this)) {
                return new CommitFailedException();
            }
            if (faults.strikes(FaultPlan.Kind.OFFSET_COMMIT_LOST, 25)) {
                faults.tookEffect(FaultPlan.Kind.OFFSET_COMMIT_LOST, process);
                return new TimeoutException("The broker did not answer");
            }
            offsets.forEach((id, offset) -> partitions.get(id.partition()).committed = offset);
            return null;
        }
    }
}
