package io.cameliceberg.internal.operation.upsert;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which row is left for each key of a slice. It is first told the stored rows of those keys, and then applies
 * the changes in their order. It does no I/O.
 */
final class ChangeResolver {
    /** A key in a form that stays valid across slices: its field ids and its hash. */
    record Key(List<Integer> columns, long first, int second) {}

    private static final class State {
        /** More than one if the table has duplicates, all of which a change replaces. */
        final List<RowVersion.Stored> stored = new ArrayList<>(0);

        /** Kept after a delete, because the next change may move the row to another key. */
        @Nullable
        RowVersion version;

        @Nullable
        Object order;

        /** The values of {@link KeyColumns#sourceKeyIds} in its row. Empty if they are not known. */
        List<@Nullable Object> sourceKey = List.of();

        boolean exists;
        boolean changed;

        @Nullable
        RowVersion current() {
            return exists ? version : null;
        }
    }

    /** A file that is not yet committed has no sequence number. */
    private static final Comparator<RowVersion.Stored> WRITE_ORDER = Comparator.comparing((RowVersion.Stored row) ->
                    Objects.requireNonNullElse(row.file().task.file().dataSequenceNumber(), Long.MAX_VALUE))
            .thenComparingInt(RowVersion.Stored::position);

    private final ChangeSlice slice;

    /** The state of each key, at the index of its first change. */
    private final @Nullable State[] states;

    private final RowMerger merger;
    private @Nullable RowVersion lastDeleted;

    /** The latest {@code UPDATE_BEFORE} that has found its row. One may have ended the slice before. */
    private int removal = -1;

    ChangeResolver(ChangeSlice slice, RowMerger merger) {
        this.merger = merger;
        this.slice = slice;
        this.states = new State[slice.count()];
    }

    private State state(int key) {
        State state = states[key];
        if (state == null) {
            state = new State();
            states[key] = state;
        }
        return state;
    }

    /**
     * Of several rows with one key, the one with the greatest order counts, and among equals the one written last.
     *
     * @param order the row's {@code orderField}; null if it has none, or if no change of the slice needs it
     */
    void addStoredRow(int key, RowVersion.Stored row, @Nullable Object order, List<@Nullable Object> sourceKey) {
        State state = state(key);
        state.sourceKey = state.stored.isEmpty() ? sourceKey : List.of();
        state.stored.add(row);
        state.exists = true;
        if (!(state.version instanceof RowVersion.Stored other) || isNewer(row, order, other, state.order)) {
            state.version = row;
            state.order = order;
        }
    }

    private static boolean isNewer(
            RowVersion.Stored row, @Nullable Object order, RowVersion.Stored other, @Nullable Object otherOrder) {
        int byOrder = order == null || otherOrder == null
                ? Boolean.compare(order != null, otherOrder != null)
                : OrderValues.compare(order, otherOrder);
        return byOrder != 0 ? byOrder > 0 : WRITE_ORDER.compare(row, other) > 0;
    }

    /** Whether a change needs values from the row of its old key, and the table has no live row with that key. */
    boolean lacksRowToRead() {
        for (int change : slice.changes.partial.keySet()) {
            if (change > 0
                    && slice.changes.kind(change - 1) == ChangeBuffer.KEY_TO_READ
                    && !state(slice.keys.keyOf(change - 1)).exists) {
                return true;
            }
        }
        return false;
    }

    /** Offers the row that the last change before this slice deleted. */
    void noteDeleted(int key, RowVersion.Stored row) {
        State state = state(key);
        if (!state.exists) {
            state.version = row;
        }
    }

    /** The row that the slice's last change deleted, if that is a delete. */
    @Nullable
    RowVersion lastDeleted() {
        return lastDeleted;
    }

    /** @param deleted the {@code orderField} of the deletes in earlier slices, which left no row that could hold it */
    void apply(Map<Key, Object> deleted, TakenKeys taken) {
        RowVersion moved = null;
        for (int change = 0, row = 0; change < slice.count(); change++) {
            int key = slice.keys.keyOf(change);
            State state = state(key);
            if (key == change && !state.exists && !deleted.isEmpty()) {
                state.order = deleted.get(name(key));
            }
            byte kind = slice.changes.kind(change);
            if (kind == ChangeBuffer.PUT) {
                PartialRow partial = partial(change);
                boolean takesKey = state.exists && partial != null && !partial.needsValues() && followsRemoval(change);
                if (put(state, change, row++, moved != null ? moved : state.current()) && takesKey) {
                    taken.take(name(key), Objects.requireNonNull(partial));
                }
                moved = null;
            } else if (isOfOtherRow(state, change) || (!taken.isEmpty() && taken.giveUp(name(key)))) {
                // The row that is to be deleted has been replaced already.
                removal = change;
            } else if (kind == ChangeBuffer.DELETE) {
                lastDeleted = change == slice.count() - 1 ? state.current() : null;
                delete(state, change);
            } else if (kind == ChangeBuffer.UPDATE_BEFORE) {
                removal = state.exists ? change : removal;
                state.order = delete(state, change) ? null : state.order;
            } else if (!isLeftOut(change + 1)
                    && (kind == ChangeBuffer.KEY_TO_READ || key != slice.keys.keyOf(change + 1))) {
                moved = state.version;
                if (kind == ChangeBuffer.OLD_KEY) {
                    delete(state, change);
                }
            }
        }
    }

