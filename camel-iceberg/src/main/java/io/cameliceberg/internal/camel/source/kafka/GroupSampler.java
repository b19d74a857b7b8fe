package io.cameliceberg.internal.camel.source.kafka;

import static java.util.stream.Collectors.toMap;

import io.cameliceberg.internal.offsets.GroupProgress;
import io.cameliceberg.internal.offsets.GroupProgress.Partition;
import io.cameliceberg.internal.offsets.GroupProgress.Position;
import io.cameliceberg.internal.offsets.GroupProgress.Sample;
import io.cameliceberg.internal.offsets.GroupSource;
import io.cameliceberg.internal.offsets.OtherSources.Other;
import io.cameliceberg.internal.offsets.PartitionHistory;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps asking the brokers for the end offsets and the group's offsets of all subscribed partitions, and gives them to the
 * {@link GroupProgress}. That takes only the Describe permission, which Read implies.
 *
 * <p>The consumer's thread calls it, and never waits: the requests follow each other on the admin client's thread.
 */
final class GroupSampler {
    private static final Logger LOG = LoggerFactory.getLogger(GroupSampler.class);

    private static final Duration INTERVAL = Duration.ofSeconds(1);

    /** The answers grow with the partitions, and a pattern needs the list of all topics. */
    private static final Duration MORE_PER_PARTITION = Duration.ofMillis(10);

    private static final Duration MORE_FOR_PATTERN = Duration.ofSeconds(4);

    /** An idle consumer waits for a tenth of the time that it has been idle, and one that fails waits longer each time. */
    private static final Duration LONGEST_INTERVAL = Duration.ofMinutes(1);

    private static final int FAILURES_BEFORE_WARNING = 5;

    /** The plugin by which the consumers of a Camel context find each other. */
    private record Running(Set<GroupProgress> groups) {}

    private record Offsets(Map<Partition, Long> ends, Map<Partition, Position> committed) {}

    private record Answer(String clusterId, Sample sample, Map<Partition, Position> committed) {}

    final GroupProgress progress;

    private final Supplier<Admin> admin;
    private final TrackingConsumer.Settings settings;
    private List<String> topics = List.of();
    private @Nullable Pattern pattern;
    private @Nullable String clusterId;
    private @Nullable CompletableFuture<Answer> request;
    private boolean isStarted;
    private long lastAnswer;
    private Duration interval = Duration.ZERO;
    private int failures;

    GroupSampler(Supplier<Admin> admin, TrackingConsumer.Settings settings, CamelContext context) {
        this.admin = admin;
        this.settings = settings;
        this.progress = new GroupProgress(
                settings.group(), runningIn(context), settings.clock().currentTimeMillis());
    }

    private static synchronized Set<GroupProgress> runningIn(CamelContext context) {
        Running running = context.getCamelContextExtension().getContextPlugin(Running.class);
        if (running == null) {
            running = new Running(ConcurrentHashMap.newKeySet());
            context.getCamelContextExtension().addContextPlugin(Running.class, running);
        }
        return running.groups;
    }

    void subscribe(Collection<String> names) {
        topics = List.copyOf(names);
        pattern = null;
    }

    void subscribe(Pattern names) {
        topics = List.of(GroupSource.PATTERN + names.pattern());
        pattern = names;
    }

    /** Called before each poll. A failure only leaves {@code validThrough} where it is. */
    void update() {
        CompletableFuture<Answer> sent = request;
        try {
            if (sent != null && sent.isDone()) {
                request = null;
                accept(sent.join());
            } else if (sent == null && isDue()) {
                if (!isStarted) {
                    progress.start(settings.gapCheck().get().writers());
                    isStarted = true;
                }
                request = ask(admin.get());
            }
        } catch (RuntimeException failure) {
            lastAnswer = settings.clock().nanoTime();
            interval = INTERVAL.multipliedBy(Math.min(++failures, LONGEST_INTERVAL.dividedBy(INTERVAL)));
            if (failures == FAILURES_BEFORE_WARNING) {
                LOG.warn(
                        "Cannot read the offsets of group {} and the ends of {}, so validThrough does not move. {}",
                        settings.group(),
                        topics,
                        failure.toString());
            }
        }
    }

    private boolean isDue() {
        long idle = settings.clock().currentTimeMillis() - progress.lastBusyAt();
        long waited = TimeUnit.NANOSECONDS.toMillis(settings.clock().nanoTime() - lastAnswer);
        return interval.isZero()
                || waited >= Math.max(interval.toMillis(), Math.min(idle / 10, LONGEST_INTERVAL.toMillis()));
    }

    private void accept(Answer answer) {
        lastAnswer = settings.clock().nanoTime();
        interval = INTERVAL.plus(pattern == null ? Duration.ZERO : MORE_FOR_PATTERN)
                .plus(MORE_PER_PARTITION.multipliedBy(answer.sample.ends().size()));
        failures = 0;
        clusterId = answer.clusterId;
        progress.setSources(answer.clusterId, topics);
        progress.add(answer.sample, answer.committed);
    }

