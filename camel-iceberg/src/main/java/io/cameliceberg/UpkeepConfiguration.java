package io.cameliceberg;

import org.apache.camel.spi.UriParam;
import org.jspecify.annotations.Nullable;

/** The options for compaction, expiry and the removal of orphans. */
public abstract class UpkeepConfiguration extends ReadConfiguration {
    @UriParam(
            label = "upkeep",
            description = "Expires snapshots older than this, and deletes the files that only they held; 0 turns"
                    + " expiry off. On managed tables the default is the table's"
                    + " history.expire.max-snapshot-age-ms, else 24h.")
    private @Nullable String maxSnapshotAge;

    @UriParam(
            label = "upkeep",
            description = "The newest snapshots of a branch, which never expire. The default is the table's"
                    + " history.expire.min-snapshots-to-keep, else 10 on managed tables and 1 on others.")
    private @Nullable Integer minSnapshots;

    @UriParam(
            label = "upkeep",
            description = "Past this count the oldest snapshots expire early, but none younger than 10 minutes; 0"
                    + " is no limit. On managed tables the default is 1000.")
    private @Nullable Integer maxSnapshots;

    @UriParam(
            label = "upkeep",
            description = "Merges small files and manifests, and folds deletes into data files, beside the writes."
                    + " On managed tables the default is true.")
    private @Nullable Boolean autoCompact;

    @UriParam(
            label = "upkeep",
            defaultValue = "72h",
            description =
                    "For removeOrphans: spares files younger than this, which a writer may be about to" + " commit.")
    private String olderThan = "72h";

    @UriParam(label = "upkeep", description = "For removeOrphans: finds the orphans, and deletes none.")
    private boolean dryRun;

    public @Nullable String getMaxSnapshotAge() {
        return maxSnapshotAge;
    }

    public void setMaxSnapshotAge(@Nullable String maxSnapshotAge) {
        this.maxSnapshotAge = maxSnapshotAge;
    }

    public @Nullable Integer getMinSnapshots() {
        return minSnapshots;
    }

    public void setMinSnapshots(@Nullable Integer minSnapshots) {
        this.minSnapshots = minSnapshots;
    }

    public @Nullable Integer getMaxSnapshots() {
        return maxSnapshots;
    }

    public void setMaxSnapshots(@Nullable Integer maxSnapshots) {
        this.maxSnapshots = maxSnapshots;
    }

    public @Nullable Boolean getAutoCompact() {
        return autoCompact;
    }

    public void setAutoCompact(@Nullable Boolean autoCompact) {
        this.autoCompact = autoCompact;
    }

    public String getOlderThan() {
        return olderThan;
    }

    public void setOlderThan(String olderThan) {
        this.olderThan = olderThan;
    }

    public boolean isDryRun() {
        return dryRun;
    }

    public void setDryRun(boolean dryRun) {
        this.dryRun = dryRun;
    }
}
