package io.cameliceberg.internal.offsets;

import io.cameliceberg.internal.offsets.PartitionHistory.Cause;
import io.cameliceberg.internal.offsets.PartitionHistory.Gap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Compares the gaps that a consumer has met with the tables of its route, without waiting for a record after them.
 *
 * @param isComplete false if the route may write elsewhere too, so that a gap which these tables accept must stay open
 */
public record GapCheck(List<Writer> writers, boolean isComplete) {
    /** For a route whose tables only its records show. */
    public static final GapCheck NONE = new GapCheck(List.of(), false);

    /** Asks the catalog for each existing table of an endpoint. */
    @FunctionalInterface
    public interface Tables {
        void forEach(BiConsumer<TableIdentifier, TableMetadata> action);
    }

    /**
     * An endpoint of the route.
     *
     * @param name its table or, if it is routed, its pattern
     * @param sinkId null if it stores no offsets
     */
    public record Writer(
            String name,
            boolean isRouted,
            String branch,
            OffsetRules rules,
            @Nullable String sinkId,
            Tables tables) {
        private boolean storesInManyTables() {
            return sinkId != null && isRouted;
        }

        /** For each tracker, the highest offset among the tables. */
        private Map<PartitionTracker, Long> readOffsets(Set<PartitionTracker> trackers) {
            Map<PartitionTracker, Long> highest = new HashMap<>();
            if (sinkId != null) {
                tables.forEach((id, table) -> trackers.forEach(tracker -> {
                    long offset = StoredOffset.read(id.toString(), table, branch, StoredOffset.Key.of(sinkId, tracker))
                            .validBefore(tracker.history().generation(), rules);
                    highest.merge(tracker, offset, Math::max);
                }));
            }
            return highest;
        }
    }

    /**
     * For each tracker it accepts the open gap, rewinds, stops the route, or leaves the gap to the next record. It asks
     * catalogs, and throws what they do.
     *
     * @param logStarts trackers of one consumer, each with the first offset that its log still has
     */
    public void check(Map<PartitionTracker, Long> logStarts) {
        // Every new group has a gap, which is not worth loading all the tables of a pattern.
        boolean checksNewGroup = isComplete && writers.stream().noneMatch(Writer::storesInManyTables);
        Map<PartitionTracker, Gap> gaps = new LinkedHashMap<>();
        for (PartitionTracker tracker : logStarts.keySet()) {
            Gap gap = tracker.history().openGap();
            if (gap != null && (checksNewGroup || gap.cause() != Cause.NEW_GROUP)) {
                gaps.put(tracker, gap);
            }
        }
        if (gaps.isEmpty() || writers.isEmpty()) {
            return;
        }
        List<Map<PartitionTracker, Long>> stored = writers.stream()
                .map(writer -> writer.readOffsets(gaps.keySet()))
                .toList();
        gaps.forEach((tracker, gap) -> {
            List<Long> offsets = stored.stream()
                    .map(ofWriter -> ofWriter.getOrDefault(tracker, StoredOffset.NONE))
                    .toList();
            if (gap.cause() == Cause.NEW_GROUP) {
                new DataLoss(tracker, writers.get(0).name(), writers.get(0).rules())
                        .checkGap(offsetOfExpiredGroup(offsets, logStarts.getOrDefault(tracker, 0L)));
            } else {
                check(tracker, gap, offsets);
            }
        });
    }

    /** @param stored for each writer */
    private void check(PartitionTracker tracker, Gap gap, List<Long> stored) {
        boolean isDecided = isComplete;
        for (int i = 0; i < writers.size(); i++) {
            Writer writer = writers.get(i);
            boolean isLost = new DataLoss(tracker, writer.name(), writer.rules()).reportIfLost(gap, stored.get(i));
            // One table of a pattern may have got past the gap while another has not.
            isDecided &= isLost || !writer.storesInManyTables();
        }
        if (isDecided) {
            tracker.history().setGapAccepted(gap, true);
        }
    }

    /**
     * A group whose offsets have expired goes on at the table that is furthest behind, as far as Kafka still has that
     * offset. That table may just be rarely written, so only the one furthest ahead shows that records were lost.
     */
    private static long offsetOfExpiredGroup(List<Long> stored, long logStart) {
        LongSummaryStatistics offsets = stored.stream()
                .mapToLong(Long::longValue)
                .filter(offset -> offset != StoredOffset.NONE)
                .summaryStatistics();
        return offsets.getCount() == 0
                ? StoredOffset.NONE
                : Math.min(offsets.getMax(), Math.max(offsets.getMin(), logStart));
    }
}
