package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.batch.AckMode;
import io.cameliceberg.internal.batch.Acknowledgement;
import io.cameliceberg.internal.batch.BatchLimits;
import io.cameliceberg.internal.batch.BatchPolicy;
import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the rows of one exchange are to reach their commit, and who learns of it.
 *
 * @param records those whose rows it carries; the caller holds them
 * @param acknowledgements held by the caller too
 * @param routes that wait for its rows when they stop
 * @param endsBatch whether its batches close after it
 */
public record Delivery(
        Style style,
        List<SourceRecord> records,
        List<? extends Acknowledgement> acknowledgements,
        List<String> routes,
        boolean endsBatch) {

    /** An exchange that waits for the next commit. */
    public static final Delivery PLAIN = new Delivery(Style.PLAIN, List.of(), List.of(), List.of(), false);

    /**
     * What the exchanges of one batch have in common.
     *
     * @param endpoint tells the batches of endpoints apart; null where they may be shared
     * @param sinkId of the stored offsets; null where the source names its positions itself
     */
    public record Style(
            @Nullable EndpointId endpoint,
            BatchLimits limits,
            boolean waits,
            boolean hasRecords,
            boolean exactlyOnce,
            @Nullable String sinkId) {
        public static final Style PLAIN = new Style(null, BatchLimits.NONE, true, false, false, null);

        public BatchPolicy policy() {
            return new BatchPolicy(
                    endpoint,
                    limits,
                    exactlyOnce
                            ? new AckMode.ExactlyOnce(waits, sinkId)
                            : hasRecords
                                    ? new AckMode.AtLeastOnce(waits)
                                    : waits ? new AckMode.OnReturn() : new AckMode.OnCompletion());
        }
    }
}
