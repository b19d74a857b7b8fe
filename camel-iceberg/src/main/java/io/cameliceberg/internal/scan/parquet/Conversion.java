package io.cameliceberg.internal.scan.parquet;

import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BINARY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BOOLEAN;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.DOUBLE;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FLOAT;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT32;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT64;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT96;

import io.cameliceberg.internal.format.parquet.StoredType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.apache.iceberg.parquet.ColumnIterator;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.UUIDUtil;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.Float16LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UUIDLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * Converts Parquet values to those of Iceberg's generic records. Each value is judged alone: an unsigned 64-bit column
 * reads as a long until a value is too large for one.
 *
 * <p>Only one rule drops digits. Nanoseconds in a column of microseconds are cut, as Spark and PyIceberg cut them,
 * unless the rows are read to replace their file.
 */
final class Conversion {
    private static final int MOST_DIGITS = 38;

    /**
     * @param next takes one value, which is not null, from a column
     * @param prunable whether Iceberg's filters of row groups understand the column. They compare a filter's values
     *     with the raw statistics, dictionaries and bloom filters, whatever their unit, sign or scale
     */
    record Rule(Function<ColumnIterator<?>, Object> next, boolean prunable) {}

    private static final long MICROS = 1_000_000;
    private static final long NANOS = 1_000_000_000;
    private static final long SECONDS_PER_DAY = 86_400;
    private static final int UUID_BYTES = 16;

    private final String column;
    private final Type type;
    private final PrimitiveType stored;
    private final PrimitiveTypeName physical;
    private final @Nullable LogicalTypeAnnotation logical;
    private final boolean lossless;

    private Conversion(String column, Type type, PrimitiveType stored, boolean lossless) {
        this.column = column;
        this.type = type;
        this.stored = stored;
        this.physical = stored.getPrimitiveTypeName();
        this.logical = stored.getLogicalTypeAnnotation();
        this.lossless = lossless;
    }

    /**
     * Null if no value of the stored type is one of the column's.
     *
     * @param column its name, for messages
     * @param lossless whether to refuse nanoseconds that the column has no room for
     */
    static @Nullable Rule of(String column, Type type, PrimitiveType stored, boolean lossless) {
        return new Conversion(column, type, stored, lossless).rule();
    }

    private @Nullable Rule rule() {
        return switch (type.typeId()) {
            case BOOLEAN -> physical == BOOLEAN ? new Rule(ColumnIterator::nextBoolean, true) : null;
            case INTEGER, LONG -> isWhole() ? whole() : null;
            case FLOAT, DOUBLE -> floating();
            case DECIMAL -> decimal((Types.DecimalType) type);
            case DATE ->
                logical instanceof DateLogicalTypeAnnotation || (logical == null && physical == INT32)
                        ? new Rule(values -> LocalDate.ofEpochDay(values.nextInteger()), true)
                        : null;
            case TIME ->
                logical instanceof TimeLogicalTypeAnnotation time ? time(StoredType.perSecond(time.getUnit())) : null;
            case TIMESTAMP -> timestamp(MICROS, ((Types.TimestampType) type).shouldAdjustToUTC());
            case TIMESTAMP_NANO -> timestamp(NANOS, ((Types.TimestampNanoType) type).shouldAdjustToUTC());
            case STRING ->
                isText() || (isBytes() && logical == null)
                        ? new Rule(values -> text(values.nextBinary()), isText())
                        : null;
            case UUID ->
                isBytes() && (logical == null || logical instanceof UUIDLogicalTypeAnnotation)
                        ? new Rule(values -> UUIDUtil.convert(nextFixed(values, UUID_BYTES)), true)
                        : null;
            case FIXED ->
                isBytes()
                        ? new Rule(values -> nextFixed(values, ((Types.FixedType) type).length()), logical == null)
                        : null;
            case BINARY, GEOMETRY, GEOGRAPHY ->
                isBytes()
                        ? new Rule(values -> ByteBuffer.wrap(values.nextBinary().getBytes()), logical == null)
                        : null;
            default -> null;
        };
    }

    private boolean isWhole() {
        return (physical == INT32 || physical == INT64)
                && (logical == null || logical instanceof IntLogicalTypeAnnotation);
    }

    private boolean isUnsigned() {
        return logical instanceof IntLogicalTypeAnnotation whole && !whole.isSigned();
    }

    private boolean isText() {
        return StoredType.isText(logical);
    }

