/**
 * Turns column buffers into partitioned, sorted Parquet files. May use {@code column}, {@code catalog} and {@code error}.
 */
@NullMarked
package io.cameliceberg.internal.parquet;

import org.jspecify.annotations.NullMarked;
