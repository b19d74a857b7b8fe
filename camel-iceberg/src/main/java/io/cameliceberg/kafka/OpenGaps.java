package io.cameliceberg.kafka;

import static io.cameliceberg.kafka.StartPositions.BROKER_TIMEOUT;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.offsets.GapJudge;
import io.cameliceberg.internal.offsets.PartitionHistory;
import io.cameliceberg.internal.offsets.PartitionTracker;
import io.cameliceberg.internal.offsets.SourceConsumer;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has the gap before each new lease judged. A partition does not wait for a judge that fails: its gap stays open, and
 * so the table of its next record judges it.
 */
final class OpenGaps {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");
    private static final Duration BETWEEN_TRIES = Duration.ofSeconds(10);

    private final Consumer<?, ?> consumer;
    private final SourceConsumer feed;
    private final GapJudge judge;
    private final Map<TopicPartition, PartitionTracker> unjudged = new HashMap<>();
    private long nextTry = System.nanoTime();

    OpenGaps(Consumer<?, ?> consumer, SourceConsumer feed, GapJudge judge) {
        this.consumer = consumer;
        this.feed = feed;
        this.judge = judge;
    }

    void add(TopicPartition partition, PartitionTracker lease) {
        unjudged.put(partition, lease);
    }

    void judge() {
        unjudged.values()
                .removeIf(lease ->
                        lease.isAbandoned() || PartitionHistory.of(lease).openGap() == null);
        if (unjudged.isEmpty() || feed.isStopping() || System.nanoTime() - nextTry < 0) {
            return;
        }
        Map<TopicPartition, Long> beginnings = consumer.beginningOffsets(unjudged.keySet(), BROKER_TIMEOUT);
        Map<PartitionTracker, Long> logStarts = new LinkedHashMap<>();
        unjudged.forEach((partition, lease) -> logStarts.put(lease, beginnings.getOrDefault(partition, 0L)));
        try {
            judge.judge(logStarts);
            unjudged.clear();
        } catch (RuntimeException failure) {
            nextTry = System.nanoTime() + BETWEEN_TRIES.toNanos();
            if (failure instanceof IcebergException coded && coded.code() == ErrorCode.HISTORY_CHANGED) {
                feed.stop(coded);
            } else {
                LOG.warn(
                        "Cannot tell yet whether the tables have the records that {} no longer has, and tries again"
                                + " in {} s. {}",
                        unjudged.keySet(),
                        BETWEEN_TRIES.toSeconds(),
                        failure.toString());
            }
        }
    }
}
