/**
 * Appends: rows go to Parquet files as they arrive, and the commit adds those files. Start with {@code AppendSink}. The
 * overwrites write their new rows with the same classes, and so does {@code ChangeLogOperation}, which makes a row of each
 * change event.
 */
@NullMarked
package io.cameliceberg.internal.operation.append;

import org.jspecify.annotations.NullMarked;
