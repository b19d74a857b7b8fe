package io.cameliceberg.internal.operation.upsert;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How the row of a key comes about: from a whole row, and the changes since that keep a part of it. */
sealed interface RowVersion {
    /** In a file: the table's, or one that an earlier round wrote. */
    record Stored(LiveFiles.File file, int position) implements RowVersion {}

    /** In the round's block of rows. */
    record Sent(int row) implements RowVersion {}

    /** A row of the block, with the fields that it left out from the earlier version, if there is one. */
    record Patched(@Nullable RowVersion earlier, int row, PartialRow partial) implements RowVersion {}

    /** Marked as deleted by that change. With no earlier version, it holds only the key and the order. */
    record Marked(@Nullable RowVersion earlier, int change) implements RowVersion {}

    /** The versions that lead to this one, from the first. */
    default List<RowVersion> history() {
        Deque<RowVersion> history = new ArrayDeque<>(2);
        for (RowVersion step = this; step != null; ) {
            history.addFirst(step);
            step = step instanceof Patched patched
                    ? patched.earlier()
                    : step instanceof Marked marked ? marked.earlier() : null;
        }
        return List.copyOf(history);
    }
}
