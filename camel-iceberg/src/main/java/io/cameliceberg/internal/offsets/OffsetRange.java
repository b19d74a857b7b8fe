package io.cameliceberg.internal.offsets;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The offsets of one lease from {@code first} to before {@code after}. */
public record OffsetRange(PartitionTracker lease, long first, long after) {
    /** For each lease, the least range that covers those of the records that have not been given up. */
    public static List<OffsetRange> of(List<SourceRecord> records) {
        if (records.size() <= 1) {
            return records.isEmpty() || records.get(0).isGivenUp() ? List.of() : List.of(of(records.get(0)));
        }
        Map<PartitionTracker, OffsetRange> ranges = new LinkedHashMap<>();
        for (SourceRecord record : records) {
            if (!record.isGivenUp()) {
                ranges.merge(record.lease(), of(record), OffsetRange::cover);
            }
        }
        return List.copyOf(ranges.values());
    }

    private static OffsetRange of(SourceRecord record) {
        return new OffsetRange(record.lease(), record.offset(), record.offset() + 1);
    }

    private OffsetRange cover(OffsetRange other) {
        return new OffsetRange(lease, Math.min(first, other.first), Math.max(after, other.after));
    }
}
