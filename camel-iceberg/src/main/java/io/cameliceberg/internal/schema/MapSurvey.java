package io.cameliceberg.internal.schema;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Finds the nested objects of the first rows whose keys are data, such as {@code {"sku-17": 2, "sku-803": 1}}. They are
 * inferred as maps, since a struct would get a column for each key.
 *
 * <p>The objects of one field are judged together, over all rows. They are maps if they have over 200 keys between them, a
 * key is on average in under a tenth of them, and their values are of one type.
 */
final class MapSurvey {
    private static final int MAX_STRUCT_KEYS = 200;
    private static final int OBJECTS_PER_KEY = 10;

    private record Value(Tokens row, int token) {
        Kind kind() {
            return row.kind(token);
        }
    }

    /** The fields of some objects. */
    private static final class Fields {
        /** The values that show a type, by their folded names. */
        final Map<String, List<Value>> byName = new HashMap<>();

        final List<Value> all = new ArrayList<>();
        final boolean keysAreData;

        Fields(List<Value> objects) {
            Set<String> keys = new HashSet<>();
            long entries = 0;
            for (Value object : objects) {
                Tokens row = object.row();
                for (int name = object.token() + 1; name < row.next(object.token()); name = row.next(name + 1)) {
                    String key = row.name(name);
                    keys.add(key);
                    entries++;
                    if (showsType(row, name + 1)) {
                        Value value = new Value(row, name + 1);
                        all.add(value);
                        byName.computeIfAbsent(Names.fold(key), any -> new ArrayList<>(2))
                                .add(value);
                    }
                }
            }
            keysAreData =
                    keys.size() > MAX_STRUCT_KEYS && entries * OBJECTS_PER_KEY < (long) keys.size() * objects.size();
        }
    }

    private final InferenceOptions options;
    private final SchemaInference.Times times;
    private final Set<Value> maps = new HashSet<>();
    private final Set<Value> plainText = new HashSet<>();

    /** @param columns those that the table has. They keep their types, but may get new ones inside */
    MapSurvey(List<Tokens> rows, Types.StructType columns, InferenceOptions options, SchemaInference.Times times) {
        this.options = options;
        this.times = times;
        Fields fields =
                new Fields(rows.stream().map(row -> new Value(row, Tokens.ROOT)).toList());
        visitFields(fields, columns, options.declared(), 1);
    }

    boolean isMap(Tokens row, int object) {
        return !maps.isEmpty() && maps.contains(new Value(row, object));
    }

    /** Whether text is a value of a map whose values do not all spell one kind of time. */
    boolean isPlainText(Tokens row, int text) {
        return !plainText.isEmpty() && plainText.contains(new Value(row, text));
    }

    private void visitFields(Fields fields, @Nullable Type stored, @Nullable Type declared, int level) {
        fields.byName.forEach((name, values) -> visit(values, typeOf(stored, name), typeOf(declared, name), level + 1));
    }

    /** @param level that of the objects among the values, and in their arrays */
    private void visit(List<Value> values, @Nullable Type stored, @Nullable Type declared, int level) {
        List<Value> objects = objectsIn(values);
        Type given = withoutLists(stored == null ? declared : stored);
        if (objects.isEmpty()
                || level >= NestedTypes.MAX_LEVELS
                || (given == null ? options.isBelowDepth(level) : !given.isNestedType())) {
            return;
        }
        Fields fields = new Fields(objects);
        boolean isNewMap = given == null && fields.keysAreData && haveOneType(fields.all, level + 1, 0);
        if (isNewMap) {
            maps.addAll(objects);
            notePlainText(fields.all);
        }
        if (isNewMap || given instanceof Types.MapType) {
            visit(fields.all, valueType(stored), valueType(declared), level + 1);
        } else {
            visitFields(fields, withoutLists(stored), withoutLists(declared), level);
        }
    }

    private void notePlainText(List<Value> values) {
        if (options.infersTimestamps()) {
            List<Value> texts =
                    values.stream().filter(value -> value.kind() == Kind.TEXT).toList();
            Set<@Nullable Kind> spelt = new HashSet<>();
            texts.forEach(text -> spelt.add(times.kindOf(text.row(), text.token())));
            if (spelt.size() > 1) {
                plainText.addAll(texts);
            }
        }
    }

    /** Whether one column would take them all. Whole numbers and fractions count as one type. */
    private boolean haveOneType(List<Value> values, int level, int depth) {
        if (values.isEmpty()) {
            return true;
        }
        Kind kind = values.get(0).kind();
        if (depth == NestedTypes.MAX_LEVELS
                || !values.stream()
                        .allMatch(value -> kind.isNumber() ? value.kind().isNumber() : value.kind() == kind)) {
            return false;
        } else if (kind == Kind.ARRAY) {
            return haveOneType(elementsOf(values), level, depth + 1);
        } else if (kind != Kind.OBJECT || options.isBelowDepth(level)) {
            return true;
        }
        Fields fields = new Fields(values);
        return fields.keysAreData
                ? haveOneType(fields.all, level + 1, depth + 1)
                : fields.byName.values().stream().allMatch(inner -> haveOneType(inner, level + 1, depth + 1));
    }

    private static List<Value> objectsIn(List<Value> values) {
        List<Value> objects = new ArrayList<>();
        for (List<Value> next = values; !next.isEmpty(); next = elementsOf(next)) {
            next.stream().filter(value -> value.kind() == Kind.OBJECT).forEach(objects::add);
        }
        return objects;
    }

    private static List<Value> elementsOf(List<Value> values) {
        List<Value> elements = new ArrayList<>();
        for (Value array : values) {
            Tokens row = array.row();
            int end = array.kind() == Kind.ARRAY ? row.next(array.token()) : 0;
            for (int element = array.token() + 1; element < end; element = row.next(element)) {
                if (showsType(row, element)) {
                    elements.add(new Value(row, element));
                }
            }
        }
        return elements;
    }

    /** Any column takes empty text. */
    private static boolean showsType(Tokens row, int value) {
        return row.kind(value) != Kind.NULL && !row.isEmptyText(value);
    }

    private static @Nullable Type typeOf(@Nullable Type struct, String name) {
        Types.NestedField field = struct instanceof Types.StructType ? Names.find(struct, name) : null;
        return field == null ? null : field.type();
    }

    private static @Nullable Type valueType(@Nullable Type type) {
        return withoutLists(type) instanceof Types.MapType map ? map.valueType() : null;
    }

    private static @Nullable Type withoutLists(@Nullable Type type) {
        return type instanceof Types.ListType list ? withoutLists(list.elementType()) : type;
    }
}
