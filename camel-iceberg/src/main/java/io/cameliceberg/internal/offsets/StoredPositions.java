package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.internal.table.Ancestry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * The {@link SourcePosition}s that a table has stored. The property {@code camel-iceberg.position.v1.<branch>.<name>} is
 * {@code <snapshot id>,<sequence number>,<text>}. The snapshot is the one that stored the text, so that a rollback shows,
 * and the id 0 stands for a branch that had none. Tables outlive releases, so a change of format needs a new version.
 */
public final class StoredPositions {
    /** Ends the name of a position that was stored with no rows. */
    public static final String IDLE = ".idle";

    static final String PREFIX = "camel-iceberg.position.v1.";
    private static final Pattern VALUE = Pattern.compile("(-?\\d{1,19}),(\\d{1,18}),(.*)", Pattern.DOTALL);

    private StoredPositions() {}

    /**
     * The text that the branch holds under this name, if any.
     *
     * @throws IcebergException with {@code HISTORY_CHANGED} if the snapshot that stored it was rolled back
     */
    public static @Nullable String read(String tableName, TableMetadata table, String branch, String name) {
        String property = property(branch, name);
        String value = table.properties().get(property);
        if (value == null) {
            return null;
        }
        Matcher parts = VALUE.matcher(value);
        if (!parts.matches() || wasRolledBack(table, branch, parts.group(1), parts.group(2))) {
            throw new IcebergException(
                    ErrorCode.HISTORY_CHANGED,
                    "Cannot write to " + tableName + ": " + property + " is " + value + ", but that snapshot is not in"
                            + " the history of the branch. The table was rolled back or replaced, so rows that it no"
                            + " longer has would be skipped. Undo that, or start with a new sinkId or route id to write"
                            + " all that the source sends again.");
        }
        return parts.group(3);
    }

    private static boolean wasRolledBack(TableMetadata table, String branch, String snapshotId, String sequence) {
        return !snapshotId.equals("0")
                && Ancestry.of(table, branch, Long.parseLong(snapshotId), Long.parseLong(sequence))
                        == Ancestry.ROLLED_BACK;
    }

    /** The names of the branch's positions that start with the prefix. */
    public static List<String> names(TableMetadata table, String branch, String namePrefix) {
        String prefix = property(branch, namePrefix);
        return table.properties().keySet().stream()
                .filter(property -> property.startsWith(prefix))
                .map(property -> namePrefix + property.substring(prefix.length()))
                .toList();
    }

    /** Stores each name's text as of the branch's latest snapshot, with no rows and no fence. */
    public static TableMetadata store(TableMetadata table, String branch, Map<String, String> texts) {
        Snapshot snapshot = table.ref(branch) == null ? null : SnapshotUtil.latestSnapshot(table, branch);
        Map<String, String> properties = new HashMap<>();
        texts.forEach((name, text) -> properties.put(property(branch, name), value(snapshot, text)));
        return TableMetadata.buildFrom(table).setProperties(properties).build();
    }

    /** Stores a text with a commit, which is fenced unless the branch holds {@code expected}, or none for null. */
    public static OffsetUpdate update(String name, @Nullable String expected, String next) {
        return new Update(name, expected, next);
    }

    private static String property(String branch, String name) {
        return PREFIX + OffsetUpdate.escape(branch) + "." + name;
    }

    private static String value(@Nullable Snapshot snapshot, String text) {
        return (snapshot == null ? "0,0," : snapshot.snapshotId() + "," + snapshot.sequenceNumber() + ",") + text;
    }

    /**
     * Stores the position of a batch's last record.
     *
     * @param expected null if the table must hold none
     */
    record Update(String storedAs, @Nullable String expected, String next) implements OffsetUpdate {
        @Override
        public boolean follows(String tableName, TableMetadata table, String branch) {
            return Objects.equals(expected, read(tableName, table, branch, storedAs));
        }

        /** A batch with idempotency keys has several appends. They share this very object, and are fenced together. */
        @Override
        @SuppressWarnings("ReferenceEquality")
        public boolean follows(OffsetUpdate earlier) {
            return earlier == this || (earlier instanceof Update update && update.next.equals(expected));
        }

        @Override
        public Map<String, String> properties(String branch, Snapshot snapshot) {
            return Map.of(property(branch, storedAs), value(snapshot, next));
        }

        @Override
        public @Nullable String summary() {
            return null;
        }
    }
}
