package io.cameliceberg.internal.offsets;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The records of one tracker from the offset {@code first} to before {@code end}. */
public record OffsetRange(PartitionTracker tracker, long first, long end) {
    /** For each tracker, the smallest range that covers its records, apart from those that have been given up. */
    public static List<OffsetRange> of(List<SourceRecord> records) {
        if (records.size() <= 1) {
            return records.isEmpty() || records.get(0).isGivenUp() ? List.of() : List.of(of(records.get(0)));
        }
        Map<PartitionTracker, OffsetRange> ranges = new LinkedHashMap<>();
        for (SourceRecord record : records) {
            if (!record.isGivenUp()) {
                ranges.merge(record.tracker(), of(record), OffsetRange::span);
            }
        }
        return List.copyOf(ranges.values());
    }

    private static OffsetRange of(SourceRecord record) {
        return new OffsetRange(record.tracker(), record.offset(), record.offset() + 1);
    }

    OffsetRange span(OffsetRange other) {
        return new OffsetRange(tracker, Math.min(first, other.first), Math.max(end, other.end));
    }
}
