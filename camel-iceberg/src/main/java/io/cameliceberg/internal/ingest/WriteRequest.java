package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.format.BodyReader;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to write an exchange.
 *
 * @param outcomes new for a first attempt, and that of the last for a redelivery
 * @param keyed whether the messages have idempotency keys
 * @param usesReserve whether these are dead letters, which never wait for memory: its holder may be waiting for them
 */
public record WriteRequest(
        Iterator<Message> messages,
        BodyReader.Adapter adapter,
        @Nullable DeadLetters letters,
        Outcomes outcomes,
        Deadline deadline,
        Delivery delivery,
        Purpose purpose,
        boolean keyed,
        boolean usesReserve) {

    public enum Purpose {
        WRITE,
        /** Fails with {@link NeedsFirstRows} rather than create or change a table from a few rows. */
        WRITE_UNLESS_CHANGING,
        /** Creates and changes tables for the good rows, and writes nothing. */
        PREPARE_TABLES
    }
}
