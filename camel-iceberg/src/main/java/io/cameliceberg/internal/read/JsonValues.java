package io.cameliceberg.internal.read;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.io.NumberOutput;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.Temporal;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.variants.Variant;
import org.jspecify.annotations.Nullable;

/** Writes values as JSON or text, in the form that a column of the same type reads back unchanged. */
final class JsonValues {
    static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
            .configure(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8, true)
            .build();

    private JsonValues() {}

    static void write(@Nullable Object value, JsonGenerator json) throws IOException {
        if (value == null) {
            json.writeNull();
        } else if (value instanceof String text) {
            json.writeString(text);
        } else if (value instanceof Long number) {
            json.writeNumber(number);
        } else if (value instanceof Double number) {
            json.writeNumber(number);
        } else if (value instanceof Number || value instanceof Boolean || value instanceof byte[]) {
            json.writeObject(value);
        } else if (value instanceof Record record) {
            List<NestedField> fields = record.struct().fields();
            json.writeStartObject();
            for (int i = 0; i < fields.size(); i++) {
                json.writeFieldName(fields.get(i).name());
                write(record.get(i), json);
            }
            json.writeEndObject();
        } else if (value instanceof List<?> elements) {
            json.writeStartArray();
            for (Object element : elements) {
                write(element, json);
            }
            json.writeEndArray();
        } else if (value instanceof Map<?, ?> map) {
            json.writeStartObject();
            writeEntries(map, json);
            json.writeEndObject();
        } else if (value instanceof Temporal || value instanceof UUID) {
            json.writeString(text(value));
        } else if (value instanceof ByteBuffer || value instanceof Variant || value instanceof CharSequence) {
            write(PlainValues.of(value), json);
        } else {
            // The route has put it into a row.
            json.writeObject(value);
        }
    }

    static void writeEntries(Map<?, ?> map, JsonGenerator json) throws IOException {
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            json.writeFieldName(text(PlainValues.of(entry.getKey())));
            write(entry.getValue(), json);
        }
    }

    /** A plain value where only text can stand, as in a key or a cell. A struct, list or map is JSON there. */
    static String text(@Nullable Object value) throws IOException {
        if (value instanceof String || value instanceof Long || value instanceof LocalDate) {
            return value.toString();
        } else if (value instanceof OffsetDateTime time) {
            return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time);
        } else if (value instanceof LocalDateTime time) {
            return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
        } else if (value instanceof LocalTime time) {
            return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
        } else if (value instanceof Double number) {
            return NumberOutput.toString(number, true);
        } else if (value instanceof Float number) {
            return NumberOutput.toString(number, true);
        } else if (value instanceof BigDecimal number) {
            return number.toPlainString();
        } else if (value instanceof byte[] bytes) {
            return Base64.getEncoder().encodeToString(bytes);
        } else if (value instanceof Map || value instanceof List) {
            return json(value);
        }
        return String.valueOf(value);
    }

    static String json(@Nullable Object value) throws IOException {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = JSON.createGenerator(text)) {
            write(value, json);
        }
        return text.toString();
    }
}
