package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.offsets.EndpointId;
import org.jspecify.annotations.Nullable;

/**
 * How an exchange is batched, and how its source learns of the commit.
 *
 * @param endpoint keeps the batches of endpoints apart; null where they may be shared
 */
public record BatchPolicy(@Nullable EndpointId endpoint, BatchLimits limits, AckMode ack) {
    /** The exchange waits for the next commit, which it shares with those of any endpoint. */
    public static final BatchPolicy GROUP_COMMIT = new BatchPolicy(null, BatchLimits.NONE, new AckMode.OnReturn());
}
