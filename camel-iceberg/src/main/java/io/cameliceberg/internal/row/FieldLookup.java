package io.cameliceberg.internal.row;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.FieldPaths;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import java.util.List;
import org.apache.iceberg.types.Types;

/**
 * Finds one field in a row whose table is not known yet, as routing must. Names match as they do for columns: exactly,
 * or else in another letter case. Not thread-safe.
 */
public final class FieldLookup {
    public static final int ABSENT = -1;

    private final List<FieldNames> path;

    public FieldLookup(List<String> path) {
        this.path = path.stream()
                .map(name -> new FieldNames(List.of(Types.NestedField.optional(0, name, Types.StringType.get()))))
                .toList();
    }

    /** The field's value, or {@link #ABSENT}. */
    public int find(Tokens row) {
        int value = Tokens.ROOT;
        for (int i = 0; i < path.size() && value != ABSENT; i++) {
            value = row.kind(value) == Kind.OBJECT ? find(row, value, path.get(i)) : ABSENT;
        }
        return value;
    }

    private static int find(Tokens row, int object, FieldNames wanted) {
        int found = ABSENT;
        for (int name = object + 1; name < row.next(object); name = row.next(name + 1)) {
            if (wanted.find(row, name, 0) == 0) {
                if (found != ABSENT) {
                    String field = FieldPaths.of(row, name);
                    throw new RowFault(ErrorCode.INVALID_ROW, field, field + " stands twice in its object.");
                }
                found = name + 1;
            }
        }
        return found;
    }
}
