package io.cameliceberg.internal.operation.overwrite;

import io.cameliceberg.internal.scan.RowFilter;
import org.jspecify.annotations.Nullable;

/**
 * The options of an endpoint that overwrites.
 *
 * @param filter null unless only some rows are overwritten
 */
public record OverwriteRules(Kind kind, @Nullable RowFilter filter, boolean caseSensitive, boolean allowsEmpty) {
    public enum Kind {
        ROWS,
        PARTITIONS,
        TABLE
    }
}
