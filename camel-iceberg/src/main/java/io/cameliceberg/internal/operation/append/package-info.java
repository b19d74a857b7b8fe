/**
 * Appends: rows go to Parquet files as they arrive, and the commit adds those files. Start with {@code AppendSink}. The
 * overwrites write their new rows with the same classes.
 */
@NullMarked
package io.cameliceberg.internal.operation.append;

import org.jspecify.annotations.NullMarked;
