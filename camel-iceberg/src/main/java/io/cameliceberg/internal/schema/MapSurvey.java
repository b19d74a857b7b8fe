package io.cameliceberg.internal.schema;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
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
    private static final int EXACT_DIGITS_OF_DOUBLE = 15;

    /** The fields of one struct that are looked into. It bounds the heap, and is far past any table's columns. */
    private static final int MAX_NAMES = 1 << 16;

    /** Some tokens of the rows. There may be millions, so none is an object of its own. */
    private static final class Values {
        private @Nullable Tokens[] rows = new Tokens[1];
        private int[] tokens = new int[1];
        int size;

        void add(Tokens row, int token) {
            if (size == tokens.length) {
                rows = Arrays.copyOf(rows, size + size / 2 + 1);
                tokens = Arrays.copyOf(tokens, rows.length);
            }
            rows[size] = row;
            tokens[size++] = token;
        }

        Tokens row(int i) {
            return Objects.requireNonNull(rows[i]);
        }

        Kind kind(int i) {
            return row(i).kind(tokens[i]);
        }

        void forEach(Visitor visitor) {
            for (int i = 0; i < size; i++) {
                visitor.visit(row(i), tokens[i]);
            }
        }

        /** Visits the elements of the arrays, or the values of the objects. A value's name is the token before it. */
        void forEachInside(Kind container, Visitor visitor) {
            int names = container == Kind.OBJECT ? 1 : 0;
            forEach((row, token) -> {
                int end = row.kind(token) == container ? row.next(token) : 0;
                for (int value = token + 1 + names; value < end; value = row.next(value) + names) {
                    visitor.visit(row, value);
                }
            });
        }

        /** Those of the values inside that are of these kinds, and that show a type. */
        Values inside(Kind container, Predicate<Kind> kinds) {
            Values inside = new Values();
            forEachInside(container, (row, value) -> {
                if (kinds.test(row.kind(value)) && showsType(row, value)) {
                    inside.add(row, value);
                }
            });
            return inside;
        }

        /** As {@link #inside} for objects, but apart for each folded name. */
        Map<String, Values> byName(Predicate<Kind> kinds) {
            Map<String, Values> fields = new HashMap<>();
            forEachInside(Kind.OBJECT, (row, value) -> {
                if (kinds.test(row.kind(value)) && showsType(row, value) && fields.size() < MAX_NAMES) {
                    fields.computeIfAbsent(Names.fold(row.name(value - 1)), any -> new Values())
                            .add(row, value);
                }
            });
            return fields;
        }
    }

    private interface Visitor {
        void visit(Tokens row, int token);
    }

    private final InferenceOptions options;
    private final SchemaInference.Times times;

    /** For each row, the objects that are maps and the text that is plain. */
    private final IdentityHashMap<Tokens, BitSet> marks = new IdentityHashMap<>();

    /** @param columns those that the table has. They keep their types, but may get new ones inside */
    MapSurvey(List<Tokens> rows, Types.StructType columns, InferenceOptions options, SchemaInference.Times times) {
        this.options = options;
        this.times = times;
        Values roots = new Values();
        rows.forEach(row -> roots.add(row, Tokens.ROOT));
        visitFields(roots, columns, options.declared(), 1);
    }

    boolean isMap(Tokens row, int object) {
        return isMarked(row, object);
    }

    /** Whether text is a value of a map whose values do not all spell one kind of time. */
    boolean isPlainText(Tokens row, int text) {
        return isMarked(row, text);
    }

    private boolean isMarked(Tokens row, int token) {
        BitSet marked = marks.get(row);
        return marked != null && marked.get(token);
    }

    private void mark(Tokens row, int token) {
        marks.computeIfAbsent(row, any -> new BitSet()).set(token);
    }

    private void visitFields(Values objects, @Nullable Type stored, @Nullable Type declared, int level) {
        objects.byName(Kind::isContainer)
                .forEach((name, values) -> visit(values, typeOf(stored, name), typeOf(declared, name), level + 1));
    }

    /** @param level that of the objects among the values, and in their arrays */
    private void visit(Values values, @Nullable Type stored, @Nullable Type declared, int level) {
        Type given = withoutLists(stored == null ? declared : stored);
        if (values.size == 0
                || level >= NestedTypes.MAX_LEVELS
                || (given == null ? options.isBelowDepth(level) : !given.isNestedType())) {
            return;
        }
        Values objects = objectsIn(values);
        boolean isNewMap = given == null
                && keysAreData(objects)
                && haveOneType(objects.inside(Kind.OBJECT, any -> true), level + 1, 0);
        if (isNewMap) {
            objects.forEach(this::mark);
            markPlainText(objects);
        }
        if (isNewMap || given instanceof Types.MapType) {
            visit(objects.inside(Kind.OBJECT, Kind::isContainer), valueType(stored), valueType(declared), level + 1);
        } else {
            visitFields(objects, withoutLists(stored), withoutLists(declared), level);
        }
    }

    private static Values objectsIn(Values values) {
        Values objects = new Values();
        for (Values next = values; next.size > 0; next = next.inside(Kind.ARRAY, Kind::isContainer)) {
            next.forEach((row, value) -> {
                if (row.kind(value) == Kind.OBJECT) {
                    objects.add(row, value);
                }
            });
        }
        return objects;
    }

    /** Counts the keys by their hashes, which take far less heap than their names. */
    private static boolean keysAreData(Values objects) {
        if (objects.size <= OBJECTS_PER_KEY) {
            return false;
        }
        LongStream.Builder all = LongStream.builder();
        objects.forEachInside(Kind.OBJECT, (row, value) -> all.add(hash(row, value - 1)));
        long[] hashes = all.build().toArray();
        Arrays.sort(hashes);
        long keys = IntStream.range(0, hashes.length)
                .filter(i -> i == 0 || hashes[i] != hashes[i - 1])
                .count();
        return keys > MAX_STRUCT_KEYS && (long) hashes.length * OBJECTS_PER_KEY < keys * objects.size;
    }

    /** FNV-1a. */
    private static long hash(Tokens row, int name) {
        byte[] bytes = row.bytes(name);
        long hash = 0xCBF29CE484222325L;
        for (int at = row.start(name), end = at + row.length(name); at < end; at++) {
            hash = (hash ^ (bytes[at] & 0xFF)) * 0x100000001B3L;
        }
        return hash;
    }

    /** Whether one column would take them all. */
    private boolean haveOneType(Values values, int level, int depth) {
        if (values.size == 0) {
            return true;
        }
        Kind kind = values.kind(0);
        boolean haveOneKind = IntStream.range(0, values.size)
                .allMatch(i -> kind.isNumber() ? values.kind(i).isNumber() : values.kind(i) == kind);
        if (!haveOneKind || depth == NestedTypes.MAX_LEVELS) {
            return false;
        } else if (kind.isNumber()) {
            return fitOneNumberType(values);
        } else if (kind == Kind.TEXT) {
            return depth == 0 || !spellSeveralTypes(values);
        } else if (kind == Kind.ARRAY) {
            return haveOneType(values.inside(Kind.ARRAY, any -> true), level, depth + 1);
        } else if (kind != Kind.OBJECT || options.isBelowDepth(level)) {
            return true;
        }
        return keysAreData(values)
                ? haveOneType(values.inside(Kind.OBJECT, any -> true), level + 1, depth + 1)
                : values.byName(any -> true).values().stream()
                        .allMatch(inner -> haveOneType(inner, level + 1, depth + 1));
    }

    /** Whole numbers go with fractions, as long as a double holds them exactly. */
    private static boolean fitOneNumberType(Values numbers) {
        return IntStream.range(0, numbers.size).noneMatch(i -> numbers.kind(i) == Kind.FRACTION)
                || IntStream.range(0, numbers.size)
                        .allMatch(i -> numbers.kind(i) == Kind.FRACTION
                                || (numbers.kind(i) == Kind.INTEGER
                                        && numbers.row(i).length(numbers.tokens[i]) <= EXACT_DIGITS_OF_DOUBLE));
    }

    /** Whether {@code inferTimestamps} would make a date of one text, say, and a string of another. */
    private boolean spellSeveralTypes(Values texts) {
        Set<@Nullable Kind> spelt = new HashSet<>();
        if (options.infersTimestamps()) {
            texts.forEach((row, text) -> spelt.add(times.kindOf(row, text)));
        }
        return spelt.size() > 1;
    }

    private void markPlainText(Values maps) {
        Values texts = maps.inside(Kind.OBJECT, kind -> kind == Kind.TEXT);
        if (spellSeveralTypes(texts)) {
            texts.forEach(this::mark);
        }
    }

    /** Any column takes null and empty text. */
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
