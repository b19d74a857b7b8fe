package io.cameliceberg.internal.format;

import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/**
 * A row of Parquet as it was read, from which its dead letter is made. The letter is JSON, which has no schema. So each value
 * is spelt in the way that gives its column the same again: bytes are Base64 for a binary column, but text for a string one.
 */
public final class ParquetLetter implements Row.Encoded {
    private static final int UUID_BYTES = 16;

    private final Tokens row;
    private final Type stored;

    ParquetLetter(Tokens row, Types.StructType stored) {
        this.row = row;
        this.stored = stored;
    }

    @Override
    public byte[] toBytes() {
        return toJson(null, null, RowShape.NONE, false);
    }

    /**
     * @param table the columns that the row was bound for, if they are known
     * @param declared the option {@code columns}
     * @param shape may give the row's fields other names in those two. The letter keeps the file's
     */
    public byte[] toJson(
            Types.@Nullable StructType table,
            Types.@Nullable StructType declared,
            RowShape shape,
            boolean hasTimeZone) {
        Tokens json = row.copy(row.source, 0);
        respell(json, Tokens.ROOT, new Place(stored, table, declared, shape.rules(), hasTimeZone));
        return JsonText.of(json, Tokens.ROOT);
    }

    private static void respell(Tokens json, int token, Place place) {
        Kind kind = json.kind(token);
        if (kind == Kind.ARRAY) {
            Place element = place.element();
            for (int child = token + 1; child < json.next(token); child = json.next(child)) {
                respell(json, child, element);
            }
        } else if (kind == Kind.OBJECT) {
            for (int name = token + 1; name < json.next(token); name = json.next(name + 1)) {
                Place value = place.inner(json.text(name));
                respell(json, name, place.key());
                respell(json, name + 1, value);
            }
        } else {
            byte[] text = spelling(json, token, place);
            if (text != null) {
                json.addOwn(kind == Kind.FRACTION ? kind : Kind.TEXT, text);
                json.tape[token] = json.tape[--json.count];
            }
        }
    }

    /** Null if the token's own will do. */
    private static byte @Nullable [] spelling(Tokens json, int token, Place place) {
        Kind kind = json.kind(token);
        Type column = place.column;
        if (kind == Kind.FRACTION && place.stored instanceof Types.FloatType) {
            // As a double, the float 0.1 is not 0.1. With all its digits it suits both.
            float number = Float.parseFloat(json.text(token));
            boolean mayBeDouble = column == null || column instanceof Types.DoubleType;
            return mayBeDouble && Float.isFinite(number) && number != 0 ? ascii(new BigDecimal(number)) : null;
        }
        boolean isInstant = Types.TimestampType.withZone().equals(column)
                || Types.TimestampNanoType.withZone().equals(column);
        if (isInstant && !place.hasTimeZone && (kind == Kind.TIMESTAMP || kind == Kind.DATE)) {
            return ascii(json.text(token) + (kind == Kind.DATE ? "T00:00:00Z" : "Z"));
        }
        boolean isBytes = kind == Kind.BYTES || (kind == Kind.TEXT_OR_BYTES && !(column instanceof Types.StringType));
        boolean isStoredAsUtf8 = kind == Kind.TEXT
                && place.stored instanceof Types.StringType
                && (column instanceof Types.BinaryType || column instanceof Types.FixedType)
                && (place.declared == null || place.declared instanceof Types.StringType);
        if (!isBytes && !isStoredAsUtf8) {
            return null;
        }
        byte[] bytes = Arrays.copyOfRange(json.bytes(token), json.start(token), json.start(token) + json.length(token));
        if (column instanceof Types.UUIDType && bytes.length == UUID_BYTES) {
            return ascii(UUIDUtil.convert(bytes));
        }
        // Bytes that a string column has refused stay as they are, so that a replay does not store their Base64.
        return column instanceof Types.StringType ? bytes : Base64.getEncoder().encode(bytes);
    }

    private static byte[] ascii(Object value) {
        return value.toString().getBytes(StandardCharsets.US_ASCII);
    }

    /** The types that the file, the table and the declared columns have for one value, and the renames inside it. */
    private record Place(
            @Nullable Type stored,
            @Nullable Type column,
            @Nullable Type declared,
            @Nullable FieldRules rules,
            boolean hasTimeZone) {
        Place inner(String name) {
            FieldRules.Rule rule = rules == null ? null : rules.find(name);
            String newName = rule != null && stored instanceof Types.StructType struct
                    ? rule.newNameOf(
                            name,
                            struct.fields().stream()
                                    .map(Types.NestedField::name)
                                    .toList())
                    : name;
            return new Place(
                    inner(stored, name),
                    inner(column, newName),
                    inner(declared, newName),
                    rule == null ? null : rule.inner,
                    hasTimeZone);
        }

        Place element() {
            return new Place(inner(stored, ""), inner(column, ""), inner(declared, ""), rules, hasTimeZone);
        }

        Place key() {
            return new Place(key(stored), key(column), key(declared), null, hasTimeZone);
        }

        private static @Nullable Type inner(@Nullable Type type, String name) {
            if (type instanceof Types.StructType struct) {
                Types.NestedField field = WriterSchema.find(struct, name);
                return field == null ? null : field.type();
            } else if (type instanceof Types.ListType list) {
                return list.elementType();
            }
            return type instanceof Types.MapType map ? map.valueType() : null;
        }

        private static @Nullable Type key(@Nullable Type type) {
            return type instanceof Types.MapType map ? map.keyType() : null;
        }
    }
}
