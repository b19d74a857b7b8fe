package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The position of one record, which is in the route until every hold on it is released. */
public final class SourceRecord {
    /** The exchange property that holds the records whose rows an exchange carries, as a list. */
    public static final String PROPERTY = "CamelIcebergSourceRecords";

    private final PartitionTracker lease;
    private final long offset;
    /** Guarded by the lease. */
    int holds = 1;

    private volatile boolean blamed;
    private volatile @Nullable SourcePosition position;
    /** Why the endpoint has refused it together with other records, if it has. */
    private volatile @Nullable IcebergException refusal;

    SourceRecord(PartitionTracker lease, long offset) {
        this.lease = lease;
        this.offset = offset;
    }

    public PartitionTracker lease() {
        return lease;
    }

    public long offset() {
        return offset;
    }

    /** Null unless its source has positions of its own, in place of offsets that are the same after a restart. */
    public @Nullable SourcePosition position() {
        return position;
    }

    /** Set before the record enters the route. */
    public void setPosition(SourcePosition position) {
        this.position = position;
    }

    /** Whether it will be read again, so that its rows are better not written now. */
    public boolean isGivenUp() {
        return lease.hasGivenUp(offset);
    }

    public boolean isInRoute() {
        return lease.isHeld(this);
    }

    /** Marks it as the reason why its exchange is about to fail, which may hold other records too. */
    public void blame() {
        blamed = true;
    }

    /** Notes that a bad row in the blamed one has kept all of these from being written. */
    public static void refuse(List<SourceRecord> records, IcebergException reason) {
        records.stream().filter(record -> record.blamed).forEach(record -> record.refusal = reason);
    }

    /**
     * For a list whose exchange has succeeded. If that is because the route has handled a refusal, the good records are
     * read again. So is the bad one, until it comes first in its list and can be passed.
     */
    public static void keepThoseRefusedWithABadOne(List<SourceRecord> records) {
        for (SourceRecord bad : records) {
            IcebergException reason = bad.refusal;
            if (reason != null) {
                records.stream()
                        .filter(record -> !record.equals(bad))
                        .forEach(good -> good.lease.fail(good.offset, new PartitionTracker.Failure(good.offset, null)));
                if (bad.isGivenUp()) {
                    bad.lease.fail(bad.offset, new PartitionTracker.Failure(bad.offset, reason));
                }
                return;
            }
        }
    }

    /** @throws IcebergException if one has left the route already, and then stops that route */
    public static void hold(List<SourceRecord> records) {
        for (int i = 0; i < records.size(); i++) {
            SourceRecord record = records.get(i);
            if (!record.lease.hold(record)) {
                IcebergException late = new IcebergException(
                        ErrorCode.INVALID_OPTION,
                        "The record at " + record + " reached the endpoint after its own exchange had ended, so its"
                                + " offset could be committed before its rows. Keep the route synchronous: use direct:"
                                + " in place of seda:, no wireTap, and IcebergAggregationStrategy in an aggregator. Then go on from "
                                + record + ": reset the source to it, if it has moved past.");
                records.forEach(each -> each.lease.fail(each.offset, new PartitionTracker.Failure(each.offset, null)));
                release(records.subList(0, i), null);
                throw record.lease.feed().stop(late);
            }
        }
    }

    /** Releases one hold on each. After a failure, they are all read again. */
    public static void release(List<SourceRecord> records, @Nullable Throwable failure) {
        if (failure != null) {
            boolean anyBlamed = records.stream().anyMatch(record -> record.blamed);
            for (SourceRecord record : records) {
                boolean atFault = anyBlamed ? record.blamed : !record.isGivenUp();
                record.lease.fail(record.offset, new PartitionTracker.Failure(record.offset, atFault ? failure : null));
            }
        }
        // Each piece of a split record passes here, and a review looks at all the pieces so far.
        List<SourceConsumer> changed = new ArrayList<>(1);
        for (SourceRecord record : records) {
            boolean left = record.lease.release(record);
            if ((left || failure != null) && !changed.contains(record.lease.feed())) {
                changed.add(record.lease.feed());
            }
        }
        changed.forEach(SourceConsumer::review);
    }

    @Override
    public String toString() {
        return lease.feed().hasOffsets() ? "offset " + offset + " of " + lease : "change " + offset + " of this run";
    }
}
