package io.cameliceberg.internal.offsets;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One record of a tracked source. It is in the route for as long as anything holds it: its own exchange, an
 * aggregator's group, or an endpoint that is reading its rows.
 */
public final class SourceRecord {
    /** The exchange property that lists the records whose rows an exchange carries. */
    public static final String PROPERTY = "CamelIcebergSourceRecords";

    private static final int MAX_COUNTED_ROWS = 10_000;

    /** A Kafka record whose value is null, with its key as the deserializer gave it. */
    public record Tombstone(@Nullable Object key) {}

    private final PartitionTracker tracker;
    private final long offset;

    /** Only the tracker uses it, under its lock. */
    int holds = 1;

    private volatile boolean blamed;
    private volatile @Nullable SourcePosition position;
    private volatile @Nullable Tombstone tombstone;

    /** Set if a bad row of this record has kept a whole list of records from being written. */
    private volatile @Nullable IcebergException refusal;

    /** For {@link #countEqualRows}: by a row's hash, the count that each of its sightings got. Made on first use. */
    @GuardedBy("this")
    private @Nullable Map<UUID, Map<String, Integer>> badRows;

    @GuardedBy("this")
    private int countedRows;

    SourceRecord(PartitionTracker tracker, long offset) {
        this.tracker = tracker;
        this.offset = offset;
    }

    public PartitionTracker tracker() {
        return tracker;
    }

    public long offset() {
        return offset;
    }

    /** Null for Kafka, whose offsets are stored instead, and for sources whose positions are not known. */
    public @Nullable SourcePosition position() {
        return position;
    }

    /** Called before the record enters the route. */
    public void setPosition(SourcePosition position) {
        this.position = position;
    }

    /** Null unless it is one. No step of the route can change this, as it can change the body and the headers. */
    public @Nullable Tombstone tombstone() {
        return tombstone;
    }

    /** Called before the record enters the route. */
    public void setTombstone(Tombstone tombstone) {
        this.tombstone = tombstone;
    }

    /** A name that it has again when it is read after a restart, and that no other record has. Null if it has none. */
    public @Nullable String lastingName() {
        SourcePosition place = position;
        if (tracker.consumer().hasOffsets()) {
            return tracker.consumer().group() + " " + tracker.partition().topicId() + " " + this;
        }
        return place != null && place.isUnique() ? place.text() : null;
    }

    /**
     * How many bad rows with this hash the record has had before. Negative if it has had too many to remember.
     *
     * @param sighting names the row within this process, so that its redelivery gets the same count
     */
    public synchronized int countEqualRows(UUID hash, String sighting) {
        badRows = badRows == null ? new HashMap<>(2) : badRows;
        if (countedRows == MAX_COUNTED_ROWS) {
            return -1;
        }
        countedRows++;
        Map<String, Integer> equal = badRows.computeIfAbsent(hash, any -> new HashMap<>(2));
        int count = equal.size();
        return equal.computeIfAbsent(sighting, any -> count);
    }

    /** Whether it will be read again, so that its rows should not be written now. */
    public boolean isGivenUp() {
        return tracker.hasGivenUp(offset);
    }

    public boolean isInRoute() {
        return tracker.isHeld(this);
    }

    /** Marks it as the reason why its exchange, which may hold other records too, is about to fail. */
    public void blame() {
        blamed = true;
    }

    /** Notes that a bad row in the {@linkplain #blame blamed} record has kept all of these from being written. */
    public static void refuse(List<SourceRecord> records, IcebergException reason) {
        records.stream().filter(record -> record.blamed).forEach(record -> record.refusal = reason);
    }

    /**
     * Called for a list whose exchange has succeeded. If it did only because an error handler took a {@linkplain #refuse
     * refusal}, the good records were not written, so they are read again. The bad one is read again with them, until
     * it comes first in its list and the offset can pass it alone.
     */
    public static void retryIfRefused(List<SourceRecord> records) {
        for (SourceRecord bad : records) {
            if (bad.refusal != null) {
                records.stream().filter(record -> !record.equals(bad)).forEach(good -> good.fail(null));
                if (bad.isGivenUp()) {
                    bad.fail(bad.refusal);
                }
                return;
            }
        }
    }

    /**
     * Adds a hold to each record.
     *
     * @throws IcebergException if one has left the route already; its route then stops
     */
    public static void hold(List<SourceRecord> records) {
        for (int i = 0; i < records.size(); i++) {
            SourceRecord record = records.get(i);
            if (!record.tracker.hold(record)) {
                IcebergException late = new IcebergException(
                        ErrorCode.INVALID_OPTION,
                        "The record at " + record + " reached the endpoint after its own exchange had ended, so its"
                                + " offset could be committed before its rows. Keep the route synchronous: use direct:"
                                + " in place of seda:, no wireTap, and IcebergAggregationStrategy in an aggregator. Then"
                                + " go on from " + record + ": reset the source to it, if it has moved past.");
                records.forEach(each -> each.fail(null));
                release(records.subList(0, i), null);
                throw record.tracker.consumer().stop(late);
            }
        }
    }

    /** Removes a hold from each record. After a failure they are all read again. */
    public static void release(List<SourceRecord> records, @Nullable Throwable failure) {
        if (failure != null) {
            boolean anyBlamed = records.stream().anyMatch(record -> record.blamed);
            for (SourceRecord record : records) {
                boolean atFault = anyBlamed ? record.blamed : !record.isGivenUp();
                record.fail(atFault ? failure : null);
            }
        }
        // A review looks at all waiting rows, and each piece of a split record passes here. So there is one only when
        // a record has left the route or failed.
        List<SourceConsumer> changed = new ArrayList<>(1);
        for (SourceRecord record : records) {
            boolean left = record.tracker.release(record);
            if ((left || failure != null) && !changed.contains(record.tracker.consumer())) {
                changed.add(record.tracker.consumer());
            }
        }
        changed.forEach(SourceConsumer::review);
    }

    private void fail(@Nullable Throwable cause) {
        tracker.fail(offset, cause);
    }

    @Override
    public String toString() {
        return tracker.consumer().hasOffsets()
                ? "offset " + offset + " of " + tracker
                : "change " + offset + " of this run";
    }
}
