package io.cameliceberg.internal.parquet;

/** The codecs that pages can be compressed with. */
public enum Compression {
    UNCOMPRESSED,
    SNAPPY,
    GZIP,
    LZ4,
    ZSTD
}
