package io.cameliceberg.internal.maintenance;

import io.cameliceberg.internal.format.FieldPaths;
import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.TokenBuilder;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.row.NullValues;
import io.cameliceberg.internal.row.RowWriter;
import io.cameliceberg.internal.row.TextRules;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.scan.BlockRecords;
import io.cameliceberg.internal.scan.ValueConverter;
import io.cameliceberg.internal.schema.Names;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Moves values from {@code _rescued} into the columns that now take them.
 *
 * <p>That column holds a JSON object whose names are paths, such as {@code items[1].qty}. A value moves if its path
 * leads to a place in the row that is null, and the value rules take it there. Of an object or array, the parts that
 * still do not fit stay rescued under their longer paths, as they would if the row were written today.
 */
final class RescuedValues {
    private static final Pattern INDEX = Pattern.compile("\\[(\\d{1,9})]");

    /** A field, element or entry in a row. */
    private record Place(NestedField field, @Nullable Object value, Consumer<Object> fill) {}

    private record Writer(Schema schema, RowWriter rows) {}

    private final Schema schema;
    private final int column;
    private final ValueOptions options;
    private final NullValues nullValues;
    private final Function<StructType, Map<String, Integer>> positionsIn;
    private final Set<Integer> mayLoseSpelling;
    private final Map<Integer, Writer> writers = new HashMap<>();

    /** For the struct of each field id, its positions by folded name. */
    private final Map<Integer, Map<String, Integer>> positions = new HashMap<>();

    private long moved;

    /**
     * @param schema has the column {@code _rescued}
     * @param positionsIn see {@link AlteredColumns#positionsByRescuedName}
     * @param mayLoseSpelling the fields in which text such as {@code 007} may become a number
     */
    RescuedValues(
            Schema schema,
            ValueOptions strict,
            Function<StructType, Map<String, Integer>> positionsIn,
            Set<Integer> mayLoseSpelling) {
        this.schema = schema;
        this.column = schema.columns().indexOf(Names.find(schema.asStruct(), Names.RESCUED));
        this.options = new ValueOptions(
                ValueOptions.Unknown.RESCUE, true, false, strict.times(), strict.numbers(), strict.nullValues(), false);
        this.nullValues = new NullValues(options);
        this.positionsIn = positionsIn;
        this.mayLoseSpelling = mayLoseSpelling;
    }

    /** The values that have moved so far. */
    long moved() {
        return moved;
    }

    /**
     * Returns whether the row has changed.
     *
     * @param counts false for a row that is only being looked at
     */
    boolean moveIn(Record row, boolean counts) {
        Tokens json = row.get(column) instanceof String text ? JsonText.parseDocument(text) : null;
        if (json == null || json.kind(Tokens.ROOT) != Kind.OBJECT) {
            return false;
        }
        TokenBuilder builder = TokenBuilder.apart();
        int object = builder.open(Kind.OBJECT);
        int values = 0;
        for (int name = Tokens.ROOT + 1; name < json.next(Tokens.ROOT); name = json.next(name + 1)) {
            Place place = inStruct(-1, schema.asStruct(), row, json.text(name));
            if (place != null && fill(place, json, name, builder)) {
                values++;
            } else {
                builder.copy(json, name);
                builder.copy(json, name + 1);
            }
        }
        builder.close(object);
        if (values > 0) {
            Tokens left = builder.finish();
            boolean isEmpty = left.next(Tokens.ROOT) == Tokens.ROOT + 1;
            row.set(column, isEmpty ? null : new String(JsonText.of(left, Tokens.ROOT), StandardCharsets.UTF_8));
            moved += counts ? values : 0;
        }
        return values > 0;
    }

    /** Returns false if no part of the value fits. Otherwise adds the parts that do not to {@code left}. */
    private boolean fill(Place place, Tokens json, int name, TokenBuilder left) {
        Record written = write(place.field(), json, name + 1);
        if (written == null || (written.get(0) == null && written.get(1) != null)) {
            return false;
        }
        if (written.get(0) != null) {
            place.fill().accept(written.get(0));
        }
        if (written.get(1) instanceof String text) {
            Tokens rest = Objects.requireNonNull(JsonText.parseDocument(text));
            for (int part = Tokens.ROOT + 1; part < rest.next(Tokens.ROOT); part = rest.next(part + 1)) {
                left.add(json.text(name) + rest.text(part).substring(ValueConverter.NAME.length()));
                left.copy(rest, part + 1);
            }
        }
        return true;
    }

