package io.cameliceberg.internal.maintenance;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.row.SingleValues;
import io.cameliceberg.internal.row.ValueFormats;
import io.cameliceberg.internal.scan.BlockRecords;
import io.cameliceberg.internal.schema.NestedTypes;
import io.cameliceberg.internal.table.RetypedColumns.Retype;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Gives a new field id to each column whose change of type Iceberg does not allow, and to all that is inside it. Where
 * that is the element of a list, or the key or value of a map, the list or map gets new ids too.
 */
final class NewFieldIds {
    private final String tableName;
    private final Schema before;
    private final ValueFormats formats;
    private final List<Retype> retypes = new ArrayList<>();
    private final Map<Integer, Integer> newIds = new HashMap<>();
    private final Schema schema;
    private int lastId;

    /** @param wanted has the ids of {@code before}, and ids above {@code lastColumnId} for new columns */
    NewFieldIds(String tableName, Schema before, Schema wanted, int lastColumnId, ValueFormats formats) {
        this.tableName = tableName;
        this.before = before;
        this.formats = formats;
        this.lastId = Math.max(lastColumnId, wanted.highestFieldId());
        this.schema = new Schema(
                renumber(wanted.asStruct(), false).asStructType().fields(),
                wanted.identifierFieldIds().stream().map(this::idOf).collect(Collectors.toSet()));
    }

    Schema schema() {
        return schema;
    }

    List<Retype> retypes() {
        return retypes;
    }

    /** The new ids, by the old ones. */
    Map<Integer, Integer> newIds() {
        return newIds;
    }

    int idOf(int oldId) {
        return newIds.getOrDefault(oldId, oldId);
    }

    /** Whether stored values must be rewritten to be read as the other type. */
    static boolean isRetype(Type from, Type to) {
        if (from.typeId() == Type.TypeID.UNKNOWN || from.equals(to)) {
            return false;
        } else if (to.isPrimitiveType()) {
            return !TypeUtil.isPromotionAllowed(from, to.asPrimitiveType());
        } else if (from.typeId() != to.typeId()) {
            return true;
        } else if (to.isListType()) {
            return isRetype(from.asListType().elementType(), to.asListType().elementType());
        }
        return to.isMapType()
                && (!from.asMapType().keyType().equals(to.asMapType().keyType())
                        || isRetype(from.asMapType().valueType(), to.asMapType().valueType()));
    }

    private Type renumber(Type type, boolean insideRetyped) {
        if (!type.isNestedType()) {
            return type;
        }
        List<NestedField> fields = new ArrayList<>();
        for (NestedField field : type.asNestedType().fields()) {
            NestedField old = before.findField(field.fieldId());
            if (old == null || !(insideRetyped || isRetype(old.type(), field.type()))) {
                fields.add(NestedTypes.withType(field, renumber(field.type(), insideRetyped)));
                continue;
            }
            NestedField retyped = NestedField.builder()
                    .withId(++lastId)
                    .withName(field.name())
                    .isOptional(field.isOptional())
                    .ofType(renumber(field.type(), true))
                    .withDoc(field.doc() == null ? old.doc() : field.doc())
                    .withInitialDefault(convertDefault(old, old.initialDefault(), field.type()))
                    .withWriteDefault(convertDefault(old, old.writeDefault(), field.type()))
                    .build();
            fields.add(retyped);
            newIds.put(old.fieldId(), retyped.fieldId());
            if (type.isStructType()) {
                retypes.add(new Retype(old, retyped, formats));
            }
        }
        return NestedTypes.withFields(type, fields);
    }

    private @Nullable Literal<?> convertDefault(NestedField old, @Nullable Object internal, Type type) {
        if (internal == null) {
            return null;
        }
        Object value = BlockRecords.toGeneric(old.type(), internal);
        Object converted = type.isPrimitiveType()
                ? new SingleValues(type.asPrimitiveType(), formats.strict()).stored(value)
                : null;
        if (converted == null) {
            throw new IcebergException(
                    ErrorCode.TYPE_MISMATCH,
                    "Cannot convert " + before.findColumnName(old.fieldId()) + " of " + tableName + " to " + type
                            + ": its default, " + value + ", does not fit. With operation=alter, give it a type in"
                            + " columns that holds the default.");
        }
        return type.typeId() == Type.TypeID.TIMESTAMP_NANO
                ? Expressions.nanos((Long) converted)
                : Expressions.lit(converted);
    }
}
