package io.cameliceberg.internal.parquet;

import java.util.function.Supplier;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.values.bloomfilter.AdaptiveBlockSplitBloomFilter;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * One column of a file, and what the table asks for it.
 *
 * @param field the Iceberg field; for both halves of a variant, the variant
 */
record Leaf(
        ColumnDescriptor descriptor,
        Types.NestedField field,
        boolean dictionary,
        boolean statistics,
        @Nullable Supplier<BloomFilter> bloomFilter) {

    static Leaf of(ColumnDescriptor descriptor, Types.NestedField field, String name, ParquetProperty properties) {
        PrimitiveTypeName physical = descriptor.getPrimitiveType().getPrimitiveTypeName();
        // Parquet's own writer gives these no dictionary in V1 pages, so readers are little tried on one.
        boolean dictionary = physical != PrimitiveTypeName.BOOLEAN
                && physical != PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY
                && properties.flag(
                        TableProperties.PARQUET_DICT_ENCODING_ENABLED_COLUMN_PREFIX + name,
                        properties.flag("parquet.enable.dictionary", true));
        boolean bloom = physical != PrimitiveTypeName.BOOLEAN
                && properties.flag(TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX + name, false);
        return new Leaf(
                descriptor,
                field,
                dictionary,
                properties.flag(TableProperties.PARQUET_COLUMN_STATS_ENABLED_PREFIX + name, true),
                bloom ? bloomFilter(descriptor, name, properties) : null);
    }

    private static Supplier<BloomFilter> bloomFilter(
            ColumnDescriptor descriptor, String name, ParquetProperty properties) {
        int maxBytes = properties.size(
                TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES, TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES_DEFAULT);
        double falsePositives = properties.probability(
                TableProperties.PARQUET_BLOOM_FILTER_COLUMN_FPP_PREFIX + name,
                TableProperties.PARQUET_BLOOM_FILTER_COLUMN_FPP_DEFAULT);
        long distinct =
                properties.number(TableProperties.PARQUET_BLOOM_FILTER_COLUMN_NDV_PREFIX + name, 0, 0, Long.MAX_VALUE);
        if (distinct == 0 && properties.flag(TableProperties.PARQUET_BLOOM_FILTER_ADAPTIVE_ENABLED, false)) {
            return () -> new AdaptiveBlockSplitBloomFilter(
                    maxBytes, ParquetProperties.DEFAULT_BLOOM_FILTER_CANDIDATES_NUMBER, falsePositives, descriptor);
        }
        int bytes =
                distinct == 0 ? maxBytes : BlockSplitBloomFilter.optimalNumOfBits(distinct, falsePositives) / Byte.SIZE;
        return () -> new BlockSplitBloomFilter(bytes, maxBytes);
    }

    PrimitiveTypeName physicalType() {
        return descriptor.getPrimitiveType().getPrimitiveTypeName();
    }
}
