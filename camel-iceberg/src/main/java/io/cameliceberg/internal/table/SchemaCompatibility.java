package io.cameliceberg.internal.table;

import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Whether rows that were written with one schema read the same in a table that has another by now. */
public final class SchemaCompatibility {
    private SchemaCompatibility() {}

    /** Why they do not, as a sentence, such as after a dropped column. Null after an addition, renaming or widening. */
    public static @Nullable String conflict(Schema written, Schema now) {
        return written.sameSchema(now) ? null : conflict(written.asStruct(), now.asStruct(), written);
    }

    private static @Nullable String conflict(Type.NestedType written, Type.NestedType now, Schema names) {
        for (Types.NestedField field : now.fields()) {
            if (field.isRequired() && field.initialDefault() == null && written.field(field.fieldId()) == null) {
                return "the table has got the required column " + field.name() + " since these rows were written.";
            }
        }
        for (Types.NestedField field : written.fields()) {
            Types.NestedField present = now.field(field.fieldId());
            if (present == null
                    || (present.isRequired() && field.isOptional())
                    || !reads(present.type(), field.type())) {
                return "the column " + names.findColumnName(field.fieldId())
                        + " was dropped or changed after these rows were written.";
            }
            String inner = field.type().isNestedType()
                    ? conflict(field.type().asNestedType(), present.type().asNestedType(), names)
                    : null;
            if (inner != null) {
                return inner;
            }
        }
        return null;
    }

    private static boolean reads(Type now, Type written) {
        if (written.typeId() == Type.TypeID.UNKNOWN) {
            return true;
        }
        return now.isPrimitiveType()
                ? TypeUtil.isPromotionAllowed(written, now.asPrimitiveType())
                : now.typeId() == written.typeId();
    }
}
