package io.cameliceberg.internal.format.cdc;

import io.cameliceberg.internal.format.WriterSchema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads the columns of a registry's schema, with the logical types that Connect's Avro converter notes in it. */
final class RegistrySchemas {
    private RegistrySchemas() {}

    static SourceType ofRows(WriterSchema envelope) {
        Types.NestedField after = envelope.columns().field("after");
        return after == null ? SourceType.Plain.ANY : type(after.type(), field(envelope.avro(), "after"));
    }

    private static SourceType type(Type column, @Nullable Schema declared) {
        Schema avro = declared == null ? null : withoutNull(declared);
        SourceType logical = avro == null ? null : logical(avro);
        if (logical != null) {
            return logical;
        } else if (column instanceof Types.StructType struct) {
            Map<String, SourceType> fields = new LinkedHashMap<>();
            struct.fields().forEach(field -> fields.put(field.name(), type(field.type(), field(avro, field.name()))));
            return SourceType.struct(fields);
        } else if (column instanceof Types.ListType list) {
            return SourceType.list(type(list.elementType(), avro == null ? null : avro.getElementType()));
        } else if (column instanceof Types.MapType map && avro != null) {
            return SourceType.map(new SourceType.Plain(map.keyType()), type(map.valueType(), avro.getValueType()));
        }
        return new SourceType.Plain(column);
    }

    private static @Nullable SourceType logical(Schema avro) {
        if (avro.getLogicalType() != null && avro.getLogicalType().getName().equals("decimal")) {
            return null;
        }
        if ("int16".equals(avro.getProp("connect.type"))) {
            return LogicalTypes.primitive("int16");
        }
        Map<?, ?> parameters = avro.getObjectProp("connect.parameters") instanceof Map<?, ?> given ? given : Map.of();
        String name = avro.getProp("connect.name");
        return LogicalTypes.named(name == null ? avro.getFullName() : name, key -> String.valueOf(parameters.get(key)));
    }

    private static Schema withoutNull(Schema schema) {
        List<Schema> branches = schema.isUnion()
                ? schema.getTypes().stream()
                        .filter(branch -> branch.getType() != Schema.Type.NULL)
                        .toList()
                : List.of();
        return branches.size() == 1 ? branches.get(0) : schema;
    }

    private static @Nullable Schema field(@Nullable Schema record, String name) {
        Schema.Field field = record != null && record.getType() == Schema.Type.RECORD ? record.getField(name) : null;
        return field == null ? null : field.schema();
    }
}
