package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.catalog.RequestOutcome;
import io.cameliceberg.internal.table.ExpiredSnapshots;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** One request to add a snapshot to a branch, and what is known of its fate. */
final class CommitAttempts {
    /** Iceberg's HTTP client waits this long before it sends a request again, so a quicker answer is to the first. */
    private static final Duration RESEND_DELAY = Duration.ofSeconds(1);

    private enum Doubt {
        /** It did not land, and cannot. */
        NONE,
        /** It was turned down, but that may be the answer to a resend of a request that had landed. */
        UNTIL_SEEN_ABSENT,
        /** It got no answer, so it can land for as long as the branch stays where it expects it. */
        UNTIL_BRANCH_MOVES
    }

    private final TableMetadata base;
    private final String branch;
    private final Snapshot snapshot;
    private final List<String> manifests;
    private Doubt doubt = Doubt.UNTIL_BRANCH_MOVES;
    private boolean mayHaveBeenResent = true;
    private Duration took = Duration.ZERO;

    CommitAttempts(TableMetadata base, String branch, Snapshot snapshot, List<String> manifests) {
        this.base = base;
        this.branch = branch;
        this.snapshot = snapshot;
        this.manifests = manifests;
    }

    /** Its manifests and manifest list, which no other attempt shares. */
    List<String> manifests() {
        return manifests;
    }

    boolean wrote(Snapshot landed) {
        return snapshot.manifestListLocation().equals(landed.manifestListLocation());
    }

    boolean isInDoubt() {
        return doubt != Doubt.NONE;
    }

    boolean isUnanswered() {
        return doubt == Doubt.UNTIL_BRANCH_MOVES;
    }

    Duration took() {
        return took;
    }

    boolean branchHasMovedIn(TableMetadata table) {
        return !Objects.equals(head(table), head(base));
    }

    void failed(RequestOutcome answer, Duration took, boolean inProcess) {
        this.took = took;
        mayHaveBeenResent = !inProcess && took.compareTo(RESEND_DELAY) >= 0;
        doubt = switch (answer) {
            case NOT_BEGUN -> Doubt.NONE;
            case NOT_SENT -> mayHaveBeenResent ? Doubt.UNTIL_BRANCH_MOVES : Doubt.NONE;
            case REFUSED -> mayHaveBeenResent ? Doubt.UNTIL_SEEN_ABSENT : Doubt.NONE;
            case OVER -> Doubt.UNTIL_SEEN_ABSENT;
            case NONE -> inProcess ? Doubt.UNTIL_SEEN_ABSENT : Doubt.UNTIL_BRANCH_MOVES;
        };
    }

    /** The table has left its name, so there is nothing to look in. It may live on under another. */
    void tableIsGone() {
        if (doubt == Doubt.UNTIL_SEEN_ABSENT && !mayHaveBeenResent) {
            doubt = Doubt.NONE;
        }
    }

    /**
     * Learns from metadata that lacks the snapshot. Returns false if it could have been there and expired.
     *
     * @param isNumberTaken whether the snapshot's sequence number went to another; asked only if history has a gap
     */
    boolean absentFrom(TableMetadata table, Predicate<Snapshot> isNumberTaken) {
        if (doubt == Doubt.NONE) {
            return true;
        }
        boolean moved = branchHasMovedIn(table);
        if (moved
                && !isNumberUnused(table)
                && !hasUnbrokenAncestry(table, head(table))
                && !isNumberTaken.test(snapshot)) {
            return false;
        }
        if (moved || doubt == Doubt.UNTIL_SEEN_ABSENT) {
            doubt = Doubt.NONE;
        }
        return true;
    }

    private boolean isNumberUnused(TableMetadata table) {
        return table.lastSequenceNumber() < snapshot.sequenceNumber();
    }

    /** Whether every snapshot that the branch has gained since the base is still there to see, or on record. */
    private boolean hasUnbrokenAncestry(TableMetadata table, @Nullable Long head) {
        if (head == null) {
            return false;
        }
        ExpiredSnapshots expired = new ExpiredSnapshots(table);
        Long id = head;
        while (id != null) {
            if (base.snapshot(id) != null) {
                return true;
            }
            Snapshot gained = table.snapshot(id);
            if (gained == null && !expired.contains(id)) {
                return false;
            }
            id = gained == null ? expired.takeParentOf(id) : gained.parentId();
        }
        // A new root: the first snapshot or a replaced table, unless the catalog hides history.
        return snapshot.parentId() == null || table.snapshot(snapshot.parentId()) != null;
    }

    private @Nullable Long head(TableMetadata table) {
        SnapshotRef ref = table.ref(branch);
        return ref == null ? null : ref.snapshotId();
    }
}
