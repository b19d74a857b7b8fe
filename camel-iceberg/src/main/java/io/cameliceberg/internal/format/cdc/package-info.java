/**
 * Turns Debezium's change events into rows, and their schemas into columns. Start at {@code DebeziumEnvelopes}. Only
 * the classes named {@code Connect*} use Kafka Connect, which is optional.
 */
@NullMarked
package io.cameliceberg.internal.format.cdc;

import org.jspecify.annotations.NullMarked;
