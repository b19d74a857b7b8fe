package io.cameliceberg.internal.table;

import java.util.Map;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;

/**
 * Whether a snapshot that was once the head of a branch is still part of that branch's history. Offsets, idempotency keys
 * and file marks name the snapshot that stored them, and count only while it is.
 *
 * <p>A walk back from the head often ends early. Expiry removes old snapshots, PyIceberg's expiry also clears the parent
 * id of the oldest one left, and Nessie's REST endpoint shows only the head, with no parent. None of these undoes a
 * commit, so only positive evidence counts as a rollback.
 */
public enum Ancestry {
    /** It is the head, or one of the head's ancestors. */
    ANCESTOR,
    /** The branch has gone on without it: it was rolled back, the branch was dropped, or the table was replaced. */
    ROLLED_BACK,
    /** The history that would tell is gone or hidden. This is how every old commit looks, so take it as still there. */
    UNKNOWN;

    /**
     * Reads only the metadata, and no file.
     *
     * @param sequenceNumber that of the snapshot, which may have expired; 0 in a v1 table, or if it is not known
     */
    public static Ancestry of(TableMetadata table, String branch, long snapshotId, long sequenceNumber) {
        SnapshotRef ref = table.ref(branch);
        if (ref == null) {
            return ROLLED_BACK;
        }
        Snapshot sought = table.snapshot(snapshotId);
        long number = sought == null ? sequenceNumber : sought.sequenceNumber();
        Snapshot ancestor = table.snapshot(ref.snapshotId());
        while (ancestor.snapshotId() != snapshotId) {
            // Sequence numbers fall along the walk, so it has passed the place where the snapshot would be.
            if (number > 0 && ancestor.sequenceNumber() <= number) {
                return ROLLED_BACK;
            }
            Long parentId = ancestor.parentId();
            if (parentId != null && parentId == snapshotId) {
                return ANCESTOR;
            }
            if (sought != null && sought.sequenceNumber() == 0 && isParentOf(ancestor.snapshotId(), sought)) {
                return ROLLED_BACK;
            }
            if (parentId == null) {
                return startsEmpty(ancestor) && keepsEarlierHistory(table, ancestor, snapshotId, number)
                        ? ROLLED_BACK
                        : UNKNOWN;
            }
            Snapshot parent = table.snapshot(parentId);
            if (parent == null) {
                return sought != null && descendsFrom(table, sought, parentId) ? ROLLED_BACK : UNKNOWN;
            }
            ancestor = parent;
        }
        return ANCESTOR;
    }

    private static boolean isParentOf(long snapshotId, Snapshot child) {
        return child.parentId() != null && child.parentId() == snapshotId;
    }

    private static boolean descendsFrom(TableMetadata table, Snapshot snapshot, long ancestorId) {
        Snapshot next = snapshot;
        while (next != null && !isParentOf(ancestorId, next)) {
            next = next.parentId() == null ? null : table.snapshot(next.parentId());
        }
        return next != null;
    }

    /** Whether its totals show that it took over no file from a parent, as the first snapshot of a replaced table. */
    public static boolean startsEmpty(Snapshot snapshot) {
        Map<String, String> summary = snapshot.summary();
        return summary != null
                && !summary.containsKey(SnapshotSummary.DELETED_FILES_PROP)
                && summary.getOrDefault(SnapshotSummary.ADDED_FILES_PROP, "0")
                        .equals(summary.get(SnapshotSummary.TOTAL_DATA_FILES_PROP));
    }

    /** CREATE OR REPLACE leaves the old snapshots in the table. Expiry and Nessie leave none before the oldest ancestor. */
    private static boolean keepsEarlierHistory(TableMetadata table, Snapshot root, long snapshotId, long number) {
        return table.snapshots().stream()
                .anyMatch(other -> other.snapshotId() == snapshotId
                        || (other.sequenceNumber() >= number
                                && other.snapshotId() != root.snapshotId()
                                && (root.sequenceNumber() > 0
                                        ? other.sequenceNumber() < root.sequenceNumber()
                                        : other.timestampMillis() < root.timestampMillis())));
    }
}
