package io.cameliceberg.internal.scan;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.variants.Variant;
import org.jspecify.annotations.Nullable;

/**
 * Turns Iceberg's generic records into bytes that can be sorted and compared, and back. It serves one thread.
 *
 * <p>Two rows of one type have the same bytes exactly if they have the same values, and no row's bytes are the start
 * of another's. So more can be appended to a row, and equal rows still sort next to each other. Integers, text and
 * times sort by their values, which Avro's encoding would not give.
 *
 * <p>The bytes are never stored, but a change feed's stored position counts rows in their order. So a change to that
 * order needs a new version of the position.
 */
public final class RowEncoder {
    private ByteBuffer out = ByteBuffer.allocate(256);

    /** Appends all fields of a record of this type. */
    public RowEncoder putRow(StructType type, Record row) {
        List<NestedField> fields = type.fields();
        for (int i = 0; i < fields.size(); i++) {
            put(fields.get(i).type(), row.get(i));
        }
        return this;
    }

    /** Appends some fields of a record, which it finds by their names. */
    public RowEncoder putKey(StructType key, Record row) {
        for (NestedField field : key.fields()) {
            Object value = row.getField(field.name());
            if (value instanceof Record struct) {
                putByte(1).putKey(field.type().asStructType(), struct);
            } else {
                put(field.type(), value);
            }
        }
        return this;
    }

    public RowEncoder putByte(int value) {
        room(1).put((byte) value);
        return this;
    }

    /** As {@link ByteBuffer#getInt} reads it. */
    public RowEncoder putInt(int value) {
        room(Integer.BYTES).putInt(value);
        return this;
    }

    public int size() {
        return out.position();
    }

    /** Returns what has been appended, and starts again. */
    public byte[] finish() {
        byte[] bytes = new byte[out.position()];
        out.flip().get(bytes).clear();
        return bytes;
    }

    private void put(Type type, @Nullable Object value) {
        putByte(value == null ? 0 : 1);
        if (value == null) {
            return;
        }
        switch (type.typeId()) {
            case BOOLEAN -> putByte((Boolean) value ? 1 : 0);
            case INTEGER -> putInt((Integer) value ^ Integer.MIN_VALUE);
            case LONG -> putLong((Long) value);
            case FLOAT -> putInt(Float.floatToIntBits((Float) value));
            case DOUBLE -> putLong(Double.doubleToLongBits((Double) value));
            case DATE -> putLong(((LocalDate) value).toEpochDay());
            case TIME -> putLong(((LocalTime) value).toNanoOfDay());
            case TIMESTAMP, TIMESTAMP_NANO -> putTimestamp(value);
            case STRING -> putText(value.toString());
            case UUID -> {
                putLong(((UUID) value).getMostSignificantBits());
                putLong(((UUID) value).getLeastSignificantBits());
            }
            case DECIMAL ->
                putInt(((BigDecimal) value).scale())
                        .putBytes(((BigDecimal) value).unscaledValue().toByteArray());
            case VARIANT -> putVariant((Variant) value);
            case STRUCT -> putRow(type.asStructType(), (Record) value);
            case LIST -> {
                putInt(((List<?>) value).size());
                ((List<?>) value).forEach(element -> put(type.asListType().elementType(), element));
            }
            case MAP -> {
                putInt(((Map<?, ?>) value).size());
                ((Map<?, ?>) value).forEach((key, entry) -> {
                    put(type.asMapType().keyType(), key);
                    put(type.asMapType().valueType(), entry);
                });
            }
            default -> putBytes(value instanceof ByteBuffer bytes ? ByteBuffers.toByteArray(bytes) : (byte[]) value);
        }
    }

    /** Flips the sign bit, so that negative numbers sort first. */
    private void putLong(long value) {
        room(Long.BYTES).putLong(value ^ Long.MIN_VALUE);
    }

    private void putTimestamp(Object value) {
        OffsetDateTime time =
                value instanceof LocalDateTime local ? local.atOffset(ZoneOffset.UTC) : (OffsetDateTime) value;
        putLong(time.toEpochSecond());
        putInt(time.getNano()).putByte(value instanceof LocalDateTime ? 0 : 1);
    }

