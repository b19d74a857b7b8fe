package io.cameliceberg.internal.offsets;

import io.cameliceberg.internal.batch.Loan;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.commit.OffsetKey;
import io.cameliceberg.internal.commit.StoredOffset;
import io.cameliceberg.internal.commit.StoredOffsets;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.ingest.TablePattern;
import io.cameliceberg.internal.ingest.WriteSettings;
import io.cameliceberg.internal.offsets.PartitionHistory.Cause;
import io.cameliceberg.internal.offsets.PartitionHistory.Gap;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.internal.table.TableVersion;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Holds the gaps of a consumer against the tables of its route.
 *
 * @param isComplete false if the route may write elsewhere too, so that a gap which these accept must stay open
 */
public record GapCheck(String group, List<Writer> writers, boolean isComplete) implements GapJudge {
    /**
     * An endpoint of the route.
     *
     * @param sinkId null if it stores no offsets
     */
    public record Writer(
            ComponentRuntime sink,
            WriteSettings settings,
            @Nullable String sinkId) {
        private boolean storesInManyTables() {
            return sinkId != null && settings.names().isRouted();
        }

        private DataLoss loss(PartitionTracker lease) {
            TablePattern names = settings.names();
            Object table = names.isRouted() ? names : names.resolve(List.of(), null);
            return new DataLoss(lease, table.toString(), settings.offsets());
        }
    }

    @Override
    public void judge(Map<PartitionTracker, Long> logStarts) {
        // Every new group has a gap, which is not worth loading all the tables of a pattern.
        boolean judgesNewGroup = isComplete && writers.stream().noneMatch(Writer::storesInManyTables);
        Map<PartitionTracker, Gap> gaps = new LinkedHashMap<>();
        for (PartitionTracker lease : logStarts.keySet()) {
            Gap gap = PartitionHistory.of(lease).openGap();
            if (gap != null && (judgesNewGroup || gap.cause() != Cause.NEW_GROUP)) {
                gaps.put(lease, gap);
            }
        }
        if (gaps.isEmpty() || writers.isEmpty()) {
            return;
        }
        List<Map<PartitionTracker, Long>> stored = writers.stream()
                .map(writer -> furthestStored(writer, gaps.keySet()))
                .toList();
        gaps.forEach((lease, gap) -> {
            List<Long> offsets = stored.stream()
                    .map(ofWriter -> ofWriter.getOrDefault(lease, StoredOffsets.NONE))
                    .toList();
            if (gap.cause() == Cause.NEW_GROUP) {
                writers.get(0).loss(lease).checkGap(standIn(offsets, logStarts.getOrDefault(lease, 0L)));
            } else {
                judge(lease, gap, offsets);
            }
        });
    }

    /** @param stored for each writer */
    private void judge(PartitionTracker lease, Gap gap, List<Long> stored) {
        boolean isSettled = isComplete;
        for (int i = 0; i < writers.size(); i++) {
            Writer writer = writers.get(i);
            boolean isLost = writer.loss(lease).reportIfLost(gap, stored.get(i));
            // One table of a pattern may have got past the gap while another has not.
            isSettled &= isLost || !writer.storesInManyTables();
        }
        if (isSettled) {
            PartitionHistory.of(lease).setGapAccepted(gap, true);
        }
    }

    /**
     * Where a group whose offsets have expired goes on: at the table that is furthest behind. That one may just be
     * rarely written, so only the furthest ahead shows that records were deleted too early.
     */
    private static long standIn(List<Long> stored, long logStart) {
        LongSummaryStatistics offsets = stored.stream()
                .mapToLong(Long::longValue)
                .filter(offset -> offset != StoredOffsets.NONE)
                .summaryStatistics();
        return offsets.getCount() == 0
                ? StoredOffsets.NONE
                : Math.min(offsets.getMax(), Math.max(offsets.getMin(), logStart));
    }

    private Map<PartitionTracker, Long> furthestStored(Writer writer, Set<PartitionTracker> leases) {
        String sinkId = writer.sinkId();
        if (sinkId == null) {
            return Map.of();
        }
        WriteSettings settings = writer.settings();
        return new Deadline(settings.timeout(), settings.names().toString())
                .call(() -> read(writer, sinkId, leases), writer.sink().replies());
    }

    private Map<PartitionTracker, Long> read(Writer writer, String sinkId, Set<PartitionTracker> leases) {
        WriteSettings settings = writer.settings();
        Map<PartitionTracker, Long> furthest = new HashMap<>();
        try (Loan<CatalogClient> catalog = writer.sink().borrow(settings.catalog())) {
            for (TableIdentifier id : settings.names().tablesIn(catalog.get())) {
                try (Loan<TableHandle> table = writer.sink().borrow(settings.catalog(), id)) {
                    TableVersion version = table.get().refresh();
                    if (version == null) {
                        continue;
                    }
                    for (PartitionTracker lease : leases) {
                        OffsetKey key = new OffsetKey(sinkId, group, lease.topicId(), lease.partition());
                        StoredOffset stored = StoredOffsets.read(
                                id.toString(),
                                version.metadata(),
                                settings.commit().branch(),
                                key);
                        long holdsBefore = Cursor.holdsBefore(
                                stored, PartitionHistory.of(lease).generation(), settings.offsets());
                        furthest.merge(lease, holdsBefore, Math::max);
                    }
                }
            }
        }
        return furthest;
    }
}
