package io.cameliceberg.internal.maintenance;

import com.fasterxml.jackson.databind.JsonNode;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.schema.Names;
import io.cameliceberg.internal.schema.NestedTypes;
import io.cameliceberg.internal.syntax.ColumnDeclaration;
import io.cameliceberg.internal.syntax.ColumnPath;
import io.cameliceberg.internal.syntax.Renames.Rename;
import io.cameliceberg.internal.table.RetypedColumns;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * Applies {@code exclude}, {@code rename} and then {@code columns} to a table's schema. Every column keeps its id, and a
 * path leads through lists as it does in a row.
 *
 * <p>The table property {@code camel-iceberg.former-names.v1.<field id>} lists the names that a renamed column has had,
 * as JSON. They find its values in {@code _rescued}, and show that a swap of two names has been made already.
 */
final class AlteredColumns {
    private static final String FORMER_NAMES = "camel-iceberg.former-names.v1.";

    private final String tableName;
    private final TableMetadata table;
    private final RetypedColumns retyped;
    private final Map<Integer, String> newNames = new HashMap<>();

    /** By field id, the old name that {@code rename} gives for it. */
    private final Map<Integer, String> oldNames = new HashMap<>();

    private final Set<Integer> dropped = new HashSet<>();
    private final Set<Integer> declared = new HashSet<>();

    /** The structs and lists that a path in {@code columns} leads through. */
    private final Set<Integer> declaredParents = new HashSet<>();

    private final Set<List<String>> excludedPaths = new LinkedHashSet<>();

    /** The spellings of each path of {@code exclude} that is no column. */
    private final Map<List<String>, List<List<String>>> notColumns = new LinkedHashMap<>();

    private final Schema undeclared;
    private final Schema wanted;
    private int lastId;

    AlteredColumns(String tableName, TableMetadata table, AlterOptions options) {
        this.tableName = tableName;
        this.table = table;
        this.retyped = RetypedColumns.of(table);
        this.lastId = table.lastColumnId();
        options.renames()
                .all()
                .forEach(rename -> rename(rename, options.renames().all()));
        options.exclusions()
                .paths()
                .forEach(path -> exclude(path, options.renames().all()));
        Set<Integer> keys = table.schema().identifierFieldIds();
        StructType columns =
                dropAndRename(table.schema().asStruct(), "the table").asStructType();
        this.undeclared = new Schema(columns.fields(), keys);
        for (ColumnDeclaration declaration : options.columns()) {
            columns = declare(columns, declaration, 0).asStructType();
        }
        this.wanted = new Schema(columns.fields(), keys);
        options.renames()
                .all()
                .forEach(rename -> requireRenamed(rename, options.renames().all()));
    }

    /** The schema after {@code exclude} and {@code rename} alone. */
    Schema undeclared() {
        return undeclared;
    }

    Schema wanted() {
        return wanted;
    }

    /** The ids of the fields whose types {@code columns} gives. */
    Set<Integer> declared() {
        return declared;
    }

    /** The paths of {@code exclude}, in every spelling that renames have given them. */
    Set<List<String>> excludedPaths() {
        return excludedPaths;
    }

    /** The paths of {@code exclude} that are no column, and that no row has had. Ask after the rows have been read. */
    List<String> unmatchedPaths(ExcludedValues values) {
        return notColumns.entrySet().stream()
                .filter(path -> path.getValue().stream().noneMatch(values::hasRemoved))
                .map(path -> ColumnPath.format(path.getKey()))
                .toList();
    }

    /**
     * Which field of the struct each name in {@code _rescued} means: its position by the folded name, or -1 if none can be
     * told.
     *
     * <p>A name means the field that has it now. A former name counts only for a field that these options name, because the
     * source may since have sent a new field of that name. If a rename passes a name from one field to another, as in a swap,
     * its values belong to the first. That is certain only in the alter that renames, so later ones leave them alone.
     *
     * @param oldId gives the id that a field had before this alter
     */
    Map<String, Integer> positionsByRescuedName(StructType struct, IntUnaryOperator oldId) {
        Map<String, Integer> current = new HashMap<>();
        Map<String, Integer> former = new HashMap<>();
        List<Integer> ids = struct.fields().stream()
                .map(field -> oldId.applyAsInt(field.fieldId()))
                .toList();
        Set<Integer> renamed = new HashSet<>();
        for (int position = 0; position < ids.size(); position++) {
            String name = Names.fold(struct.fields().get(position).name());
            current.merge(name, position, (one, other) -> -1);
            for (String old : namesOf(ids.get(position), name)) {
                if (!Names.fold(old).equals(name)) {
                    former.merge(Names.fold(old), position, (one, other) -> one.equals(other) ? one : -1);
                    renamed.add(position);
                }
            }
        }
        Map<String, Integer> positions = new HashMap<>(current);
        former.forEach((name, position) -> {
            Integer holder = current.get(name);
            if (holder == null) {
                positions.put(name, position >= 0 && isNamed(ids.get(position)) ? position : -1);
            } else if (renamed.contains(holder)) {
                boolean passesNow = position >= 0
                        && newNames.containsKey(ids.get(position))
                        && name.equalsIgnoreCase(oldNames.get(ids.get(position)))
                        && formerNames(ids.get(holder)).stream().noneMatch(name::equalsIgnoreCase);
                positions.put(name, passesNow ? position : -1);
            }
        });
        return positions;
    }

