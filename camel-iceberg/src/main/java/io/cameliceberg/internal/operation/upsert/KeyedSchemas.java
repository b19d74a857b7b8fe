package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.syntax.ColumnPath;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** Finds key columns in a schema, and adds what upserts need to the schema of a new or evolving table. */
final class KeyedSchemas {
    private KeyedSchemas() {}

    /** The paths of the schema's identifier fields, in the order of their ids. */
    static List<List<String>> identifierPaths(Schema schema) {
        return schema.identifierFieldIds().stream()
                .sorted()
                .map(id ->
                        pathTo(schema, id).stream().map(Types.NestedField::name).toList())
                .toList();
    }

    /** The structs around a field, from the outside in, and then the field. */
    static List<Types.NestedField> pathTo(Schema schema, int fieldId) {
        Map<Integer, Integer> parents = TypeUtil.indexParents(schema.asStruct());
        List<Types.NestedField> path = new ArrayList<>();
        for (Integer id = fieldId; id != null; id = parents.get(id)) {
            path.add(0, schema.findField(id));
        }
        return path;
    }

    /** @throws IcebergException unless the path leads to a column whose values can be compared */
    static Types.NestedField column(String table, Schema schema, String option, List<String> path) {
        try {
            Types.NestedField field = ColumnPath.resolve(path, schema);
            Type.TypeID type = field.type().typeId();
            if (!field.type().isPrimitiveType() || type == Type.TypeID.UNKNOWN) {
                throw new IllegalArgumentException(ColumnPath.format(path) + " is a "
                        + type.name().toLowerCase(Locale.ROOT) + ", not a single value");
            }
            return field;
        } catch (IllegalArgumentException unsuitable) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot change rows of " + table + ": " + unsuitable.getMessage() + ". Check " + option + ".");
        }
    }

    static boolean has(Schema schema, List<String> path) {
        try {
            ColumnPath.resolve(path, schema);
            return true;
        } catch (IllegalArgumentException none) {
            return false;
        }
    }

    /**
     * Makes the keys of a new table its identifier fields, as far as Iceberg allows: those are required, and never
     * floating-point.
     *
     * @param strict whether the columns must stay as they are declared
     */
    static Schema forNewTable(
            String table, Schema schema, List<List<String>> keys, boolean strict, boolean takesIdentifiers) {
        List<Types.NestedField> columns =
                keys.stream().map(path -> column(table, schema, "keys", path)).toList();
        Set<Integer> ids = columns.stream().map(Types.NestedField::fieldId).collect(Collectors.toSet());
        Types.StructType required = require(schema.asStruct(), ids, false);
        if (strict && !required.equals(schema.asStruct())) {
            return schema;
        }
        boolean floating = columns.stream().anyMatch(field -> isFloating(field.type()));
        return new Schema(required.fields(), floating || !takesIdentifiers ? Set.of() : ids);
    }

    static boolean isFloating(Type type) {
        return type.typeId() == Type.TypeID.FLOAT || type.typeId() == Type.TypeID.DOUBLE;
    }

    /**
     * Adds the column of {@code softDeleteField} if it is missing. Inference may not find it, since deletes have no say
     * there.
     */
    static Schema withSoftDeleteColumn(Schema schema, UpsertOptions rules, int lastColumnId) {
        String name = rules.softDelete();
        if (name == null || has(schema, List.of(name))) {
            return schema;
        }
        List<Types.NestedField> columns = new ArrayList<>(schema.columns());
        int id = Math.max(lastColumnId, schema.highestFieldId()) + 1;
        columns.add(Types.NestedField.optional(id, name, Types.BooleanType.get()));
        return new Schema(columns, schema.identifierFieldIds());
    }

    /**
     * Makes these fields required, and the structs around them.
     *
     * @param only whether all others become optional, and none keeps a default
     */
    static Types.StructType require(Types.StructType struct, Set<Integer> ids, boolean only) {
        List<Types.NestedField> fields = new ArrayList<>();
        for (Types.NestedField field : struct.fields()) {
            Type type = field.type();
            boolean needed = ids.contains(field.fieldId());
            if (type.isStructType()) {
                needed = !Collections.disjoint(
                        TypeUtil.indexById(type.asStructType()).keySet(), ids);
                type = require(type.asStructType(), ids, only);
            }
            Types.NestedField.Builder copy = only
                    ? Types.NestedField.builder().withId(field.fieldId()).withName(field.name())
                    : Types.NestedField.from(field);
            fields.add(copy.ofType(type)
                    .isOptional(!needed && (only || field.isOptional()))
                    .build());
        }
        return Types.StructType.of(fields);
    }
}
