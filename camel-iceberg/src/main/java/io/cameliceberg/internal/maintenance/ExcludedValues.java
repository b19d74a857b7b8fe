package io.cameliceberg.internal.maintenance;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.TokenBuilder;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.schema.Names;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Removes excluded fields that are no columns of their own: from {@code _rescued}, from maps, and from JSON text. A
 * path is held here as one lower-case text with dots, since that is all that the names in {@code _rescued} show.
 */
final class ExcludedValues {
    /** What a name in {@code _rescued}, such as {@code items[1].`a.b`}, has beside its path. */
    private static final Pattern NOT_OF_PATH = Pattern.compile("\\[\\d+]|`");

    private final String tableName;

    /** The top-level columns that may hold an excluded field, each with the paths inside it. */
    private final Map<NestedField, List<String>> pathsByColumn = new LinkedHashMap<>();

    private boolean removed;

    /** @param schema without the excluded columns */
    ExcludedValues(String tableName, Schema schema, Collection<List<String>> excluded) {
        this.tableName = tableName;
        List<String> paths = excluded.stream()
                .map(path -> Names.fold(String.join(".", path)))
                .toList();
        for (NestedField column : schema.columns()) {
            List<String> inner = isRescued(column.name()) ? paths : inside(column.name(), paths);
            if (mayHold(column.name(), column.type(), inner)) {
                pathsByColumn.put(column, inner);
            }
        }
    }

    List<NestedField> columns() {
        return List.copyOf(pathsByColumn.keySet());
    }

    private boolean mayHold(String name, Type type, List<String> paths) {
        if (paths.isEmpty()) {
            return false;
        } else if (type.isVariantType()) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot alter " + tableName + ": exclude names a field inside " + name + ", which is a variant."
                            + " Exclude the whole column, or declare it as string in columns.");
        } else if (type.isStructType()) {
            boolean any = false;
            for (NestedField field : type.asStructType().fields()) {
                any |= mayHold(name + "." + field.name(), field.type(), inside(field.name(), paths));
            }
            return any;
        }
        return type.isListType()
                ? mayHold(name, type.asListType().elementType(), paths)
                : type.isMapType() || type.typeId() == Type.TypeID.STRING;
    }

    /** Returns whether it has removed anything from the row, which has at least the {@link #columns}. */
    boolean removeFrom(Record row) {
        removed = false;
        pathsByColumn.forEach((column, paths) -> {
            Object value = row.getField(column.name());
            row.setField(
                    column.name(),
                    isRescued(column.name()) && value instanceof String json
                            ? rescuedWithout(json, paths)
                            : without(value, paths));
        });
        return removed;
    }

    private @Nullable Object without(@Nullable Object value, List<String> paths) {
        if (paths.isEmpty()) {
            return value;
        } else if (value instanceof Record struct) {
            List<NestedField> fields = struct.struct().fields();
            for (int i = 0; i < fields.size(); i++) {
                struct.set(i, without(struct.get(i), inside(fields.get(i).name(), paths)));
            }
        } else if (value instanceof List<?> elements) {
            List<@Nullable Object> list = new ArrayList<>();
            elements.forEach(element -> list.add(without(element, paths)));
            return list;
        } else if (value instanceof Map<?, ?> entries) {
            Map<Object, @Nullable Object> map = new LinkedHashMap<>();
            entries.forEach((key, entry) -> {
                if (paths.contains(Names.fold(key.toString()))) {
                    removed = true;
                } else {
                    map.put(key, without(entry, inside(key.toString(), paths)));
                }
            });
            return map;
        } else if (value instanceof String text) {
            return jsonWithout(text, paths, false);
        }
        return value;
    }

    private @Nullable String rescuedWithout(String json, List<String> paths) {
        String left = jsonWithout(json, paths, true);
        return left.equals("{}") && !left.equals(json) ? null : left;
    }

    /** Text that is no JSON, or that has none of the fields, is returned as it is. */
    private String jsonWithout(String text, List<String> paths, boolean namesArePaths) {
        Tokens json = JsonText.parseDocument(text);
        if (json == null) {
            return text;
        }
        TokenBuilder left = TokenBuilder.apart();
        if (!copyWithout(json, Tokens.ROOT, paths, namesArePaths, left)) {
            return text;
        }
        removed = true;
        return new String(JsonText.of(left.finish(), Tokens.ROOT), StandardCharsets.UTF_8);
    }

    /** Returns whether it has left anything out. */
    private boolean copyWithout(Tokens json, int value, List<String> paths, boolean namesArePaths, TokenBuilder out) {
        Kind kind = json.kind(value);
        if (paths.isEmpty() || !kind.isContainer()) {
            out.copy(json, value);
            return false;
        }
        boolean leftOut = false;
        int container = out.open(kind);
        int nameTokens = kind == Kind.OBJECT ? 1 : 0;
        for (int child = value + 1; child < json.next(value); child = json.next(child + nameTokens)) {
            if (kind == Kind.ARRAY) {
                leftOut |= copyWithout(json, child, paths, false, out);
                continue;
            }
            String name = Names.fold(
                    namesArePaths ? NOT_OF_PATH.matcher(json.text(child)).replaceAll("") : json.text(child));
            if (paths.stream().anyMatch(path -> name.equals(path) || (namesArePaths && name.startsWith(path + ".")))) {
                leftOut = true;
                continue;
            }
            out.copy(json, child);
            if (namesArePaths && isRescued(name) && json.kind(child + 1) == Kind.TEXT) {
                // A row that was copied from another table has brought its own.
                String own = jsonWithout(json.text(child + 1), paths, true);
                leftOut |= !own.equals(json.text(child + 1));
                out.add(own);
            } else {
                leftOut |= copyWithout(json, child + 1, inside(name, paths), false, out);
            }
        }
        out.close(container);
        return leftOut;
    }

    /** The rest of each path that leads through this name. */
    private static List<String> inside(String name, List<String> paths) {
        String prefix = Names.fold(name) + ".";
        return paths.stream()
                .filter(path -> path.startsWith(prefix))
                .map(path -> path.substring(prefix.length()))
                .toList();
    }

    private static boolean isRescued(String name) {
        return Names.fold(name).equals(Names.RESCUED);
    }
}
