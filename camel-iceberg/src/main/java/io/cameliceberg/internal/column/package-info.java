/**
 * Holds rows in memory a column at a time, already in Parquet's form: definition and repetition levels, and arrays of
 * primitive values. So a row costs no objects, and a page is encoded in one loop. Start at
 * {@link io.cameliceberg.internal.column.RowBlock}.
 */
@NullMarked
package io.cameliceberg.internal.column;

import org.jspecify.annotations.NullMarked;
