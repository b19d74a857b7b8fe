package io.cameliceberg.internal.row;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.column.BytesColumn;
import io.cameliceberg.internal.column.Column;
import io.cameliceberg.internal.column.NumberColumn;
import io.cameliceberg.internal.format.FieldPaths;
import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Takes an object whose names are the keys. A key of a nested type is spelt as JSON. */
final class MapWriter extends FieldWriter {
    /** Up to this many keys are compared in pairs, which allocates nothing. */
    private static final int FEW_KEYS = 16;

    private final FieldWriter key;
    private final FieldWriter entry;
    private final int entryRepetition;
    /** Null for a nested key. */
    private final @Nullable Column keys;

    MapWriter(Site site, FieldWriter key, FieldWriter entry) {
        super(site);
        this.key = key;
        this.entry = entry;
        this.entryRepetition = site.repetition() + 1;
        this.keys = key.field.type().isPrimitiveType() ? site.leaves()[0] : null;
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        if (row.kind(value) != Kind.OBJECT) {
            return false;
        }
        int count = 0;
        Set<Object> seen = null;
        for (int name = value + 1, end = value + row.length(value); name < end; name = row.next(name + 1), count++) {
            int level = count == 0 ? repetition : entryRepetition;
            boolean repeated;
            if (keys == null) {
                seen = seen == null ? new HashSet<>() : seen;
                repeated = !seen.add(writeNestedKey(row, name, level));
            } else {
                key.accept(row, name, level);
                int last = keys.valueCount() - 1;
                if (count == FEW_KEYS) {
                    seen = new HashSet<>();
                    for (int earlier = last - count; earlier < last; earlier++) {
                        seen.add(stored(keys, earlier));
                    }
                }
                repeated = seen == null ? repeats(keys, last, count) : !seen.add(stored(keys, last));
            }
            if (repeated) {
                String path = FieldPaths.of(row, name);
                throw new RowFault(ErrorCode.INVALID_ROW, path, path + " repeats a key of its map.");
            }
            entry.accept(row, name + 1, level);
        }
        if (count == 0) {
            writeEmpty(repetition);
        }
        return true;
    }

    private Object writeNestedKey(Tokens row, int name, int repetition) {
        Tokens parsed = JsonText.parse(row, name);
        if (parsed == null || !state.writesWhole(key, parsed, repetition)) {
            throw key.mismatch(row, name, false);
        }
        return ByteBuffer.wrap(JsonText.of(parsed, Tokens.ROOT));
    }

    /** Compares keys as they are stored, since {@code "1"} and {@code "01"} are one int. */
    private static boolean repeats(Column keys, int last, int count) {
        for (int earlier = last - count; earlier < last; earlier++) {
            if (keys instanceof BytesColumn text) {
                int[] at = text.offsets();
                if (Arrays.equals(text.data(), at[earlier], at[earlier + 1], text.data(), at[last], at[last + 1])) {
                    return true;
                }
            } else if (keys instanceof NumberColumn numbers && numbers.values()[earlier] == numbers.values()[last]) {
                return true;
            }
        }
        return false;
    }

    private static Object stored(Column keys, int index) {
        if (keys instanceof BytesColumn text) {
            int[] at = text.offsets();
            return ByteBuffer.wrap(Arrays.copyOfRange(text.data(), at[index], at[index + 1]));
        }
        return ((NumberColumn) keys).values()[index];
    }
}
