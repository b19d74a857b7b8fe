/**
 * The consumer of {@code from("iceberg:...")}, which tails a table, and the adapter by which a tail writes to other
 * tables exactly once. Start at {@link IcebergConsumer}.
 */
@NullMarked
package io.cameliceberg.internal.camel.source.table;

import org.jspecify.annotations.NullMarked;
