package io.cameliceberg.internal.table;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.row.ValueFormats;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * Which field ids are one column under different types.
 *
 * <p>Iceberg cannot change a long into a double, so a retyped column gets a new field id. The table property
 * {@code camel-iceberg.retyped.v1.<new id>} then holds, as JSON, the field before and after, and the formats by which
 * its values were read. It has the whole fields because a schema that no snapshot uses may be removed. The properties
 * stay for good: a rollback brings an old id back, and a second retype of that id then starts another line from it.
 *
 * <p>Only the fields of structs are recorded. A list or map whose element, key or value is retyped is retyped itself.
 *
 * <p>The property {@code camel-iceberg.excluded.v1} lists the ids that {@code operation=alter} has dropped. A writer leaves
 * their values out of the rows that it has under way. It cannot know that the same is wanted for any other missing column.
 */
public final class RetypedColumns {
    private static final String PREFIX = "camel-iceberg.retyped.v1.";
    private static final String EXCLUDED = "camel-iceberg.excluded.v1";
    private static final Pattern ID = Pattern.compile("\\d{1,9}");

    /** One change of a column's type. */
    public record Retype(NestedField from, NestedField to, ValueFormats formats) {

        /** Whether this undoes a recorded retype. Ids are given out in ascending order. */
        public boolean isReversed() {
            return to.fieldId() < from.fieldId();
        }

        /** The table property that records it. */
        public Map.Entry<String, String> toProperty() {
            ObjectNode json = JsonUtil.mapper().createObjectNode();
            json.set("from", toJson(from));
            json.set("to", toJson(to));
            if (!formats.equals(ValueFormats.DEFAULTS)) {
                json.putObject("formats")
                        .put("timeZone", formats.timeZone())
                        .put("epochDigits", formats.epochDigits())
                        .put("dateFormat", formats.dateFormat())
                        .put("timestampFormat", formats.timestampFormat())
                        .put("decimalSeparator", formats.decimalSeparator())
                        .put("groupingSeparator", formats.groupingSeparator())
                        .set("nullValues", JsonUtil.mapper().valueToTree(formats.nullValues()));
            }
            return Map.entry(PREFIX + to.fieldId(), json.toString());
        }
    }

    private final NavigableMap<Integer, Retype> byNewId = new TreeMap<>();

    /** For each id, all the fields of its column, oldest first. The ids of one column share the list. */
    private final Map<Integer, List<NestedField>> versions = new HashMap<>();

    private final Set<Integer> excluded = new TreeSet<>();

    private RetypedColumns(Map<String, String> properties) {
        ID.matcher(properties.getOrDefault(EXCLUDED, ""))
                .results()
                .forEach(id -> excluded.add(Integer.valueOf(id.group())));
        properties.forEach((name, value) -> {
            if (name.startsWith(PREFIX)) {
                Retype retype = parse(name, value);
                byNewId.put(retype.to().fieldId(), retype);
            }
        });
        for (Retype retype : byNewId.values()) {
            int oldId = retype.from().fieldId();
            List<NestedField> fields = versions.computeIfAbsent(oldId, id -> new ArrayList<>(List.of(retype.from())));
            // The column may have been widened since it got that id.
            fields.replaceAll(field -> field.fieldId() == oldId ? retype.from() : field);
            fields.add(retype.to());
            versions.put(retype.to().fieldId(), fields);
        }
    }

    public static RetypedColumns of(TableMetadata table) {
        return of(table.properties());
    }

    public static RetypedColumns of(Map<String, String> tableProperties) {
        return new RetypedColumns(tableProperties);
    }

    public boolean isEmpty() {
        return byNewId.isEmpty();
    }

    /** The column under each id that it has had, this one included. Empty if it was never retyped. */
    public List<NestedField> versionsOf(int fieldId) {
        return Collections.unmodifiableList(versions.getOrDefault(fieldId, List.of()));
    }

    /** All the ids that the column has had, oldest first. */
    public List<Integer> idsOf(int fieldId) {
        List<NestedField> fields = versions.get(fieldId);
        return fields == null
                ? List.of(fieldId)
                : fields.stream().map(NestedField::fieldId).toList();
    }

