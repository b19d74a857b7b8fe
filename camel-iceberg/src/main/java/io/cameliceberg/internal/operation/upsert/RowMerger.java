package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.FieldPaths;
import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.TokenBuilder;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.row.AbsentFields;
import io.cameliceberg.internal.schema.Names;
import io.cameliceberg.internal.table.RetypedColumns;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The rules of {@code operation=merge}: gives each field that a change leaves out its stored value.
 *
 * <p>Both rows are records of the table's present schema, but the change may have been read with an earlier one. So its
 * absent fields are followed by id, through renames and retypes, and a column that is new since then is absent too.
 */
final class RowMerger {
    /**
     * A field of the present schema.
     *
     * @param written the same field in the change's schema, if that has it
     * @param inner null unless it is a struct in both
     */
    private record Field(
            Types.NestedField now,
            Types.@Nullable NestedField written,
            @Nullable Struct inner) {
        /** Whether the change has written a value or null into it. */
        boolean hasValue(AbsentFields absent) {
            return written != null && !absent.ids().get(written.fieldId());
        }
    }

    /**
     * @param id as {@link AbsentFields#hasNull} takes it
     * @param hasNewFields whether the change's schema lacks a field, here or in a struct inside
     */
    private record Struct(int id, Types.StructType type, List<Field> fields, boolean hasNewFields) {
        boolean isAbsent(Field field, AbsentFields absent) {
            return !field.hasValue(absent) && !(field.now.isOptional() && absent.hasNull(id, field.now.name()));
        }
    }

    private final TableMetadata table;
    private final IdentityHashMap<Schema, Struct> bySchema = new IdentityHashMap<>(2);
    private final Map<Integer, RowFault> faults = new HashMap<>();

    /** The position of {@code _rescued}, or -1. */
    private final int rescued;

    RowMerger(TableMetadata table) {
        this.table = table;
        Types.NestedField column = Names.find(table.schema().asStruct(), Names.RESCUED);
        this.rescued = column != null && column.type().typeId() == Type.TypeID.STRING
                ? table.schema().columns().indexOf(column)
                : -1;
    }

    /** If not, the change is a whole row, and needs nothing of the stored one. */
    boolean keepsValues(AbsentFields absent) {
        return !absent.ids().isEmpty() || rowOf(absent).hasNewFields;
    }

    private Struct rowOf(AbsentFields absent) {
        Struct row = bySchema.get(absent.schema());
        if (row == null) {
            row = match(
                    AbsentFields.ROW_ID,
                    table.schema().asStruct(),
                    absent.schema().asStruct(),
                    RetypedColumns.of(table));
            bySchema.put(absent.schema(), row);
        }
        return row;
    }

    private static Struct match(int id, Types.StructType now, Types.StructType written, RetypedColumns retyped) {
        List<Field> fields = new ArrayList<>();
        boolean hasNewFields = false;
        for (Types.NestedField field : now.fields()) {
            Types.NestedField then = retyped.findIn(written, field.fieldId());
            Struct inner =
                    then != null && then.type().isStructType() && field.type().isStructType()
                            ? match(
                                    then.fieldId(),
                                    field.type().asStructType(),
                                    then.type().asStructType(),
                                    retyped)
                            : null;
            fields.add(new Field(field, then, inner));
            hasNewFields |= then == null || (inner != null && inner.hasNewFields);
        }
        return new Struct(id, now, fields, hasNewFields);
    }

    /**
     * Returns the merged row, and changes neither of the two.
     *
     * @param stored null for a new key
     * @param missing is told of each required field that is left with no value
     */
    Record merge(@Nullable Record stored, Record change, AbsentFields absent, Consumer<RowFault> missing) {
        Struct row = rowOf(absent);
        Record merged = merge(row, stored, change, absent, missing);
        if (stored != null && rescued >= 0 && row.isAbsent(row.fields.get(rescued), absent)) {
            Object earlier = stored.get(rescued);
            merged.set(
                    rescued,
                    earlier == null ? change.get(rescued) : mergeRescued(earlier.toString(), row, change, absent));
        }
        return merged;
    }

