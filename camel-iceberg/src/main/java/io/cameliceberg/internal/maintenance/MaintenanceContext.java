package io.cameliceberg.internal.maintenance;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.scan.FileTasks;
import io.cameliceberg.internal.schema.SchemaDraft;
import io.cameliceberg.internal.table.TableVersion;
import java.time.Duration;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/**
 * The table that a maintenance job works on, and what every kind of job needs.
 *
 * @param memoryBytes the heap that the job may take
 * @param instanceId tells this component from other processes that write to the table
 */
record MaintenanceContext(
        TableHandle table, MaintenanceOptions options, long memoryBytes, UUID instanceId, Clock clock) {

    String name() {
        return table.id().toString();
    }

    /** The table as the catalog has it now. */
    TableVersion load() {
        TableVersion version = table.refresh();
        if (version == null) {
            throw failure(ErrorCode.NO_SUCH_TABLE, "there is no such table. Check its name and the catalog options.");
        }
        return version;
    }

    /** As {@link #load}, but fails if the table was dropped and created again since the job began. */
    TableVersion reload(TableVersion earlier) {
        TableVersion version = load();
        if (!Objects.equals(version.metadata().uuid(), earlier.metadata().uuid())) {
            throw failure(ErrorCode.COMMIT_CONFLICT, "the table was dropped and created again meanwhile.");
        }
        return version;
    }

    /** Null while the branch has no snapshot. */
    @Nullable
    Snapshot head(TableMetadata metadata) {
        SnapshotRef ref = metadata.ref(options.commit().branch());
        return ref == null ? null : metadata.snapshot(ref.snapshotId());
    }

    /** Passes on every live data file of the snapshot, with its deletes and without its column metrics. */
    void forEachFile(TableVersion version, Snapshot snapshot, Consumer<FileScanTask> action) {
        FileTasks.forEach(FileTasks.scan(version.asTable(name()), snapshot), action);
    }

    /** Whether the table is maintained by default: we created it, and its catalog does not maintain it. */
    boolean isManaged(TableMetadata metadata) {
        return SchemaDraft.isManaged(metadata) && !table.client().maintainsTables(metadata);
    }

    static boolean mayDeleteFiles(TableMetadata metadata) {
        return metadata.propertyAsBoolean(TableProperties.GC_ENABLED, TableProperties.GC_ENABLED_DEFAULT);
    }

    void requireMayDeleteFiles(TableMetadata metadata) {
        if (!mayDeleteFiles(metadata)) {
            throw failure(
                    ErrorCode.INVALID_OPTION,
                    "its property gc.enabled is false, so other tables may hold its files. Leave this to its catalog,"
                            + " or set the property to true.");
        }
    }

    /** A total from a snapshot's summary, which a writer may have left out. */
    static long total(Snapshot snapshot, String name, long otherwise) {
        String total = snapshot.summary() == null ? null : snapshot.summary().get(name);
        return total != null && total.matches("\\d{1,18}") ? Long.parseLong(total) : otherwise;
    }

    Duration since(long nanoTime) {
        return Duration.ofNanos(clock.nanoTime() - nanoTime);
    }

    void checkNotStopped() {
        if (Thread.currentThread().isInterrupted()) {
            throw failure(ErrorCode.TIMEOUT, "the work was stopped.");
        }
    }

    IcebergException failure(ErrorCode code, String reason) {
        return new IcebergException(code, CatalogAction.MAINTAIN.cannot(table.id()) + reason);
    }

    IcebergException explain(Throwable failure) {
        return table.client().explain(CatalogAction.MAINTAIN, table.id(), failure);
    }
}
