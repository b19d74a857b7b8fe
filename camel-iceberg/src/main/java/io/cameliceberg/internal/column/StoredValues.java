package io.cameliceberg.internal.column;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.UUIDUtil;

/** Turns a value of a column buffer into the object by which Iceberg's transforms and metrics know it. */
public final class StoredValues {
    private StoredValues() {}

    public static Object toIceberg(Type type, Column column, int index) {
        if (column instanceof BytesColumn bytes) {
            return toIceberg(
                    type, Arrays.copyOfRange(bytes.data(), bytes.offsets()[index], bytes.offsets()[index + 1]));
        }
        return toIceberg(type, ((NumberColumn) column).values()[index]);
    }

    public static Object toIceberg(Type type, long value) {
        return switch (type.typeId()) {
            case BOOLEAN -> Boolean.valueOf(value != 0);
            case INTEGER, DATE -> Integer.valueOf((int) value);
            case FLOAT -> Float.valueOf(Float.intBitsToFloat((int) value));
            case DOUBLE -> Double.valueOf(Double.longBitsToDouble(value));
            case DECIMAL -> BigDecimal.valueOf(value, ((Types.DecimalType) type).scale());
            default -> Long.valueOf(value);
        };
    }

    private static Object toIceberg(Type type, byte[] value) {
        return switch (type.typeId()) {
            case STRING -> new String(value, StandardCharsets.UTF_8);
            case UUID -> UUIDUtil.convert(value);
            case DECIMAL -> new BigDecimal(new BigInteger(value), ((Types.DecimalType) type).scale());
            default -> ByteBuffer.wrap(value);
        };
    }
}
