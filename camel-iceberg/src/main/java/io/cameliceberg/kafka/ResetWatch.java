package io.cameliceberg.kafka;

import static io.cameliceberg.kafka.StartPositions.BROKER_TIMEOUT;

import io.cameliceberg.internal.offsets.PartitionHistory;
import io.cameliceberg.internal.offsets.PartitionHistory.LeaderEpoch;
import io.cameliceberg.internal.offsets.PartitionTracker;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/**
 * For a consumer whose factory has set {@code auto.offset.reset} after us, so that it jumps in silence when the log lacks
 * its position. This sees the jump, and throws what the consumer would have thrown with {@code none}.
 */
final class ResetWatch {
    private final Consumer<?, ?> consumer;

    ResetWatch(Consumer<?, ?> consumer) {
        this.consumer = consumer;
    }

    /** @param offset of the first record that a poll has returned */
    void checkRecord(TopicPartition partition, PartitionTracker lease, long offset) {
        if (offset < lease.next()) {
            throw new LogTruncationException(
                    "The consumer went back in " + partition,
                    Map.of(partition, lease.next()),
                    Map.of(partition, new OffsetAndMetadata(offset)));
        }
        checkPosition(partition, lease, offset);
    }

    /** Compaction and transactions skip offsets too, so a jump forward costs a request for the log's start. */
    void checkPosition(TopicPartition partition, PartitionTracker lease, long position) {
        if (position > lease.next()) {
            LeaderEpoch last = PartitionHistory.of(lease).epochBefore(lease.next());
            long from = last == null ? lease.next() : last.end();
            if (consumer.beginningOffsets(List.of(partition), BROKER_TIMEOUT).getOrDefault(partition, 0L) > from) {
                throw new OffsetOutOfRangeException(Map.of(partition, from));
            }
        }
    }
}
