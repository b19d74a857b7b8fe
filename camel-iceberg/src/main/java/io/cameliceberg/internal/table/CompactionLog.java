package io.cameliceberg.internal.table;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * The latest compactions of a table whose catalog shows only its latest snapshot, as Nessie's REST endpoint does.
 *
 * <p>A compaction mixes rows that a tail has emitted with those that it has not, so the tail needs the snapshot before
 * it. The catalog hides that snapshot, but keeps its files. So the table property
 * {@code camel-iceberg.compacted.v1.<branch>.<sequence number>} holds a JSON array of the two snapshots, the earlier one
 * first, in Iceberg's own spelling. Tables outlive releases, so a change of format needs a new version.
 */
public final class CompactionLog {
    private static final String PREFIX = "camel-iceberg.compacted.v1.";

    /** About 1.5 KB each, which every commit writes again. */
    private static final int MAX_ENTRIES = 16;

    private CompactionLog() {}

    /** Adds an entry to a change whose latest snapshot is a compaction, if the catalog hides history. */
    public static TableMetadata record(TableMetadata change, String branch) {
        Snapshot snapshot = SnapshotUtil.latestSnapshot(change, branch);
        Snapshot parent = snapshot.parentId() == null ? null : change.snapshot(snapshot.parentId());
        // Only the first snapshot of all truly has no parent.
        if (parent == null
                || parent.parentId() != null
                || parent.sequenceNumber() <= 1
                || !snapshot.summary().containsKey(SnapshotSummary.DELETED_FILES_PROP)) {
            return change;
        }
        NavigableMap<Long, String> earlier = properties(change, branch);
        String entry = "[" + SnapshotParser.toJson(parent, false) + "," + SnapshotParser.toJson(snapshot, false) + "]";
        return TableMetadata.buildFrom(change)
                .removeProperties(earlier.descendingMap().values().stream()
                        .skip(MAX_ENTRIES - 1)
                        .collect(Collectors.toSet()))
                .setProperties(Map.of(prefix(branch) + snapshot.sequenceNumber(), entry))
                .build();
    }

    /**
     * The table with the branch at its first compaction after this sequence number, and with no other snapshot than that
     * and its parent. Null if no such compaction is logged.
     */
    public static @Nullable TableMetadata atFirstAfter(TableMetadata table, String branch, long sequenceNumber) {
        Map.Entry<Long, String> first = properties(table, branch).higherEntry(sequenceNumber);
        if (first == null) {
            return null;
        }
        ArrayNode snapshots = (ArrayNode) read(table.properties().get(first.getValue()));
        // By way of JSON, since Iceberg's builder takes no snapshot that is older than the table's latest.
        ObjectNode json = (ObjectNode) read(TableMetadataParser.toJson(table));
        json.remove(List.of("current-snapshot-id", "snapshot-log", "statistics", "partition-statistics"));
        json.set("snapshots", snapshots);
        JsonNode head = snapshots.get(1).get("snapshot-id");
        json.putObject("refs").putObject(branch).put("type", "branch").set("snapshot-id", head);
        if (branch.equals(SnapshotRef.MAIN_BRANCH)) {
            json.set("current-snapshot-id", head);
        }
        return TableMetadataParser.fromJson(table.metadataFileLocation(), json);
    }

    private static JsonNode read(@Nullable String json) {
        return JsonUtil.parse(json, node -> node);
    }

    /** The names of the branch's entries, by their sequence numbers. */
    private static NavigableMap<Long, String> properties(TableMetadata table, String branch) {
        String prefix = prefix(branch);
        NavigableMap<Long, String> names = new TreeMap<>();
        for (String name : table.properties().keySet()) {
            if (name.startsWith(prefix) && name.substring(prefix.length()).matches("\\d{1,18}")) {
                names.put(Long.valueOf(name.substring(prefix.length())), name);
            }
        }
        return names;
    }

    private static String prefix(String branch) {
        return PREFIX + URLEncoder.encode(branch, StandardCharsets.UTF_8).replace(".", "%2E") + ".";
    }
}
