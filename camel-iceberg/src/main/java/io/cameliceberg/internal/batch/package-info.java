/**
 * Gathers the pending writes of each table into batches, and takes those through their files and their commit to the
 * acknowledgement of their sources. Start at {@code BatchScheduler}, which holds the rules, and then read
 * {@code TableWriter}, which carries them out.
 */
@NullMarked
package io.cameliceberg.internal.batch;

import org.jspecify.annotations.NullMarked;
