package io.cameliceberg.internal.offsets;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.random.RandomGenerator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a consumer group knows of a partition besides its offset, which alone cannot show that records are gone or that
 * someone has moved it. The Kafka adapter writes what it sees in the log, and the endpoints what they see in tables.
 *
 * <p>It passes from each tracker to the next, and is committed with the group's offset as {@link #toMetadata text}, so
 * it outlasts the process. Thread-safe.
 */
public final class PartitionHistory {
    public static final int NO_EPOCH = -1;

    /** Keeps the metadata of a commit well within the 4 KiB that brokers take by default. */
    private static final int MAX_TABLES = 64;

    private static final String V1 = "camel-iceberg.topic-id=";
    private static final String NUMBER = "(\\d{1,18})";
    private static final Pattern V2 = Pattern.compile("camel-iceberg\\.v2;topic=([^;]+);offset=" + NUMBER
            + ";generation=" + NUMBER + ":" + NUMBER + ":(true|false)");
    private static final Pattern PARTITIONS = Pattern.compile(";partitions=(\\d{1,9})");
    private static final Pattern EPOCH = Pattern.compile(";epoch=(\\d{1,9}):" + NUMBER);
    private static final Pattern GAP = Pattern.compile(";gap=(NEW_GROUP|DELETED|TRUNCATED):" + NUMBER + ":" + NUMBER);
    private static final Pattern TABLE = Pattern.compile(";table=(\\w+):" + NUMBER);

    /**
     * One pass over the partition. A new one begins when someone else sets the group's offset, or when the log is
     * truncated. A table stores the id with its offset, so a replay that crashes goes on where it was.
     *
     * @param id 0 for the first pass, in which whatever a table has stored is valid
     * @param from the offset from which what tables stored in earlier passes is no longer valid
     * @param isTruncation false if the offset was moved, which is a replay only for endpoints that allow one
     */
    public record Generation(long id, long from, boolean isTruncation) {}

    /** The offsets from {@code from} to before {@code to}, which the consumer could not read. A table may have them. */
    public record Gap(Cause cause, long from, long to) {}

    public enum Cause {
        /** The group had no offset, and started after them. */
        NEW_GROUP,
        /** By retention or {@code deleteRecords}. */
        DELETED,
        /** A new leader lacks them, and gives their offsets to other records. */
        TRUNCATED
    }

    /** The epoch of the leader that wrote the records before the offset {@code end}. */
    public record LeaderEpoch(int epoch, long end) {}

    /**
     * A group's commit that is ours.
     *
     * @param isMoved whether someone has changed the offset since, and kept the metadata
     */
    public record Committed(String topicId, boolean isMoved, PartitionHistory history) {}

    @GuardedBy("this")
    private final TreeMap<Long, LeaderEpoch> epochsByFirstOffset = new TreeMap<>();

    /** The offset that each table has stored, with the table that was written longest ago first. */
    @GuardedBy("this")
    private final Map<String, Long> storedByTable = new LinkedHashMap<>();

    @GuardedBy("this")
    private boolean gapIsAccepted;

    private volatile @Nullable Gap gap;
    private volatile Generation generation = new Generation(0, 0, false);
    private volatile boolean skipsLoss;
    private volatile int firstPartitionCount;

    Generation generation() {
        return generation;
    }

    /** Begins a new pass, in which tables must not skip records from {@code from} on for what they stored before. */
    public synchronized void beginGeneration(long from, boolean isTruncation, RandomGenerator random) {
        generation = new Generation(random.nextLong(1, 1L << 48), from, isTruncation);
        storedByTable.clear();
    }

    /** Notes that the offsets from {@code from} on now belong to other records than those that were read there. */
    public synchronized void truncate(long from, long to, RandomGenerator random) {
        forgetEpochs();
        beginGeneration(from, true, random);
        addGap(new Gap(Cause.TRUNCATED, from, to));
    }

    /** The gap before the current tracker's start. Each table checks it, even if another has accepted it. */
    @Nullable
    Gap gap() {
        return gap;
    }

    /** The gap, unless it has been accepted. */
    public synchronized @Nullable Gap openGap() {
        return gapIsAccepted ? null : gap;
    }

    /** Joins the gap to one that is still open. */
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
    synchronized void setGapAccepted(Gap checked, boolean accepted) {
        if (checked.equals(gap)) {
            gapIsAccepted = accepted;
        }
    }

    synchronized void forgetAcceptedGap() {
        gap = openGap();
    }

    /** Whether the endpoint that last compared a table with this partition has {@code onDataLoss=skip}. */
    public boolean skipsLoss() {
        return skipsLoss;
    }

    void setSkipsLoss(boolean skipsLoss) {
        this.skipsLoss = skipsLoss;
    }

