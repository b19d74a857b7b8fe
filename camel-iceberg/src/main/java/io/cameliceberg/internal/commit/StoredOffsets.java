package io.cameliceberg.internal.commit;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.table.Ancestry;
import java.math.BigInteger;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/**
 * Source offsets, stored as table properties. With {@code <key>} for {@code <branch>.<sinkId>.<group>.<topic
 * id>.<partition>}:
 *
 * <ul>
 *   <li>{@code camel-iceberg.offset.v1.<key>} holds {@code <next offset>,<snapshot id>,<sequence number>}.
 *   <li>{@code camel-iceberg.epoch.v1.<key>} holds {@code <next offset>,<leader epoch>,<generation>}. It may be missing,
 *       and counts only while both name the same offset.
 * </ul>
 *
 * Tables outlive releases, so a change of format needs a new version.
 */
public final class StoredOffsets {
    public static final long NONE = -1;

    /** In a snapshot's summary: the records that it holds, for whoever must replay them. */
    public static final String SUMMARY = OffsetUpdate.SUMMARY;

    private static final String OFFSET = "camel-iceberg.offset.v1.";
    private static final String EPOCH = "camel-iceberg.epoch.v1.";
    private static final Pattern OFFSET_VALUE = Pattern.compile("(\\d{1,18}),(-?\\d{1,19}),(\\d{1,18})");
    private static final Pattern EPOCH_VALUE = Pattern.compile("(\\d{1,18}),(-?\\d{1,9}),(\\d{1,18})");

    private StoredOffsets() {}

    /**
     * @param name the table's, for messages
     * @throws IcebergException with {@code HISTORY_CHANGED} if someone has damaged the property
     */
    public static StoredOffset read(String name, TableMetadata table, String branch, OffsetKey key) {
        String suffix = suffix(branch, key);
        String value = table.properties().get(OFFSET + suffix);
        if (value == null) {
            return new StoredOffset(table.uuid(), NONE, false, -1, 0);
        }
        Matcher offset = OFFSET_VALUE.matcher(value);
        if (!offset.matches()) {
            throw new IcebergException(
                    ErrorCode.HISTORY_CHANGED,
                    "Cannot write to " + name + ": " + OFFSET + suffix + " is '" + value + "', which is no stored"
                            + " offset. Restore it, or start with a new sinkId to go on from the group's offsets.");
        }
        Ancestry ancestry = Ancestry.of(
                table, branch, new BigInteger(offset.group(2)).longValue(), Long.parseLong(offset.group(3)));
        Matcher epoch = EPOCH_VALUE.matcher(table.property(EPOCH + suffix, ""));
        boolean hasEpoch = epoch.matches() && epoch.group(1).equals(offset.group(1));
        return new StoredOffset(
                table.uuid(),
                Long.parseLong(offset.group(1)),
                ancestry == Ancestry.ROLLED_BACK,
                hasEpoch ? Integer.parseInt(epoch.group(2)) : -1,
                hasEpoch ? Long.parseLong(epoch.group(3)) : 0);
    }

    static Map<String, String> properties(String branch, Snapshot snapshot, OffsetMove move) {
        Map<String, String> stored = new HashMap<>();
        String suffix = suffix(branch, move.key());
        stored.put(OFFSET + suffix, move.next() + "," + snapshot.snapshotId() + "," + snapshot.sequenceNumber());
        if (move.leaderEpoch() >= 0 || move.generation() != 0) {
            stored.put(EPOCH + suffix, move.next() + "," + move.leaderEpoch() + "," + move.generation());
        }
        return stored;
    }

    static String suffix(String branch, OffsetKey key) {
        return Stream.of(branch, key.sinkId(), key.group(), key.topicId(), Integer.toString(key.partition()))
                .map(StoredOffsets::namePart)
                .collect(Collectors.joining("."));
    }

    /** Any text as one of the parts of a property's name, which dots separate. */
    static String namePart(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8).replace(".", "%2E");
    }
}
