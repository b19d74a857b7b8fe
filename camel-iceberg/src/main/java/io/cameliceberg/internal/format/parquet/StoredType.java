package io.cameliceberg.internal.format.parquet;

import io.cameliceberg.internal.format.registry.ColumnTypes;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** What the values of a leaf column mean, by their physical type and its annotation. */
public final class StoredType {
    /** An INT96 counts days from the start of the Julian period. */
    public static final long JULIAN_DAY_OF_EPOCH = 2_440_588;

    public static final long SECONDS_PER_DAY = 86_400;
    public static final long NANOS_PER_SECOND = 1_000_000_000;

    /** Far past any real decimal, and little enough to print. */
    private static final int MAX_DECIMAL_DIGITS = 1000;

    private static final int INT96_BYTES = 12;
    private static final int UNSIGNED_LONG_DIGITS = 20;

    public enum Meaning {
        BOOLEAN,
        /** Any integer that a long holds. */
        INTEGER,
        UNSIGNED_LONG,
        /** Also a FLOAT16. */
        FLOAT,
        DOUBLE,
        DECIMAL,
        DATE,
        TIME,
        TIMESTAMP,
        /** An INT96, which is an instant. */
        LEGACY_TIMESTAMP,
        TEXT,
        UUID,
        INTERVAL,
        BYTES
    }

    public final Meaning meaning;

    final PrimitiveTypeName physical;

    /** The bytes of a value in the plain encoding. Zero for a boolean, and where each value has its own length. */
    final int width;

    private final @Nullable LogicalTypeAnnotation logical;

    StoredType(PrimitiveType stored) {
        this.physical = stored.getPrimitiveTypeName();
        this.logical = stored.getLogicalTypeAnnotation();
        this.width = switch (physical) {
            case BOOLEAN, BINARY -> 0;
            case INT32, FLOAT -> Integer.BYTES;
            case INT64, DOUBLE -> Long.BYTES;
            case INT96 -> INT96_BYTES;
            case FIXED_LEN_BYTE_ARRAY -> stored.getTypeLength();
        };
        this.meaning = meaningOf(physical, logical);
        if (logical instanceof DecimalLogicalTypeAnnotation decimal && decimal.getPrecision() > MAX_DECIMAL_DIGITS) {
            throw ParquetFile.damaged("it has a decimal of " + decimal.getPrecision() + " digits");
        }
    }

    private static Meaning meaningOf(PrimitiveTypeName physical, @Nullable LogicalTypeAnnotation logical) {
        if (logical instanceof DecimalLogicalTypeAnnotation) {
            return Meaning.DECIMAL;
        } else if (logical instanceof LogicalTypeAnnotation.DateLogicalTypeAnnotation) {
            return Meaning.DATE;
        } else if (logical instanceof TimeLogicalTypeAnnotation) {
            return Meaning.TIME;
        } else if (logical instanceof TimestampLogicalTypeAnnotation) {
            return Meaning.TIMESTAMP;
        } else if (logical instanceof LogicalTypeAnnotation.Float16LogicalTypeAnnotation) {
            return Meaning.FLOAT;
        } else if (logical instanceof LogicalTypeAnnotation.UUIDLogicalTypeAnnotation) {
            return Meaning.UUID;
        } else if (logical instanceof LogicalTypeAnnotation.IntervalLogicalTypeAnnotation) {
            return Meaning.INTERVAL;
        }
        return switch (physical) {
            case BOOLEAN -> Meaning.BOOLEAN;
            case INT32 -> Meaning.INTEGER;
            case INT64 -> isUnsigned(logical) ? Meaning.UNSIGNED_LONG : Meaning.INTEGER;
            case INT96 -> Meaning.LEGACY_TIMESTAMP;
            case FLOAT -> Meaning.FLOAT;
            case DOUBLE -> Meaning.DOUBLE;
            case BINARY, FIXED_LEN_BYTE_ARRAY -> isText(logical) ? Meaning.TEXT : Meaning.BYTES;
        };
    }