    private boolean isBytes() {
        return (physical == BINARY || physical == FIXED_LEN_BYTE_ARRAY)
                && !(logical instanceof DecimalLogicalTypeAnnotation);
    }

    /** Reads an INT32 or INT64. Only an unsigned 64-bit value can come out wrong, as a negative one. */
    private ToLongFunction<ColumnIterator<?>> longs() {
        if (physical == INT64) {
            return ColumnIterator::nextLong;
        }
        if (logical instanceof IntLogicalTypeAnnotation whole && !whole.isSigned()) {
            long mask = (1L << whole.getBitWidth()) - 1;
            return values -> values.nextInteger() & mask;
        }
        return ColumnIterator::nextInteger;
    }

    private Rule whole() {
        boolean narrow = type.typeId() == Type.TypeID.INTEGER;
        boolean unsigned = isUnsigned();
        if (!unsigned && physical == (narrow ? INT32 : INT64)) {
            return new Rule(ColumnIterator::next, true);
        }
        ToLongFunction<ColumnIterator<?>> longs = longs();
        return new Rule(
                values -> {
                    long value = longs.applyAsLong(values);
                    if (unsigned && value < 0) {
                        throw misfit(Long.toUnsignedString(value));
                    } else if (narrow && value != (int) value) {
                        throw tooNarrow(value, "long");
                    }
                    return narrow ? (Object) (int) value : (Object) value;
                },
                !unsigned && !narrow);
    }

    private @Nullable Rule floating() {
        boolean narrow = type.typeId() == Type.TypeID.FLOAT;
        if (physical == (narrow ? FLOAT : DOUBLE)) {
            return new Rule(ColumnIterator::next, true);
        }
        ToDoubleFunction<ColumnIterator<?>> doubles;
        if (physical == FLOAT) {
            doubles = ColumnIterator::nextFloat;
        } else if (physical == DOUBLE) {
            doubles = ColumnIterator::nextDouble;
        } else if (logical instanceof Float16LogicalTypeAnnotation) {
            doubles = values -> StoredType.float16(values.nextBinary().get2BytesLittleEndian());
        } else {
            return null;
        }
        return new Rule(
                values -> {
                    double value = doubles.applyAsDouble(values);
                    if (narrow && Double.compare((float) value, value) != 0) {
                        throw tooNarrow(value, "double");
                    }
                    return narrow ? (Object) (float) value : (Object) value;
                },
                physical == FLOAT);
    }

    private @Nullable Rule decimal(Types.DecimalType wanted) {
        DecimalLogicalTypeAnnotation declared = logical instanceof DecimalLogicalTypeAnnotation known ? known : null;
        if (declared == null && !isWhole()) {
            return null;
        }
        int scale = declared == null ? 0 : declared.getScale();
        boolean inBytes = physical != INT32 && physical != INT64;
        Function<ColumnIterator<?>, BigDecimal> decimals;
        if (inBytes) {
            decimals =
                    values -> new BigDecimal(new BigInteger(values.nextBinary().getBytesUnsafe()), scale);
        } else if (physical == INT64 && isUnsigned()) {
            decimals = values -> new BigDecimal(Long.toUnsignedString(values.nextLong()));
        } else {
            ToLongFunction<ColumnIterator<?>> longs = longs();
            decimals = values -> BigDecimal.valueOf(longs.applyAsLong(values), scale);
        }
        // A bloom filter holds the hashes of the stored bytes, and Iceberg takes those to be as many as it would write.
        boolean prunable = declared != null
                && scale == wanted.scale()
                && (!inBytes
                        || (declared.getPrecision() == wanted.precision()
                                && stored.getTypeLength() == TypeUtil.decimalRequiredBytes(wanted.precision())));
        return new Rule(values -> fit(decimals.apply(values), wanted), prunable);
    }

    private BigDecimal fit(BigDecimal value, Types.DecimalType wanted) {
        if (value.scale() > wanted.scale() && value.stripTrailingZeros().scale() > wanted.scale()) {
            throw misfit(value.toPlainString());
        }
        BigDecimal scaled = value.setScale(wanted.scale());
        if (scaled.precision() > wanted.precision()) {
            throw scaled.precision() > MOST_DIGITS
                    ? misfit(value.toPlainString())
                    : tooNarrow(value.toPlainString(), "decimal(" + MOST_DIGITS + ", " + wanted.scale() + ")");
        }
        return scaled;
    }

