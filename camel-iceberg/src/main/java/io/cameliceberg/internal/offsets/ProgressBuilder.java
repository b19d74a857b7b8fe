package io.cameliceberg.internal.offsets;

import io.cameliceberg.internal.commit.FilePart;
import io.cameliceberg.internal.commit.PartRows;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Tells the reader of one exchange which rows one table has already, by its stored offsets, positions and file marks, and
 * then builds the {@link SourceProgress} of the rest. One thread uses it.
 */
public final class ProgressBuilder {
    private final CheckpointTarget target;
    private final List<SourceRecord> records;
    private final Supplier<@Nullable TableMetadata> latest;
    private final List<SourceProgress.Step> steps = new ArrayList<>(0);
    private final List<FilePart> fileParts = new ArrayList<>(0);
    private final List<PartRows> fileRows = new ArrayList<>(0);
    private @Nullable TableCursor lastCursor;
    private @Nullable PartRows currentPart;
    private boolean overwrites;

    /**
     * @param records those whose rows the exchange carries, which the caller holds
     * @param latest asks the catalog for the table now, and gives null if there is none
     */
    public ProgressBuilder(
            CheckpointTarget target, List<SourceRecord> records, Supplier<@Nullable TableMetadata> latest) {
        this.target = target;
        this.records = records;
        this.latest = latest;
    }

    /** Whether the record's rows must be left out. The first record of a tracker asks the catalog. */
    public boolean hasRecord(SourceRecord record) {
        // Reading a position's cursor may make its source give the record up, so that is looked at afterwards.
        return target.exactlyOnce()
                && (cursor(record.tracker(), record.position()).has(record)
                        || (record.position() != null && record.isGivenUp()));
    }

    private TableCursor cursor(PartitionTracker tracker, @Nullable SourcePosition position) {
        if (lastCursor == null || !lastCursor.tracker.equals(tracker)) {
            lastCursor = TableCursor.of(tracker, position, target, latest);
        }
        return lastCursor;
    }

    /**
     * Begins a message that is a part of a source file or, with nulls, one that is not.
     *
     * @param rows what the table has of the part
     * @param overwrites whether the write removes the earlier rows, and so needs all of a file that has grown
     */
    public void startFilePart(@Nullable FilePart part, @Nullable PartRows rows, boolean overwrites) {
        this.currentPart = rows;
        this.overwrites = overwrites;
        if (part != null && rows != null) {
            fileParts.add(part);
            fileRows.add(rows);
        }
    }

    /** Whether the table has this row of the current part. */
    public boolean hasFileRow(long number) {
        return currentPart != null && (overwrites ? currentPart.hasLandedWholly() : currentPart.hasLanded(number));
    }

    /** Notes that this row of the current part is being written. */
    public void addFileRow(long number) {
        if (currentPart != null) {
            currentPart.written(number);
        }
    }

    /**
     * Does all that can fail, once the rows are read. An exchange does so for each of its tables before it builds any.
     *
     * @param ranges of the records, from before any row was read, so that they cover a record that is given up meanwhile
     * @param tableUuid that of the table which the rows were written for
     */
    public void validate(List<OffsetRange> ranges, boolean hasRows, @Nullable String tableUuid) {
        for (FilePart part : fileParts) {
            part.checkUnchanged(target.table().toString());
        }
        for (OffsetRange range : ranges) {
            if (!target.exactlyOnce()) {
                DataLoss.checkGapOnce(range.tracker(), target);
                steps.add(new SourceProgress.Step(range, null, null));
            } else if (hasRows && records.get(0).position() != null) {
                steps.add(positionStep(range));
            } else if (hasRows) {
                OffsetCursor cursor = (OffsetCursor) cursor(range.tracker(), null);
                cursor.tableUuid = tableUuid;
                if (range.end() > cursor.skipsBefore) {
                    steps.add(new SourceProgress.Step(range, cursor, null));
                }
            }
        }
    }

    /** A record past the range has been given up. Its rows were left out, so its position must not be stored. */
    private SourceProgress.Step positionStep(OffsetRange range) {
        SourceRecord last = null;
        for (SourceRecord record : records) {
            if (record.tracker().equals(range.tracker())
                    && record.offset() < range.end()
                    && (last == null || record.offset() > last.offset())
                    && !cursor(record.tracker(), record.position()).has(record)) {
                last = record;
            }
        }
        return new SourceProgress.Step(range, last == null ? null : lastCursor, last);
    }

    /** Holds the records' offsets back from now on, so the result must reach a batch, or be discarded. */
    public SourceProgress build() {
        fileRows.removeIf(PartRows::isEmpty);
        return steps.isEmpty() && fileRows.isEmpty() ? SourceProgress.NONE : new SourceProgress(steps, fileRows);
    }
}
