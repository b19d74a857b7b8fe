package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.batch.AckMode;
import io.cameliceberg.internal.batch.AckMode.Acknowledgement;
import io.cameliceberg.internal.batch.BatchPolicy;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the rows of one exchange reach their commit, and who learns of it. Whoever creates a delivery has taken a hold on
 * its records and acknowledgements, and must {@link #release} it once the rows are in a batch or have failed.
 *
 * @param records the tracked records whose rows the exchange carries
 * @param routes the ids of the routes that wait for the rows when they stop
 * @param endsBatch whether the exchange's batches close after it
 * @param isDeadLetter whether the rows are dead letters. These never wait for memory or for other exchanges, because
 *     whoever holds those may be waiting for the letters
 */
public record Delivery(
        BatchPolicy policy,
        List<SourceRecord> records,
        List<? extends Acknowledgement> acknowledgements,
        List<String> routes,
        boolean endsBatch,
        boolean isDeadLetter) {
    /** For dead letters whose sender waits for the next commit. */
    public static final Delivery DEAD_LETTER =
            new Delivery(BatchPolicy.GROUP_COMMIT, List.of(), List.of(), List.of(), false, true);

    public AckMode ack() {
        return policy.ack();
    }

    /** Whether the exchange returns before its commit, and has no source that would hear of a later failure. */
    boolean isUnheard() {
        return ack() instanceof AckMode.OnCompletion && acknowledgements.isEmpty();
    }

    /** @param failure only if the exchange has returned already, and so cannot report it to its source */
    public void release(@Nullable Exception failure) {
        SourceRecord.release(records, failure);
        acknowledgements.forEach(acknowledgement -> acknowledgement.release(failure));
    }
}
