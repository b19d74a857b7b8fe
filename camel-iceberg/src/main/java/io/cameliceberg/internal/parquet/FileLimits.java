package io.cameliceberg.internal.parquet;

import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/** Where a file, a row group, a page and a dictionary end. */
record FileLimits(long fileBytes, int rowGroupBytes, int pageBytes, int pageRows, int dictionaryBytes) {
    /** Keeps a page, with its last row, well inside an array. */
    private static final int MAX_PAGE_BYTES = 256 << 20;

    static FileLimits of(ParquetProperty properties, @Nullable Long targetFileSize) {
        int pageBytes = properties.size(
                TableProperties.PARQUET_PAGE_SIZE_BYTES, TableProperties.PARQUET_PAGE_SIZE_BYTES_DEFAULT);
        int dictionaryBytes = properties.size(
                TableProperties.PARQUET_DICT_SIZE_BYTES, TableProperties.PARQUET_DICT_SIZE_BYTES_DEFAULT);
        return new FileLimits(
                targetFileSize != null
                        ? targetFileSize
                        : properties.number(
                                TableProperties.WRITE_TARGET_FILE_SIZE_BYTES,
                                TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT,
                                1,
                                Long.MAX_VALUE),
                properties.size(
                        TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
                        TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES_DEFAULT),
                Math.min(pageBytes, MAX_PAGE_BYTES),
                properties.size(TableProperties.PARQUET_PAGE_ROW_LIMIT, TableProperties.PARQUET_PAGE_ROW_LIMIT_DEFAULT),
                Math.min(dictionaryBytes, MAX_PAGE_BYTES));
    }
}
