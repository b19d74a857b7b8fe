package io.cameliceberg.internal.maintenance;

import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.parquet.WriteOptions;
import java.time.Duration;
import java.util.Map;
import org.apache.iceberg.SnapshotRef;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's options for maintenance. One that is not set is null, since the defaults apply only to managed tables.
 *
 * @param maxSnapshotAge zero for never
 * @param maxSnapshots zero for no limit
 */
public record MaintenanceOptions(
        WriteOptions files,
        CommitOptions commit,
        @Nullable Duration maxSnapshotAge,
        @Nullable Integer minSnapshots,
        @Nullable Integer maxSnapshots,
        @Nullable Boolean autoCompact) {
    private static final int BACKGROUND_RETRIES = 8;

    /** Without the endpoint's {@code commitRetries} and snapshot properties, which are meant for its rows. */
    public MaintenanceOptions forBackground() {
        CommitOptions own = new CommitOptions(commit.branch(), BACKGROUND_RETRIES, true, Map.of());
        return new MaintenanceOptions(files, own, maxSnapshotAge, minSnapshots, maxSnapshots, autoCompact);
    }

    /** For a change of the table's definition. It goes to {@code main}, with enough retries to ask for a turn. */
    MaintenanceOptions forAlter() {
        int retries = Math.max(commit.retries(), BACKGROUND_RETRIES);
        CommitOptions own = new CommitOptions(SnapshotRef.MAIN_BRANCH, retries, true, Map.of());
        return new MaintenanceOptions(files, own, maxSnapshotAge, minSnapshots, maxSnapshots, autoCompact);
    }
}