    private CompletableFuture<Answer> ask(Admin client) {
        long time = settings.clock().currentTimeMillis();
        long newest = progress.newest();
        CompletionStage<String> cluster = clusterId == null
                ? client.describeCluster().clusterId().toCompletionStage().thenApply(String::valueOf)
                : CompletableFuture.completedFuture(clusterId);
        return topicNames(client, pattern)
                .thenCompose(names -> partitionsOf(client, names))
                .thenCompose(partitions -> offsetsOf(client, settings.group(), partitions))
                .thenCombine(
                        cluster,
                        (offsets, id) -> new Answer(id, new Sample(time, newest, offsets.ends), offsets.committed))
                .thenCombine(sampleOther(client, time), (answer, done) -> answer)
                .toCompletableFuture();
    }

    /** Samples the source whose turn it is. The result never fails, and keeps the consumer's own sample waiting only briefly. */
    private CompletionStage<Boolean> sampleOther(Admin client, long time) {
        Other other = clusterId == null ? null : progress.otherSources.takeTurn(clusterId, time);
        if (other == null) {
            return CompletableFuture.completedFuture(false);
        }
        return partitionsOf(client, List.of(other.source.topic()))
                .thenCompose(partitions -> offsetsOf(client, other.source.group(), partitions))
                .handle((offsets, failure) -> {
                    if (failure == null) {
                        other.progress.add(new Sample(time, 0, offsets.ends), offsets.committed);
                    } else {
                        other.sampleFailed(time);
                        LOG.debug("Cannot read the offsets of {}", other.source, failure);
                    }
                    return failure == null;
                })
                .toCompletableFuture()
                .copy()
                .completeOnTimeout(false, INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** A topic that matches counts before the group has found it, which can take minutes. */
    private CompletionStage<List<String>> topicNames(Admin client, @Nullable Pattern matching) {
        return matching == null
                ? CompletableFuture.completedFuture(topics)
                : client.listTopics()
                        .names()
                        .toCompletionStage()
                        .thenApply(all ->
                                all.stream().filter(matching.asMatchPredicate()).toList());
    }

    /** A topic that does not exist yet has none. */
    private static CompletionStage<Map<TopicPartition, Partition>> partitionsOf(Admin client, List<String> names) {
        Map<TopicPartition, Partition> partitions = new ConcurrentHashMap<>();
        CompletableFuture<?>[] described = client.describeTopics(names).topicNameValues().values().stream()
                .map(topic -> topic.toCompletionStage()
                        .thenAccept(description -> addPartitions(description, partitions))
                        .exceptionallyCompose(failure -> failure.getCause() instanceof UnknownTopicOrPartitionException
                                ? CompletableFuture.completedFuture(null)
                                : CompletableFuture.failedFuture(failure))
                        .toCompletableFuture())
                .toArray(CompletableFuture<?>[]::new);
        return CompletableFuture.allOf(described).thenApply(done -> partitions);
    }

    private static void addPartitions(TopicDescription topic, Map<TopicPartition, Partition> partitions) {
        String id = TopicIds.of(topic);
        topic.partitions()
                .forEach(each -> partitions.put(
                        new TopicPartition(topic.name(), each.partition()), new Partition(id, each.partition())));
    }

    /** The ends include open transactions, whose records have their timestamps already. */
    private static CompletionStage<Offsets> offsetsOf(
            Admin client, String group, Map<TopicPartition, Partition> partitions) {
        if (partitions.isEmpty()) {
            return CompletableFuture.completedFuture(new Offsets(Map.of(), Map.of()));
        }
        CompletionStage<Map<TopicPartition, OffsetAndMetadata>> commits = client.listConsumerGroupOffsets(
                        Map.of(group, new ListConsumerGroupOffsetsSpec().topicPartitions(partitions.keySet())))
                .partitionsToOffsetAndMetadata()
                .toCompletionStage();
        return client.listOffsets(partitions.keySet().stream().collect(toMap(id -> id, id -> OffsetSpec.latest())))
                .all()
                .toCompletionStage()
                .thenCombine(commits, (latest, committed) -> {
                    Map<Partition, Long> ends = new HashMap<>();
                    Map<Partition, Position> positions = new HashMap<>();
                    partitions.forEach((id, partition) -> {
                        ends.put(
                                partition,
                                Objects.requireNonNull(latest.get(id)).offset());
                        OffsetAndMetadata commit = committed.get(id);
                        if (commit != null) {
                            positions.put(partition, position(commit));
                        }
                    });
                    return new Offsets(Map.copyOf(ends), positions);
                });
    }

    private static Position position(OffsetAndMetadata commit) {
        PartitionHistory.Committed ours = PartitionHistory.parse(commit.offset(), commit.metadata());
        PartitionHistory history = ours == null || ours.isMoved() ? new PartitionHistory() : ours.history();
        return new Position(commit.offset(), history, history.openGap());
    }
}
