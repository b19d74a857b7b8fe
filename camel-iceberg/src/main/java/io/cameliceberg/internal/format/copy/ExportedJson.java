package io.cameliceberg.internal.format.copy;

import com.fasterxml.jackson.core.io.NumberOutput;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import java.math.BigDecimal;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Tells whether JSON looks as {@code outputType=jsonLines} spells a row of some columns. It looks only at the form of a
 * time or a UUID: the column checks the value when it is written.
 */
final class ExportedJson {
    private static final List<String> NOT_FINITE = List.of("NaN", "Infinity", "-Infinity");
    private static final int LONGEST_DECIMAL = 41;
    private static final int UUID_LENGTH = 36;

    private ExportedJson() {}

    /** Whether the object starts with these fields, in their order. More may follow. */
    static boolean hasFields(Types.StructType struct, Tokens row, int object) {
        int name = object + 1;
        for (Types.NestedField field : struct.fields()) {
            if (name >= row.next(object) || !row.name(name).equals(field.name()) || !fits(field, row, name + 1)) {
                return false;
            }
            name = row.next(name + 1);
        }
        return true;
    }

    private static boolean fits(Types.NestedField field, Tokens row, int value) {
        Kind kind = row.kind(value);
        Type type = field.type();
        if (kind == Kind.NULL) {
            return field.isOptional();
        }
        return switch (type.typeId()) {
            case STRUCT -> kind == Kind.OBJECT && hasFields(type.asStructType(), row, value);
            case LIST -> kind == Kind.ARRAY && allFit(type.asListType().fields().get(0), row, value, 0);
            case MAP -> kind == Kind.OBJECT && allFit(type.asMapType().fields().get(1), row, value, 1);
            case BOOLEAN -> kind == Kind.BOOLEAN;
            case INTEGER -> kind == Kind.INTEGER && hasAtMostBits(row, value, Integer.SIZE, 9);
            case LONG -> kind == Kind.INTEGER && hasAtMostBits(row, value, Long.SIZE, 18);
            case FLOAT -> kind == Kind.FRACTION ? isFloat(row.text(value)) : isNotFinite(row, value);
            case DOUBLE -> kind == Kind.FRACTION || isNotFinite(row, value);
            case DECIMAL ->
                kind.isNumber()
                        && row.length(value) <= LONGEST_DECIMAL
                        && isDecimal((Types.DecimalType) type, row.text(value));
            case VARIANT -> true;
            case STRING -> kind == Kind.TEXT;
            default -> kind == Kind.TEXT && hasForm(type, row.text(value));
        };
    }

    /** @param keys 1 for the entries of a map, whose values follow their keys */
    private static boolean allFit(Types.NestedField element, Tokens row, int container, int keys) {
        for (int entry = container + 1; entry < row.next(container); entry = row.next(entry + keys)) {
            if (!fits(element, row, entry + keys)) {
                return false;
            }
        }
        return true;
    }

    private static boolean hasAtMostBits(Tokens row, int value, int bits, int safeDigits) {
        return row.length(value) <= safeDigits
                || (row.length(value) <= LONGEST_DECIMAL
                        && new BigDecimal(row.text(value)).toBigInteger().bitLength() < bits);
    }

    private static boolean isFloat(String number) {
        return NumberOutput.toString(Float.parseFloat(number), true).equals(number);
    }

    private static boolean isNotFinite(Tokens row, int value) {
        return row.kind(value) == Kind.TEXT && NOT_FINITE.contains(row.text(value));
    }

    private static boolean isDecimal(Types.DecimalType type, String number) {
        return number.indexOf('e') < 0 && number.indexOf('E') < 0 && holds(type, new BigDecimal(number));
    }

    static boolean holds(Types.DecimalType type, BigDecimal number) {
        return number.scale() <= type.scale()
                && (number.signum() == 0
                        || (long) number.precision() - number.scale() <= type.precision() - type.scale());
    }

    private static boolean hasForm(Type type, String text) {
        int length = text.length();
        return switch (type.typeId()) {
            case DATE -> text.startsWith("-", length - 3) && text.startsWith("-", length - 6);
            case TIME -> text.startsWith(":", 2);
            case TIMESTAMP, TIMESTAMP_NANO ->
                text.startsWith(":", text.indexOf('T') + 3) && text.endsWith("Z") == hasZone(type);
            case UUID -> length == UUID_LENGTH && text.startsWith("-", 8);
            case FIXED, BINARY, GEOMETRY, GEOGRAPHY -> length % 4 == 0;
            default -> false;
        };
    }

    static boolean hasZone(Type timestamp) {
        return timestamp instanceof Types.TimestampType micros
                ? micros.shouldAdjustToUTC()
                : ((Types.TimestampNanoType) timestamp).shouldAdjustToUTC();
    }
}
