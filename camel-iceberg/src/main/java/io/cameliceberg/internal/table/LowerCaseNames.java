package io.cameliceberg.internal.table;

import java.util.List;
import java.util.Locale;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrderParser;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Puts new columns in lower case, for a service such as S3 Tables. Fields find their columns in any letter case. */
public final class LowerCaseNames {
    private LowerCaseNames() {}

    public static NewTable of(NewTable table) {
        Schema schema = of(table.schema(), null);
        // The JSON of a spec has ids for its columns, and nothing but the names of its fields can be in upper case.
        PartitionSpec spec = PartitionSpecParser.fromJson(
                schema, PartitionSpecParser.toJson(table.spec()).toLowerCase(Locale.ROOT));
        return new NewTable(
                schema,
                spec,
                SortOrderParser.fromJson(schema, SortOrderParser.toJson(table.sortOrder())),
                table.locationPrefix(),
                table.formatVersion(),
                table.properties());
    }

    /** The columns that {@code base} has keep their names. */
    public static Schema of(Schema schema, @Nullable Schema base) {
        return new Schema(schema.schemaId(), fields(schema.columns(), base), schema.identifierFieldIds());
    }

    private static List<NestedField> fields(List<NestedField> fields, @Nullable Schema base) {
        return fields.stream()
                .map(field -> NestedField.from(field)
                        .withName(
                                base != null && base.findField(field.fieldId()) != null
                                        ? field.name()
                                        : field.name().toLowerCase(Locale.ROOT))
                        .ofType(type(field.type(), base))
                        .build())
                .toList();
    }

    private static Type type(Type type, @Nullable Schema base) {
        if (type instanceof Types.StructType struct) {
            return Types.StructType.of(fields(struct.fields(), base));
        }
        if (type instanceof Types.ListType list) {
            Type element = type(list.elementType(), base);
            return list.isElementOptional()
                    ? Types.ListType.ofOptional(list.elementId(), element)
                    : Types.ListType.ofRequired(list.elementId(), element);
        }
        if (type instanceof Types.MapType map) {
            Type value = type(map.valueType(), base);
            return map.isValueOptional()
                    ? Types.MapType.ofOptional(map.keyId(), map.valueId(), map.keyType(), value)
                    : Types.MapType.ofRequired(map.keyId(), map.valueId(), map.keyType(), value);
        }
        return type;
    }
}