    /** How many partitions the topic had when the group first read it, or 0 if it began at the topic's start. */
    public int firstPartitionCount() {
        return firstPartitionCount;
    }

    public void setFirstPartitionCount(int count) {
        firstPartitionCount = count;
    }

    /** Notes consecutive records of one epoch. They replace what was read from {@code first} on before a rewind. */
    public synchronized void noteRead(long first, LeaderEpoch read) {
        epochsByFirstOffset.tailMap(first, true).clear();
        Map.Entry<Long, LeaderEpoch> last = epochsByFirstOffset.lastEntry();
        epochsByFirstOffset.put(last != null && last.getValue().epoch() == read.epoch() ? last.getKey() : first, read);
    }

    /** For a consumer that jumps, so that the last record it read is not the last one before its position. */
    public synchronized void forgetEpochs() {
        epochsByFirstOffset.clear();
    }

    /** The epoch and the end of the last record before the offset. Null if they are not known. */
    public synchronized @Nullable LeaderEpoch epochBefore(long offset) {
        Map.Entry<Long, LeaderEpoch> entry = epochsByFirstOffset.lowerEntry(offset);
        LeaderEpoch read = entry == null ? null : entry.getValue();
        return read == null || read.epoch() == NO_EPOCH
                ? null
                : new LeaderEpoch(read.epoch(), Math.min(offset, read.end()));
    }

    /** The leader epoch of a record that was read, or {@link #NO_EPOCH}. */
    int epochOf(long offset) {
        LeaderEpoch read = epochBefore(offset + 1);
        return read == null ? NO_EPOCH : read.epoch();
    }

    synchronized void noteStored(String table, long offset) {
        storedByTable.remove(table);
        storedByTable.put(table, offset);
        if (storedByTable.size() > MAX_TABLES) {
            storedByTable.remove(storedByTable.keySet().iterator().next());
        }
    }

    synchronized long storedIn(String table, long ifUnknown) {
        return storedByTable.getOrDefault(table, ifUnknown);
    }

    /**
     * The metadata to commit with the group's offset. Groups outlive releases, so a change of format needs a new
     * version. Version 1 was {@code camel-iceberg.topic-id=ID}. This one is, in one line:
     *
     * <pre>
     * camel-iceberg.v2;topic=ID;offset=N;generation=ID:FROM:IS_TRUNCATION
     * [;partitions=COUNT][;epoch=EPOCH:END][;gap=CAUSE:FROM:TO][;table=KEY:STORED]...
     * </pre>
     *
     * @param openGap as it was before the offset was read from the tracker
     */
    public synchronized String toMetadata(String topicId, long offset, @Nullable Gap openGap) {
        StringBuilder text = new StringBuilder("camel-iceberg.v2;topic=" + topicId + ";offset=" + offset
                + ";generation=" + generation.id() + ":" + generation.from() + ":" + generation.isTruncation());
        if (firstPartitionCount > 0) {
            text.append(";partitions=" + firstPartitionCount);
        }
        LeaderEpoch epoch = epochBefore(offset);
        if (epoch != null) {
            text.append(";epoch=" + epoch.epoch() + ":" + epoch.end());
        }
        if (openGap != null) {
            text.append(";gap=" + openGap.cause() + ":" + openGap.from() + ":" + openGap.to());
        }
        storedByTable.forEach((table, stored) -> text.append(";table=" + table + ":" + stored));
        return text.toString();
    }

    /** Reads {@link #toMetadata}. Returns null if someone else made the commit. */
    public static @Nullable Committed parse(long offset, String metadata) {
        PartitionHistory history = new PartitionHistory();
        if (metadata.startsWith(V1)) {
            return new Committed(metadata.substring(V1.length()), false, history);
        }
        Matcher head = V2.matcher(metadata);
        if (!head.lookingAt()) {
            return null;
        }
        history.generation = new Generation(number(head, 3), number(head, 4), Boolean.parseBoolean(head.group(5)));
        PARTITIONS.matcher(metadata).results().forEach(count -> history.firstPartitionCount = (int) number(count, 1));
        EPOCH.matcher(metadata)
                .results()
                .map(epoch -> new LeaderEpoch((int) number(epoch, 1), number(epoch, 2)))
                .forEach(epoch -> history.noteRead(epoch.end() - 1, epoch));
        GAP.matcher(metadata)
                .results()
                .forEach(gap -> history.addGap(new Gap(Cause.valueOf(gap.group(1)), number(gap, 2), number(gap, 3))));
        TABLE.matcher(metadata).results().forEach(table -> history.noteStored(table.group(1), number(table, 2)));
        return new Committed(head.group(1), number(head, 2) != offset, history);
    }

    private static long number(MatchResult match, int group) {
        return Long.parseLong(match.group(group));
    }
}
