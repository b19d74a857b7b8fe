/**
 * The adapter for Camel's Debezium components: it stores the engine's offsets only after their changes are committed.
 *
 * <p>{@link DebeziumRoute} puts {@link ConnectOffsetStore} in front of the user's store. Each start of the engine is an
 * {@link EngineRun}, and {@link SourceChanges} gives changes the positions that tables store. Only the store needs
 * Kafka Connect, which is optional.
 */
@NullMarked
package io.cameliceberg.internal.camel.source.debezium;

import org.jspecify.annotations.NullMarked;
