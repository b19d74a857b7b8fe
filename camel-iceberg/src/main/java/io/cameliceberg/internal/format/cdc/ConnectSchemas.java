package io.cameliceberg.internal.format.cdc;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;

/** Reads the schema of a Kafka Connect {@code Struct}. Its signatures name no class of Connect, which may be absent. */
final class ConnectSchemas {
    private ConnectSchemas() {}

    /** The schema of a struct that is a row or, if it is an envelope, of the rows in it. */
    static Object of(Object struct, boolean isEnvelope) {
        Schema schema = ((Struct) struct).schema();
        Field after = isEnvelope ? schema.field("after") : null;
        return after == null ? schema : after.schema();
    }

    static List<String> names(Object struct) {
        return ((Struct) struct).schema().fields().stream().map(Field::name).toList();
    }

    static SourceType type(Object connectSchema) {
        Schema schema = (Schema) connectSchema;
        Map<String, String> parameters = Objects.requireNonNullElse(schema.parameters(), Map.of());
        SourceType logical = LogicalTypes.named(schema.name(), parameters::get);
        if (logical != null) {
            return logical;
        }
        return switch (schema.type()) {
            case STRUCT -> {
                Map<String, SourceType> fields = new LinkedHashMap<>();
                schema.fields().forEach(field -> fields.put(field.name(), type(field.schema())));
                yield SourceType.struct(fields);
            }
            case ARRAY -> SourceType.list(type(schema.valueSchema()));
            case MAP -> SourceType.map(type(schema.keySchema()), type(schema.valueSchema()));
            default -> LogicalTypes.primitive(schema.type().getName());
        };
    }
}
