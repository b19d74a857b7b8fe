package io.cameliceberg.internal.offsets;

import static org.apache.iceberg.SnapshotRef.MAIN_BRANCH;

import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.internal.commit.ValidThrough;
import io.cameliceberg.internal.table.Ancestry;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/** Keeps a table's {@link StoredOffset}s and {@link StoredPositions} right when a branch is published, tagged or rolled back. */
public final class StoredProgress {
    /**
     * Takes the place of the sequence number of a snapshot that was rolled back. Every snapshot has a lower one, so {@link
     * Ancestry} still sees the rollback when all the snapshots around it have expired.
     */
    private static final long UNDONE = 999_999_999_999_999_999L;

    /** In both, the first group is the snapshot's id, and the second its sequence number. */
    static final Pattern OFFSET_STAMP = Pattern.compile("\\d{1,18},(-?\\d{1,19}),(\\d{1,18})");

    private static final Pattern POSITION_STAMP = Pattern.compile("(-?[1-9]\\d{0,18}),(\\d{1,18}),.*", Pattern.DOTALL);

    private StoredProgress() {}

    /** The properties with which a route that has written to the branch goes on in main from the same place. */
    public static Map<String, String> forMain(TableMetadata table, String branch) {
        Map<String, String> copies = new HashMap<>();
        for (String prefix :
                List.of(StoredOffset.OFFSET, StoredOffset.EPOCH, StoredPositions.PREFIX, ValidThrough.PREFIX)) {
            under(table, prefix, branch).forEach((key, value) -> copies.put(name(prefix, MAIN_BRANCH, key), value));
        }
        return copies;
    }

    /**
     * Stores, under a new tag's name, the offsets of main that have not moved since the tag's snapshot. A rollback to the
     * tag can then tell where to read from, also when the summaries that would show it have expired.
     */
    public static TableMetadata withOffsetsOfTag(TableMetadata table, String tag) {
        Map<String, String> copies = new HashMap<>();
        boolean isOnMain = Ancestry.of(table, MAIN_BRANCH, table.ref(tag).snapshotId(), 0) == Ancestry.ANCESTOR;
        under(table, StoredOffset.OFFSET, MAIN_BRANCH).forEach((key, value) -> {
            Matcher stamp = OFFSET_STAMP.matcher(value);
            if (isOnMain && stamp.matches() && !isRolledBack(table, tag, stamp)) {
                copies.put(name(StoredOffset.OFFSET, tag, key), value);
            }
        });
        Set<String> ofDroppedTag = offsetsOfTag(table, tag);
        ofDroppedTag.removeAll(copies.keySet());
        return TableMetadata.buildFrom(table)
                .removeProperties(ofDroppedTag)
                .setProperties(copies)
                .build();
    }

    /** The names of the properties that {@link #withOffsetsOfTag} has stored. */
    public static Set<String> offsetsOfTag(TableMetadata table, String tag) {
        return under(table, StoredOffset.OFFSET, tag).keySet().stream()
                .map(key -> name(StoredOffset.OFFSET, tag, key))
                .collect(Collectors.toCollection(HashSet::new));
    }

    /** For a table whose main branch has just moved: the properties that must change, so that the move outlasts expiry. */
    public static Map<String, String> afterRollback(TableMetadata table) {
        Map<String, String> changed = new HashMap<>(ValidThrough.properties(
                ValidThrough.sources(table, MAIN_BRANCH), MAIN_BRANCH, table.currentSnapshot()));
        Map.of(StoredOffset.OFFSET, OFFSET_STAMP, StoredPositions.PREFIX, POSITION_STAMP)
                .forEach((prefix, format) -> under(table, prefix, MAIN_BRANCH).forEach((key, value) -> {
                    Matcher stamp = format.matcher(value);
                    if (stamp.matches()) {
                        String next = value.substring(0, stamp.start(2))
                                + sequenceNumber(table, stamp)
                                + value.substring(stamp.end(2));
                        if (!next.equals(value)) {
                            changed.put(name(prefix, MAIN_BRANCH, key), next);
                        }
                    }
                }));
        return changed;
    }

    /** A rollback to a snapshot that was itself rolled back gives that its own number again. */
    private static long sequenceNumber(TableMetadata table, Matcher stamp) {
        if (isRolledBack(table, MAIN_BRANCH, stamp)) {
            return UNDONE;
        }
        Snapshot stored = table.snapshot(snapshotId(stamp));
        return stored == null ? Long.parseLong(stamp.group(2)) : stored.sequenceNumber();
    }

    /** The names of the positions on main whose rows were rolled back. */
    public static List<String> undonePositions(TableMetadata table) {
        List<String> names = new ArrayList<>();
        under(table, StoredPositions.PREFIX, MAIN_BRANCH).forEach((name, value) -> {
            Matcher stamp = POSITION_STAMP.matcher(value);
            if (stamp.matches() && !name.endsWith(StoredPositions.IDLE) && isRolledBack(table, MAIN_BRANCH, stamp)) {
                names.add(name);
            }
        });
        return names;
    }

    private static boolean isRolledBack(TableMetadata table, String ref, Matcher stamp) {
        return Ancestry.of(table, ref, snapshotId(stamp), Long.parseLong(stamp.group(2))) == Ancestry.ROLLED_BACK;
    }

    static long snapshotId(Matcher stamp) {
        return new BigInteger(stamp.group(1)).longValue();
    }

    /** The properties of a branch or tag that have the prefix, by the rest of their names. */
    static SortedMap<String, String> under(TableMetadata table, String prefix, String ref) {
        String start = name(prefix, ref, "");
        SortedMap<String, String> found = new TreeMap<>();
        table.properties().forEach((name, value) -> {
            if (name.startsWith(start)) {
                found.put(name.substring(start.length()), value);
            }
        });
        return found;
    }

    private static String name(String prefix, String ref, String key) {
        return prefix + OffsetUpdate.escape(ref) + "." + key;
    }
}
