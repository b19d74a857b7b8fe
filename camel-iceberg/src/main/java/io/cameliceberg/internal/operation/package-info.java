/**
 * What a write does to its table: append, upsert or overwrite. Start with
 * {@link io.cameliceberg.internal.operation.WriteOperation}, which also says how to add one.
 *
 * <p>This package holds the interfaces, and each subpackage one operation. The code that reads exchanges and the code
 * that forms batches call only these interfaces, and never ask which operation is behind them.
 */
@NullMarked
package io.cameliceberg.internal.operation;

import org.jspecify.annotations.NullMarked;