    /** UTF-8 has no byte 0xFF, so each byte can be raised by one, and a zero ends the text. */
    private void putText(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        for (int i = 0; i < bytes.length; i++) {
            bytes[i]++;
        }
        room(bytes.length + 1).put(bytes).put((byte) 0);
    }

    private void putVariant(Variant variant) {
        int metadataBytes = variant.metadata().sizeInBytes();
        ByteBuffer bytes = ByteBuffer.allocate(metadataBytes + variant.value().sizeInBytes())
                .order(ByteOrder.LITTLE_ENDIAN);
        variant.metadata().writeTo(bytes, 0);
        variant.value().writeTo(bytes, metadataBytes);
        putBytes(bytes.array());
    }

    private void putBytes(byte[] bytes) {
        room(Integer.BYTES + bytes.length).putInt(bytes.length).put(bytes);
    }

    private ByteBuffer room(int bytes) {
        if (out.remaining() < bytes) {
            out = ByteBuffer.allocate(Math.max(2 * out.capacity(), out.position() + bytes))
                    .put(out.flip());
        }
        return out;
    }

    /** Reads what {@link #putRow} has appended. */
    public static Record readRow(StructType type, ByteBuffer in) {
        Record row = GenericRecord.create(type);
        List<NestedField> fields = type.fields();
        for (int i = 0; i < fields.size(); i++) {
            row.set(i, read(fields.get(i).type(), in));
        }
        return row;
    }

    private static @Nullable Object read(Type type, ByteBuffer in) {
        if (in.get() == 0) {
            return null;
        }
        return switch (type.typeId()) {
            case BOOLEAN -> in.get() != 0;
            case INTEGER -> in.getInt() ^ Integer.MIN_VALUE;
            case LONG -> readLong(in);
            case FLOAT -> in.getFloat();
            case DOUBLE -> Double.longBitsToDouble(readLong(in));
            case DATE -> LocalDate.ofEpochDay(readLong(in));
            case TIME -> LocalTime.ofNanoOfDay(readLong(in));
            case TIMESTAMP, TIMESTAMP_NANO -> {
                LocalDateTime time = LocalDateTime.ofEpochSecond(readLong(in), in.getInt(), ZoneOffset.UTC);
                yield in.get() == 0 ? time : time.atOffset(ZoneOffset.UTC);
            }
            case STRING -> readText(in);
            case UUID -> new UUID(readLong(in), readLong(in));
            case DECIMAL -> {
                int scale = in.getInt();
                yield new BigDecimal(new BigInteger(readBytes(in)), scale);
            }
            case VARIANT -> Variant.from(ByteBuffer.wrap(readBytes(in)).order(ByteOrder.LITTLE_ENDIAN));
            case STRUCT -> readRow(type.asStructType(), in);
            case LIST -> {
                List<@Nullable Object> list = new ArrayList<>();
                for (int left = in.getInt(); left > 0; left--) {
                    list.add(read(type.asListType().elementType(), in));
                }
                yield list;
            }
            case MAP -> {
                Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
                for (int left = in.getInt(); left > 0; left--) {
                    map.put(
                            read(type.asMapType().keyType(), in),
                            read(type.asMapType().valueType(), in));
                }
                yield map;
            }
            case FIXED -> readBytes(in);
            default -> ByteBuffer.wrap(readBytes(in));
        };
    }

    private static long readLong(ByteBuffer in) {
        return in.getLong() ^ Long.MIN_VALUE;
    }

    private static String readText(ByteBuffer in) {
        int length = 0;
        while (in.get(in.position() + length) != 0) {
            length++;
        }
        byte[] bytes = new byte[length];
        in.get(bytes).get();
        for (int i = 0; i < length; i++) {
            bytes[i]--;
        }
        return new String(bytes, UTF_8);
    }

    private static byte[] readBytes(ByteBuffer in) {
        byte[] bytes = new byte[in.getInt()];
        in.get(bytes);
        return bytes;
    }
}
