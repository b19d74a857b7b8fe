package io.cameliceberg.internal.batch;

import java.time.Duration;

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