    private Rule time(long perSecond) {
        ToLongFunction<ColumnIterator<?>> longs = longs();
        return new Rule(
                values -> {
                    long ticks = longs.applyAsLong(values);
                    if (ticks < 0 || ticks >= SECONDS_PER_DAY * perSecond) {
                        throw misfit(ticks);
                    }
                    return LocalTime.ofNanoOfDay(rescale(ticks, perSecond, MICROS) * (NANOS / MICROS));
                },
                perSecond == MICROS);
    }

    /** The count since 1970 is the value, whether or not the file and the column agree that it has a zone. */
    private @Nullable Rule timestamp(long perSecond, boolean zoned) {
        LongFunction<Object> generic = ticks -> {
            int nanos = (int) (Math.floorMod(ticks, perSecond) * (NANOS / perSecond));
            LocalDateTime time = LocalDateTime.ofEpochSecond(Math.floorDiv(ticks, perSecond), nanos, ZoneOffset.UTC);
            return zoned ? time.atOffset(ZoneOffset.UTC) : time;
        };
        if (logical instanceof TimestampLogicalTypeAnnotation timestamp) {
            long unit = StoredType.perSecond(timestamp.getUnit());
            return new Rule(values -> generic.apply(rescale(values.nextLong(), unit, perSecond)), unit == perSecond);
        }
        if (logical instanceof DateLogicalTypeAnnotation) {
            return new Rule(values -> generic.apply(sinceEpoch(values.nextInteger(), 0, perSecond)), false);
        }
        return physical == INT96
                ? new Rule(values -> generic.apply(int96(values.nextBinary(), perSecond)), false)
                : null;
    }

    /** The nanosecond of the day, and then the Julian day. */
    private long int96(Binary value, long perSecond) {
        ByteBuffer bytes = value.toByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
        long nanoOfDay = bytes.getLong();
        return sinceEpoch(
                bytes.getInt() - StoredType.JULIAN_DAY_OF_EPOCH, rescale(nanoOfDay, NANOS, perSecond), perSecond);
    }

    private long sinceEpoch(long day, long ticksOfDay, long perSecond) {
        try {
            return Math.addExact(Math.multiplyExact(day, SECONDS_PER_DAY * perSecond), ticksOfDay);
        } catch (ArithmeticException overflow) {
            throw misfit("a time that is out of range");
        }
    }

    private long rescale(long ticks, long fromPerSecond, long toPerSecond) {
        if (fromPerSecond == toPerSecond) {
            return ticks;
        }
        if (fromPerSecond < toPerSecond) {
            long factor = toPerSecond / fromPerSecond;
            if (ticks > Long.MAX_VALUE / factor || ticks < Long.MIN_VALUE / factor) {
                throw misfit("a time that is out of range");
            }
            return ticks * factor;
        }
        long divisor = fromPerSecond / toPerSecond;
        if (lossless && ticks % divisor != 0) {
            throw new UnreadableParquet(
                    "the column " + column + " is " + type + ", but the file holds nanoseconds, which a new file would"
                            + " lose",
                    true);
        }
        return Math.floorDiv(ticks, divisor);
    }

    /** Decoding puts U+FFFD in the place of bad bytes, but good text may hold that character too. */
    private String text(Binary bytes) {
        String text = bytes.toStringUsingUTF8();
        if (text.indexOf('\uFFFD') >= 0
                && !ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8)).equals(bytes.toByteBuffer())) {
            throw misfit("bytes that are not UTF-8");
        }
        return text;
    }

    private byte[] nextFixed(ColumnIterator<?> values, int length) {
        Binary bytes = values.nextBinary();
        if (bytes.length() != length) {
            throw misfit("a value of length " + bytes.length());
        }
        return bytes.getBytes();
    }

    private UnreadableParquet tooNarrow(Object value, String wider) {
        return new UnreadableParquet(String.valueOf(misfit(value).getMessage()), "Widen " + column + " to " + wider);
    }

    private UnreadableParquet misfit(Object value) {
        return misfit(column, type, stored, value);
    }

    static UnreadableParquet misfit(String column, Type type, org.apache.parquet.schema.Type stored, Object value) {
        String physical = stored.isPrimitive()
                ? stored.asPrimitiveType().getPrimitiveTypeName().name()
                : "a group";
        LogicalTypeAnnotation logical = stored.getLogicalTypeAnnotation();
        return new UnreadableParquet("the column " + column + " is " + type + ", but the file holds " + value + " as "
                + (stored.isRepetition(org.apache.parquet.schema.Type.Repetition.REPEATED) ? "repeated " : "")
                + physical + (logical == null ? "" : " " + logical));
    }
}
