package io.cameliceberg.internal.format.objects;

import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Reads a Kafka Connect {@code Struct}. Only its schema says whether a {@code Date} is a day, a time or an instant. */
final class ConnectValues {
    private ConnectValues() {}

    static Map<String, @Nullable Object> fields(Object value) {
        Struct struct = (Struct) value;
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        for (Field field : struct.schema().fields()) {
            // A plain get would put the column's default in place of a null.
            fields.put(field.name(), value(struct.getWithoutDefault(field.name()), field.schema()));
        }
        return fields;
    }

    private static @Nullable Object value(@Nullable Object value, Schema schema) {
        if (value instanceof Date date && schema.type() == Schema.Type.INT32) {
            return org.apache.kafka.connect.data.Date.LOGICAL_NAME.equals(schema.name())
                    ? LocalDate.ofInstant(date.toInstant(), ZoneOffset.UTC)
                    : LocalTime.ofInstant(date.toInstant(), ZoneOffset.UTC);
        } else if (value instanceof List<?> elements) {
            List<@Nullable Object> values = new ArrayList<>(elements.size());
            elements.forEach(element -> values.add(value(element, schema.valueSchema())));
            return values;
        } else if (value instanceof Map<?, ?> entries) {
            Map<@Nullable Object, @Nullable Object> values = new LinkedHashMap<>();
            entries.forEach((key, entry) -> values.put(key, value(entry, schema.valueSchema())));
            return values;
        }
        return value;
    }
}
