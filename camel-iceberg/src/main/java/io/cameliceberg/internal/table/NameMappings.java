package io.cameliceberg.internal.table;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a table's name mapping in step with its schema, as Iceberg's {@code UpdateSchema} does. A column that the
 * mapping lacks reads as null from every file that has no field ids, and a compaction would store that.
 */
public final class NameMappings {
    private NameMappings() {}

    /** The properties to set with a new schema: none, unless the table has a mapping. */
    public static Map<String, String> following(Map<String, String> properties, Schema schema) {
        String stored = properties.get(TableProperties.DEFAULT_NAME_MAPPING);
        if (stored == null) {
            return Map.of();
        }
        MappedFields merged = merge(
                NameMappingParser.fromJson(stored).asMappedFields(),
                MappingUtil.create(schema).asMappedFields());
        NameMapping mapping = acrossRetypes(NameMapping.of(merged), schema, RetypedColumns.of(properties));
        return Map.of(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(mapping));
    }

    /** Gives all names of each retyped column to the id that it has in the schema. */
    public static NameMapping acrossRetypes(NameMapping mapping, Schema schema, RetypedColumns retyped) {
        return retyped.isEmpty() ? mapping : NameMapping.of(acrossRetypes(mapping.asMappedFields(), schema, retyped));
    }

    private static MappedFields acrossRetypes(MappedFields siblings, Schema schema, RetypedColumns retyped) {
        List<MappedField> fields = new ArrayList<>();
        for (MappedField field : siblings.fields()) {
            Set<String> names = new LinkedHashSet<>(field.names());
            NestedField current = field.id() == null ? null : retyped.findIn(schema, field.id());
            if (current != null && current.fieldId() == field.id()) {
                retyped.versionsOf(field.id()).stream()
                        .map(version -> siblings.field(version.fieldId()))
                        .filter(Objects::nonNull)
                        .forEach(version -> names.addAll(version.names()));
            } else if (current != null && siblings.field(current.fieldId()) != null) {
                names.clear();
            }
            MappedFields inner = field.nestedMapping();
            fields.add(MappedField.of(field.id(), names, inner == null ? null : acrossRetypes(inner, schema, retyped)));
        }
        return MappedFields.of(fields);
    }

    /** A field that the mapping has keeps its names, unless a new field takes one. */
    private static MappedFields merge(MappedFields stored, MappedFields current) {
        List<MappedField> added = current.fields().stream()
                .filter(field -> stored.field(field.id()) == null)
                .toList();
        List<MappedField> fields = new ArrayList<>();
        for (MappedField field : stored.fields()) {
            Set<String> names = new LinkedHashSet<>(field.names());
            added.forEach(other -> names.removeAll(other.names()));
            MappedField now = field.id() == null ? null : current.field(field.id());
            fields.add(MappedField.of(field.id(), names, inner(field.nestedMapping(), now)));
        }
        fields.addAll(added);
        return MappedFields.of(fields);
    }

    private static @Nullable MappedFields inner(@Nullable MappedFields stored, @Nullable MappedField now) {
        if (now == null || now.nestedMapping() == null) {
            return stored;
        }
        return stored == null ? now.nestedMapping() : merge(stored, now.nestedMapping());
    }
}
