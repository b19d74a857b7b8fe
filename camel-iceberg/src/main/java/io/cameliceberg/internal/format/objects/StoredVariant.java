package io.cameliceberg.internal.format.objects;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.variants.VariantValue;
import org.jspecify.annotations.Nullable;

/** A variant inside an Iceberg record. */
public record StoredVariant(VariantValue value) {
    /** A value of the JDK, but for what it holds, which are variants again. */
    public @Nullable Object simplify() {
        return switch (value.type()) {
            case OBJECT -> {
                Map<String, StoredVariant> fields = new LinkedHashMap<>();
                for (String name : value.asObject().fieldNames()) {
                    fields.put(name, new StoredVariant(value.asObject().get(name)));
                }
                yield fields;
            }
            case ARRAY ->
                IntStream.range(0, value.asArray().numElements())
                        .mapToObj(i -> new StoredVariant(value.asArray().get(i)))
                        .toList();
            case DATE -> DateTimeUtil.dateFromDays((int) number());
            case TIME -> DateTimeUtil.timeFromMicros(number());
            case TIMESTAMPTZ -> DateTimeUtil.timestamptzFromMicros(number());
            case TIMESTAMPNTZ -> DateTimeUtil.timestampFromMicros(number());
            case TIMESTAMPTZ_NANOS -> DateTimeUtil.timestamptzFromNanos(number());
            case TIMESTAMPNTZ_NANOS -> DateTimeUtil.timestampFromNanos(number());
            default -> value.asPrimitive().get();
        };
    }

    private long number() {
        return ((Number) value.asPrimitive().get()).longValue();
    }
}