    private boolean isNamed(int fieldId) {
        return oldNames.containsKey(fieldId) || declared.contains(fieldId) || declaredParents.contains(fieldId);
    }

    /** The name that a field has, and those that it has had. */
    private Set<String> namesOf(int fieldId, String name) {
        Set<String> names = new LinkedHashSet<>(formerNames(fieldId));
        if (oldNames.containsKey(fieldId)) {
            names.add(oldNames.get(fieldId));
        }
        names.add(name);
        return names;
    }

    /** The table properties that record the renames. */
    Map<String, String> properties() {
        Map<String, String> properties = new HashMap<>();
        for (int id : newNames.keySet()) {
            List<String> names = formerNames(id);
            names.remove(table.schema().findField(id).name());
            names.add(table.schema().findField(id).name());
            properties.put(
                    FORMER_NAMES + id, JsonUtil.mapper().valueToTree(names).toString());
        }
        return properties;
    }

    /** Oldest first. Each property repeats those of the column's earlier ids. */
    private List<String> formerNames(int fieldId) {
        String json = table.property(FORMER_NAMES + fieldId, null);
        List<NestedField> versions = retyped.versionsOf(fieldId);
        for (int i = versions.size() - 1; json == null && i >= 0; i--) {
            json = table.property(FORMER_NAMES + versions.get(i).fieldId(), null);
        }
        List<String> names = new ArrayList<>();
        if (json != null) {
            JsonUtil.<JsonNode>parse(json, node -> node).forEach(name -> names.add(name.asText()));
        }
        return names;
    }

    // Finding the columns that the options mean, also when an earlier run has renamed them.

    private void rename(Rename rename, List<Rename> all) {
        NestedField field = find(table.schema(), rename.path(), all);
        if (field == null) {
            return;
        }
        oldNames.put(field.fieldId(), rename.oldName());
        if (!field.name().equals(rename.newName())) {
            newNames.put(field.fieldId(), rename.newName());
        }
    }

    /** A rename of a field that has only been rescued may name a column that {@code columns} adds. */
    private void requireRenamed(Rename rename, List<Rename> all) {
        if (find(table.schema(), rename.path(), all) != null) {
            return;
        }
        NestedField added = find(wanted, rename.path(), all);
        if (added == null) {
            throw refusal("rename has " + rename + ", but the table has neither name as a column.");
        }
        oldNames.put(added.fieldId(), rename.oldName());
    }

    private void exclude(List<String> path, List<Rename> renames) {
        List<List<String>> spellings = List.of(List.of());
        for (int depth = 1; depth <= path.size(); depth++) {
            NestedField field = find(table.schema(), path.subList(0, depth), renames);
            Set<String> names = new LinkedHashSet<>(Set.of(path.get(depth - 1)));
            if (field != null) {
                // A former name that another column has taken means that column.
                StructType siblings = structAt(table.schema(), path.subList(0, depth - 1), renames);
                names.addAll(namesOf(field.fieldId(), newNames.getOrDefault(field.fieldId(), field.name())));
                names.removeIf(name -> formerNames(field.fieldId()).contains(name)
                        && !field.equals(Objects.requireNonNullElse(Names.find(siblings, name), field)));
            }
            spellings = spellings.stream()
                    .flatMap(start -> names.stream()
                            .map(name -> Stream.concat(start.stream(), Stream.of(name))
                                    .toList()))
                    .toList();
        }
        excludedPaths.addAll(spellings);
        NestedField field = find(table.schema(), path, renames);
        if (field != null) {
            dropped.add(field.fieldId());
        } else {
            notColumns.put(path, spellings);
        }
    }

    /** @param path has the old names of the renames */
    private @Nullable NestedField find(Schema schema, List<String> path, List<Rename> renames) {
        StructType struct = structAt(schema, path.subList(0, path.size() - 1), renames);
        NestedField byOldName = Names.find(struct, path.get(path.size() - 1));
        String spelling = Names.fold(ColumnPath.format(path));
        Rename rename = renames.stream()
                .filter(other -> other.path().equals(path))
                .findFirst()
                .or(() -> renames.stream()
                        .filter(other ->
                                Names.fold(ColumnPath.format(other.path())).equals(spelling))
                        .findFirst())
                .orElse(null);
        NestedField byNewName = rename == null ? null : Names.find(struct, rename.newName());
        if (rename == null || byNewName == null || byOldName == null) {
            return byOldName != null ? byOldName : byNewName;
        }
        List<String> former = formerNames(byNewName.fieldId());
        boolean isDone =
                !former.isEmpty() && Names.fold(former.get(former.size() - 1)).equals(Names.fold(rename.oldName()));
        return isDone ? byNewName : byOldName;
    }

