/**
 * {@code overwrite}, {@code overwritePartitions} and {@code replace}. Start with {@code OverwriteOperation}. The new
 * rows are written as for an append, and {@code OverwriteEdit} or {@code TableReplacement} removes the old ones in the
 * same commit.
 */
@NullMarked
package io.cameliceberg.internal.operation.overwrite;

import org.jspecify.annotations.NullMarked;
