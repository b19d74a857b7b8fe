package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.MarkUpdate;
import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.internal.commit.ValidThrough;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * How far the rows of one batch move their sources in one table: Kafka's offsets, the positions of Debezium and of tails,
 * and the parts of files. It is all that a batch knows of those.
 *
 * <p>Until it is {@linkplain #committed committed} or has {@linkplain #failed failed}, no partition can be acknowledged
 * past its records. The lock of the table's writer guards it, and it takes only those of trackers.
 */
public final class Checkpoint {
    private final Duration markWindow;

    /** Each is retained by its tracker. */
    private final Map<PartitionTracker, OffsetRange> ranges = new LinkedHashMap<>(2);

    private final Map<TableCursor, TableCursor.Advance> advances = new LinkedHashMap<>(2);
    private final Set<GroupProgress> groups = new HashSet<>(2);
    private final MarkUpdate.Collector marks = new MarkUpdate.Collector();

    /** The writes with rows of files that a timeout may yet take back. */
    private final List<SourceProgress> waitingFiles = new ArrayList<>(0);

    private @Nullable OffsetUpdate receipt;

    /** @param markWindow how long the mark of a file lasts if the file stays in its folder */
    public Checkpoint(Duration markWindow) {
        this.markWindow = markWindow;
    }

    /**
     * Takes over a write's hold on its offsets. Writes must be added in the order in which their batches commit.
     *
     * @param mayBeWithdrawn whether its exchange waits for the commit, and so can time out
     */
    public void add(SourceProgress write, boolean mayBeWithdrawn) {
        for (SourceProgress.Step step : write.take()) {
            PartitionTracker tracker = step.range().tracker();
            OffsetRange known = ranges.get(tracker);
            ranges.put(tracker, known == null ? step.range() : tracker.merge(known, step.range()));
            GroupProgress group =
                    known == null && !write.isOnlyHold ? tracker.consumer().progress() : null;
            if (group != null) {
                groups.add(group);
            }
            if (step.cursor() != null) {
                advances.computeIfAbsent(step.cursor(), TableCursor::newAdvance).add(step.range(), step.last());
            }
        }
        if (write.receipt != null) {
            receipt = write.receipt;
        }
        if (!mayBeWithdrawn) {
            marks.add(write.fileRows, markWindow);
        } else if (!write.fileRows.isEmpty()) {
            waitingFiles.add(write);
        }
    }

    public boolean isFrom(SourceConsumer consumer) {
        return ranges.keySet().stream().anyMatch(tracker -> tracker.consumer().equals(consumer));
    }

    /** Whether its records will be read again, so that the batch is better dropped than written. */
    public boolean isAbandoned() {
        return ranges.keySet().stream().anyMatch(PartitionTracker::isAbandoned);
    }

    /** The offsets and positions to store. Called once, after the batch has closed: all its appends share the list. */
    public List<OffsetUpdate> updates() {
        List<OffsetUpdate> updates = new ArrayList<>(advances.size());
        advances.forEach((cursor, advance) -> updates.add(advance.toUpdate(rangeOf(cursor))));
        if (receipt != null) {
            updates.add(receipt);
        }
        return List.copyOf(updates);
    }

    /** As {@link #updates}, for the marks of source files. Called again if the commit withdraws a write. */
    public List<MarkUpdate> fileMarks() {
        // The exchanges of a batch either all wait, or none does.
        MarkUpdate.Collector all = waitingFiles.isEmpty() ? marks : new MarkUpdate.Collector();
        waitingFiles.stream().filter(write -> !write.withdrawn).forEach(write -> all.add(write.fileRows, markWindow));
        return all.updates();
    }

    /** As {@link ValidThrough.Reporter#report}, for a commit of the batches with these checkpoints. */
    public static Map<String, ValidThrough.Progress> report(
            Set<Checkpoint> checkpoints, String name, TableMetadata table, String branch) {
        Set<GroupProgress> writers = new HashSet<>();
        List<OffsetRange> landing = new ArrayList<>();
        for (Checkpoint checkpoint : checkpoints) {
            writers.addAll(checkpoint.groups);
            landing.addAll(checkpoint.ranges.values());
        }
        return writers.isEmpty() ? Map.of() : GroupProgress.report(writers, landing, name, table, branch);
    }

    /** Tells its Kafka groups of the snapshot that it has landed in. */
    public void landedIn(FinalCommits.RowCommit commit) {
        groups.forEach(group -> group.finalCommits.add(commit));
    }

    /** Lets the partitions be acknowledged past the records. */
    public void committed() {
        advances.forEach((cursor, advance) -> advance.committed(rangeOf(cursor)));
        ranges.forEach(PartitionTracker::release);
    }

    /**
     * Has the records read again, and all later ones of their partitions.
     *
     * @param atFault false if the batch was dropped only because another failed, so that no back-off is due
     */
    public void failed(IcebergException failure, boolean atFault) {
        ranges.forEach((tracker, range) -> {
            tracker.abandon(atFault ? failure : null);
            if (failure.code() == ErrorCode.HISTORY_CHANGED) {
                tracker.consumer().stop(failure);
            }
            tracker.release(range);
        });
    }

    private OffsetRange rangeOf(TableCursor cursor) {
        return Objects.requireNonNull(ranges.get(cursor.tracker));
    }

    /**
     * A table, and how one endpoint stores a source's progress in it.
     *
     * @param exactlyOnce whether the table stores offsets or positions at all
     * @param sinkId the name of the stored offsets; null where the source names its positions itself
     * @param endpoint null unless exactly once
     */
    public record Target(
            CatalogOptions catalog,
            TableIdentifier table,
            String branch,
            OffsetRules rules,
            boolean exactlyOnce,
            @Nullable String sinkId,
            @Nullable EndpointId endpoint) {}
}
