package io.cameliceberg.internal.offsets;

/** Stands for any number of a lease's records whose rows are not committed yet, so that those need not be kept. */
public final class Claim {
    private final PartitionTracker lease;
    private volatile long first;
    private volatile long after;

    Claim(PartitionTracker lease, long first, long after) {
        this.lease = lease;
        this.first = first;
        this.after = after;
    }

    public PartitionTracker lease() {
        return lease;
    }

    public long first() {
        return first;
    }

    /** The offset after its last record. */
    public long after() {
        return after;
    }

    /** Takes over another claim on the same lease. One thread at a time may do so. */
    public void absorb(Claim other) {
        first = Math.min(first, other.first);
        after = Math.max(after, other.after);
        other.release();
    }

    public void release() {
        lease.release(this);
    }
}
