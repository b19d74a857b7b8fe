/**
 * What a component owns: its memory pool, threads, clock, catalog clients, table writers and readiness. Start at
 * {@code ComponentRuntime}, which builds and stops them.
 *
 * <h2>Lock order</h2>
 *
 * A thread that holds one of these locks may take only those after it. Only the first is held during I/O or a user's code.
 *
 * <ol>
 *   <li>One {@code WaitingExchanges}, which an exchange takes only for first rows or a {@code batchProcessor}
 *   <li>{@code RouteExitGate}
 *   <li>{@code Readiness}
 *   <li>{@code TableWriters}
 *   <li>One {@code TableWriter}, which guards its scheduler and its batches. No thread holds two
 *   <li>One {@code PartitionTracker}
 *   <li>The memory pool, the log and the meters, which call nothing of ours while they hold theirs
 * </ol>
 */
@NullMarked
package io.cameliceberg.internal.runtime;

import org.jspecify.annotations.NullMarked;
