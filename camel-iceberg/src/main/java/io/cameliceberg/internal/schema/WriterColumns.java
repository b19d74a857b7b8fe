package io.cameliceberg.internal.schema;

import io.cameliceberg.internal.format.WriterSchema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Gives a draft the columns that a producer's schema describes, whether or not a row has values for them. */
public final class WriterColumns {
    private final SchemaDraft draft;
    private final InferenceOptions options;
    private final Set<List<String>> timeSources = new HashSet<>();
    private final List<String> path = new ArrayList<>();
    private final NewColumns newColumns;
    private int lastId;

    /** The maps around the present field. As levels of {@code inferDepth}, they count like the names in the path. */
    private int maps;

    private WriterColumns(SchemaDraft draft, InferenceOptions options) {
        this.draft = draft;
        this.options = options;
        this.newColumns = new NewColumns(draft, options);
        this.lastId = draft.lastId;
        for (List<String> source : options.timeSources()) {
            timeSources.add(source.stream().map(Names::fold).toList());
        }
    }

    /** Returns the same draft if it lacks nothing. */
    public static SchemaDraft extend(SchemaDraft draft, WriterSchema writer, InferenceOptions options) {
        WriterColumns walk = new WriterColumns(draft, options);
        Types.StructType before = draft.schema().asStruct();
        Types.StructType after = walk.struct(before, writer.columns(), options.declared());
        return after.equals(before) ? draft : draft.with(after, walk.lastId, draft.open);
    }

    private Types.StructType struct(Types.StructType struct, Types.StructType written, @Nullable Type declared) {
        Map<Integer, Types.NestedField> changed = new HashMap<>();
        Map<String, Types.NestedField> added = new LinkedHashMap<>();
        for (Types.NestedField source : written.fields()) {
            String name = source.name();
            Types.NestedField field = Names.find(struct, name);
            Types.NestedField chosen = declared instanceof Types.StructType user ? Names.find(user, name) : null;
            path.add(Names.fold(name));
            if (field != null) {
                Type type = merge(field.type(), source.type(), chosen == null ? null : chosen.type());
                changed.put(field.fieldId(), type.equals(field.type()) ? field : NestedTypes.withType(field, type));
            } else if (mayAdd(name)) {
                added.computeIfAbsent(Names.fold(name), folded -> newColumns.add(path, () -> newField(source, chosen)));
            }
            path.remove(path.size() - 1);
        }
        List<Types.NestedField> fields = new ArrayList<>();
        struct.fields().forEach(field -> fields.add(changed.getOrDefault(field.fieldId(), field)));
        fields.addAll(added.values());
        return Types.StructType.of(fields);
    }

    private boolean mayAdd(String name) {
        boolean taken = draft.base.reserved().contains(name)
                || (options.rescues() && Names.fold(name).equals(Names.RESCUED));
        return !name.isEmpty() && !(taken && path.size() == 1);
    }

    private Types.@Nullable NestedField newField(Types.NestedField source, Types.@Nullable NestedField chosen) {
        if (chosen != null) {
            Type type = merge(withNewIds(chosen.type()), source.type(), chosen.type());
            return Types.NestedField.optional(++lastId, chosen.name(), type, source.doc());
        }
        Type type = newType(source.type());
        return type == null ? null : Types.NestedField.optional(++lastId, source.name(), type, source.doc());
    }

    /** Null where the values must decide. */
    private @Nullable Type newType(Type written) {
        if ((written.isStructType() || written.isMapType()) && options.isBelowDepth(path.size() + maps + 1)) {
            return options.wholeObjectType();
        } else if (written.isStructType()) {
            Types.StructType struct = struct(Types.StructType.of(), written.asStructType(), null);
            return struct.fields().isEmpty() ? null : struct;
        } else if (written.isListType()) {
            Type element = newType(written.asListType().elementType());
            return element == null ? null : Types.ListType.ofOptional(++lastId, element);
        } else if (written instanceof Types.MapType map) {
            maps++;
            Type value = newType(map.valueType());
            maps--;
            Type key = withNewIds(map.keyType());
            lastId += 2;
            return Types.MapType.ofOptional(lastId - 1, lastId, key, value == null ? Types.StringType.get() : value);
        }
        // Text or a number under a time transform must become a time, which takes a look at the value.
        boolean isTime = written.typeId() == Type.TypeID.TIMESTAMP
                || written.typeId() == Type.TypeID.TIMESTAMP_NANO
                || written.typeId() == Type.TypeID.DATE;
        return written.typeId() == Type.TypeID.UNKNOWN || (!isTime && timeSources.contains(path)) ? null : written;
    }

    private Type withNewIds(Type type) {
        return TypeUtil.assignFreshIds(type, () -> ++lastId);
    }

    private Type merge(Type type, Type written, @Nullable Type declared) {
        if (type.isPrimitiveType() && written.isPrimitiveType()) {
            return declared == null && isWider(written, type) ? written : type;
        } else if (type.typeId() != written.typeId() || !type.isNestedType()) {
            return type;
        } else if (type.isStructType()) {
            return struct(type.asStructType(), written.asStructType(), declared);
        }
        // A list's element or a map's value. Iceberg never evolves a key.
        List<Types.NestedField> fields = new ArrayList<>(type.asNestedType().fields());
        int last = fields.size() - 1;
        maps += type.isMapType() ? 1 : 0;
        Type inner = merge(
                fields.get(last).type(),
                written.asNestedType().fields().get(last).type(),
                declared != null && declared.typeId() == type.typeId()
                        ? declared.asNestedType().fields().get(last).type()
                        : null);
        maps -= type.isMapType() ? 1 : 0;
        fields.set(last, NestedTypes.withType(fields.get(last), inner));
        return NestedTypes.withFields(type, fields);
    }

    private static boolean isWider(Type written, Type type) {
        return type.typeId() != Type.TypeID.UNKNOWN && TypeUtil.isPromotionAllowed(type, written.asPrimitiveType());
    }
}
