package io.cameliceberg.internal.format.objects;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.registry.ColumnTypes;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.specific.SpecificData;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** An Avro value with its schema, which alone says that a number is a date or that bytes are a decimal. */
public record AvroValue(@Nullable Object datum, Schema schema) {
    private static final GenericData MODEL = model();

    private static GenericData model() {
        GenericData model = new SpecificData();
        model.addLogicalTypeConversion(new Conversions.DecimalConversion());
        model.addLogicalTypeConversion(new Conversions.BigDecimalConversion());
        model.addLogicalTypeConversion(new Conversions.UUIDConversion());
        model.addLogicalTypeConversion(new TimeConversions.DateConversion());
        model.addLogicalTypeConversion(new TimeConversions.TimeMillisConversion());
        model.addLogicalTypeConversion(new TimeConversions.TimeMicrosConversion());
        model.addLogicalTypeConversion(new TimeConversions.TimestampMillisConversion());
        model.addLogicalTypeConversion(new TimeConversions.TimestampMicrosConversion());
        model.addLogicalTypeConversion(new TimeConversions.TimestampNanosConversion());
        model.addLogicalTypeConversion(new TimeConversions.LocalTimestampMillisConversion());
        model.addLogicalTypeConversion(new TimeConversions.LocalTimestampMicrosConversion());
        model.addLogicalTypeConversion(new TimeConversions.LocalTimestampNanosConversion());
        return model;
    }

    @Nullable
    Object simplify() {
        if (datum == null) {
            return null;
        }
        try {
            return simplify(datum);
        } catch (AvroRuntimeException | ClassCastException | IllegalArgumentException | java.time.DateTimeException e) {
            throw new RowFault(
                    ErrorCode.INVALID_ROW,
                    "an Avro value does not fit its own schema: " + Excerpts.of(String.valueOf(e.getMessage())));
        }
    }

    private Object simplify(Object value) {
        Map<Object, AvroValue> fields = new LinkedHashMap<>();
        return switch (schema.getType()) {
            case UNION -> new AvroValue(value, schema.getTypes().get(MODEL.resolveUnion(schema, value)));
            case RECORD -> {
                for (Schema.Field field : schema.getFields()) {
                    fields.put(field.name(), new AvroValue(((IndexedRecord) value).get(field.pos()), field.schema()));
                }
                yield fields;
            }
            case MAP -> {
                ((Map<?, ?>) value)
                        .forEach((key, entry) -> fields.put(key, new AvroValue(entry, schema.getValueType())));
                yield fields;
            }
            case ARRAY ->
                ((Collection<?>) value)
                        .stream()
                                .map(element -> new AvroValue(element, schema.getElementType()))
                                .toList();
            case ENUM -> value.toString();
            default -> withoutSparePlaces(scalar(value));
        };
    }

    /** A record's columns are inferred from its values, so those of a decimal(65,30) must not all claim 30 places. */
    private Object withoutSparePlaces(Object value) {
        Types.DecimalType start = ColumnTypes.ANY_DECIMAL;
        if (value instanceof BigDecimal number
                && number.scale() > start.scale()
                && schema.getLogicalType() instanceof LogicalTypes.Decimal decimal
                && decimal.getPrecision() > start.precision()) {
            return number.setScale(
                    Math.max(start.scale(), number.stripTrailingZeros().scale()));
        }
        return value;
    }

    private Object scalar(Object value) {
        LogicalType logical = schema.getLogicalType();
        Conversion<?> conversion = logical == null ? null : MODEL.getConversionFor(logical);
        if (conversion == null || conversion.getConvertedType().isInstance(value)) {
            return value instanceof GenericFixed fixed ? fixed.bytes() : value;
        }
        Object unshared = value instanceof ByteBuffer bytes ? bytes.duplicate() : value;
        return Conversions.convertToLogicalType(unshared, schema, logical, conversion);
    }
}
