package io.cameliceberg.internal.format.objects;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.module.SimpleSerializers;
import com.fasterxml.jackson.databind.node.BinaryNode;
import com.fasterxml.jackson.databind.node.POJONode;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.RowFault;
import java.io.IOException;
import java.lang.reflect.Array;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.Calendar;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.avro.generic.GenericContainer;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.variants.Variant;
import org.jspecify.annotations.Nullable;

/**
 * Converts a Java value one level deep into a map, a list or a scalar that has a token. For example, a POJO becomes a
 * map whose values are converted when they are reached.
 */
public final class JavaValues {
    private JavaValues() {}

    public static @Nullable Object simplify(Object value) {
        if (value instanceof JsonNode node) {
            return simplify(node);
        } else if (value instanceof CharSequence) {
            return value.toString();
        } else if (value.getClass().isArray() && !(value instanceof char[])) {
            return IntStream.range(0, Array.getLength(value))
                    .mapToObj(i -> Array.get(value, i))
                    .toList();
        } else if (value instanceof AvroValue avro) {
            return avro.simplify();
        } else if (value instanceof GenericContainer avro) {
            return new AvroValue(avro, avro.getSchema());
        } else if (value instanceof Record record) {
            Map<String, @Nullable Object> fields = new LinkedHashMap<>();
            record.struct().fields().forEach(field -> fields.put(field.name(), record.get(fields.size())));
            return fields;
        } else if (value instanceof Variant variant) {
            return new StoredVariant(variant.value());
        } else if (value instanceof StoredVariant variant) {
            return variant.simplify();
        } else if (value instanceof Optional<?> optional) {
            return optional.orElse(null);
        } else if (JdbcValues.isJdbc(value.getClass())) {
            return JdbcValues.simplify(value);
        } else if (ConnectStructs.isStruct(value)) {
            return ConnectValues.fields(value);
        }
        return simplifyTime(value);
    }

    private static Object simplifyTime(Object value) {
        if (value instanceof Date date) {
            return date.toInstant();
        } else if (value instanceof Calendar calendar) {
            return calendar.toInstant();
        } else if (value instanceof ZonedDateTime time) {
            return time.toOffsetDateTime();
        }
        boolean isoText =
                value instanceof TemporalAccessor || value instanceof TemporalAmount || value instanceof ZoneId;
        return isoText && !(value instanceof Enum) ? value.toString() : Beans.toTree(value);
    }

    private static @Nullable Object simplify(JsonNode node) {
        return switch (node.getNodeType()) {
            case OBJECT -> {
                Map<String, JsonNode> fields = new LinkedHashMap<>();
                node.forEachEntry(fields::put);
                yield fields;
            }
            case ARRAY -> node.valueStream().toList();
            case STRING -> node.textValue();
            case NUMBER -> node.numberValue();
            case BOOLEAN -> node.booleanValue();
            case BINARY -> ((BinaryNode) node).binaryValue();
            case POJO -> ((POJONode) node).getPojo();
            case NULL, MISSING -> null;
        };
    }

    /** Jackson finds the properties of POJOs and records, so its annotations apply. Loaded on first need. */
    private static final class Beans {
        private static final ObjectMapper MAPPER = JsonMapper.builder()
                .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
                .addModule(keeping(List.of(
                        TemporalAccessor.class,
                        TemporalAmount.class,
                        ZoneId.class,
                        Date.class,
                        Calendar.class,
                        UUID.class,
                        Optional.class,
                        GenericContainer.class,
                        Record.class,
                        Variant.class)))
                .build();

        /** Leaves values of these types in the tree as they are, since JSON would lose what they are. */
        private static SimpleModule keeping(List<Class<?>> types) {
            JsonSerializer<Object> keep = new JsonSerializer<>() {
                @Override
                public void serialize(Object value, JsonGenerator json, SerializerProvider provider)
                        throws IOException {
                    json.writeEmbeddedObject(value instanceof Enum<?> constant ? constant.name() : value);
                }
            };
            SimpleModule module = new SimpleModule();
            module.setSerializers(new SimpleSerializers() {
                private static final long serialVersionUID = 1L;

                @Override
                public @Nullable JsonSerializer<?> findSerializer(
                        SerializationConfig config, JavaType type, BeanDescription bean) {
                    return JdbcValues.isJdbc(type.getRawClass()) ? keep : super.findSerializer(config, type, bean);
                }
            });
            types.forEach(type -> module.addSerializer(type, keep));
            return module;
        }

        static JsonNode toTree(Object bean) {
            try {
                return MAPPER.valueToTree(bean);
            } catch (IllegalArgumentException | StackOverflowError failure) {
                String reason = failure instanceof StackOverflowError ? "it contains itself" : failure.getMessage();
                throw new RowFault(
                        ErrorCode.INVALID_ROW,
                        "a " + bean.getClass().getName() + " cannot be read as data: "
                                + Excerpts.of(String.valueOf(reason)));
            }
        }
    }
}
