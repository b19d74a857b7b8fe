/**
 * Upserts, merges and deletes by key. Start with {@code UpsertOperation}.
 *
 * <p>On the exchange's thread, {@code UpsertSink} writes each change into a {@code ChangeBuffer}, which then waits in a
 * {@code ChangeSegment} of its batch. On the commit thread, {@code UpsertEdit} has {@code UpsertDelta} apply the
 * changes one {@code ChangeSlice} at a time: {@code LiveFiles} finds the stored rows with the same keys,
 * {@code ChangeResolver} decides which row wins, and the winners and the deletes are written to files. A winner that
 * needs stored values goes through {@code MergedRowWriter}, and {@code RowMerger} has the rules of a merge.
 *
 * <p>A table without keys takes the same way. {@code KeylessWriter} buffers the whole old row of a change in place of
 * its key, and {@code KeylessResolver} finds one row that equals it.
 *
 * <p>For the rows of a change feed, {@code UpdatePairs} and {@code TakenKeys} guard the two halves of an update.
 */
@NullMarked
package io.cameliceberg.internal.operation.upsert;

import org.jspecify.annotations.NullMarked;
