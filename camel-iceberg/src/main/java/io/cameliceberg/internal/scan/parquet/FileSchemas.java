package io.cameliceberg.internal.scan.parquet;

import io.cameliceberg.internal.format.parquet.FileLayouts;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** Gives the schema of a file the field ids of its table. */
final class FileSchemas {
    private FileSchemas() {}

    /**
     * Gives the fields of structs that have no id the one that the mapping has for their name. The members of lists and
     * maps need none, as they are found by their places.
     */
    static MessageType withIds(MessageType file, @Nullable NameMapping mapping) {
        if (mapping != null) {
            return new MessageType(file.getName(), fields(file, mapping.asMappedFields()));
        }
        if (file.getFields().stream().allMatch(field -> field.getId() == null)) {
            throw new UnreadableParquet(
                    "its columns, such as " + file.getFieldName(0) + ", have no field ids, and the"
                            + " table has no property schema.name-mapping.default to find them by",
                    "Set that property");
        }
        return file;
    }

    private static List<Type> fields(GroupType struct, MappedFields names) {
        Set<Integer> taken = struct.getFields().stream()
                .map(Type::getId)
                .filter(Objects::nonNull)
                .map(Type.ID::intValue)
                .collect(Collectors.toSet());
        return struct.getFields().stream()
                .map(field -> {
                    Integer id = field.getId() != null ? (Integer) field.getId().intValue() : names.id(field.getName());
                    if (id == null || (field.getId() == null && taken.contains(id))) {
                        return field;
                    }
                    MappedField mapped = names.field(id);
                    MappedFields inner = mapped == null ? null : mapped.nestedMapping();
                    // A repeated field that stands outside any list is one.
                    return value(field, FileLayouts.isRepeated(field) ? member(inner, "element") : inner)
                            .withId(id);
                })
                .toList();
    }

    private static Type value(Type type, @Nullable MappedFields names) {
        if (type.isPrimitive() || names == null) {
            return type;
        }
        GroupType group = type.asGroupType();
        if (FileLayouts.isList(group)) {
            MappedFields element = member(names, "element");
            Type repeated = group.getType(0);
            return group.withNewFields(
                    FileLayouts.hasTwoLevels(group)
                            ? value(repeated, element)
                            : repeated.asGroupType()
                                    .withNewFields(value(repeated.asGroupType().getType(0), element)));
        }
        if (FileLayouts.isMap(group)) {
            GroupType entry = group.getType(0).asGroupType();
            return group.withNewFields(entry.withNewFields(entry.getFields().stream()
                    .map(part -> value(part, member(names, entry.getFieldIndex(part.getName()) == 0 ? "key" : "value")))
                    .toList()));
        }
        return group.withNewFields(fields(group, names));
    }

    private static @Nullable MappedFields member(@Nullable MappedFields names, String name) {
        Integer id = names == null ? null : names.id(name);
        return names == null || id == null ? null : names.field(id).nestedMapping();
    }
}
