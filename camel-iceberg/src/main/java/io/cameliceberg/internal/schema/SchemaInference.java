package io.cameliceberg.internal.schema;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.FieldPaths;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.schema.SchemaDraft.Provisional;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Adds a column to a draft schema for each field of a row that has none, with a type inferred from its value. It does
 * not check that the values fit: the caller writes the row on trial for that.
 */
public final class SchemaInference {
    /** Tells which of {@code DATE}, {@code TIMESTAMP} and {@code TIMESTAMPTZ} a value spells, if any. */
    @FunctionalInterface
    public interface Times {
        @Nullable
        Kind kindOf(Tokens row, int value);
    }

    /** Tells the type that the first rows give the column of a CSV cell, which is not empty. */
    @FunctionalInterface
    public interface Cells {
        Type typeOf(Tokens row, int cell);
    }

    private final InferenceOptions options;
    private final Times times;
    private final Cells cells;
    private final Set<List<String>> timeSources;

    private List<Row> firstRows = List.of();
    private Types.StructType firstColumns = Types.StructType.of();
    private @Nullable MapSurvey survey;

    public SchemaInference(InferenceOptions options, Times times, Cells cells) {
        this.options = options;
        this.times = times;
        this.cells = cells;
        this.timeSources = options.timeSources().stream()
                .map(path -> path.stream().map(Names::fold).toList())
                .collect(Collectors.toSet());
    }

    /** Names all the rows that are going to extend a draft, since only together do they show which objects are maps. */
    public void expect(SchemaDraft start, List<Row> rows) {
        firstRows = rows;
        firstColumns = start.schema().asStruct();
        survey = null;
    }

    /** Made only once a new column is to hold an object. */
    private MapSurvey survey() {
        if (survey == null) {
            survey = new MapSurvey(firstRows.stream().map(Row::tokens).toList(), firstColumns, options, times);
        }
        return survey;
    }

    /** Returns the same draft if the row shows nothing new. */
    public SchemaDraft extend(SchemaDraft draft, Tokens row) {
        Walk walk = new Walk(draft, row);
        Types.StructType columns = walk.struct(draft.schema().asStruct(), options.declared(), Tokens.ROOT);
        if (walk.changes == 0) {
            return draft;
        }
        Map<Integer, Provisional> open = new HashMap<>(draft.open);
        open.putAll(walk.open);
        open.keySet().removeAll(walk.settled);
        return draft.with(columns, walk.lastId, open);
    }

    /** One row's visit. Each method returns the type or field that it was given unless {@link #changes} has grown. */
    private final class Walk {
        private final SchemaDraft draft;
        private final Tokens row;
        private final Map<Integer, Provisional> open = new HashMap<>();
        private final Set<Integer> settled = new HashSet<>();
        private final List<String> path = new ArrayList<>();
        private final NewColumns newColumns;
        private int lastId;
        private int changes;
        private int depth;

        /** Of the object whose fields are being visited. */
        private int level = 1;

        Walk(SchemaDraft draft, Tokens row) {
            this.draft = draft;
            this.row = row;
            this.newColumns = new NewColumns(draft, options);
            this.lastId = draft.lastId;
        }

        Types.StructType struct(Types.StructType struct, @Nullable Type declared, int object) {
            Map<Integer, Types.NestedField> changed = new HashMap<>();
            Map<String, Types.NestedField> added = new LinkedHashMap<>();
            for (int token = object + 1; token < row.next(object); token = row.next(token + 1)) {
                String name = row.name(token);
                if (row.isVoid(token + 1) || name.isEmpty()) {
                    continue;
                }
                Types.NestedField field = Names.find(struct, name);
                Types.NestedField hint = declared instanceof Types.StructType ? Names.find(declared, name) : null;
                path.add(name);
                if (field != null) {
                    int before = changes;
                    Types.NestedField merged = merge(field, hint == null ? null : hint.type(), token + 1);
                    if (changes > before) {
                        changed.put(field.fieldId(), merged);
                    }
                } else {
                    int value = token + 1;
                    added.computeIfAbsent(
                            Names.fold(name), folded -> newColumns.add(path, () -> newField(name, hint, value)));
                }
                path.remove(path.size() - 1);
            }
            if (changed.isEmpty() && added.isEmpty()) {
                return struct;
            }
            changes++;
            List<Types.NestedField> fields = new ArrayList<>();
            struct.fields().forEach(field -> fields.add(changed.getOrDefault(field.fieldId(), field)));
            fields.addAll(added.values());
            return Types.StructType.of(fields);
        }

        private Types.NestedField newField(String name, Types.@Nullable NestedField hint, int value) {
            int id = ++lastId;
            if (hint != null) {
                Type type = TypeUtil.assignFreshIds(hint.type(), () -> ++lastId);
                return merge(Types.NestedField.optional(id, hint.name(), type), type, value);
            }
            boolean ours =
                    options.rescues() && path.size() == 1 && Names.fold(name).equals(Names.RESCUED);
            return merge(
                    Types.NestedField.optional(
                            id, name, ours ? Types.StringType.get() : firstType(id, value, level + 1)),
                    null,
                    value);
        }

