package io.cameliceberg.internal.offsets;

import static org.apache.iceberg.SnapshotRef.MAIN_BRANCH;

import io.cameliceberg.internal.commit.OffsetUpdate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * The records of one Kafka partition that a rollback has taken out of the main branch.
 *
 * <p>A table property holds only the latest offset. Where the undone records start is told by the copy that a tag has kept,
 * else by the snapshots' summaries. Those name a topic and no group, and they expire.
 *
 * @param topic null if no snapshot that names it is left
 * @param from the first offset that the table lacks; null if nothing shows it any more
 * @param to the offset after the last undone record
 */
public record UndoneOffsets(
        StoredOffset.Key key,
        @Nullable String topic,
        @Nullable Long from,
        long to) {
    /** One entry of {@link OffsetUpdate#SUMMARY}. */
    public record Range(String topic, int partition, long first, long last) {
        private static final Pattern TEXT = Pattern.compile("([^,]+)-(\\d{1,9})=(\\d{1,18})\\.\\.(\\d{1,18})");

        /** The Kafka records that the snapshot added. */
        public static List<Range> of(@Nullable Snapshot snapshot) {
            Map<String, String> summary = snapshot == null ? null : snapshot.summary();
            return TEXT.matcher(summary == null ? "" : summary.getOrDefault(OffsetUpdate.SUMMARY, ""))
                    .results()
                    .map(entry -> new Range(
                            entry.group(1),
                            Integer.parseInt(entry.group(2)),
                            Long.parseLong(entry.group(3)),
                            Long.parseLong(entry.group(4))))
                    .toList();
        }
    }

    /** An offset that main has stored, with the snapshot that stored it unless that has expired. */
    private record Stored(
            StoredOffset.Key key,
            StoredOffset offset,
            @Nullable Snapshot snapshot) {}

    /** @param target the snapshot that main was rolled back to */
    public static List<UndoneOffsets> in(String tableName, TableMetadata table, long target) {
        List<Stored> all = stored(tableName, table);
        Map<String, String> topics = topicNames(all);
        Set<Long> kept = new HashSet<>(SnapshotUtil.ancestorIds(table.snapshot(target), table::snapshot));
        List<UndoneOffsets> undone = new ArrayList<>();
        for (Stored stored : all) {
            if (!stored.offset.isRolledBack()) {
                continue;
            }
            String topic = topics.get(stored.key.topicId());
            Long from = keptByTag(tableName, table, target, stored.key);
            if (from == null && topic != null && !hasOtherGroup(all, stored.key)) {
                from = fromSummaries(table, target, kept, stored, topic);
            }
            // An offset under a former sinkId may stem from an earlier rollback, whose records have landed again.
            if (from == null || from < stored.offset.next()) {
                undone.add(new UndoneOffsets(stored.key, topic, from, stored.offset.next()));
            }
        }
        return undone;
    }

    private static List<Stored> stored(String tableName, TableMetadata table) {
        List<Stored> all = new ArrayList<>();
        StoredProgress.under(table, StoredOffset.OFFSET, MAIN_BRANCH).forEach((name, value) -> {
            StoredOffset.Key key = StoredOffset.Key.parse(name);
            Matcher stamp = StoredProgress.OFFSET_STAMP.matcher(value);
            if (key != null && stamp.matches()) {
                StoredOffset offset = StoredOffset.read(tableName, table, MAIN_BRANCH, key);
                all.add(new Stored(key, offset, table.snapshot(StoredProgress.snapshotId(stamp))));
            }
        });
        return all;
    }

    /** By their ids. The snapshot that stored an offset lists its topic with that partition and that last record. */
    private static Map<String, String> topicNames(List<Stored> all) {
        Map<String, String> names = new HashMap<>();
        for (Stored stored : all) {
            List<String> matches = Range.of(stored.snapshot).stream()
                    .filter(range ->
                            range.partition == stored.key.partition() && range.last + 1 == stored.offset.next())
                    .map(Range::topic)
                    .distinct()
                    .toList();
            if (matches.size() == 1) {
                names.put(stored.key.topicId(), matches.get(0));
            }
        }
        return names;
    }

    private static boolean hasOtherGroup(List<Stored> all, StoredOffset.Key key) {
        return all.stream()
                .anyMatch(other -> other.offset.isRolledBack()
                        && other.key.topicId().equals(key.topicId())
                        && other.key.partition() == key.partition()
                        && !other.key.group().equals(key.group()));
    }

    private static @Nullable Long keptByTag(String tableName, TableMetadata table, long target, StoredOffset.Key key) {
        return table.refs().entrySet().stream()
                .filter(ref -> ref.getValue().isTag() && ref.getValue().snapshotId() == target)
                .map(tag ->
                        StoredOffset.read(tableName, table, tag.getKey(), key).next())
                .filter(next -> next != StoredOffset.NONE)
                .findAny()
                .orElse(null);
    }

    /** The later of where the kept records end and where the undone ones start. Either alone will do. */
    private static @Nullable Long fromSummaries(
            TableMetadata table, long target, Set<Long> kept, Stored stored, String topic) {
        Predicate<Range> isOurs = range -> range.topic.equals(topic) && range.partition == stored.key.partition();
        long keptEnd = -1;
        for (Snapshot snapshot = table.snapshot(target); snapshot != null && keptEnd < 0; ) {
            keptEnd = Range.of(snapshot).stream()
                    .filter(isOurs)
                    .mapToLong(range -> range.last + 1)
                    .max()
                    .orElse(-1);
            snapshot = parent(table, snapshot);
        }
        long undoneStart = -1;
        Snapshot snapshot = stored.snapshot;
        for (; snapshot != null && !kept.contains(snapshot.snapshotId()); snapshot = parent(table, snapshot)) {
            undoneStart = Range.of(snapshot).stream()
                    .filter(isOurs)
                    .mapToLong(Range::first)
                    .min()
                    .orElse(undoneStart);
        }
        // A walk that has not reached a kept snapshot has missed some undone ones.
        long from = Math.max(keptEnd, snapshot == null ? -1 : undoneStart);
        return from < 0 ? null : from;
    }

    private static @Nullable Snapshot parent(TableMetadata table, Snapshot snapshot) {
        return snapshot.parentId() == null ? null : table.snapshot(snapshot.parentId());
    }
}