    /** Writes the value as the one field of a row that rescues, and reads it back with its rescued parts. */
    private @Nullable Record write(NestedField field, Tokens json, int value) {
        Writer writer = writers.computeIfAbsent(field.fieldId(), id -> {
            Schema two = new Schema(
                    NestedField.optional(0, ValueConverter.NAME, field.type()),
                    NestedField.optional(Integer.MAX_VALUE, Names.RESCUED, Types.StringType.get()));
            TextRules text = new TextRules(StructType.of(), !mayLoseSpelling.contains(id));
            return new Writer(two, new RowWriter(two, options, text));
        });
        Tokens row = ValueConverter.rowOf(builder -> builder.copy(json, value));
        nullValues.apply(row);
        writer.rows().block().clear();
        try {
            writer.rows().write(row, false);
        } catch (RowFault refused) {
            return null;
        }
        return BlockRecords.read(writer.rows().block(), writer.schema(), writer.schema())
                .get(0);
    }

    // Following a path to a place that is null. FieldPaths says which names are in backticks.

    private @Nullable Place inStruct(int id, StructType type, Record struct, String path) {
        Map<String, Integer> byName = positions.computeIfAbsent(id, any -> positionsIn.apply(type));
        return byName(path, name -> {
            int position = byName.getOrDefault(Names.fold(name), -1);
            return position < 0 || (id < 0 && position == column)
                    ? null
                    : new Place(
                            type.fields().get(position), struct.get(position), value -> struct.set(position, value));
        });
    }

    @SuppressWarnings("unchecked") // The lists and maps of a record take any value.
    private @Nullable Place follow(Place from, String rest) {
        if (rest.isEmpty() || !leadsInto(from, rest.charAt(0))) {
            return rest.isEmpty() && from.value() == null ? from : null;
        }
        Object value = Objects.requireNonNull(from.value());
        Type type = from.field().type();
        if (type.isListType()) {
            List<Object> list = (List<Object>) value;
            Matcher index = INDEX.matcher(rest);
            int at = index.lookingAt() ? Integer.parseInt(index.group(1)) : list.size();
            return at >= list.size()
                    ? null
                    : follow(
                            new Place(type.asListType().fields().get(0), list.get(at), item -> list.set(at, item)),
                            rest.substring(index.end()));
        } else if (type.isStructType()) {
            return inStruct(from.field().fieldId(), type.asStructType(), (Record) value, rest.substring(1));
        }
        Map<Object, Object> map = (Map<Object, Object>) value;
        return byName(rest.substring(1), name -> {
            Object key = type.asMapType().keyType().typeId() == Type.TypeID.STRING
                    ? name
                    : map.keySet().stream()
                            .filter(other -> other.toString().equals(name))
                            .findFirst()
                            .orElse(null);
            return key == null || !map.containsKey(key)
                    ? null
                    : new Place(type.asMapType().fields().get(1), map.get(key), entry -> map.put(key, entry));
        });
    }

    /** Whether a path can go on inside the place's value with this mark. */
    private static boolean leadsInto(Place place, char mark) {
        Type type = place.field().type();
        return place.value() != null && type.isNestedType() && mark == (type.isListType() ? '[' : '.');
    }

    @FunctionalInterface
    private interface Lookup {
        @Nullable
        Place find(String name);
    }

    /** Without backticks, {@code a.b} is a path if the row has a value {@code a} to go into, and else one name. */
    private @Nullable Place byName(String path, Lookup lookup) {
        Matcher quoted = FieldPaths.QUOTED_NAME.matcher(path);
        if (quoted.lookingAt()) {
            Place place = lookup.find(quoted.group(1).replace("``", "`"));
            return place == null ? null : follow(place, path.substring(quoted.end()));
        }
        for (int end = 0; end < path.length() && end <= FieldPaths.LONGEST_PARENT; end++) {
            Place parent = ".[".indexOf(path.charAt(end)) < 0 ? null : lookup.find(path.substring(0, end));
            if (parent != null && leadsInto(parent, path.charAt(end))) {
                return follow(parent, path.substring(end));
            }
        }
        Place place = lookup.find(path);
        return place == null ? null : follow(place, "");
    }
}
