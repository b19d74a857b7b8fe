/**
 * Tracks which records of a source have reached a table, and so how far the source may be acknowledged. It is the same
 * for Kafka, Debezium and a tailed table, and it starts no thread and reads no system clock.
 *
 * <p>Start at {@link PartitionTracker}. A record goes this way:
 *
 * <ol>
 *   <li>The source's adapter adds it to its partition's tracker, and gets a {@link SourceRecord}.
 *   <li>For each table that it reaches, a {@link SourceProgress.Builder} tells whether the table has it already.
 *   <li>Its rows travel with a {@link SourceProgress}, which holds the partition's offset back.
 *   <li>Their batch adds that to its {@link Checkpoint}, which the commit stores in the table together with the rows.
 *   <li>The checkpoint completes, and the adapter may acknowledge up to {@link PartitionTracker#resumeOffset}.
 * </ol>
 *
 * <p>{@link GroupProgress} knows how far all instances of a Kafka group have landed, which commits store as {@code
 * validThrough}.
 *
 * <p>Lock order: {@link PendingCompletions}, then a tracker. A {@link PartitionHistory} calls nothing under its lock.
 */
@NullMarked
package io.cameliceberg.internal.offsets;

import org.jspecify.annotations.NullMarked;
