package io.cameliceberg.internal.commit;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What became of the appends of one commit to one table.
 *
 * @param snapshotId null if every append was left out
 * @param duplicates the indexes of the appends whose idempotency key had landed before, or came earlier in the list
 * @param fenced the indexes of the appends that expected other offsets than the table holds
 */
public record AppendResult(@Nullable Long snapshotId, Set<Integer> duplicates, Set<Integer> fenced) {
    public AppendResult {
        duplicates = Set.copyOf(duplicates);
        fenced = Set.copyOf(fenced);
    }
}
