package io.cameliceberg.internal.read;

import io.cameliceberg.internal.format.copy.SourceTable;
import io.cameliceberg.internal.format.objects.StoredVariant;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.variants.Variant;
import org.jspecify.annotations.Nullable;

/** Turns Iceberg's records into values of the JDK. */
final class PlainValues {
    private PlainValues() {}

    /** @param source null for a struct inside a row */
    static Map<String, @Nullable Object> row(Record record, @Nullable SourceTable source) {
        List<NestedField> fields = record.struct().fields();
        RowMap<String> row = new RowMap<>(fields.size(), source);
        for (int i = 0; i < fields.size(); i++) {
            row.put(fields.get(i).name(), of(record.get(i)));
        }
        return row;
    }

    static @Nullable Object of(@Nullable Object value) {
        if (value == null || value instanceof String || value instanceof Number) {
            return value;
        } else if (value instanceof Record record) {
            return row(record, null);
        } else if (value instanceof List<?> elements) {
            List<@Nullable Object> list = new ArrayList<>(elements.size());
            elements.forEach(element -> list.add(of(element)));
            return list;
        } else if (value instanceof Map<?, ?> entries) {
            RowMap<@Nullable Object> map = new RowMap<>(entries.size());
            entries.forEach((key, entry) -> map.put(of(key), of(entry)));
            return map;
        } else if (value instanceof ByteBuffer bytes) {
            return ByteBuffers.toByteArray(bytes);
        } else if (value instanceof Variant variant) {
            return of(new StoredVariant(variant.value()));
        } else if (value instanceof StoredVariant variant) {
            return of(variant.simplify());
        }
        return value instanceof CharSequence text ? text.toString() : value;
    }

    /** About what a plain value takes of the heap, rather more than less. */
    static long heapBytes(@Nullable Object value) {
        long bytes = 0;
        if (value instanceof String text) {
            bytes = 40 + 2L * text.length();
        } else if (value instanceof Long || value instanceof Double || value instanceof Integer) {
            bytes = 24;
        } else if (value instanceof byte[] array) {
            bytes = 24L + array.length;
        } else if (value instanceof Map<?, ?> map) {
            bytes = 80;
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                // The names of columns are shared, but cannot be told from the keys of a map.
                long key = entry.getKey() instanceof String name ? name.length() : heapBytes(entry.getKey());
                bytes += 56 + key + heapBytes(entry.getValue());
            }
        } else if (value instanceof List<?> list) {
            bytes = 40;
            for (Object element : list) {
                bytes += 8 + heapBytes(element);
            }
        } else if (value != null && !(value instanceof Boolean)) {
            bytes = 96;
        }
        return bytes;
    }
}
