package io.cameliceberg.internal.table;

import java.math.BigInteger;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * A record of the snapshots that our maintenance has expired within minutes of their commit. A writer that is still in doubt
 * about its commit can tell from it whether that landed.
 *
 * <p>The table property {@code camel-iceberg.expired.v1} holds {@code <id>:<parent id>} for each, in base 36. A missing
 * entry can make a commit fail with {@code COMMIT_UNKNOWN}, but never gives a wrong answer.
 */
public final class ExpiredSnapshots {
    /** Snapshots that expire at a lower age are recorded. It is longer than a writer's retries last. */
    public static final Duration YOUNG = Duration.ofMinutes(10);

    private static final String PROPERTY = "camel-iceberg.expired.v1";
    private static final int MAX_ENTRIES = 300;
    private static final int RADIX = 36;

    private final Map<String, String> parents = new LinkedHashMap<>();

    public ExpiredSnapshots(TableMetadata table) {
        for (String entry : table.property(PROPERTY, "").split(",", -1)) {
            int colon = entry.indexOf(':');
            if (colon > 0 && entry.matches("-?[0-9a-z]{1,13}:(-?[0-9a-z]{1,13})?")) {
                parents.put(entry.substring(0, colon), entry.substring(colon + 1));
            }
        }
    }

    /** Adds the record to a change that has removed these snapshots, which come oldest first. */
    public static TableMetadata record(TableMetadata change, List<Snapshot> expired, long now) {
        Map<String, String> entries = new ExpiredSnapshots(change).parents;
        List<Snapshot> young = expired.stream()
                .filter(snapshot -> now - snapshot.timestampMillis() < YOUNG.toMillis())
                .toList();
        for (Snapshot snapshot : young) {
            Long parent = snapshot.parentId();
            entries.put(
                    Long.toString(snapshot.snapshotId(), RADIX), parent == null ? "" : Long.toString(parent, RADIX));
        }
        if (young.isEmpty()) {
            return entries.isEmpty() || expired.isEmpty()
                    ? change
                    : TableMetadata.buildFrom(change)
                            .removeProperties(Set.of(PROPERTY))
                            .build();
        }
        String value = entries.entrySet().stream()
                .skip(Math.max(0, entries.size() - MAX_ENTRIES))
                .map(entry -> entry.getKey() + ":" + entry.getValue())
                .collect(Collectors.joining(","));
        return TableMetadata.buildFrom(change)
                .setProperties(Map.of(PROPERTY, value))
                .build();
    }

    public boolean contains(long snapshotId) {
        return parents.containsKey(Long.toString(snapshotId, RADIX));
    }

    /** Returns the parent of a recorded snapshot, and forgets it, so that a damaged record cannot lead in a circle. */
    public @Nullable Long takeParentOf(long snapshotId) {
        String parent = parents.remove(Long.toString(snapshotId, RADIX));
        return parent == null || parent.isEmpty() ? null : new BigInteger(parent, RADIX).longValue();
    }
}