    private static boolean isUnsigned(@Nullable LogicalTypeAnnotation logical) {
        return logical instanceof IntLogicalTypeAnnotation whole && !whole.isSigned();
    }

    public static boolean isText(@Nullable LogicalTypeAnnotation logical) {
        return logical instanceof LogicalTypeAnnotation.StringLogicalTypeAnnotation
                || logical instanceof LogicalTypeAnnotation.EnumLogicalTypeAnnotation
                || logical instanceof LogicalTypeAnnotation.JsonLogicalTypeAnnotation;
    }

    /** The narrowest type that holds every value, but for nanoseconds, which few tables can have. */
    Type column() {
        if (logical instanceof LogicalTypeAnnotation.UnknownLogicalTypeAnnotation) {
            return ColumnTypes.OPEN;
        } else if (logical instanceof DecimalLogicalTypeAnnotation decimal) {
            return ColumnTypes.decimal(decimal.getPrecision(), decimal.getScale());
        }
        return switch (meaning) {
            case BOOLEAN -> Types.BooleanType.get();
            case INTEGER ->
                width == Long.BYTES || unsignedMask() > Integer.MAX_VALUE
                        ? Types.LongType.get()
                        : Types.IntegerType.get();
            case UNSIGNED_LONG, DECIMAL -> Types.DecimalType.of(UNSIGNED_LONG_DIGITS, 0);
            case FLOAT -> Types.FloatType.get();
            case DOUBLE -> Types.DoubleType.get();
            case DATE -> Types.DateType.get();
            case TIME -> Types.TimeType.get();
            case TIMESTAMP, LEGACY_TIMESTAMP ->
                isInstant() ? Types.TimestampType.withZone() : Types.TimestampType.withoutZone();
            case TEXT, INTERVAL -> Types.StringType.get();
            case UUID -> Types.UUIDType.get();
            case BYTES -> width > 0 ? Types.FixedType.ofLength(width) : Types.BinaryType.get();
        };
    }

    /** Whether the values are decoded as runs of bytes, and not as numbers. */
    public boolean isBytes() {
        return physical == PrimitiveTypeName.BINARY
                || physical == PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY
                || physical == PrimitiveTypeName.INT96;
    }

    /** The bits of an INT32 that are its value: all of them, with their sign, unless it is unsigned. */
    long unsignedMask() {
        return width == Integer.BYTES && logical instanceof IntLogicalTypeAnnotation whole && !whole.isSigned()
                ? (1L << whole.getBitWidth()) - 1
                : -1;
    }

    /** Zero for an integer. */
    public int scale() {
        return logical instanceof DecimalLogicalTypeAnnotation decimal ? decimal.getScale() : 0;
    }

    /** Whether a timestamp has a zone. */
    public boolean isInstant() {
        return !(logical instanceof TimestampLogicalTypeAnnotation timestamp) || timestamp.isAdjustedToUTC();
    }

    /** The unit of a time or a timestamp. */
    public long perSecond() {
        if (logical instanceof TimeLogicalTypeAnnotation time) {
            return perSecond(time.getUnit());
        }
        return logical instanceof TimestampLogicalTypeAnnotation timestamp
                ? perSecond(timestamp.getUnit())
                : NANOS_PER_SECOND;
    }

    public static long perSecond(LogicalTypeAnnotation.TimeUnit unit) {
        return switch (unit) {
            case MILLIS -> 1000;
            case MICROS -> 1_000_000;
            case NANOS -> NANOS_PER_SECOND;
        };
    }

    /** IEEE 754's binary16: a sign, five bits of exponent and ten of fraction. */
    public static double float16(short bits) {
        int exponent = (bits >> 10) & 0x1F;
        int fraction = bits & 0x3FF;
        double size = switch (exponent) {
            case 0 -> Math.scalb((double) fraction, -24);
            case 0x1F -> fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN;
            default -> Math.scalb((double) (0x400 | fraction), exponent - 25);
        };
        return bits < 0 ? -size : size;
    }
}
