package io.cameliceberg.internal.offsets;

import io.cameliceberg.internal.commit.MarkUpdate.PartRows;
import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.internal.commit.SourceFile.FilePart;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The records and file parts that one write covers. It holds their offsets back until it is added to a batch's {@link
 * Checkpoint}, released or discarded. Exactly one of those must happen.
 */
public final class SourceProgress {
    /**
     * The records of one tracker.
     *
     * @param cursor null if the table stores nothing for them
     * @param last see {@link TableCursor.Advance#add}
     */
    record Step(
            OffsetRange range,
            @Nullable TableCursor cursor,
            @Nullable SourceRecord last) {}

    /** Shared by the writes that come from no tracked source. */
    private static final SourceProgress NONE = new SourceProgress(List.of(), List.of(), null);

    final List<PartRows> fileRows;
    final @Nullable OffsetUpdate receipt;
    volatile boolean withdrawn;

    /** Whether its table learns nothing of the source, not even {@code validThrough}. */
    boolean isOnlyHold;

    private final List<Step> steps;
    private final List<OffsetRange> ranges;
    private boolean taken;

    private SourceProgress(List<Step> steps, List<PartRows> fileRows, @Nullable OffsetUpdate receipt) {
        this.receipt = receipt;
        this.steps = steps;
        this.fileRows = fileRows;
        this.ranges = steps.size() == 1
                ? List.of(steps.get(0).range())
                : steps.stream().map(Step::range).toList();
        ranges.forEach(range -> range.tracker().retain(range));
    }

    /** Holds back the offsets of records, which the caller holds, for rows that store none, such as dead letters. */
    public static SourceProgress hold(List<SourceRecord> records) {
        SourceProgress hold = new SourceProgress(
                OffsetRange.of(records).stream()
                        .map(range -> new Step(range, null, null))
                        .toList(),
                List.of(),
                null);
        hold.isOnlyHold = true;
        return hold;
    }

    public List<OffsetRange> ranges() {
        return ranges;
    }

    public boolean isFrom(SourceConsumer consumer) {
        return ranges.stream().anyMatch(range -> range.tracker().consumer().equals(consumer));
    }

    /** Whether some of its records will be read again, so that its rows must not be written. */
    public boolean isGivenUp() {
        for (OffsetRange range : ranges) {
            if (range.tracker().hasGivenUp(range.end() - 1)) {
                return true;
            }
        }
        return false;
    }

    /** Has all its records read again. */
    public void giveUp(@Nullable Throwable cause) {
        ranges.forEach(range -> range.tracker().fail(range.first(), cause));
    }

    /** Ends the hold of rows that will not be written, and has their records read again. */
    public void discard(@Nullable Throwable cause) {
        giveUp(cause);
        release();
    }

    /** Ends the hold. */
    public void release() {
        take().forEach(step -> step.range().tracker().release(step.range()));
    }

    /** Leaves its file parts out of the batch's checkpoint, since its exchange has timed out and taken its rows back. */
    public void withdraw() {
        withdrawn = true;
    }

    /** Trackers count equal ranges, so a second release would end the hold of another write. */
    List<Step> take() {
        if (taken) {
            throw new IllegalStateException("The hold on " + ranges + " has ended already");
        }
        taken = !steps.isEmpty();
        return steps;
    }

    /**
     * Tells the reader of one exchange which rows one table has already, by its stored offsets, positions and file marks, and
     * then builds the {@link SourceProgress} of the rest. One thread uses it.
     */
    public static final class Builder {
        private final Checkpoint.Target target;
        private final List<SourceRecord> records;
        private final Supplier<@Nullable TableMetadata> latest;
        private final List<Step> steps = new ArrayList<>(0);
        private final List<FilePart> fileParts = new ArrayList<>(0);
        private final List<PartRows> fileRows = new ArrayList<>(0);
        private @Nullable TableCursor lastCursor;
        private @Nullable PartRows currentPart;
        private boolean overwrites;
        private @Nullable OffsetUpdate receipt;

        /**
         * @param records those whose rows the exchange carries, which the caller holds
         * @param latest asks the catalog for the table now, and gives null if there is none
         */
        public Builder(Checkpoint.Target target, List<SourceRecord> records, Supplier<@Nullable TableMetadata> latest) {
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

        /** For a replay of dead letters, whose write must have its batch to itself; see {@link ReplayReceipt}. */
        public void setReceipt(@Nullable OffsetUpdate receipt) {
            this.receipt = receipt;
        }

        /** Whether the table has this row of the current part. */
        public boolean hasFileRow(long number) {
            return currentPart != null && (overwrites ? currentPart.hasLandedWholly() : currentPart.hasLanded(number));
        }

        /** Whether the table has only the start of this row of the current part. An overwrite replaces that. */
        public boolean hasCutFileRow(long number, int size) {
            return currentPart != null && !overwrites && currentPart.hasLandedCut(number, size);
        }

        /** Notes that this row of the current part is being written; see {@link PartRows#written}. */
        public void addFileRow(long number, int size) {
            if (currentPart != null) {
                currentPart.written(number, size);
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
                    steps.add(new Step(range, null, null));
                } else if (hasRows && records.get(0).position() != null) {
                    steps.add(positionStep(range));
                } else if (hasRows) {
                    OffsetCursor cursor = (OffsetCursor) cursor(range.tracker(), null);
                    cursor.tableUuid = tableUuid;
                    if (range.end() > cursor.skipsBefore) {
                        steps.add(new Step(range, cursor, null));
                    }
                }
            }
        }

        /** A record past the range has been given up. Its rows were left out, so its position must not be stored. */
        private Step positionStep(OffsetRange range) {
            SourceRecord last = null;
            for (SourceRecord record : records) {
                if (record.tracker().equals(range.tracker())
                        && record.offset() < range.end()
                        && (last == null || record.offset() > last.offset())
                        && !cursor(record.tracker(), record.position()).has(record)) {
                    last = record;
                }
            }
            return new Step(range, last == null ? null : lastCursor, last);
        }

        /** Holds the records' offsets back from now on, so the result must reach a batch, or be discarded. */
        public SourceProgress build() {
            fileRows.removeIf(PartRows::isEmpty);
            return steps.isEmpty() && fileRows.isEmpty() && receipt == null
                    ? NONE
                    : new SourceProgress(steps, fileRows, receipt);
        }
    }
}
