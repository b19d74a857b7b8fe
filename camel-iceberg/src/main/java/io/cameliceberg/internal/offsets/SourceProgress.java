package io.cameliceberg.internal.offsets;

import io.cameliceberg.internal.commit.PartRows;
import java.util.List;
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
    static final SourceProgress NONE = new SourceProgress(List.of(), List.of());

    final List<PartRows> fileRows;
    volatile boolean withdrawn;

    private final List<Step> steps;
    private final List<OffsetRange> ranges;
    private boolean taken;

    SourceProgress(List<Step> steps, List<PartRows> fileRows) {
        this.steps = steps;
        this.fileRows = fileRows;
        this.ranges = steps.size() == 1
                ? List.of(steps.get(0).range())
                : steps.stream().map(Step::range).toList();
        ranges.forEach(range -> range.tracker().retain(range));
    }

    /** Holds back the offsets of records, which the caller holds, for rows that store none, such as dead letters. */
    public static SourceProgress hold(List<SourceRecord> records) {
        return new SourceProgress(
                OffsetRange.of(records).stream()
                        .map(range -> new Step(range, null, null))
                        .toList(),
                List.of());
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
}
