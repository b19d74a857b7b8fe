package io.cameliceberg.internal.schema;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.format.WriterSchema;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Orders new columns as the rows first name them. A field that is null in the first row gets its column only from a
 * later row, but keeps its place.
 */
final class FieldOrder {
    private final int lastOldId;
    private final Map<Integer, Integer> places = new HashMap<>();
    private final Set<WriterSchema> noted = new HashSet<>();

    FieldOrder(int lastOldId) {
        this.lastOldId = lastOldId;
    }

    void note(Types.StructType columns, Row row) {
        WriterSchema schema = row.writerSchema();
        if (schema != null && noted.add(schema)) {
            note(columns, schema.columns());
        }
        note(columns, row.tokens(), Tokens.ROOT);
    }

    private void note(Type type, Type written) {
        if (!type.isNestedType() || type.typeId() != written.typeId()) {
            return;
        }
        for (Types.NestedField source : written.asNestedType().fields()) {
            Types.NestedField field = type.isStructType()
                    ? Names.find(type.asStructType(), source.name())
                    : type.asNestedType().fields().get(type.isMapType() ? 1 : 0);
            if (field != null) {
                places.putIfAbsent(field.fieldId(), places.size());
                note(field.type(), source.type());
            }
        }
    }

    private void note(Type type, Tokens row, int value) {
        if (row.kind(value) == Kind.ARRAY && type.isListType()) {
            for (int element = value + 1; element < row.next(value); element = row.next(element)) {
                note(type.asListType().elementType(), row, element);
            }
        } else if (row.kind(value) == Kind.OBJECT && (type.isStructType() || type.isMapType())) {
            for (int name = value + 1; name < row.next(value); name = row.next(name + 1)) {
                Types.NestedField field = type.isMapType()
                        ? type.asMapType().fields().get(1)
                        : Names.find(type.asStructType(), row.name(name));
                if (field != null) {
                    places.putIfAbsent(field.fieldId(), places.size());
                    note(field.type(), row, name + 1);
                }
            }
        }
    }

    List<Types.NestedField> apply(Types.StructType columns) {
        Comparator<Types.NestedField> order = Comparator.comparingInt(
                field -> field.fieldId() <= lastOldId ? -1 : places.getOrDefault(field.fieldId(), Integer.MAX_VALUE));
        return NestedTypes.sort(columns, order);
    }
}
