package io.cameliceberg.internal.schema;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.copy.SourceTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Which field of a source table fills each column of a target. Rows find their columns by name, so a rename in the
 * source would split a column in two, and a swap would mix two. The target therefore keeps a property for each source,
 * with pairs of field ids: {@code column:source,column:source}. A source's column is known by its first id, so one that
 * is retyped stays the same column.
 */
public final class ColumnOrigins {
    private static final String PREFIX = "camel-iceberg.column-origins.v1.";
    private static final Pattern PAIR = Pattern.compile("(\\d{1,9}):(\\d{1,9})");

    /** A staging table that is created anew for each load must not fill its target's metadata. */
    private static final int MAX_SOURCES = 16;

    /** What the target must have before it takes the rows. */
    public record Change(Schema schema, Map<String, String> properties) {}

    private final String name;
    private final TableMetadata table;
    private final SourceTable source;
    private final String property;
    private final long otherSources;

    /** The source's field id, by the column's. */
    private final Map<Integer, Integer> origins = new TreeMap<>();

    private ColumnOrigins(String name, TableMetadata table, SourceTable source) {
        this.name = name;
        this.table = table;
        this.source = source;
        this.property = PREFIX + source.uuid();
        this.otherSources = table.properties().keySet().stream()
                .filter(key -> key.startsWith(PREFIX) && !key.equals(property))
                .count();
        for (Matcher pair = PAIR.matcher(table.property(property, "")); pair.find(); ) {
            origins.put(Integer.valueOf(pair.group(1)), Integer.valueOf(pair.group(2)));
        }
        origins.keySet().removeIf(id -> table.schema().findField(id) == null);
    }

    /**
     * Returns null if the table is up to date.
     *
     * @param written those of the source's columns that the rows still have
     * @throws IcebergException if the rows would split or mix columns, and only the table's owner can decide
     */
    public static @Nullable Change follow(String name, TableMetadata table, SourceTable source, StructType written) {
        return source.uuid() == null || source.uuid().equals(table.uuid())
                ? null
                : new ColumnOrigins(name, table, source).change(written);
    }

    /** The properties to set when columns get new ids, which are given by their old ones. */
    public static Map<String, String> renumbered(Map<String, String> properties, Map<Integer, Integer> newIds) {
        Map<String, String> changed = new HashMap<>();
        properties.forEach((key, pairs) -> {
            if (key.startsWith(PREFIX)) {
                changed.put(key, PAIR.matcher(pairs).replaceAll(pair -> {
                    Integer column = Integer.valueOf(pair.group(1));
                    return newIds.getOrDefault(column, column) + ":" + pair.group(2);
                }));
            }
        });
        return changed;
    }

    private @Nullable Change change(StructType written) {
        Schema schema = table.schema();
        StructType columns = struct(schema.asStruct(), source.columns(), written, "");
        String pairs = origins.entrySet().stream()
                .map(pair -> pair.getKey() + ":" + pair.getValue())
                .collect(Collectors.joining(","));
        boolean records = !pairs.equals(table.property(property, ""))
                && (otherSources < MAX_SOURCES || table.properties().containsKey(property));
        return !records && columns.equals(schema.asStruct())
                ? null
                : new Change(
                        new Schema(columns.fields(), schema.identifierFieldIds()),
                        records ? Map.of(property, pairs) : Map.of());
    }

    private Type follow(Type type, Type read, Type written, String path) {
        if (!type.isNestedType() || type.typeId() != read.typeId() || type.typeId() != written.typeId()) {
            return type;
        } else if (type.isStructType()) {
            return struct(type.asStructType(), read.asStructType(), written.asStructType(), path);
        }
        List<NestedField> fields = new ArrayList<>(type.asNestedType().fields());
        for (int i = 0; i < fields.size(); i++) {
            NestedField field = fields.get(i);
            Type inner = follow(
                    field.type(),
                    read.asNestedType().fields().get(i).type(),
                    written.asNestedType().fields().get(i).type(),
                    path + field.name() + ".");
            fields.set(i, NestedTypes.withType(field, inner));
        }
        return NestedTypes.withFields(type, fields);
    }

