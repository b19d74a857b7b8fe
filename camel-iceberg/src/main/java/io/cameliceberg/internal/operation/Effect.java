package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.commit.Edit;

/**
 * All that batching needs to know of an operation. Batches may share a commit only if their effects are equal.
 *
 * @param commitGroup tells operations apart whose {@link Edit}s cannot stand in for each other
 * @param ordered whether the order of arrival decides the result, as when two rows have the same key. No such batch may
 *     overtake another, or land without the ones before it
 * @param exclusive whether each exchange needs a batch and a commit of its own
 * @param holdsRows whether the rows stay on the heap until the commit ends, so that only closing the batch frees them
 */
public record Effect(String commitGroup, boolean ordered, boolean exclusive, boolean holdsRows) {
    public static final Effect APPEND = new Effect("append", false, false, false);

    /** An exclusive effect that equals only those of the same exchange, whose tables may share a transaction. */
    public Effect ofExchange(String exchangeId) {
        return new Effect(exchangeId, ordered, exclusive, holdsRows);
    }
}