    private @Nullable StructType structAt(Schema schema, List<String> path, List<Rename> renames) {
        if (path.isEmpty()) {
            return schema.asStruct();
        }
        NestedField field = find(schema, path, renames);
        Type type = field == null ? null : field.type();
        while (type != null && type.isListType()) {
            type = type.asListType().elementType();
        }
        return type != null && type.isStructType() ? type.asStructType() : null;
    }

    // Building the schema.

    private Type dropAndRename(Type type, String name) {
        if (!type.isNestedType()) {
            return type;
        }
        List<NestedField> fields = new ArrayList<>();
        for (NestedField field : type.asNestedType().fields()) {
            String path = table.schema().findColumnName(field.fieldId());
            if (dropped.contains(field.fieldId())) {
                if (holdsKey(field.fieldId())) {
                    throw refusal("exclude names " + path + ", which holds a key of the table.");
                }
                continue;
            }
            fields.add(NestedField.from(field)
                    .withName(newNames.getOrDefault(field.fieldId(), field.name()))
                    .ofType(dropAndRename(field.type(), path))
                    .build());
        }
        if (fields.isEmpty() && !type.asNestedType().fields().isEmpty()) {
            throw refusal("exclude would leave " + name + " with no field. Exclude a struct as a whole.");
        }
        for (NestedField field : fields) {
            String folded = Names.fold(field.name());
            if (newNames.containsKey(field.fieldId())
                    && fields.stream()
                                    .filter(other -> Names.fold(other.name()).equals(folded))
                                    .count()
                            > 1) {
                throw refusal("rename would give " + table.schema().findColumnName(field.fieldId()) + " the name "
                        + field.name() + ", which another column has. Rename or exclude that one first.");
            }
        }
        return NestedTypes.withFields(type, fields);
    }

    private boolean holdsKey(int fieldId) {
        Schema schema = table.schema();
        NestedField field = schema.findField(fieldId);
        return field != null
                && !schema.identifierFieldIds().isEmpty()
                && TypeUtil.indexById(StructType.of(field)).keySet().stream()
                        .anyMatch(schema.identifierFieldIds()::contains);
    }

    /** @param depth the number of names of the declaration's path that lead to this type */
    private Type declare(Type type, ColumnDeclaration declaration, int depth) {
        List<String> path = declaration.path();
        if (type.isListType()) {
            NestedField element = type.asListType().fields().get(0);
            return NestedTypes.withFields(
                    type, List.of(NestedTypes.withType(element, declare(element.type(), declaration, depth))));
        } else if (!type.isStructType()) {
            String parent = ColumnPath.format(path.subList(0, depth));
            throw refusal("columns has " + ColumnPath.format(path) + ", but " + parent + " is " + type
                    + ". Declare the whole type of " + parent + ".");
        }
        NestedField old = Names.find(type, path.get(depth));
        NestedField field;
        if (depth == path.size() - 1) {
            field = merge(old, path.get(depth), declaration.type(), !declaration.required());
        } else {
            NestedField parent = old != null ? old : NestedField.optional(++lastId, path.get(depth), StructType.of());
            declaredParents.add(parent.fieldId());
            field = NestedTypes.withType(parent, declare(parent.type(), declaration, depth + 1));
        }
        return StructType.of(with(type.asStructType().fields(), old, field));
    }

    /** The stored field with the declared type. A key stays required. */
    private NestedField merge(@Nullable NestedField old, String name, Type type, boolean isOptional) {
        int id = old == null ? ++lastId : old.fieldId();
        declared.add(id);
        Type merged = merge(old == null ? null : old.type(), type);
        NestedField.Builder field = old == null
                ? NestedField.builder().withName(name)
                // A retype converts the defaults, which Iceberg would try to cast here.
                : NewFieldIds.isRetype(old.type(), merged)
                        ? NestedField.builder().withName(old.name())
                        : NestedField.from(old);
        return field.withId(id)
                .ofType(merged)
                .isOptional(isOptional && !holdsKey(id))
                .build();
    }

    /** A struct keeps the fields that the declaration does not name. */
    private Type merge(@Nullable Type stored, Type type) {
        if (!type.isNestedType()) {
            return type;
        }
        Type same = stored != null && stored.typeId() == type.typeId() ? stored : null;
        List<NestedField> fields =
                same == null ? List.of() : same.asNestedType().fields();
        for (NestedField field : type.asNestedType().fields()) {
            NestedField old = Names.find(same, field.name());
            fields = with(fields, old, merge(old, field.name(), field.type(), field.isOptional()));
        }
        return NestedTypes.withFields(type, fields);
    }

    private static List<NestedField> with(List<NestedField> fields, @Nullable NestedField old, NestedField field) {
        List<NestedField> changed = new ArrayList<>(fields);
        if (old == null) {
            changed.add(field);
        } else {
            changed.replaceAll(other -> other.fieldId() == old.fieldId() ? field : other);
        }
        return changed;
    }

    private IcebergException refusal(String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "Cannot alter " + tableName + ": " + reason);
    }
}
