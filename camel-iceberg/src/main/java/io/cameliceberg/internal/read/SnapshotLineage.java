package io.cameliceberg.internal.read;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.read.TailPosition.Remainder;
import io.cameliceberg.internal.read.TailPosition.Scope;
import io.cameliceberg.internal.scan.FileTasks;
import io.cameliceberg.internal.table.Ancestry;
import io.cameliceberg.internal.table.CompactionLog;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Objects;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * The ancestors of a branch's head, and the positions of a tail among them.
 *
 * <p>The oldest one may name no parent although it had one: Nessie's REST endpoint shows only the head, and PyIceberg's
 * expiry clears the parent of the oldest snapshot. That is not a rollback. Each file keeps the sequence number of the
 * commit that added it, so the rows after a position can still be found, as long as the hidden commits only added
 * files. Our own compactions are recorded in the {@link CompactionLog}.
 *
 * @param cure the last sentence of its errors, which says how to begin again
 */
record SnapshotLineage(TableState head, String branch, String cure) {
    private static final Comparator<@Nullable Remainder> BY_FIRST_ROW_LEFT =
            Comparator.nullsLast(Comparator.comparing(Remainder::next, RowPosition.ROW_ORDER));

    static String expired(long snapshotId) {
        return "the snapshot " + snapshotId
                + " has expired, so the rows that were committed since cannot be told apart."
                + " Keep snapshots for longer than a tail may be down, with maxSnapshotAge and maxSnapshots.";
    }

    /** Null for a v1 table that has none. */
    @Nullable
    String tableUuid() {
        return head.loaded().uuid();
    }

    /** @param remainder null for the position after the snapshot */
    TailPosition at(Snapshot snapshot, @Nullable Remainder remainder) {
        long records = snapshot.summary() == null
                ? -1
                : PropertyUtil.propertyAsLong(snapshot.summary(), SnapshotSummary.TOTAL_RECORDS_PROP, -1);
        return new TailPosition(tableUuid(), snapshot.snapshotId(), snapshot.sequenceNumber(), records, remainder);
    }

    /** Adds the snapshot's sequence number and record count to a position, if the table still shows that snapshot. */
    TailPosition withDetails(TailPosition position) {
        Snapshot snapshot = position.snapshot() == null ? null : table().snapshot(position.snapshot());
        return snapshot == null ? position : at(snapshot, position.remainder());
    }

    /** A position after the last snapshot that was committed by then. */
    TailPosition asOf(long millis) {
        Snapshot snapshot = head.snapshot();
        Long id = snapshot == null ? null : snapshot.snapshotId();
        while (snapshot != null && snapshot.timestampMillis() > millis) {
            id = snapshot.parentId();
            snapshot = id == null ? null : table().snapshot(id);
        }
        return withDetails(new TailPosition(tableUuid(), id, 0, -1, null));
    }

    /** Orders positions as a tail passes them. One whose snapshot cannot be placed comes first. */
    int compare(TailPosition one, TailPosition other) {
        if (Objects.equals(one.snapshot(), other.snapshot())) {
            return BY_FIRST_ROW_LEFT.compare(one.remainder(), other.remainder());
        }
        long first = withDetails(one).sequence();
        long second = withDetails(other).sequence();
        return first > 0 && second > 0 ? Long.compare(first, second) : Long.compare(depth(other), depth(one));
    }

    /** How many snapshots follow that of the position. */
    private long depth(TailPosition position) {
        Walk walk = walkBackTo(position);
        return position.snapshot() == null ? Long.MAX_VALUE : walk.found ? walk.later.size() : Long.MAX_VALUE - 1;
    }

    /** @param missing the parent that the table lacks, where the walk did not get there; null if none is named */
    private record Walk(
            Deque<Snapshot> later, boolean found, @Nullable Long missing) {}

    private Walk walkBackTo(TailPosition position) {
        Deque<Snapshot> later = new ArrayDeque<>();
        Long id = head.snapshot() == null ? null : head.snapshot().snapshotId();
        while (!Objects.equals(id, position.snapshot())) {
            Snapshot snapshot = id == null ? null : table().snapshot(id);
            if (snapshot == null) {
                return new Walk(later, false, id);
            }
            later.addFirst(snapshot);
            id = snapshot.parentId();
        }
        return new Walk(later, true, null);
    }

    /** The snapshots after that of the position, oldest first; null if some are hidden, and need {@link #acrossHiddenHistory}. */
    @Nullable
    Deque<Snapshot> after(TailPosition position) {
        if (position.table() != null && !position.table().equals(tableUuid())) {
            throw dropped();
        }
        Walk walk = walkBackTo(position);
        if (walk.found) {
            return walk.later;
        }
        Snapshot oldest = walk.later.peekFirst();
        if (oldest == null || walk.missing != null || !isHidden(position)) {
            throw historyChanged(whyUnreachable(position.snapshot(), walk.missing));
        }
        // If the very next commit was no append, it is handled by its operation, like any snapshot that is shown.
        boolean cameNext = position.remainder() == null && oldest.sequenceNumber() == position.sequence() + 1;
        return cameNext && !DataOperations.APPEND.equals(oldest.operation()) ? walk.later : null;
    }

