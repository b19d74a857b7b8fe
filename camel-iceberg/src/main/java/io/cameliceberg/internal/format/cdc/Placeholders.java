package io.cameliceberg.internal.format.cdc;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.types.Type.TypeID;

/** What Debezium sends for a large value that an update left alone, and that PostgreSQL therefore did not log. */
final class Placeholders {
    private static final String TEXT = "__debezium_unavailable_value";
    private static final byte[] BYTES = TEXT.getBytes(StandardCharsets.UTF_8);

    private static final TokenText PLAIN = new TokenText(TEXT);
    private static final TokenText BASE64 = new TokenText(Base64.getEncoder().encodeToString(BYTES));
    private static final TokenText HSTORE_AS_JSON = new TokenText("{\"" + TEXT + "\":\"" + TEXT + "\"}");
    private static final TokenText IN_UUID_ARRAY =
            new TokenText(UUID.nameUUIDFromBytes(BYTES).toString());
    private static final List<TokenText> IN_NUMBER_ARRAY =
            TEXT.chars().mapToObj(code -> new TokenText(Integer.toString(code))).toList();

    /** The elements of the arrays that can hold it. */
    private static final Set<TypeID> IN_ARRAYS =
            EnumSet.of(TypeID.STRING, TypeID.BINARY, TypeID.INTEGER, TypeID.LONG, TypeID.UUID, TypeID.DATE);

    private Placeholders() {}

    static boolean is(Tokens row, int value) {
        int inside = row.next(value) - value - 1;
        return switch (row.kind(value)) {
            case TEXT, BYTES -> isTextOrBytes(row, value) || HSTORE_AS_JSON.is(row, value);
            case OBJECT -> inside == 2 && PLAIN.is(row, value + 1) && PLAIN.is(row, value + 2);
            case ARRAY ->
                inside == 1
                        ? isTextOrBytes(row, value + 1) || IN_UUID_ARRAY.is(row, value + 1)
                        : inside == BYTES.length && spellsIt(row, value + 1);
            default -> false;
        };
    }

    /** Whether Debezium has no placeholder of this type, and sends null for an unchanged large value. */
    static boolean isNullFor(SourceType type) {
        if (type instanceof SourceType.Fields struct) {
            // A sparse vector or a geometry. A point has a wkb too, but is never large.
            Set<String> fields = struct.byName().keySet();
            return fields.contains("vector") || (fields.contains("wkb") && !fields.contains("x"));
        }
        return type instanceof SourceType.Elements list
                && list.column().isListType()
                && (list.element() instanceof SourceType.Narrow
                        || !IN_ARRAYS.contains(list.element().column().typeId()));
    }

    private static boolean isTextOrBytes(Tokens row, int value) {
        return PLAIN.is(row, value) || BASE64.is(row, value);
    }

    private static boolean spellsIt(Tokens row, int first) {
        for (int i = 0; i < BYTES.length; i++) {
            if (row.kind(first + i) != Kind.INTEGER || !IN_NUMBER_ARRAY.get(i).is(row, first + i)) {
                return false;
            }
        }
        return true;
    }
}
