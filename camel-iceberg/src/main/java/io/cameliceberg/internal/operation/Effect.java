package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.operation.upsert.ChangeRules;
import org.jspecify.annotations.Nullable;

/**
 * What a batch does to its table. Batches share a commit only if this is equal.
 *
 * @param exchange tells overwrites apart, which never share
 */
public record Effect(Kind kind, @Nullable Object exchange) {
    private static final Effect APPEND = new Effect(Kind.APPEND, null);

    public enum Kind {
        APPEND,
        CHANGE_BY_POSITION,
        CHANGE_BY_EQUALITY,
        OVERWRITE
    }

    public static Effect of(WriteMode mode, Object exchange) {
        ChangeRules changes = mode.changes();
        if (changes != null) {
            return new Effect(changes.equality() ? Kind.CHANGE_BY_EQUALITY : Kind.CHANGE_BY_POSITION, null);
        }
        return mode.overwrite() == null ? APPEND : new Effect(Kind.OVERWRITE, exchange);
    }

    public boolean isKeyed() {
        return kind == Kind.CHANGE_BY_POSITION || kind == Kind.CHANGE_BY_EQUALITY;
    }
}
