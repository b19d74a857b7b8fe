package io.cameliceberg.internal.schema;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of the new fields of one row, or of one producer's schema, get a column. The others are left to {@code
 * unknownFields}. Where that does not rescue them, a field past {@code maxColumns} or with a clashing name gets its
 * column here, and {@link SchemaDraft#with} then refuses the row with the reason.
 */
final class NewColumns {
    private final SchemaDraft draft;
    private final boolean rescues;
    private final Set<String> paths = new HashSet<>();
    private int leaves;

    NewColumns(SchemaDraft draft, InferenceOptions options) {
        this.draft = draft;
        this.rescues = options.rescuesUnknownFields();
    }

    /**
     * Makes the column for a field, or returns null if it gets none.
     *
     * @param column may add columns inside its own
     */
    Types.@Nullable NestedField add(List<String> path, Supplier<Types.@Nullable NestedField> column) {
        String name = path.get(path.size() - 1);
        boolean isReserved = path.size() == 1 && draft.base.reserved().contains(name);
        if (!Names.suitsAColumn(name) || isReserved || (rescues && (leaves >= draft.room() || clashes(path)))) {
            return null;
        }
        int before = leaves;
        Types.NestedField field = column.get();
        int size = field == null || NestedTypes.isEmpty(field.type()) ? 0 : NestedTypes.leaves(field.type());
        if (size == 0 || (rescues && before + size > draft.room())) {
            leaves = before;
            return null;
        }
        leaves = before + size;
        if (leaves > draft.base.maxColumns()) {
            throw draft.tooManyColumns();
        }
        paths.add(dotted(path));
        return field;
    }

    /** Iceberg cannot tell the name {@code a.b} from the field {@code b} in {@code a}. */
    private boolean clashes(List<String> path) {
        return paths.contains(dotted(path)) || draft.hasPath(dotted(path));
    }

    private static String dotted(List<String> path) {
        return Names.fold(String.join(".", path));
    }
}