    /** The column as a schema has it, under this id or another. Null if the schema does not have it. */
    public @Nullable NestedField findIn(Schema schema, int fieldId) {
        return find(schema::findField, fieldId);
    }

    /** As {@link #findIn(Schema, int)}, among the direct fields of a struct, list or map. */
    public @Nullable NestedField findIn(Type.NestedType parent, int fieldId) {
        return find(parent::field, fieldId);
    }

    private @Nullable NestedField find(IntFunction<@Nullable NestedField> byId, int fieldId) {
        NestedField same = byId.apply(fieldId);
        return same != null
                ? same
                : versionsOf(fieldId).stream()
                        .map(version -> byId.apply(version.fieldId()))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null);
    }

    /** Whether {@code operation=alter} has dropped the column, under this id or another. */
    public boolean isExcluded(int fieldId) {
        return excluded.contains(fieldId)
                || versionsOf(fieldId).stream().anyMatch(field -> excluded.contains(field.fieldId()));
    }

    /** The table property that records these ids as excluded, beside the earlier ones. Empty if there are none. */
    public Map<String, String> excluding(Set<Integer> fieldIds) {
        Set<Integer> all = new TreeSet<>(excluded);
        return all.addAll(fieldIds)
                ? Map.of(EXCLUDED, all.stream().map(String::valueOf).collect(Collectors.joining(",")))
                : Map.of();
    }

    /** Whether {@code written} has a field that {@code now} lacks, because its column was retyped or excluded. */
    public boolean hasRetired(Schema written, Schema now) {
        return Stream.concat(versions.keySet().stream(), excluded.stream())
                .anyMatch(id -> written.findField(id) != null && now.findField(id) == null);
    }

    /** The retypes that lead from one id of a column to another: first back, if need be, and then forward. */
    public List<Retype> between(int fromId, int toId) {
        List<Retype> steps = new ArrayList<>();
        int stepsBack = 0;
        for (int from = fromId, to = toId; from != to; ) {
            Retype last = Objects.requireNonNull(byNewId.get(Math.max(from, to)), "The ids are of two columns");
            if (from > to) {
                steps.add(stepsBack++, new Retype(last.to(), last.from(), last.formats()));
                from = last.from().fieldId();
            } else {
                steps.add(stepsBack, last);
                to = last.from().fieldId();
            }
        }
        return steps;
    }

    private static JsonNode toJson(NestedField field) {
        return JsonUtil.parse(
                SchemaParser.toJson(new Schema(field)),
                schema -> schema.get("fields").get(0));
    }

    private static NestedField toField(JsonNode field) {
        ObjectNode struct = JsonUtil.mapper().createObjectNode().put("type", "struct");
        struct.putArray("fields").add(field);
        return SchemaParser.fromJson(struct).columns().get(0);
    }

    private static Retype parse(String name, String value) {
        try {
            JsonNode json = JsonUtil.parse(value, node -> node);
            JsonNode formats = json.get("formats");
            Retype retype = new Retype(
                    toField(JsonUtil.get("from", json)),
                    toField(JsonUtil.get("to", json)),
                    formats == null ? ValueFormats.DEFAULTS : toFormats(formats));
            if (retype.to().fieldId() <= retype.from().fieldId()) {
                throw new IllegalArgumentException("The new id is not above the old one");
            }
            return retype;
        } catch (RuntimeException damaged) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot read the table property " + name + ", which records a retyped column. Restore it from an"
                            + " earlier metadata file.",
                    damaged);
        }
    }

    private static ValueFormats toFormats(JsonNode json) {
        return new ValueFormats(
                JsonUtil.getStringOrNull("timeZone", json),
                JsonUtil.getIntOrNull("epochDigits", json),
                JsonUtil.getStringOrNull("dateFormat", json),
                JsonUtil.getStringOrNull("timestampFormat", json),
                JsonUtil.getStringOrNull("decimalSeparator", json),
                JsonUtil.getStringOrNull("groupingSeparator", json),
                JsonUtil.getStringList("nullValues", json));
    }
}
