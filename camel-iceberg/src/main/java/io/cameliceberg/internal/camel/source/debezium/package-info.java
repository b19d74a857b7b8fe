/**
 * The adapter for Camel's Debezium components: it stores the engine's offsets only after their changes are committed.
 *
 * <p>{@link DebeziumRoute} puts {@link ConnectOffsetStore} in front of the user's store. Each start of the engine is an
 * {@link EngineRun}, and {@link SourceChanges} gives changes the positions that tables store. Only the store needs
 * Kafka Connect, which is optional. {@link EngineFailures} tells the route of an engine that has died.
 *
 * <p>{@link CatalogState} decides what the catalog keeps for a route with no stores of its own, in a {@link StateTable}.
 * {@link FirstSnapshot} removes the rows of a snapshot that starts over, from the tables that {@link RouteTables} finds.
 */
@NullMarked
package io.cameliceberg.internal.camel.source.debezium;

import org.jspecify.annotations.NullMarked;
