package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.ingest.Delivery;
import io.cameliceberg.internal.ingest.Outcomes;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.List;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/**
 * An exchange that the endpoint has taken in. Until it is released, its records and its source's completions are held.
 *
 * @param messages the exchange itself, or the members of its group
 * @param isLetter whether it is a dead letter
 * @param takesLetters false for one of the endpoint's own letters that has come back
 */
record Handover(
        List<Exchange> messages,
        Delivery delivery,
        Outcomes outcomes,
        Deadline deadline,
        boolean isLetter,
        boolean takesLetters) {

    /** The same, with copies of the messages that do not change as the route goes on, and can be read twice. */
    Handover kept() {
        List<Exchange> copies = messages.stream()
                .map(message -> KeptMessage.of(message).exchange())
                .toList();
        return new Handover(copies, delivery, outcomes, deadline, isLetter, takesLetters);
    }

    /** @param failure null also if the exchange itself reports the failure */
    void release(@Nullable Exception failure) {
        SourceRecord.release(delivery.records(), failure);
        delivery.acknowledgements().forEach(acknowledgement -> acknowledgement.release(failure));
    }
}
