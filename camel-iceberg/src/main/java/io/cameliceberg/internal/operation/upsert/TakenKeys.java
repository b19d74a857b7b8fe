package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.RowFault;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The keys that updates have taken from other rows during one commit, where nothing shows the source's own keys.
 *
 * <p>If two rows swap their keys, the first {@code UPDATE_AFTER} replaces the second row before that one's
 * {@code UPDATE_BEFORE} has come. That {@code UPDATE_BEFORE} must then delete nothing. A later commit could not know
 * that, so an update is rejected if the row that it replaced does not give the key up in the same commit.
 */
final class TakenKeys {
    /** For each key, the update that took it. */
    private final Map<ChangeResolver.Key, Rejectable> taken = new LinkedHashMap<>();

    void take(ChangeResolver.Key key, Rejectable update) {
        taken.put(key, update);
    }

    /** Called for a delete. Returns true if it is meant for the row that an update has replaced already. */
    boolean giveUp(ChangeResolver.Key key) {
        return taken.remove(key) != null;
    }

    boolean isEmpty() {
        return taken.isEmpty();
    }

    void rejectRest(Map<Rejectable, RowFault> rejected) {
        for (Rejectable update : taken.values()) {
            rejected.put(
                    update,
                    new RowFault(
                            ErrorCode.INVALID_ROW,
                            "it is an update that gives its row the key of another row, and no change of this commit"
                                    + " takes the key from that one. Set keys to the source's own keys."));
        }
    }
}