        /** The type that a value starts a column with, before its fields and later elements are merged in. */
        private Type firstType(int id, int value, int objectLevel) {
            if (row.kind(value) == Kind.OBJECT) {
                return objectType(value, objectLevel);
            }
            if (row.kind(value) == Kind.ARRAY) {
                int first = value + 1;
                while (row.isVoid(first)) {
                    first = row.next(first);
                }
                int elementId = ++lastId;
                return Types.ListType.ofOptional(elementId, firstType(elementId, first, objectLevel));
            }
            if (row.isEmptyText(value)) {
                open.put(id, Provisional.BLANK);
            } else if (row.kind(value).isNumber()) {
                open.put(id, Provisional.NUMBER);
            }
            return scalarType(value);
        }

        private Type objectType(int object, int objectLevel) {
            if (options.isBelowDepth(objectLevel)) {
                return options.wholeObjectType();
            } else if (!survey().isMap(row, object)) {
                return Types.StructType.of();
            }
            int first = object + 2;
            while (row.isVoid(first)) {
                first = row.next(first) + 1;
            }
            int keyId = ++lastId;
            int valueId = ++lastId;
            return Types.MapType.ofOptional(
                    keyId, valueId, Types.StringType.get(), firstType(valueId, first, objectLevel + 1));
        }

        private Types.NestedField merge(Types.NestedField field, @Nullable Type declared, int value) {
            // Here, because this walk and Iceberg's visitors would overflow the stack before the row is tried.
            if (++depth >= NestedTypes.MAX_LEVELS) {
                throw NestedTypes.tooDeep();
            }
            int before = changes;
            Type type = field.type();
            Kind kind = row.kind(value);
            int levels = kind == Kind.OBJECT ? 1 : 0;
            level += levels;
            if (type.isStructType() && kind == Kind.OBJECT) {
                type = struct(type.asStructType(), declared, value);
            } else if ((type.isListType() && kind == Kind.ARRAY) || (type.isMapType() && kind == Kind.OBJECT)) {
                type = entries(type, declared, value);
            } else if (kind != Kind.NULL && !row.isEmptyText(value)) {
                type = scalar(field, value);
            }
            level -= levels;
            depth--;
            return changes == before ? field : NestedTypes.withType(field, type);
        }

        /** Merges the elements of a list, or the values of a map. */
        private Type entries(Type type, @Nullable Type declared, int container) {
            int before = changes;
            int keys = type.isMapType() ? 1 : 0;
            List<Types.NestedField> fields = new ArrayList<>(type.asNestedType().fields());
            Type hint = declared != null && declared.typeId() == type.typeId()
                    ? declared.asNestedType().fields().get(keys).type()
                    : null;
            for (int entry = container + 1; entry < row.next(container); entry = row.next(entry + keys)) {
                fields.set(keys, merge(fields.get(keys), hint, entry + keys));
            }
            return changes == before ? type : NestedTypes.withFields(type, fields);
        }

        private Type scalar(Types.NestedField field, int value) {
            int id = field.fieldId();
            Provisional stage = settled.contains(id) ? null : open.getOrDefault(id, draft.open.get(id));
            Type type = field.type();
            if (stage == Provisional.BLANK) {
                settled.add(id);
                changes++;
                boolean mayBeTime = row.kind(value) == Kind.TEXT || isTimeSource();
                return mayBeTime ? scalarType(value) : type;
            }
            if (stage == Provisional.NUMBER && row.kind(value).isNumber()) {
                type = ScalarTypes.join(type, scalarType(value));
                changes += type.equals(field.type()) ? 0 : 1;
            }
            return type;
        }

        private Type scalarType(int value) {
            Kind kind = row.kind(value);
            boolean timeSource = isTimeSource();
            if (row.isCell(value) && !row.isEmptyText(value)) {
                return cellType(value, timeSource);
            }
            boolean isPlainText = survey != null && survey.isPlainText(row, value);
            Kind time = timeSource || (options.infersTimestamps() && !isPlainText) ? times.kindOf(row, value) : null;
            if (time == null && timeSource && !row.isEmptyText(value)) {
                if (options.hasEpochUnit()) {
                    time = Kind.TIMESTAMPTZ;
                } else if (options.rejectsOtherTimes()) {
                    throw notATime(value, kind.isNumber());
                }
            }
            return ScalarTypes.of(time == null ? kind : time, row, value, options.numbersAsDoubles());
        }

        private Type cellType(int cell, boolean timeSource) {
            Type type = cells.typeOf(row, cell);
            Type.TypeID id = type.typeId();
            if (!timeSource || id == Type.TypeID.DATE || id == Type.TypeID.TIMESTAMP) {
                return type;
            } else if (options.hasEpochUnit()) {
                return Types.TimestampType.withZone();
            } else if (options.rejectsOtherTimes()) {
                throw notATime(cell, id == Type.TypeID.LONG || id == Type.TypeID.DOUBLE);
            }
            return type;
        }

        private boolean isTimeSource() {
            return !timeSources.isEmpty()
                    && timeSources.contains(path.stream().map(Names::fold).toList());
        }

        private RowFault notATime(int value, boolean isNumber) {
            String field = FieldPaths.of(row, value);
            return new RowFault(
                    ErrorCode.TYPE_MISMATCH,
                    field,
                    field + " is under a time transform, but the value is " + Excerpts.of(row, value)
                            + (isNumber ? ". Set epochUnit." : ". Set dateFormat or timestampFormat."));
        }
    }
}
