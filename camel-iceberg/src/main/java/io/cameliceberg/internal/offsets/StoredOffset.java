package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.internal.offsets.PartitionHistory.Generation;
import io.cameliceberg.internal.table.Ancestry;
import java.math.BigInteger;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * What a branch of a table has stored of one Kafka partition. With {@code <key>} for {@code
 * <branch>.<sinkId>.<group>.<topic id>.<partition>}, these table properties hold it:
 *
 * <ul>
 *   <li>{@code camel-iceberg.offset.v1.<key>} is {@code <next offset>,<snapshot id>,<sequence number>}.
 *   <li>{@code camel-iceberg.epoch.v1.<key>} is {@code <next offset>,<leader epoch>,<generation>}. It may be missing,
 *       and counts only while both name the same offset.
 * </ul>
 *
 * Tables outlive releases, so a change of format needs a new version.
 *
 * @param tableUuid null if there is no table
 * @param next the offset after the table's last record, or {@link #NONE}
 * @param isRolledBack whether the snapshot that stored it has left the branch's history
 * @param leaderEpoch that of the last record; negative if it is not known
 * @param generation the id of the {@linkplain Generation pass over the partition} that stored it
 */
public record StoredOffset(
        @Nullable String tableUuid, long next, boolean isRolledBack, int leaderEpoch, long generation) {
    public static final long NONE = -1;

    static final String OFFSET = "camel-iceberg.offset.v1.";
    static final String EPOCH = "camel-iceberg.epoch.v1.";
    private static final Pattern OFFSET_VALUE = Pattern.compile("(\\d{1,18}),(-?\\d{1,19}),(\\d{1,18})");
    private static final Pattern EPOCH_VALUE = Pattern.compile("(\\d{1,18}),(-?\\d{1,9}),(\\d{1,18})");

    /** Whose offset it is, and of which partition. */
    public record Key(String sinkId, String group, String topicId, int partition) {
        static Key of(String sinkId, PartitionTracker tracker) {
            String group = Objects.requireNonNull(tracker.consumer().group());
            return new Key(
                    sinkId,
                    group,
                    tracker.partition().topicId(),
                    tracker.partition().number());
        }

        /** Reads what follows the branch in a property's name. Null if we did not write it. */
        static @Nullable Key parse(String text) {
            if (!text.matches("(?:(?:[^.%]|%\\p{XDigit}{2})*+\\.){3}\\d{1,9}")) {
                return null;
            }
            List<String> parts = Stream.of(text.split("\\.", -1))
                    .map(part -> URLDecoder.decode(part, StandardCharsets.UTF_8))
                    .toList();
            return new Key(parts.get(0), parts.get(1), parts.get(2), Integer.parseInt(parts.get(3)));
        }

        private String in(String branch) {
            return Stream.of(branch, sinkId, group, topicId, Integer.toString(partition))
                    .map(OffsetUpdate::escape)
                    .collect(Collectors.joining("."));
        }
    }

    /**
     * @param tableName for messages
     * @throws IcebergException with {@code HISTORY_CHANGED} if someone has damaged the property
     */
    public static StoredOffset read(String tableName, @Nullable TableMetadata table, String branch, Key key) {
        String suffix = key.in(branch);
        String value = table == null ? null : table.properties().get(OFFSET + suffix);
        if (table == null || value == null) {
            return new StoredOffset(table == null ? null : table.uuid(), NONE, false, -1, 0);
        }
        Matcher offset = OFFSET_VALUE.matcher(value);
        if (!offset.matches()) {
            throw new IcebergException(
                    ErrorCode.HISTORY_CHANGED,
                    "Cannot write to " + tableName + ": " + OFFSET + suffix + " is '" + value + "', which is no stored"
                            + " offset. Restore it, or start with a new sinkId to go on from the group's offsets.");
        }
        long snapshotId = new BigInteger(offset.group(2)).longValue();
        Matcher epoch = EPOCH_VALUE.matcher(table.property(EPOCH + suffix, ""));
        boolean hasEpoch = epoch.matches() && epoch.group(1).equals(offset.group(1));
        return new StoredOffset(
                table.uuid(),
                Long.parseLong(offset.group(1)),
                Ancestry.of(table, branch, snapshotId, Long.parseLong(offset.group(3))) == Ancestry.ROLLED_BACK,
                hasEpoch ? Integer.parseInt(epoch.group(2)) : -1,
                hasEpoch ? Long.parseLong(epoch.group(3)) : 0);
    }

    /**
     * What an update expects the table to hold. The offset alone would not do. A rollback must fence the batches that
     * were on their way. And a replay passes the offset that the first pass had stored, so a batch that ends there would
     * not fence its own copy, and the batch after it would not need it to have landed.
     */
    record Fence(long next, boolean isRolledBack, long generation) {}

    Fence fence() {
        return new Fence(next, isRolledBack, generation);
    }

    boolean isOlderThan(Generation current) {
        return current.id() != 0 && current.id() != generation;
    }

    /** The offset before which records may be skipped: {@link #next}, or less if a replay or a truncation has begun since. */
    long validBefore(Generation current, OffsetRules rules) {
        return isOlderThan(current) && (current.isTruncation() || rules.replays())
                ? Math.min(next, current.from())
                : next;
    }

    /**
     * Stores the end of a batch's records.
     *
     * @param expected the {@link #fence} of the offset that it follows
     */
    record Update(Key key, Fence expected, OffsetRange records, int leaderEpoch, long generation)
            implements OffsetUpdate {
        @Override
        public String storedAs() {
            return key.in("");
        }

        @Override
        public boolean follows(String tableName, TableMetadata table, String branch) {
            return expected.equals(read(tableName, table, branch, key).fence());
        }

        @Override
        public boolean follows(OffsetUpdate earlier) {
            return earlier instanceof Update update
                    && expected.equals(new Fence(update.records.end(), false, update.generation));
        }

        @Override
        public Map<String, String> properties(String branch, Snapshot snapshot) {
            String suffix = key.in(branch);
            String offset = records.end() + "," + snapshot.snapshotId() + "," + snapshot.sequenceNumber();
            return leaderEpoch < 0 && generation == 0
                    ? Map.of(OFFSET + suffix, offset)
                    : Map.of(
                            OFFSET + suffix,
                            offset,
                            EPOCH + suffix,
                            records.end() + "," + leaderEpoch + "," + generation);
        }

        @Override
        public String summary() {
            return records.tracker() + "=" + records.first() + ".." + (records.end() - 1);
        }
    }
}
