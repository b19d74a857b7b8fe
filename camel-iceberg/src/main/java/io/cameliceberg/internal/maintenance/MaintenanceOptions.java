package io.cameliceberg.internal.maintenance;

import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.parquet.WriteOptions;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How an endpoint wants its tables kept. What the user has not set is null, as the defaults are for managed tables only.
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
    private static final int RETRIES_BESIDE_WRITES = 8;

    /** The retries and the snapshot properties of a write are meant for its rows. */
    public MaintenanceOptions besideWrites() {
        CommitOptions own = new CommitOptions(commit.branch(), RETRIES_BESIDE_WRITES, true, Map.of());
        return new MaintenanceOptions(files, own, maxSnapshotAge, minSnapshots, maxSnapshots, autoCompact);
    }
}
