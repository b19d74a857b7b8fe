package io.cameliceberg.internal.parquet;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What an endpoint decides about its files.
 *
 * @param compression null for the table's, else zstd
 * @param targetFileSize null for the table's, else 512 MiB
 * @param spillDirectory made on first need
 */
public record WriteOptions(
        @Nullable Compression compression, @Nullable Long targetFileSize, Path spillDirectory) {}
