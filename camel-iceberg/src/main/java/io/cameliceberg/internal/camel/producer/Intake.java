package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.internal.ingest.Delivery;
import io.cameliceberg.internal.ingest.WriteResult;
import io.cameliceberg.internal.offsets.RecordHolder;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** An endpoint's way from an exchange to the sink. It may keep exchanges for a while, until it is flushed. */
public interface Intake extends RecordHolder {
    /** Releases the handover in the end. The result is the exchange's own: one that does not wait has it at once. */
    CompletableFuture<WriteResult> take(Handover handover);

    /** As {@link #flush()}, for the batches that hold such an exchange. */
    void flush(Predicate<Delivery> which);
}
