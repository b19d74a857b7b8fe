package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.offsets.OffsetRules;
import io.cameliceberg.internal.operation.overwrite.OverwriteRules;
import io.cameliceberg.internal.operation.upsert.ChangeRules;
import org.jspecify.annotations.Nullable;

/**
 * What an endpoint's rows do to the stored ones. With neither kind of rules, they are appended.
 *
 * @param atomic whether the tables of a batch share one transaction
 */
public record WriteMode(
        @Nullable ChangeRules changes, @Nullable OverwriteRules overwrite, boolean atomic, OffsetRules offsets) {
    public static final WriteMode APPEND = new WriteMode(null, null, false, new OffsetRules(false, false));
}
