package io.cameliceberg.internal.read;

import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * The snapshot to read, and the schema to read it with.
 *
 * @param snapshot null if nothing was ever committed
 */
public record TableState(LoadedTable loaded, @Nullable Snapshot snapshot, Schema schema) {}
