package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.Column;
import org.apache.iceberg.FieldMetrics;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.jspecify.annotations.Nullable;

/** What depends on a column's type: the plain encoding, the bounds and the hashes. One serves a column of one file. */
sealed interface ValueEncoder permits NumberEncoder, BytesEncoder {
    static ValueEncoder of(Leaf leaf) {
        return switch (leaf.physicalType()) {
            case BINARY, FIXED_LEN_BYTE_ARRAY -> new BytesEncoder(leaf);
            default -> new NumberEncoder(leaf);
        };
    }

    ValueDictionary newDictionary();

    long plainBytes(Column page);

    /** Equal for equal values, and as good as random in its high half. */
    long hash(Column page, int valueIndex);

    void writePlain(Column page, ByteSink out);

    /**
     * Gives the statistics the page's bounds, and counts the page towards {@link #fileMetrics}.
     *
     * @param ids the values' ids, if they are in a dictionary, which has {@code idCount} of them
     */
    void measure(Column page, int @Nullable [] ids, int idCount, Statistics<?> statistics);

    void addTo(BloomFilter filter, Column page);

    /** The metrics of all pages so far, for the types whose metrics Iceberg does not take from the footer. */
    @Nullable
    FieldMetrics<?> fileMetrics();
}
