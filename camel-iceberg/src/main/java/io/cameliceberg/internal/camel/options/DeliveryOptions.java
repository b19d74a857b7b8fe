package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.invalid;

import io.cameliceberg.error.IcebergException;
import org.jspecify.annotations.Nullable;

/**
 * The options that decide whether a writing endpoint stores its source's offsets in the table, with the rows.
 *
 * @param guarantee the option {@code delivery}; null if the user leaves the choice to us
 * @param waitForCommit null if that depends on the source
 */
public record DeliveryOptions(
        Operation operation,
        Choices.@Nullable Guarantee guarantee,
        @Nullable Boolean waitForCommit,
        @Nullable String sinkId,
        boolean hasIdempotencyKey,
        boolean hasBatchProcessor) {

    public boolean isUnset() {
        return guarantee == null;
    }

    public boolean isExactlyOnce() {
        return guarantee == Choices.Guarantee.EXACTLY_ONCE;
    }

    public boolean isAtLeastOnce() {
        return guarantee == Choices.Guarantee.AT_LEAST_ONCE;
    }

    /**
     * The option because of which the table must store Kafka's offsets, for a message; null if there is none. Upserts and
     * deletes always need them: an instance that has lost its partitions could otherwise bring old values back.
     */
    public @Nullable String fence() {
        if (isExactlyOnce()) {
            return "delivery=exactlyOnce";
        }
        return operation.hasKeys() ? operation.usage() + " from Kafka" : null;
    }

    /** The refusal, if the table must store offsets and another option prevents that. */
    public @Nullable IcebergException conflictWithFence() {
        if (fence() == null) {
            return null;
        } else if (Boolean.TRUE.equals(waitForCommit)) {
            return invalid(
                    fence()
                            + " commits a record's rows after its exchange has ended, so it cannot go with waitForCommit=true.");
        }
        return hasIdempotencyKey
                ? invalid(fence() + " tells records apart by their offsets, so it cannot go with idempotencyKey.")
                : null;
    }

    /** Why these options keep a source's position from being stored with its rows, for a message; null if they do not. */
    public @Nullable String obstacle() {
        if (Boolean.TRUE.equals(waitForCommit)) {
            return "with waitForCommit=true, rows are committed while their message can still give more";
        } else if (hasIdempotencyKey) {
            return "idempotencyKey tells messages apart, in place of their positions in the source";
        }
        return hasBatchProcessor ? "batchProcessor may merge messages" : null;
    }

    /** The refusal of an exchange that has no offset, by an endpoint that must store one. */
    public IcebergException needsOffsets(String table) {
        return invalid("Cannot write to " + table + " with " + fence()
                + ": it needs the position of each record in its source, such as a Kafka offset. Read from a source"
                + " that has them, and keep the exchange's properties.");
    }
}
