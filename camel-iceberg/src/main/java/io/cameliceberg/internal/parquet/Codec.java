package io.cameliceberg.internal.parquet;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.zip.Deflater;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/** A compression and its level, which only gzip and zstd have. */
record Codec(Compression compression, int level) {
    private static final int DEFAULT_ZSTD_LEVEL = 3;
    private static final int MAX_ZSTD_LEVEL = 22;
    private static final int MIN_ZSTD_LEVEL = -(1 << 17);

    /** Iceberg hands a gzip level to Hadoop, which takes these names. */
    private static final List<String> GZIP_LEVEL_NAMES = List.of(
            "DEFAULT_COMPRESSION",
            "NO_COMPRESSION",
            "BEST_SPEED",
            "TWO",
            "THREE",
            "FOUR",
            "FIVE",
            "SIX",
            "SEVEN",
            "EIGHT",
            "BEST_COMPRESSION");

    static Codec of(ParquetProperty properties, @Nullable Compression chosen) {
        Compression tables = named(properties.text(TableProperties.PARQUET_COMPRESSION));
        Compression compression = chosen != null ? chosen : tables;
        if (compression == null) {
            throw properties.invalid(
                    TableProperties.PARQUET_COMPRESSION,
                    "uncompressed, snappy, gzip, lz4 or zstd. Set compression to one of them");
        }
        // The table's level is on the scale of the table's codec, and means nothing for another.
        ParquetProperty levels = compression == tables ? properties : new ParquetProperty(properties.table(), Map.of());
        return new Codec(compression, level(compression, levels));
    }

    private static @Nullable Compression named(@Nullable String name) {
        return switch (name == null ? "zstd" : name.toLowerCase(Locale.ROOT)) {
            case "uncompressed" -> Compression.UNCOMPRESSED;
            case "snappy" -> Compression.SNAPPY;
            case "gzip" -> Compression.GZIP;
            case "lz4", "lz4_raw" -> Compression.LZ4;
            case "zstd" -> Compression.ZSTD;
            default -> null;
        };
    }

    private static int level(Compression compression, ParquetProperty properties) {
        String key = TableProperties.PARQUET_COMPRESSION_LEVEL;
        return switch (compression) {
            case ZSTD -> (int) properties.number(key, DEFAULT_ZSTD_LEVEL, MIN_ZSTD_LEVEL, MAX_ZSTD_LEVEL);
            case GZIP -> {
                int least = Deflater.DEFAULT_COMPRESSION;
                int named = GZIP_LEVEL_NAMES.indexOf(String.valueOf(properties.text(key)));
                yield named >= 0
                        ? least + named
                        : (int) properties.number(key, least, least, Deflater.BEST_COMPRESSION);
            }
            case UNCOMPRESSED, SNAPPY, LZ4 -> 0;
        };
    }
}
