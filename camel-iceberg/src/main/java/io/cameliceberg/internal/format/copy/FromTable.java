package io.cameliceberg.internal.format.copy;

import org.jspecify.annotations.Nullable;

/** A row or a stream of rows that was read from a table, and so knows its schema in whatever exchange it is written. */
public interface FromTable {
    /** Null for a struct or a map inside a row. */
    @Nullable
    SourceTable source();
}
