package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.between;
import static io.cameliceberg.internal.camel.options.OptionValues.duration;
import static io.cameliceberg.internal.camel.options.OptionValues.invalid;
import static io.cameliceberg.internal.camel.options.OptionValues.orNull;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.maintenance.UpkeepOptions;
import io.cameliceberg.internal.parquet.WriteOptions;
import java.time.Duration;
import java.util.Set;

/** Parses and checks the upkeep options, with no I/O. */
public final class UpkeepSettings {
    private static final Duration USUAL_ORPHAN_AGE = Duration.ofDays(3);

    private UpkeepSettings() {}

    public static UpkeepOptions read(IcebergConfiguration options, WriteOptions files, CommitOptions commit) {
        String age = options.getMaxSnapshotAge();
        Integer least = options.getMinSnapshots();
        Integer most = options.getMaxSnapshots();
        if (least != null) {
            between("minSnapshots", least, 1, Integer.MAX_VALUE);
        }
        if (most != null && between("maxSnapshots", most, 0, Integer.MAX_VALUE) > 0 && least != null && least > most) {
            throw invalid("maxSnapshots", "at least minSnapshots, which is " + least, most);
        }
        return new UpkeepOptions(
                files,
                commit,
                age == null || age.isBlank() ? null : duration("maxSnapshotAge", age),
                least,
                most,
                options.getAutoCompact());
    }

    /** An empty value, as from a placeholder that is not set, must not mean that every file is old enough. */
    public static Duration olderThan(IcebergConfiguration options) {
        String age = orNull(options.getOlderThan());
        return age == null || age.isBlank() ? USUAL_ORPHAN_AGE : duration("olderThan", age);
    }

    /**
     * Refuses a safeguard that the operation would ignore.
     *
     * @param given the options of the endpoint's own URI, in lower case
     */
    static void checkSafeguards(IcebergConfiguration options, Set<String> given) {
        boolean dryRun = given.contains("dryrun") && options.isDryRun();
        if ((dryRun || given.contains("olderthan")) && Operation.of(options) != Operation.REMOVE_ORPHANS) {
            throw invalid(
                    dryRun
                            ? "dryRun is for operation=removeOrphans only."
                            : "olderThan is for operation=removeOrphans only. For snapshots, set maxSnapshotAge.");
        }
    }
}
