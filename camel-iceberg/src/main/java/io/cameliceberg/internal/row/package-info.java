/**
 * Writes rows of tokens into column buffers. Every rule on which values a column takes is here, once for all formats.
 *
 * <p>Start at {@code RowWriter}, which compiles a schema into a tree of {@code FieldWriter}s.
 */
@NullMarked
package io.cameliceberg.internal.row;

import org.jspecify.annotations.NullMarked;