    /**
     * If the catalog hides one of our compactions after the position, the lineage that ends with it. Otherwise this
     * one.
     */
    SnapshotLineage upToHiddenCompaction(TailPosition position) {
        LoadedTable loaded = head.loaded();
        TableMetadata earlier = after(position) != null || loaded.isPlannedByServer()
                ? null
                : CompactionLog.atFirstAfter(loaded.metadata(), branch, position.sequence());
        if (earlier == null) {
            return this;
        }
        Table past = new BaseTable(
                new StaticTableOperations(earlier, table().io(), table().locationProvider()), table().name());
        return new SnapshotLineage(
                TimeTravel.branch(branch).in(new LoadedTable(loaded.name(), past, loaded.failures())), branch, cure);
    }

    private boolean isHidden(TailPosition position) {
        return position.snapshot() != null
                && position.sequence() > 0
                && Ancestry.of(head.loaded().metadata(), branch, position.snapshot(), position.sequence())
                        == Ancestry.UNKNOWN;
    }

    /**
     * Translates a position in a hidden snapshot to the same place in the oldest one that is shown. That works because
     * a snapshot's files are emitted by sequence number, so those of the hidden commits come after all that were
     * emitted.
     */
    TailPosition acrossHiddenHistory(TailPosition position) {
        after(position);
        Walk walk = walkBackTo(position);
        if (walk.found) {
            return position;
        }
        Snapshot oldest = walk.later.getFirst();
        Remainder remainder = position.remainder();
        RowPosition next = remainder == null
                ? new RowPosition(position.sequence() + 1, "", 0)
                : remainder.scope() == Scope.WHOLE || remainder.next().sequence() > 0
                        ? remainder.next()
                        : new RowPosition(position.sequence(), "", 0);
        if (position.isAmongChanges() || !hasOnlyGrown(position, next, oldest)) {
            throw historyChanged(
                    "its catalog no longer shows the snapshots after " + position.snapshot() + ", and they have"
                            + " removed or changed rows, or compacted them in another engine or too often, so the new ones"
                            + " cannot be told apart.");
        }
        return at(oldest, new Remainder(Scope.WHOLE, next));
    }

    /**
     * Whether the hidden commits only appended: the later snapshot has all the records of the position's snapshot, and
     * none from {@code next} on has been moved.
     */
    private boolean hasOnlyGrown(TailPosition position, RowPosition next, Snapshot later) {
        long records = 0;
        try (CloseableIterable<FileScanTask> tasks =
                FileTasks.scan(table(), later).planFiles()) {
            for (FileScanTask task : tasks) {
                long sequence = sequence(task.file());
                boolean isOld = sequence <= position.sequence();
                boolean wasRewritten =
                        Objects.requireNonNullElse(task.file().fileSequenceNumber(), sequence) > position.sequence();
                if ((isOld && wasRewritten && sequence >= next.sequence())
                        || task.deletes().stream().anyMatch(deletes -> sequence(deletes) > position.sequence())) {
                    return false;
                }
                records += isOld ? task.file().recordCount() : 0;
            }
        } catch (IOException | RuntimeException failure) {
            throw head.loaded().failures().apply(failure);
        }
        return records == position.records() && !head.loaded().isPlannedByServer();
    }

    private static long sequence(ContentFile<?> file) {
        return Objects.requireNonNullElse(file.dataSequenceNumber(), 0L);
    }

    Snapshot require(long id) {
        Snapshot snapshot = table().snapshot(id);
        if (snapshot == null) {
            throw historyChanged(expired(id));
        }
        return snapshot;
    }

    /** The snapshot that a change feed compares this one with. */
    Snapshot requireParent(Snapshot snapshot) {
        Snapshot parent = snapshot.parentId() == null ? null : table().snapshot(snapshot.parentId());
        if (parent == null) {
            throw historyChanged("onChange=emit needs the snapshot before " + snapshot.snapshotId()
                    + " to tell what that one changed, but it has expired, the catalog hides it, or the table was"
                    + " replaced. Keep snapshots for longer than a feed may be down, with maxSnapshotAge, minSnapshots"
                    + " and maxSnapshots.");
        }
        return parent;
    }

    /** @param missing where the walk back from the head ended; null at a snapshot with no parent */
    private String whyUnreachable(@Nullable Long position, @Nullable Long missing) {
        if (position == null) {
            return expired(Objects.requireNonNull(missing));
        } else if (table().snapshot(position) == null) {
            return expired(position);
        }
        return "the snapshot " + position + " is no longer an ancestor of its branch: it was rolled back, the table was"
                + " replaced, or the snapshots after it have expired.";
    }

    IcebergException dropped() {
        return historyChanged("it was dropped and created again.");
    }

    IcebergException historyChanged(String reason) {
        return head.loaded().refusal(ErrorCode.HISTORY_CHANGED, reason + " " + cure);
    }

    private Table table() {
        return head.loaded().table();
    }
}
