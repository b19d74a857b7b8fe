package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.objects.BodyCopier;
import java.io.IOException;
import java.util.List;
import org.apache.camel.Exchange;

/**
 * A copy of a message that is written later, with its body read at once.
 *
 * @param bytes about the heap that it takes
 */
public record KeptMessage(Exchange exchange, long bytes) {
    /** What Camel keeps for an exchange, beside its body. */
    private static final int EXCHANGE_BYTES = 1024;

    private static final int LARGEST_BODY =
            (int) Math.min(1 << 30, Runtime.getRuntime().maxMemory() / 4);

    public static KeptMessage of(Exchange message) {
        Exchange kept = message.copy();
        List<Exchange> members = ExchangeMessages.of(message);
        if (!members.get(0).equals(message)) {
            // A list of exchanges, as from Kafka: each keeps its own headers and its record.
            MessageGroup group = null;
            long bytes = EXCHANGE_BYTES;
            for (Exchange member : members) {
                KeptMessage one = of(member);
                group = new MessageGroup(group, one.exchange);
                bytes += one.bytes;
            }
            kept.getMessage().setBody(group);
            return new KeptMessage(kept, bytes);
        }
        BodyCopier copy = new BodyCopier(new CamelBodies(message).forCopy(), LARGEST_BODY);
        try {
            kept.getMessage().setBody(copy.ofBody(message.getMessage().getBody()));
        } catch (IOException failure) {
            throw new IcebergException(ErrorCode.STORAGE_UNAVAILABLE, "Cannot read the body: " + failure, failure);
        }
        return new KeptMessage(kept, EXCHANGE_BYTES + copy.bytes());
    }
}
