package io.cameliceberg.internal.row;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.column.Column;
import io.cameliceberg.internal.format.FieldPaths;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import org.jspecify.annotations.Nullable;

/** Takes an object, a field to a child. */
final class StructWriter extends FieldWriter {
    private final FieldWriter[] children;
    private final FieldNames names;
    /** For each child, the last object that named it. */
    private final long[] namedIn;

    /** For each child that is a plain null when absent, its column: a wide, sparse row is mostly those. */
    private final @Nullable Column[] nullable;

    private long objects;

    StructWriter(Site site, FieldWriter[] children) {
        super(site);
        this.children = children;
        this.names = new FieldNames(field.type().asStructType().fields());
        this.namedIn = new long[children.length];
        this.nullable = new Column[children.length];
        for (int child = 0; child < children.length; child++) {
            nullable[child] = children[child].nullableColumn();
        }
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        if (row.kind(value) != Kind.OBJECT) {
            return false;
        }
        long object = ++objects;
        int named = 0;
        int expected = 0;
        for (int name = value + 1, end = value + row.length(value); name < end; name = row.next(name + 1)) {
            int child = names.find(row, name, expected);
            if (child == FieldNames.UNKNOWN) {
                state.unknown(row, name);
                continue;
            }
            if (child == FieldNames.AMBIGUOUS || namedIn[child] == object) {
                throw noOneColumn(row, name, child);
            }
            namedIn[child] = object;
            named++;
            expected = child + 1;
            children[child].accept(row, name + 1, repetition);
        }
        for (int child = 0; named < children.length; child++) {
            if (namedIn[child] != object) {
                named++;
                Column column = nullable[child];
                if (column == null) {
                    children[child].absent(row, value, repetition);
                } else {
                    column.addNull(repetition, column.maxDefinition() - 1);
                }
            }
        }
        return true;
    }

    private RowFault noOneColumn(Tokens row, int name, int child) {
        String path = FieldPaths.of(row, name);
        return new RowFault(
                ErrorCode.INVALID_ROW,
                path,
                child == FieldNames.AMBIGUOUS
                        ? path + " differs only in letter case from several columns. Spell it as one of them."
                        : path + " is the second field of its object for the column " + children[child].field.name()
                                + ".");
    }
}
