package io.cameliceberg.internal.maintenance;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.FieldRules;
import io.cameliceberg.internal.schema.Names;
import io.cameliceberg.internal.syntax.Renames;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Removes excluded fields that are no columns of their own: from {@code _rescued}, from maps, and from JSON text. The
 * rules are those of a write.
 */
final class ExcludedValues {
    private final String tableName;
    private final FieldRules rowRules;

    /** The top-level columns that may hold an excluded field. */
    private final List<NestedField> columns = new ArrayList<>();

    private boolean removed;

    /** @param schema without the excluded columns */
    ExcludedValues(String tableName, Schema schema, Collection<List<String>> excluded) {
        this.tableName = tableName;
        this.rowRules = FieldRules.of(excluded, Renames.NONE);
        for (NestedField column : schema.columns()) {
            if (mayHold(column.name(), column.type(), rowRules.inside(column.name()))) {
                columns.add(column);
            }
        }
    }

    List<NestedField> columns() {
        return columns;
    }

    /** Whether it has removed the field at this path from some row. */
    boolean hasRemoved(List<String> path) {
        return rowRules.hasMatched(path);
    }

    private boolean mayHold(String name, Type type, @Nullable FieldRules rules) {
        if (rules == null) {
            return false;
        } else if (type.isVariantType()) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot alter " + tableName + ": exclude names a field inside " + name + ", which is a variant."
                            + " Exclude the whole column, or declare it as string in columns.");
        } else if (type.isStructType()) {
            boolean any = false;
            for (NestedField field : type.asStructType().fields()) {
                any |= mayHold(name + "." + field.name(), field.type(), rules.inside(field.name()));
            }
            return any;
        }
        return type.isListType()
                ? mayHold(name, type.asListType().elementType(), rules)
                : type.isMapType() || type.typeId() == Type.TypeID.STRING;
    }

    /** Returns whether it has removed anything from the row, which has at least the {@link #columns}. */
    boolean removeFrom(Record row) {
        removed = false;
        for (NestedField column : columns) {
            Object value = row.getField(column.name());
            Object left = without(value, rowRules.inside(column.name()));
            boolean isEmptied =
                    Names.fold(column.name()).equals(Names.RESCUED) && "{}".equals(left) && !"{}".equals(value);
            row.setField(column.name(), isEmptied ? null : left);
        }
        return removed;
    }

    private @Nullable Object without(@Nullable Object value, @Nullable FieldRules rules) {
        if (rules == null) {
            return value;
        } else if (value instanceof Record struct) {
            List<NestedField> fields = struct.struct().fields();
            for (int i = 0; i < fields.size(); i++) {
                struct.set(i, without(struct.get(i), rules.inside(fields.get(i).name())));
            }
        } else if (value instanceof List<?> elements) {
            List<@Nullable Object> list = new ArrayList<>();
            elements.forEach(element -> list.add(without(element, rules)));
            return list;
        } else if (value instanceof Map<?, ?> entries) {
            Map<Object, @Nullable Object> map = new LinkedHashMap<>();
            entries.forEach((key, entry) -> {
                if (rules.excludes(key.toString())) {
                    removed = true;
                } else {
                    map.put(key, without(entry, rules.inside(key.toString())));
                }
            });
            return map;
        } else if (value instanceof String text) {
            String left = rules.applyToJson(text);
            removed |= left != null;
            return left == null ? text : left;
        }
        return value;
    }
}
