package io.cameliceberg.internal.read;

import org.apache.iceberg.catalog.TableIdentifier;

/**
 * The options of a consumer.
 *
 * @param fromLatest with no stored position, whether to leave out the rows that are there at the start
 * @param skipsChanges whether to pass over overwrites and deletes, rather than fail
 * @param catalog a digest of where the table is
 */
public record TailOptions(
        TableIdentifier table,
        String branch,
        Query query,
        ReadOutput output,
        int maxRows,
        boolean fromLatest,
        boolean skipsChanges,
        String catalog) {}
