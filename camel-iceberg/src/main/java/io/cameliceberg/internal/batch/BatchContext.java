package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.Threads;
import io.cameliceberg.internal.maintenance.MaintenanceOptions;
import io.cameliceberg.internal.memory.MemoryPool;
import java.util.function.BiConsumer;

/**
 * What the table writers of a component share.
 *
 * @param afterCommit starts a table's maintenance if it is due; must not block
 */
public record BatchContext(
        Clock clock,
        Threads threads,
        TableListener listener,
        MemoryPool memory,
        BiConsumer<TableHandle, MaintenanceOptions> afterCommit) {}
