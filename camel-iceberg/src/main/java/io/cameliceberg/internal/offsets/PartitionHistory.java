package io.cameliceberg.internal.offsets;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a consumer group knows of one partition besides its offset. An offset alone cannot show that records are gone, or
 * that someone has moved it. The reader knows the log and the endpoint knows the tables, and they meet here.
 *
 * <p>It outlasts leases, and is committed with the group's offset, so it also outlasts the process. Thread-safe.
 */
public final class PartitionHistory {
    public static final int NO_EPOCH = -1;

    /** Keeps a commit's metadata well within the 4 KiB that brokers take by default. */
    private static final int MOST_TABLES = 64;

    /**
     * One pass over the partition. A new one begins when someone else sets the group's offset, or when the log is
     * truncated. A table stores the id with its offset, so a replay that crashes goes on where it was.
     *
     * @param from the offset from which what tables stored in earlier passes no longer holds
     * @param isTruncation false if the offset was moved, which an endpoint need not take as a replay
     */
    public record Generation(long id, long from, boolean isTruncation) {
        /** No new pass is known of, so whatever a table has stored holds. */
        public static final Generation FIRST = new Generation(0, 0, false);
    }

    /** Offsets from {@code from} to before {@code to} that the reader has passed. Only an endpoint can tell if they are lost. */
    public record Gap(Cause cause, long from, long to) {}

    public enum Cause {
        /** The group had no offset, and started after them. */
        NEW_GROUP,
        /** By retention or {@code deleteRecords}. */
        DELETED,
        /** A new leader lacks them, and gives their offsets to other records. */
        TRUNCATED
    }

    /** Records that one leader wrote, up to before {@code end}. */
    public record LeaderEpoch(int epoch, long end) {}

    private final TreeMap<Long, LeaderEpoch> epochsByFirstOffset = new TreeMap<>();
    /** The offset that each table is known to have stored, the one that was written longest ago first. */
    private final Map<String, Long> landed = new LinkedHashMap<>();

    private volatile Generation generation;
    private volatile @Nullable Gap gap;
    private boolean gapIsAccepted;
    private volatile boolean skipsLoss;
    private volatile int firstPartitionCount;

    public PartitionHistory(Generation generation) {
        this.generation = generation;
    }

    /** An empty one for a source that keeps none. */
    public static PartitionHistory of(PartitionTracker lease) {
        return lease.attachment(
                PartitionHistory.class, PartitionHistory.class, () -> new PartitionHistory(Generation.FIRST));
    }

    /** Gives it to a new lease, which need not judge again a gap that has been accepted. */
    public synchronized void attachTo(PartitionTracker lease) {
        gap = openGap();
        lease.attachment(PartitionHistory.class, PartitionHistory.class, () -> this);
    }

    public Generation generation() {
        return generation;
    }

    /** Begins a pass over a log that was truncated. */
    public synchronized void begin(Generation next) {
        generation = next;
        landed.clear();
    }

    /** The gap before the current lease, which each table judges, whether or not another has accepted it. */
    public @Nullable Gap gap() {
        return gap;
    }

    /** The gap, unless it has been accepted. */
    public synchronized @Nullable Gap openGap() {
        return gapIsAccepted ? null : gap;
    }

    /** Joins it to one that is still open. */
    public synchronized void addGap(Gap next) {
        Gap open = openGap();
        gap = open == null || open.cause() == Cause.NEW_GROUP
                ? next
                : new Gap(
                        open.cause() == Cause.TRUNCATED ? Cause.TRUNCATED : next.cause(),
                        Math.min(open.from(), next.from()),
                        Math.max(open.to(), next.to()));
        gapIsAccepted = false;
    }

    /** Lets the group's offset move past the gap, or holds it back again. */
    public synchronized void setGapAccepted(Gap judged, boolean accepted) {
        if (judged.equals(gap)) {
            gapIsAccepted = accepted;
        }
    }

    /** Whether an endpoint with {@code onDataLoss=skip} was the last to look. */
    public boolean skipsLoss() {
        return skipsLoss;
    }

    public void setSkipsLoss(boolean skipsLoss) {
        this.skipsLoss = skipsLoss;
    }

    /** How many partitions the topic had when the group began to read it, if that was not from its start; else 0. */
    public int firstPartitionCount() {
        return firstPartitionCount;
    }

    public void setFirstPartitionCount(int count) {
        firstPartitionCount = count;
    }

    /** Notes records that were read in a row. They replace what was read from there on before a rewind. */
    public synchronized void noteRead(long first, LeaderEpoch read) {
        epochsByFirstOffset.tailMap(first, true).clear();
        Map.Entry<Long, LeaderEpoch> last = epochsByFirstOffset.lastEntry();
        epochsByFirstOffset.put(last != null && last.getValue().epoch() == read.epoch() ? last.getKey() : first, read);
    }

    /** For a reader that jumps: there may be records between those that it has read and its new position. */
    public synchronized void forgetEpochs() {
        epochsByFirstOffset.clear();
    }

    /** That of the last record before the offset, and where that record ends. Null if it is not known. */
    public synchronized @Nullable LeaderEpoch epochBefore(long offset) {
        Map.Entry<Long, LeaderEpoch> entry = epochsByFirstOffset.lowerEntry(offset);
        return entry == null || entry.getValue().epoch() == NO_EPOCH
                ? null
                : new LeaderEpoch(
                        entry.getValue().epoch(),
                        Math.min(offset, entry.getValue().end()));
    }

    /** The leader epoch of a record that was read, or {@link #NO_EPOCH}. */
    public int epochOf(long offset) {
        LeaderEpoch read = epochBefore(offset + 1);
        return read == null ? NO_EPOCH : read.epoch();
    }

    public synchronized void noteLanded(String table, long stored) {
        landed.remove(table);
        landed.put(table, stored);
        if (landed.size() > MOST_TABLES) {
            landed.remove(landed.keySet().iterator().next());
        }
    }

    public synchronized Map<String, Long> landed() {
        return new LinkedHashMap<>(landed);
    }
}
