package io.cameliceberg.internal.schema;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The type that a scalar is inferred as. */
public final class ScalarTypes {
    public static final int MAX_PRECISION = 38;
    public static final int MIN_DECIMAL_SCALE = 9;

    private static final int LONGEST_LONG = 20;
    private static final int LONGEST_DECIMAL = 200;

    private ScalarTypes() {}

    /** @param kind the value's own kind or, for text that spells a time, that time's */
    static Type of(Kind kind, Tokens row, int value, boolean numbersAsDoubles) {
        return switch (kind) {
            case BOOLEAN -> Types.BooleanType.get();
            case INTEGER -> {
                if (row.length(value) > LONGEST_LONG || new BigInteger(row.text(value)).bitLength() >= Long.SIZE) {
                    yield numbersAsDoubles ? Types.DoubleType.get() : Types.DecimalType.of(MAX_PRECISION, 0);
                }
                yield numbersAsDoubles ? Types.DoubleType.get() : Types.LongType.get();
            }
            case FRACTION -> Types.DoubleType.get();
            case DECIMAL -> {
                int scale = row.length(value) > LONGEST_DECIMAL ? 0 : new BigDecimal(row.text(value)).scale();
                yield Types.DecimalType.of(MAX_PRECISION, Math.min(MAX_PRECISION, Math.max(MIN_DECIMAL_SCALE, scale)));
            }
            case BYTES -> Types.BinaryType.get();
            case TIMESTAMPTZ -> Types.TimestampType.withZone();
            case TIMESTAMP ->
                row.kind(value) == kind && row.text(value).endsWith("Z")
                        ? Types.TimestampType.withZone()
                        : Types.TimestampType.withoutZone();
            case DATE -> Types.DateType.get();
            case TIME -> Types.TimeType.get();
            case UUID -> Types.UUIDType.get();
            default -> Types.StringType.get();
        };
    }

    /** The type of a provisional column after a value of another type. Only numbers change: a long becomes a double. */
    static Type join(Type first, Type later) {
        if (first instanceof Types.DecimalType decimal) {
            boolean finer = later instanceof Types.DecimalType other && other.scale() > decimal.scale();
            return finer || (decimal.scale() == 0 && later.typeId() == Type.TypeID.DOUBLE) ? later : first;
        }
        boolean wider = later.typeId() == Type.TypeID.DOUBLE || later.typeId() == Type.TypeID.DECIMAL;
        return first.typeId() == Type.TypeID.LONG && wider ? later : first;
    }
}
