package io.cameliceberg.internal.read;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.read.TailPosition.Rest;
import io.cameliceberg.internal.table.Ancestry;
import io.cameliceberg.internal.table.CompactionLog;
import io.cameliceberg.internal.table.ManifestWorkers;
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
 * The snapshots that lead to the head of a branch.
 *
 * <p>They can end at a snapshot that names no parent although it had one: Nessie's REST endpoint shows only the head, and
 * PyIceberg's expiry clears the parent of the oldest snapshot. That is no rollback. Each file keeps the sequence number
 * of the commit that added it, so the rows after a position can still be found, as long as the hidden commits only
 * added files. Our own compactions are in the {@link CompactionLog}.
 *
 * @param store for messages
 */
record SnapshotLineage(TableState head, String branch, PositionStore store) {
    private static final Comparator<@Nullable Rest> BY_FIRST_ROW_LEFT =
            Comparator.nullsLast(Comparator.comparing(Rest::next, RowPosition.ROW_ORDER));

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

    /** @param rest null for the position after the snapshot */
    TailPosition at(Snapshot snapshot, @Nullable Rest rest) {
        long records = snapshot.summary() == null
                ? -1
                : PropertyUtil.propertyAsLong(snapshot.summary(), SnapshotSummary.TOTAL_RECORDS_PROP, -1);
        return new TailPosition(tableUuid(), snapshot.snapshotId(), snapshot.sequenceNumber(), records, rest);
    }

    /** The same position, with what its snapshot tells if the table still shows that. */
    TailPosition completed(TailPosition position) {
        Snapshot snapshot = position.snapshot() == null ? null : table().snapshot(position.snapshot());
        return snapshot == null ? position : at(snapshot, position.rest());
    }

    /** A position after the last snapshot that was committed by then. */
    TailPosition asOf(long millis) {
        Snapshot snapshot = head.snapshot();
        Long id = snapshot == null ? null : snapshot.snapshotId();
        while (snapshot != null && snapshot.timestampMillis() > millis) {
            id = snapshot.parentId();
            snapshot = id == null ? null : table().snapshot(id);
        }
        return completed(new TailPosition(tableUuid(), id, 0, -1, null));
    }

    /** Orders positions as a tail passes them. One whose snapshot cannot be placed comes first. */
    int compare(TailPosition one, TailPosition other) {
        if (Objects.equals(one.snapshot(), other.snapshot())) {
            return BY_FIRST_ROW_LEFT.compare(one.rest(), other.rest());
        }
        long first = completed(one).sequence();
        long second = completed(other).sequence();
        return first > 0 && second > 0 ? Long.compare(first, second) : Long.compare(depth(other), depth(one));
    }

    /** How many snapshots follow that of the position. */
    private long depth(TailPosition position) {
        Walk walk = walkBackTo(position);
        return position.snapshot() == null ? Long.MAX_VALUE : walk.isThere ? walk.later.size() : Long.MAX_VALUE - 1;
    }

    /** @param missing the parent that the table lacks, where the walk did not get there; null if none is named */
    private record Walk(
            Deque<Snapshot> later,
            boolean isThere,
            @Nullable Long missing) {}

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

    /** The snapshots after that of the position, oldest first; null if some are hidden, and need {@link #bridge}. */
    @Nullable
    Deque<Snapshot> after(TailPosition position) {
        if (position.table() != null && !position.table().equals(tableUuid())) {
            throw dropped();
        }
        Walk walk = walkBackTo(position);
        if (walk.isThere) {
            return walk.later;
        }
        Snapshot oldest = walk.later.peekFirst();
        if (oldest == null || walk.missing != null || !isHidden(position)) {
            throw changed(lost(position.snapshot(), walk.missing));
        }
        // A compaction or a change that came next tells what it did by its operation, as anywhere else.
        boolean cameNext = position.rest() == null && oldest.sequenceNumber() == position.sequence() + 1;
        return cameNext && !DataOperations.APPEND.equals(oldest.operation()) ? walk.later : null;
    }

    /** This lineage or, if it hides a compaction of ours after the position, the one that ends with that compaction. */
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
                TimeTravel.branch(branch).in(new LoadedTable(loaded.name(), past, loaded.failures())), branch, store);
    }

    private boolean isHidden(TailPosition position) {
        return position.snapshot() != null
                && position.sequence() > 0
                && Ancestry.of(head.loaded().metadata(), branch, position.snapshot(), position.sequence())
                        == Ancestry.UNKNOWN;
    }

    /**
     * The position in the oldest snapshot that is shown which has the same rows behind it. A snapshot's files are emitted
     * in the order of their sequence numbers, so those of the hidden commits come after all that have been emitted.
     */
    TailPosition bridge(TailPosition position) {
        after(position);
        Walk walk = walkBackTo(position);
        if (walk.isThere) {
            return position;
        }
        Snapshot oldest = walk.later.getFirst();
        Rest rest = position.rest();
        RowPosition next = rest == null
                ? new RowPosition(position.sequence() + 1, "", 0)
                : rest.whole() || rest.next().sequence() > 0
                        ? rest.next()
                        : new RowPosition(position.sequence(), "", 0);
        if (!hasOnlyGrown(position, next, oldest)) {
            throw changed("its catalog no longer shows the snapshots after " + position.snapshot() + ", and they have"
                    + " removed or changed rows, or compacted them in another engine or too often, so the new ones"
                    + " cannot be told apart.");
        }
        return at(oldest, new Rest(true, next));
    }

    /** Whether the later snapshot has all the records of the position's, with those from {@code next} on in place. */
    private boolean hasOnlyGrown(TailPosition position, RowPosition next, Snapshot later) {
        long records = 0;
        try (CloseableIterable<FileScanTask> tasks = table().newScan()
                .useSnapshot(later.snapshotId())
                .planWith(ManifestWorkers.POOL)
                .planFiles()) {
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
            throw changed(expired(id));
        }
        return snapshot;
    }

    /** @param missing where the walk back from the head ended; null at a snapshot with no parent */
    private String lost(@Nullable Long position, @Nullable Long missing) {
        if (position == null) {
            return expired(Objects.requireNonNull(missing));
        } else if (table().snapshot(position) == null) {
            return expired(position);
        }
        return "the snapshot " + position + " is no longer an ancestor of its branch: it was rolled back, the table was"
                + " replaced, or the snapshots after it have expired.";
    }

    IcebergException dropped() {
        return changed("it was dropped and created again.");
    }

    IcebergException changed(String reason) {
        return head.loaded()
                .refusal(
                        ErrorCode.HISTORY_CHANGED,
                        reason + " To begin again as startFrom says, give the route a new id or, if it writes to no"
                                + " table, remove " + store + ".");
    }

    private Table table() {
        return head.loaded().table();
    }
}
