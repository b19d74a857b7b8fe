package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.IcebergException;
import org.jspecify.annotations.Nullable;

/**
 * A bad row.
 *
 * @param payload the row as it arrived: bytes, text, a Java object or a {@code SpooledRow}
 * @param origin that of its {@link Message}
 */
public record DeadLetter(
        Object payload, String table, @Nullable String field, IcebergException reason, Object origin) {}
