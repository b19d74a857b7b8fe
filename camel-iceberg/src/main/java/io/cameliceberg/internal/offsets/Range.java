package io.cameliceberg.internal.offsets;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The offsets of one lease from {@code first} to before {@code after}. */
public record Range(Lease lease, long first, long after) {
    /** For each lease, the least range that covers those of the records that have not been given up. */
    public static List<Range> of(List<SourceRecord> records) {
        if (records.size() <= 1) {
            return records.isEmpty() || records.get(0).isGivenUp() ? List.of() : List.of(of(records.get(0)));
        }
        Map<Lease, Range> ranges = new LinkedHashMap<>();
        for (SourceRecord record : records) {
            if (!record.isGivenUp()) {
                ranges.merge(record.lease(), of(record), Range::cover);
            }
        }
        return List.copyOf(ranges.values());
    }

    private static Range of(SourceRecord record) {
        return new Range(record.lease(), record.offset(), record.offset() + 1);
    }

    private Range cover(Range other) {
        return new Range(lease, Math.min(first, other.first), Math.max(after, other.after));
    }
}
