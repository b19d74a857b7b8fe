package io.cameliceberg.internal.operation.upsert;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plays the changes of a round, in their order, on the rows that are stored for their keys. No I/O. */
final class ChangeResolver {
    /** A key, as later rounds can tell it. */
    record Key(List<Integer> columns, long first, int second) {}

    private static final class State {
        /** More than one if the table has duplicates, all of which a change replaces. */
        final List<RowVersion.Stored> stored = new ArrayList<>(0);

        /** Outlasts a delete, for a change that moves the row to another key. */
        @Nullable
        RowVersion version;

        @Nullable
        Object order;

        boolean exists;
        boolean changed;

        @Nullable
        RowVersion current() {
            return exists ? version : null;
        }
    }

    private final ChangeSlice round;

    /** At the first change of each key. */
    private final @Nullable State[] states;

    private @Nullable RowVersion lastDeleted;

    ChangeResolver(ChangeSlice round) {
        this.round = round;
        this.states = new State[round.count()];
    }

    private State state(int key) {
        State state = states[key];
        if (state == null) {
            state = new State();
            states[key] = state;
        }
        return state;
    }

    /** @param order null if it has none, or if no change of the round is older */
    void noteStored(int key, RowVersion.Stored row, @Nullable Object order) {
        State state = state(key);
        state.stored.add(row);
        state.exists = true;
        if (state.order == null || (order != null && !isOlder(order, state))) {
            state.version = row;
            state.order = order;
        }
    }

    /** Whether a change is to read the row of a key that has no stored one. */
    boolean lacksRowToRead() {
        for (int change : round.changes.partial.keySet()) {
            if (change > 0
                    && round.changes.kind(change - 1) == ChangeBuffer.KEY_TO_READ
                    && !state(round.keys.keyOf(change - 1)).exists) {
                return true;
            }
        }
        return false;
    }

    /** The row that the change before this round deleted. */
    void noteDeleted(int key, RowVersion.Stored row) {
        State state = state(key);
        if (!state.exists) {
            state.version = row;
        }
    }

    /** The row that the round's last change deletes, if it is a delete. */
    @Nullable
    RowVersion lastDeleted() {
        return lastDeleted;
    }

    /** @param deleted the orders of the deletes in earlier rounds, which left no row to hold them */
    void play(Map<Key, Object> deleted) {
        RowVersion moved = null;
        for (int change = 0, row = 0; change < round.count(); change++) {
            int key = round.keys.keyOf(change);
            State state = state(key);
            if (key == change && !state.exists && !deleted.isEmpty()) {
                state.order = deleted.get(name(key));
            }
            byte kind = round.changes.kind(change);
            if (kind == ChangeBuffer.PUT) {
                put(state, change, row++, moved != null ? moved : state.current());
                moved = null;
            } else if (kind == ChangeBuffer.DELETE) {
                lastDeleted = change == round.count() - 1 ? state.current() : null;
                delete(state, change);
            } else if (!isLeftOut(change + 1)
                    && (kind == ChangeBuffer.KEY_TO_READ || key != round.keys.keyOf(change + 1))) {
                moved = state.version;
                if (kind == ChangeBuffer.OLD_KEY) {
                    delete(state, change);
                }
            }
        }
    }

    private void put(State state, int change, int row, @Nullable RowVersion earlier) {
        Object order = round.order(change);
        if ((order != null && isOlder(order, state)) || isLeftOut(change)) {
            return;
        }
        PartialRow partial = partial(change);
        state.version = partial == null ? new RowVersion.Sent(row) : new RowVersion.Patched(earlier, row, partial);
        state.order = order;
        state.exists = true;
        state.changed = true;
    }

    private @Nullable PartialRow partial(int change) {
        return round.changes.partial.isEmpty() ? null : round.changes.partial.get(change);
    }

    private boolean isLeftOut(int change) {
        PartialRow partial = partial(change);
        return partial != null && partial.isLeftOut();
    }

    private void delete(State state, int change) {
        Object order = round.order(change);
        if (order != null && isOlder(order, state)) {
            return;
        }
        boolean keepsRow = round.keying.hasFlag();
        if (keepsRow) {
            state.version = new RowVersion.Marked(state.exists ? state.version : null, change);
        }
        state.order = order == null && keepsRow ? state.order : order;
        state.exists = keepsRow;
        state.changed = true;
    }

    private static boolean isOlder(Object order, State than) {
        return than.order != null && OrderValues.compare(order, than.order) < 0;
    }

    private Key name(int key) {
        return new Key(round.keying.keyIds, round.codes.first[key], round.codes.second(key));
    }

    /** The stored rows that go. */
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
        for (int key = 0; key < states.length && round.keying.orderId != null; key++) {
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
}
