package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.offsets.EndpointId;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How an exchange is batched, and how its source learns of the commit.
 *
 * @param endpoint keeps the batches of endpoints apart; null where they may be shared
 */
public record BatchPolicy(@Nullable EndpointId endpoint, BatchPolicy.BatchLimits limits, AckMode ack) {
    /** The exchange waits for the next commit, which it shares with those of any endpoint. */
    public static final BatchPolicy GROUP_COMMIT = new BatchPolicy(null, BatchLimits.NONE, new AckMode.OnReturn());

    /**
     * When a table's batch closes. Zero turns a limit off.
     *
     * @param checks whether a message can end it, through {@code batchCheck}
     */
    public record BatchLimits(long rows, long bytes, Duration period, boolean checks) {
        /** Group commit: a batch closes as soon as the one before it has landed. */
        public static final BatchLimits NONE = new BatchLimits(0, 0, Duration.ZERO, false);

        public boolean isSet() {
            return rows > 0 || bytes > 0 || !period.isZero() || checks;
        }

        public boolean areReachedBy(long rowCount, long inputBytes) {
            return (rows > 0 && rowCount >= rows) || (bytes > 0 && inputBytes >= bytes);
        }
    }

    /** Some rows, and the bytes that they arrived as. */
    public record Size(long rows, long bytes) {
        public static final Size ZERO = new Size(0, 0);

        public Size plus(Size other) {
            return new Size(rows + other.rows, bytes + other.bytes);
        }
    }
}
