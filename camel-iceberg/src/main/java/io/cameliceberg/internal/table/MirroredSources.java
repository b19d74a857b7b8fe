package io.cameliceberg.internal.table;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The source tables whose rows a table without keys holds, as one attempt to commit sees them. It refuses another snapshot
 * of such a source, which would add those rows again. Replacing them is not safe: the rows do not show which source they
 * are from, and a snapshot's events do not show whether a filter has left rows out.
 *
 * <p>The first commit with a source's rows sets the table property {@code camel-iceberg.mirrored.v1.<digest of its name>}.
 * Its value is a digest of the snapshot that they are from, or {@code changes}. If they are {@link ProvisionalRows}, a comma
 * and their attempt follow. Tables outlive releases, so a change of format needs a new version.
 */
public final class MirroredSources {
    private static final String PREFIX = "camel-iceberg.mirrored.v1.";
    private static final String CHANGES = "changes";

    private final String tableName;
    private final Map<String, String> stored;
    private final Set<String> obsolete;
    private final Map<String, String> added = new HashMap<>();

    /** @param truncates whether the commit first removes all rows */
    public MirroredSources(String tableName, TableMetadata table, String branch, boolean truncates) {
        Snapshot head = table.ref(branch) == null
                ? table.currentSnapshot()
                : table.snapshot(table.ref(branch).snapshotId());
        boolean isEmpty =
                truncates || head == null || "0".equals(head.summary().get(SnapshotSummary.TOTAL_RECORDS_PROP));
        this.tableName = tableName;
        this.stored = isEmpty ? Map.of() : table.properties();
        this.obsolete = isEmpty ? endingIn(table, "") : Set.of();
    }

    /** The properties that must go when the provisional rows of that attempt do. */
    public static Set<String> ofAttempt(TableMetadata table, String attempt) {
        return endingIn(table, "," + attempt);
    }

    private static Set<String> endingIn(TableMetadata table, String end) {
        return table.properties().entrySet().stream()
                .filter(property -> property.getKey().startsWith(PREFIX))
                .filter(property -> property.getValue().endsWith(end))
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    /**
     * Notes the commit's next rows.
     *
     * @param snapshot tells one snapshot of the source from the next; null for changes from its log
     * @throws IcebergException if the table has rows of that source that are not from this snapshot
     */
    public void add(String source, @Nullable String snapshot) {
        String property = PREFIX + digest(source);
        String value = snapshot == null ? CHANGES : digest(snapshot);
        String earlier = stored.getOrDefault(property, added.get(property));
        if (earlier == null) {
            added.put(property, value);
        } else if (snapshot != null && !earlier.startsWith(value)) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot add a new snapshot of " + source + " to " + tableName + ": it has no keys and has got"
                            + " rows of that source before, so it would hold them twice. Set keys, or empty or drop the"
                            + " table so that the snapshot fills it anew. If it has other rows too, delete this source's,"
                            + " and remove its property " + property + ". From Kafka, go on at the snapshot's first"
                            + " record. If this is another database, give its connector a topic prefix of its own.");
        }
    }

    /** Adds to the properties that the commit sets, and to those that it removes unless it sets them. */
    public void store(Map<String, String> set, Set<String> removed, ProvisionalRows.@Nullable Load load) {
        added.forEach((property, value) -> set.put(property, load == null ? value : value + "," + load.attempt()));
        removed.addAll(obsolete);
    }

    private static String digest(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8)).toString();
    }
}