    /** False for an update that comes a second time, and so finds its own new row. */
    private boolean followsRemoval(int change) {
        return removal == change - 1;
    }

    /** Whether the key of a delete now belongs to another row of the source. */
    private boolean isOfOtherRow(State state, int change) {
        return state.exists
                && !state.sourceKey.isEmpty()
                && state.sourceKey.stream().noneMatch(StoredKeyReader::isNull)
                && !state.sourceKey.equals(slice.sourceKey(change));
    }

    /** Returns false if the change is older than the row, or is left out. */
    private boolean put(State state, int change, int row, @Nullable RowVersion earlier) {
        Object order = slice.order(change);
        if ((order != null && isOlder(order, state)) || isLeftOut(change)) {
            return false;
        }
        PartialRow partial = partial(change);
        Merge merge = slice.changes.merge(change);
        boolean isWhole = (partial == null || !partial.needsValues())
                && (merge == null
                        || !(earlier == null ? merge.absent().lacksRequired() : merger.keepsValues(merge.absent())));
        state.version = isWhole ? new RowVersion.Whole(row) : new RowVersion.Patched(earlier, row, partial, merge);
        state.order = order;
        state.sourceKey = slice.sourceKey(change);
        state.exists = true;
        state.changed = true;
        return true;
    }

    private @Nullable PartialRow partial(int change) {
        return slice.changes.partial.isEmpty() ? null : slice.changes.partial.get(change);
    }

    private boolean isLeftOut(int change) {
        PartialRow partial = partial(change);
        Rejectable rejectable = partial != null ? partial : slice.changes.merge(change);
        return rejectable != null && rejectable.isLeftOut();
    }

    /** Returns false if the change is older than the row. */
    private boolean delete(State state, int change) {
        Object order = slice.order(change);
        if (order != null && isOlder(order, state)) {
            return false;
        }
        boolean keepsRow = slice.keyColumns.hasSoftDelete();
        if (keepsRow) {
            state.version = new RowVersion.SoftDeleted(state.exists ? state.version : null, change);
        }
        state.order = order == null && keepsRow ? state.order : order;
        state.exists = keepsRow;
        state.changed = true;
        return true;
    }

    private static boolean isOlder(Object order, State than) {
        return than.order != null && OrderValues.compare(order, than.order) < 0;
    }

    private Key name(int key) {
        return new Key(slice.keyColumns.keyIds, slice.hashes.first[key], slice.hashes.second(key));
    }

    /** The stored rows that must be deleted. */
    Stream<RowVersion.Stored> replaced() {
        return changed().flatMap(state -> state.stored.stream());
    }

    /** The rows to write. */
    List<RowVersion> winners() {
        return changed()
                .filter(state -> state.exists)
                .map(state -> Objects.requireNonNull(state.version))
                .toList();
    }

    void rememberDeletes(Map<Key, Object> deleted) {
        for (int key = 0; key < states.length && slice.keyColumns.orderId != null; key++) {
            State state = states[key];
            if (state != null && !state.exists && state.order != null) {
                deleted.put(name(key), state.order);
            } else if (state != null) {
                deleted.remove(name(key));
            }
        }
    }

    private Stream<State> changed() {
        return Arrays.stream(states).filter(state -> state != null && state.changed);
    }

    /** A version of the row of one key: a whole row, or an earlier version with a change on top. */
    sealed interface RowVersion {
        /** A row in a file of the table, or in one that an earlier slice wrote. */
        record Stored(LiveFiles.File file, int position) implements RowVersion {}

        /** A whole row in the slice's block. */
        record Whole(int row) implements RowVersion {}

        /**
         * A row in the slice's block that takes the fields which it left out from the earlier version, if there is one.
         * It is Debezium's partial row, a merge, or both.
         */
        record Patched(
                @Nullable RowVersion earlier,
                int row,
                @Nullable PartialRow partial,
                @Nullable Merge merge) implements RowVersion {}

        /** A soft delete. With no earlier version, the row holds only the key and the {@code orderField}. */
        record SoftDeleted(@Nullable RowVersion earlier, int change) implements RowVersion {}

        /** The versions that lead to this one, oldest first. */
        default List<RowVersion> history() {
            Deque<RowVersion> history = new ArrayDeque<>(2);
            for (RowVersion step = this; step != null; ) {
                history.addFirst(step);
                step = step instanceof Patched patched
                        ? patched.earlier()
                        : step instanceof SoftDeleted marked ? marked.earlier() : null;
            }
            return List.copyOf(history);
        }
    }
}
