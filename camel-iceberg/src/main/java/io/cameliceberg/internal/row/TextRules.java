package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.format.cdc.SourceSchemas;
import io.cameliceberg.internal.schema.Names;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether text is the value itself, or only a way to write a number or bytes. {@code "007"} may be a code or
 * the number 7, and {@code "done"} a word or three bytes in Base64.
 *
 * <p>A type in the option {@code columns} settles it. Otherwise text is the value itself where the row's own schema
 * calls it a string. In a managed table it also keeps its zeros, since the column's type may be a guess from the
 * first rows.
 *
 * @param declared the option {@code columns}
 */
public record TextRules(Types.StructType declared, boolean managed) {
    /** For values that are not bound for a user's table, such as a filter's. */
    static final TextRules NONE = new TextRules(Types.StructType.of(), false);

    /** See {@link WriterSchema#isExact}. */
    static boolean isExact(Tokens row) {
        return row.origin() instanceof WriterSchema schema && schema.isExact();
    }

    /** The rules for one column. It remembers what the last row's schema said, so it is not thread-safe. */
    final class OfColumn {
        private final List<String> path;
        private final boolean isNamed;
        private final boolean isDeclared;
        private @Nullable Object lastSchema;
        private @Nullable Type typeThere;

        OfColumn(List<String> path) {
            this.path = path;
            Type type = find(declared, path);
            this.isNamed = type != null;
            this.isDeclared = type != null && type.typeId() != Type.TypeID.STRING;
        }

        /** Whether text such as {@code "007"} must not become a number. */
        boolean keepsSpelling(Tokens row) {
            return (managed && !isDeclared) || isLiteral(row);
        }

        /** Whether the row's text for this column is no encoding of something else. */
        boolean isLiteral(Tokens row) {
            return !isDeclared && sourceType(row) instanceof Types.StringType;
        }

        /** Whether the option {@code columns} names it. */
        boolean isNamed() {
            return isNamed;
        }

        /** The type that the row's own schema gives the field, if it has one. */
        @SuppressWarnings("ReferenceEquality")
        @Nullable
        Type sourceType(Tokens row) {
            Object schema = SourceSchemas.of(row);
            if (schema != null && schema != lastSchema) {
                lastSchema = schema;
                typeThere = find(SourceSchemas.columns(schema), path);
            }
            return schema == null ? null : typeThere;
        }
    }

    private static @Nullable Type find(Type type, List<String> path) {
        if (path.isEmpty() || !type.isNestedType()) {
            return path.isEmpty() ? type : null;
        }
        Types.NestedField field = Names.find(type, path.get(0));
        // A source's map may fill the fields of a struct.
        Type inner = field != null
                ? field.type()
                : type.isMapType() ? type.asMapType().valueType() : null;
        return inner == null ? null : find(inner, path.subList(1, path.size()));
    }
}