    private Record merge(
            Struct struct, @Nullable Record stored, Record change, AbsentFields absent, Consumer<RowFault> missing) {
        Record merged = change.copy();
        for (int i = 0; i < struct.fields.size(); i++) {
            Field field = struct.fields.get(i);
            Object kept = stored == null ? null : stored.get(i);
            if (!struct.isAbsent(field, absent)) {
                if (!field.hasValue(absent)) {
                    merged.set(i, null);
                } else if (field.inner != null && change.get(i) instanceof Record given) {
                    merged.set(i, merge(field.inner, (Record) kept, given, absent, missing));
                }
            } else if (kept != null || (stored != null && field.now.isOptional())) {
                merged.set(i, kept);
            } else if (field.written != null && AbsentFields.needsStandIn(field.written)) {
                merged.set(i, null);
                if (field.now.isRequired()) {
                    missing.accept(faults.computeIfAbsent(field.now.fieldId(), this::notStored));
                }
            }
        }
        return merged;
    }

    private RowFault notStored(int fieldId) {
        String name = table.schema().findColumnName(fieldId);
        return new RowFault(
                ErrorCode.MISSING_VALUE,
                name,
                name + " is required, but the row leaves it out, and the table has no value of it for this key. Send"
                        + " it with the first row of a key, or make the column optional.");
    }

    /** Each entry of {@code _rescued} stands for a field of the row, so it too is kept unless the change has that field. */
    private @Nullable String mergeRescued(String earlier, Struct row, Record change, AbsentFields absent) {
        Object later = change.get(rescued);
        Tokens kept = parseObject(earlier);
        Tokens added = later == null ? null : parseObject(later.toString());
        if (kept == null && added == null) {
            return earlier;
        }
        TokenBuilder json = TokenBuilder.apart();
        int object = json.open(Kind.OBJECT);
        Set<String> addedPaths = new HashSet<>();
        for (int name = Tokens.ROOT + 1; added != null && name < added.next(Tokens.ROOT); name = added.next(name + 1)) {
            addedPaths.add(Names.fold(added.text(name)));
            json.copy(added, name);
            json.copy(added, name + 1);
        }
        if (kept == null) {
            json.add(Names.RESCUED);
            json.add(earlier);
        }
        for (int name = Tokens.ROOT + 1; kept != null && name < kept.next(Tokens.ROOT); name = kept.next(name + 1)) {
            String path = kept.text(name);
            if (!addedPaths.contains(Names.fold(path)) && !replaces(row, change, absent, path)) {
                json.copy(kept, name);
                json.copy(kept, name + 1);
            }
        }
        json.close(object);
        Tokens merged = json.finish();
        return merged.next(Tokens.ROOT) == Tokens.ROOT + 1
                ? null
                : new String(JsonText.of(merged, Tokens.ROOT), StandardCharsets.UTF_8);
    }

    private static @Nullable Tokens parseObject(String text) {
        Tokens json = JsonText.parseDocument(text);
        return json != null && json.kind(Tokens.ROOT) == Kind.OBJECT ? json : null;
    }

    /** Whether the change has a value or null at this path, such as {@code who.city}, or replaces what is around it. */
    private static boolean replaces(Struct struct, Record change, AbsentFields absent, String path) {
        Matcher quoted = FieldPaths.QUOTED_NAME.matcher(path);
        boolean isQuoted = quoted.lookingAt();
        int end = isQuoted ? quoted.end() : endOfFirstName(struct.type, path);
        String name = isQuoted ? quoted.group(1).replace("``", "`") : path.substring(0, end);
        Types.NestedField column = Names.find(struct.type, name);
        if (column == null) {
            return absent.hasNull(struct.id, name);
        }
        int position = struct.type.fields().indexOf(column);
        Field field = struct.fields.get(position);
        if (struct.isAbsent(field, absent)) {
            return false;
        }
        return field.inner == null
                || end == path.length()
                || !(change.get(position) instanceof Record inner)
                || replaces(field.inner, inner, absent, path.substring(end + 1));
    }

    /** Without backticks, {@code a.b} is a path if the struct has a field {@code a} to go into, and else one name. */
    private static int endOfFirstName(Types.StructType struct, String path) {
        for (int end = 0; end < path.length() && end <= FieldPaths.LONGEST_PARENT; end++) {
            Types.NestedField parent =
                    ".[".indexOf(path.charAt(end)) < 0 ? null : Names.find(struct, path.substring(0, end));
            if (parent != null && parent.type().isNestedType()) {
                return end;
            }
        }
        return path.length();
    }
}