    private StructType struct(StructType struct, StructType read, StructType written, String path) {
        List<NestedField> fields = read.fields().stream()
                .filter(field -> written.field(field.name()) != null)
                .toList();
        StructType renamed = renamed(struct, fields, path);
        Map<Integer, NestedField> followed = new HashMap<>();
        for (NestedField field : fields) {
            NestedField column = Names.find(renamed, field.name());
            if (column == null) {
                checkNotRenamed(renamed, field, path);
            } else if (origins.computeIfAbsent(column.fieldId(), id -> source.firstIdOf(field))
                    != source.firstIdOf(field)) {
                throw nameIsTaken(path + field.name(), "the source's " + path + field.name());
            } else {
                Type inner =
                        follow(column.type(), field.type(), written.fieldType(field.name()), path + field.name() + ".");
                followed.put(column.fieldId(), NestedTypes.withType(column, inner));
            }
        }
        return replacing(renamed, followed);
    }

    /** Renames all columns of a struct at once, since one may take the name that another gives up. */
    private StructType renamed(StructType struct, List<NestedField> fields, String path) {
        Map<Integer, NestedField> byOrigin = new HashMap<>();
        struct.fields().stream()
                .filter(column -> origins.containsKey(column.fieldId()))
                .forEach(column -> byOrigin.put(origins.get(column.fieldId()), column));
        Map<Integer, NestedField> renames = new TreeMap<>();
        for (NestedField field : fields) {
            NestedField column = byOrigin.get(source.firstIdOf(field));
            if (column != null && !Names.fold(column.name()).equals(Names.fold(field.name()))) {
                renames.put(
                        column.fieldId(),
                        NestedField.from(column).withName(field.name()).build());
            }
        }
        renames.forEach((id, column) -> {
            String from = struct.field(id).name();
            NestedField holder = Names.find(struct, column.name());
            if (holder != null && !renames.containsKey(holder.fieldId())) {
                throw nameIsTaken(path + column.name(), "the source's name for the column " + path + from);
            } else if (!mayRename(id, from, path + column.name())) {
                throw refusal("its column " + path + from + " is called " + path + column.name() + " in the source."
                        + " Rename " + path + from + " to " + column.name() + " in " + name
                        + ", or remove its property " + property + " to match columns by name.");
            }
        });
        return replacing(struct, renames);
    }

    /** Only a copy is renamed, only after its source, and not if another source may still use the old name. */
    private boolean mayRename(int id, String from, String toPath) {
        return table.property(CopiedColumns.COPIED_FROM, "").equals(source.uuid())
                && otherSources == 0
                && namesInSource(origins.getOrDefault(id, -1)).contains(Names.fold(from))
                && table.specs().stream()
                        .flatMap(spec -> spec.fields().stream())
                        .noneMatch(part -> part.name().equals(toPath) && part.sourceId() != id);
    }

    /** Before a field gets a new column: one of unknown origin may hold its values under an earlier name. */
    private void checkNotRenamed(StructType struct, NestedField field, String path) {
        for (String earlier : namesInSource(field.fieldId())) {
            NestedField column = Names.find(struct, earlier);
            if (column != null && !origins.containsKey(column.fieldId())) {
                String from = path + column.name();
                throw refusal("the source's " + path + field.name() + " was once called " + from + ". Rename " + from
                        + " to " + field.name() + " in " + name + " or, to keep them apart, add the column "
                        + path + field.name() + " there.");
            }
        }
    }

    private Set<String> namesInSource(int id) {
        return source.namesOf(id).map(Names::fold).collect(Collectors.toSet());
    }

    private static StructType replacing(StructType struct, Map<Integer, NestedField> changed) {
        return StructType.of(struct.fields().stream()
                .map(column -> changed.getOrDefault(column.fieldId(), column))
                .toList());
    }

    private IcebergException nameIsTaken(String column, String wanted) {
        return refusal(column + " is now " + wanted + ", but here it holds the values of another column, such as one"
                + " that the source has dropped. Rename or drop " + column + " in " + name
                + ", or remove its property " + property + " to match columns by name.");
    }

    private IcebergException refusal(String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "Cannot write to " + name + ": " + reason);
    }
}
