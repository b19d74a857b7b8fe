package io.cameliceberg.internal.format.cdc;

import static io.cameliceberg.internal.format.cdc.TokenText.ABSENT;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.TokenBuilder;
import io.cameliceberg.internal.format.Tokens;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the row of one event, and notes the values that PostgreSQL may have left out of it.
 *
 * <p>Debezium marks such a value with its placeholder where the type can hold one, and sends null for the other types.
 * If PostgreSQL logs the old row (REPLICA IDENTITY FULL), Debezium fills those from it, so a null is then a real one.
 */
final class UnloggedFieldFinder {
    private final RowType type;
    private final @Nullable Tokens before;
    private List<String> unchanged = List.of();
    private List<String> lacking = List.of();
    private List<String> nulls = List.of();

    /** @param before of an update, with its logical types decoded */
    UnloggedFieldFinder(RowType type, @Nullable Tokens before) {
        this.type = type;
        this.before = before;
    }

    void read(Tokens from, int row, boolean mayOmit, TokenBuilder out) {
        int object = out.open(Kind.OBJECT);
        int position = 0;
        for (int name = row + 1, end = from.next(row); name < end; name = from.next(name + 1)) {
            out.copy(from, name);
            SourceType field = type.fields().field(from, name, position++);
            if (mayOmit && Placeholders.is(from, name + 1)) {
                replacePlaceholder(from.name(name), out);
                continue;
            }
            if (mayOmit && from.kind(name + 1) == Kind.NULL && (!isTyped() || Placeholders.isNullFor(field))) {
                nulls = with(nulls, from.name(name));
            }
            field.read(from, name + 1, out);
        }
        out.close(object);
        out.finish();
    }

    private boolean isTyped() {
        return type.columns() != null;
    }

    private void replacePlaceholder(String field, TokenBuilder out) {
        unchanged = with(unchanged, field);
        int old = valueIn(before, field);
        if (before != null && old != ABSENT) {
            out.copy(before, old);
        } else {
            lacking = with(lacking, field);
            out.addNull();
        }
    }

    /** An old row of only the key has null for the other columns, or an empty value where they are NOT NULL. */
    private static int valueIn(@Nullable Tokens old, String field) {
        int value = old == null ? ABSENT : new TokenText(field).in(old, Tokens.ROOT);
        if (old == null || value == ABSENT || old.kind(value) == Kind.NULL || Placeholders.is(old, value)) {
            return ABSENT;
        }
        boolean isEmpty = old.kind(value).isContainer() ? old.next(value) == value + 1 : old.length(value) == 0;
        return isEmpty ? ABSENT : value;
    }

    boolean mayLackValues() {
        return !unchanged.isEmpty() || !nulls.isEmpty();
    }

    @Nullable
    UnloggedFields ofUpdate() {
        // An update brings its old row if the table logs whole ones. Else it does only if a large key is unchanged.
        if (before != null) {
            nulls = List.of();
        }
        return of(null);
    }

    /** @param old the row or the key before its key changed; null for a plain insert, whose nulls are real */
    @Nullable
    UnloggedFields ofInsert(@Nullable Tokens old) {
        if (old == null) {
            nulls = List.of();
        }
        return of(old);
    }

    private @Nullable UnloggedFields of(@Nullable Tokens old) {
        List<String> doubtful = nulls.isEmpty()
                ? List.of()
                : nulls.stream().filter(field -> valueIn(old, field) == ABSENT).toList();
        return unchanged.isEmpty() && doubtful.isEmpty()
                ? null
                : new UnloggedFields(unchanged, lacking, doubtful, isTyped(), old);
    }

    private static List<String> with(List<String> names, String name) {
        List<String> more = names.isEmpty() ? new ArrayList<>() : names;
        more.add(name);
        return more;
    }
}
