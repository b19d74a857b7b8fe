package io.cameliceberg.engines;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The values of a read, spelt as {@link Engine} lays down. The casts hold each to the class that the manual names. */
final class ReadValues {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("HH:mm:ss.SSSSSS", Locale.ROOT);
    private static final DateTimeFormatter LOCAL =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS", Locale.ROOT);
    private static final DateTimeFormatter ZONED =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSSXXX", Locale.ROOT);

    private ReadValues() {}

    /** By way of text, as an engine's answer comes. */
    static JsonNode of(Object row, Types.StructType columns) {
        return Rows.parse(Rows.JSON.valueToTree(spelt(row, columns)).toString()).get(0);
    }

    private static @Nullable Object spelt(@Nullable Object value, Type type) {
        if (value == null) {
            return null;
        }
        return switch (type.typeId()) {
            case STRUCT -> struct((Map<?, ?>) value, type.asStructType());
            case MAP -> map((Map<?, ?>) value, type.asMapType());
            case LIST ->
                ((List<?>) value)
                        .stream()
                                .map(element -> spelt(element, type.asListType().elementType()))
                                .toList();
            case DECIMAL -> ((BigDecimal) value).toPlainString();
            case FLOAT -> ((Float) value).doubleValue();
            case DATE -> ((LocalDate) value).toString();
            case TIME -> TIME.format((LocalTime) value);
            case TIMESTAMP ->
                ((Types.TimestampType) type).shouldAdjustToUTC()
                        ? ZONED.format((OffsetDateTime) value)
                        : LOCAL.format((LocalDateTime) value);
            case UUID -> ((UUID) value).toString();
            case BINARY, FIXED -> byte[].class.cast(value);
            case STRING -> (String) value;
            default ->
                type.typeId() == Type.TypeID.VARIANT
                        ? value
                        : type.typeId().javaClass().cast(value);
        };
    }

    private static Map<String, Object> struct(Map<?, ?> fields, Types.StructType type) {
        assertThat(List.<Object>copyOf(fields.keySet()))
                .isEqualTo(type.fields().stream().map(Types.NestedField::name).toList());
        Map<String, Object> struct = new LinkedHashMap<>();
        for (Types.NestedField field : type.fields()) {
            Object value = spelt(fields.get(field.name()), field.type());
            if (value != null) {
                struct.put(field.name(), value);
            }
        }
        return struct;
    }

    private static Map<String, @Nullable Object> map(Map<?, ?> entries, Types.MapType type) {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        entries.forEach(
                (key, value) -> map.put(String.valueOf(spelt(key, type.keyType())), spelt(value, type.valueType())));
        return map;
    }
}
