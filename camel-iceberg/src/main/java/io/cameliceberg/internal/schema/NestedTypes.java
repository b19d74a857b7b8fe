package io.cameliceberg.internal.schema;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.RowFault;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Rebuilds Iceberg's immutable nested types. */
public final class NestedTypes {
    /** A column keeps each definition level in a byte, and each level of nesting takes at least one. */
    public static final int MAX_LEVELS = 255;

    private NestedTypes() {}

    public static RowFault tooDeep() {
        return new RowFault(
                ErrorCode.LIMIT_EXCEEDED,
                "its columns are nested more deeply than can be written. Declare the field as a string or a variant in columns.");
    }

    /** A type as a message names it: {@code struct}, {@code list} or {@code map} alone, and any other in full. */
    public static String nameOf(Type type) {
        return type.isNestedType() ? type.typeId().name().toLowerCase(Locale.ROOT) : type.toString();
    }

    /** Whether it is a struct with no fields, or a list or map of such. Parquet cannot store those. */
    static boolean isEmpty(Type type) {
        List<Types.NestedField> fields =
                type.isNestedType() ? type.asNestedType().fields() : List.of();
        return type.isStructType()
                ? fields.isEmpty()
                : !fields.isEmpty() && isEmpty(fields.get(fields.size() - 1).type());
    }

    static int leaves(Type type) {
        return type.isNestedType()
                ? type.asNestedType().fields().stream()
                        .mapToInt(field -> leaves(field.type()))
                        .sum()
                : 1;
    }

    /** @param types the new types, by field id */
    public static List<Types.NestedField> retype(Types.StructType struct, Map<Integer, ? extends Type> types) {
        return rebuild(
                        struct,
                        fields -> fields.stream()
                                .map(field -> types.containsKey(field.fieldId())
                                        ? withType(field, types.get(field.fieldId()))
                                        : field)
                                .toList(),
                        false)
                .asStructType()
                .fields();
    }

    static List<Types.NestedField> sort(Types.StructType struct, Comparator<Types.NestedField> order) {
        return rebuild(struct, fields -> fields.stream().sorted(order).toList(), true)
                .asStructType()
                .fields();
    }

    /** For reading files that may lack a column which is to become required. */
    public static Schema allOptional(Schema schema) {
        UnaryOperator<List<Types.NestedField>> optional =
                fields -> fields.stream().map(Types.NestedField::asOptional).toList();
        return new Schema(
                rebuild(schema.asStruct(), optional, true).asStructType().fields());
    }

    /** Applies a change to the fields of each struct and, unless told not to, of each list and map. */
    private static Type rebuild(Type type, UnaryOperator<List<Types.NestedField>> change, boolean structsOnly) {
        if (!type.isNestedType()) {
            return type;
        }
        List<Types.NestedField> fields = type.asNestedType().fields().stream()
                .map(field -> withType(field, rebuild(field.type(), change, structsOnly)))
                .toList();
        return withFields(type, structsOnly && !type.isStructType() ? fields : change.apply(fields));
    }

    public static Types.NestedField withType(Types.NestedField field, Type type) {
        return Types.NestedField.from(field).ofType(type).build();
    }

    /** A struct, list or map like the one given, with other fields. */
    public static Type withFields(Type nested, List<Types.NestedField> fields) {
        if (nested.isStructType()) {
            return Types.StructType.of(fields);
        }
        Types.NestedField first = fields.get(0);
        Types.NestedField last = fields.get(fields.size() - 1);
        if (nested.isListType()) {
            return last.isOptional()
                    ? Types.ListType.ofOptional(last.fieldId(), last.type())
                    : Types.ListType.ofRequired(last.fieldId(), last.type());
        }
        return last.isOptional()
                ? Types.MapType.ofOptional(first.fieldId(), last.fieldId(), first.type(), last.type())
                : Types.MapType.ofRequired(first.fieldId(), last.fieldId(), first.type(), last.type());
    }
}
