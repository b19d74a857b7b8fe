package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.table.Ancestry;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * The commit that stored an idempotency key or a file's mark. Both are table properties named
 * {@code <prefix><branch>.<hash>}, whose value starts with these three numbers. Properties outlive a rollback, so the
 * snapshot tells whether the rows are still there.
 *
 * @param expiry milliseconds since the epoch
 */
record CommitStamp(long expiry, long snapshotId, long sequenceNumber) {
    private static final int HASH_BYTES = 16;

    /** @param change has just moved the branch */
    static CommitStamp in(TableMetadata change, String branch, Duration window, long now) {
        Snapshot snapshot = SnapshotUtil.latestSnapshot(change, branch);
        boolean isFinite = window.compareTo(Duration.ofMillis(Long.MAX_VALUE - now)) < 0;
        return new CommitStamp(
                isFinite ? now + window.toMillis() : Long.MAX_VALUE, snapshot.snapshotId(), snapshot.sequenceNumber());
    }

    /** Null if we did not write the value. */
    static @Nullable CommitStamp parse(String value) {
        String[] fields = value.split(",", 4);
        try {
            return new CommitStamp(Long.parseLong(fields[0]), Long.parseLong(fields[1]), Long.parseLong(fields[2]));
        } catch (NumberFormatException | IndexOutOfBoundsException malformed) {
            return null;
        }
    }

    String text() {
        return expiry + "," + snapshotId + "," + sequenceNumber;
    }

    /** Whether it has neither expired nor been undone. */
    boolean holds(TableMetadata table, String branch, long now) {
        return expiry > now && !isUndone(table, branch);
    }

    /** A branch that is gone would start again from the main one, which has its rows if it was published. */
    private boolean isUndone(TableMetadata table, String branch) {
        String continued = table.ref(branch) == null ? SnapshotRef.MAIN_BRANCH : branch;
        return Ancestry.of(table, continued, snapshotId, sequenceNumber) == Ancestry.ROLLED_BACK;
    }

    /**
     * The properties that a commit to the branch removes. Those of undone commits must go now: once the snapshots around
     * the rollback have expired, nothing would show it.
     *
     * @param base the table before the commit
     */
    static Set<String> obsolete(TableMetadata base, String prefix, String branch, long now) {
        Set<String> obsolete = new HashSet<>();
        Map<String, Predicate<CommitStamp>> undoneByBranch = new HashMap<>();
        base.properties().forEach((name, value) -> {
            if (name.startsWith(prefix) && mayRemove(base, prefix, branch, name)) {
                CommitStamp landed = parse(value);
                if (landed == null
                        || landed.expiry <= now
                        || undoneByBranch
                                .computeIfAbsent(branchOf(prefix, name), owner -> undoneIn(base, owner))
                                .test(landed)) {
                    obsolete.add(name);
                }
            }
        });
        return obsolete;
    }

    /** As {@link #isUndone}, for thousands of commits, without a walk through the history for each. */
    private static Predicate<CommitStamp> undoneIn(TableMetadata table, String branch) {
        Map<Long, Boolean> undone = new HashMap<>();
        SnapshotRef head = table.ref(branch);
        if (head != null) {
            SnapshotUtil.ancestorsOf(head.snapshotId(), table::snapshot)
                    .forEach(ancestor -> undone.put(ancestor.snapshotId(), false));
        }
        long oldest = table.snapshots().stream()
                .mapToLong(Snapshot::sequenceNumber)
                .min()
                .orElse(0);
        return landed -> {
            // The commits from before all that the table shows share one fate.
            boolean isOlder = landed.sequenceNumber <= oldest && table.snapshot(landed.snapshotId) == null;
            return undone.computeIfAbsent(isOlder ? 0 : landed.snapshotId, any -> landed.isUndone(table, branch));
        };
    }

    /** A REST catalog checks only the branch that we move, so a property of another one could be renewed unseen. */
    static boolean mayRemove(TableMetadata table, String prefix, String branch, String property) {
        String owner = branchOf(prefix, property);
        return owner.equals(branch) || table.ref(owner) == null;
    }

    private static String branchOf(String prefix, String property) {
        return property.substring(prefix.length(), Math.max(prefix.length(), property.lastIndexOf('.')));
    }

    static String property(String prefix, String branch, String key) {
        try {
            byte[] hash = MessageDigest.getInstance("SHA-256").digest(key.getBytes(StandardCharsets.UTF_8));
            return prefix + branch + "." + HexFormat.of().formatHex(hash, 0, HASH_BYTES);
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JDK has SHA-256", e);
        }
    }
}
