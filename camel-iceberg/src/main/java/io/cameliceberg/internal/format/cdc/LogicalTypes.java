package io.cameliceberg.internal.format.cdc;

import io.cameliceberg.internal.format.cdc.SourceType.Encoded;
import io.cameliceberg.internal.format.cdc.SourceType.Plain;
import io.cameliceberg.internal.format.registry.ColumnTypes;
import java.util.function.Function;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The columns for the type names of Kafka Connect and Debezium. */
final class LogicalTypes {
    private static final String CONNECT = "org.apache.kafka.connect.data.";
    private static final String TIME = "io.debezium.time.";
    private static final String DATA = "io.debezium.data.";
    private static final int UNSIGNED_DIGITS = 20;

    private LogicalTypes() {}

    /** Null for a name whose values mean what they say, as JSON text or a year does. */
    static @Nullable SourceType named(@Nullable String name, Function<String, @Nullable String> parameters) {
        return switch (name == null ? "" : name) {
            case TIME + "Date", TIME + "IsoDate", CONNECT + "Date" ->
                new Encoded(Types.DateType.get(), LogicalEncoding.DATE, 0);
            case TIME + "Time", TIME + "IsoTime", CONNECT + "Time" -> time(LogicalEncoding.MILLI_TIME);
            case TIME + "MicroTime" -> time(LogicalEncoding.MICRO_TIME);
            case TIME + "NanoTime" -> time(LogicalEncoding.NANO_TIME);
            case TIME + "Timestamp", TIME + "IsoTimestamp", CONNECT + "Timestamp" ->
                timestamp(LogicalEncoding.MILLI_TIMESTAMP);
            case TIME + "MicroTimestamp" -> timestamp(LogicalEncoding.MICRO_TIMESTAMP);
            case TIME + "NanoTimestamp" -> timestamp(LogicalEncoding.NANO_TIMESTAMP);
            case TIME + "ZonedTimestamp" -> new Plain(Types.TimestampType.withZone());
            case DATA + "Enum" -> new SourceType.Narrow(Types.StringType.get());
            case DATA + "Uuid" -> new Plain(Types.UUIDType.get());
            case DATA + "VariableScaleDecimal" -> new Encoded(ColumnTypes.ANY_DECIMAL, LogicalEncoding.DECIMAL, 0);
            case CONNECT + "Decimal" ->
                decimal(parameters.apply("connect.decimal.precision"), parameters.apply("scale"));
            default -> unsigned(parameters.apply("__debezium.source.column.type"));
        };
    }

    /** A connector with {@code column.propagate.source.type} says which of its longs are MySQL's unsigned ones. */
    private static @Nullable SourceType unsigned(@Nullable String sourceType) {
        return sourceType != null && sourceType.startsWith("BIGINT UNSIGNED")
                ? new Encoded(Types.DecimalType.of(UNSIGNED_DIGITS, 0), LogicalEncoding.UNSIGNED, 0)
                : null;
    }

    private static SourceType time(LogicalEncoding encoding) {
        return new Encoded(Types.TimeType.get(), encoding, 0);
    }

    private static SourceType timestamp(LogicalEncoding encoding) {
        return new Encoded(Types.TimestampType.withoutZone(), encoding, 0);
    }

    /** Without a scale, the bytes are kept as they are. */
    private static @Nullable SourceType decimal(@Nullable String precision, @Nullable String scale) {
        if (scale == null || !isNumber(scale)) {
            return null;
        }
        int places = Integer.parseInt(scale);
        int digits = precision != null && isNumber(precision) ? Integer.parseInt(precision) : 0;
        return new Encoded(ColumnTypes.decimal(digits, places), LogicalEncoding.DECIMAL, places);
    }

    private static boolean isNumber(String text) {
        return text.matches("-?[0-9]{1,9}");
    }

    /** The JSON converter and the API spell the floating types differently. */
    static SourceType primitive(String type) {
        if (type.equals("int16")) {
            return new SourceType.Narrow(Types.IntegerType.get());
        }
        return new Plain(
                switch (type) {
                    case "int8", "int32" -> Types.IntegerType.get();
                    case "int64" -> Types.LongType.get();
                    case "float", "float32" -> Types.FloatType.get();
                    case "double", "float64" -> Types.DoubleType.get();
                    case "boolean" -> Types.BooleanType.get();
                    case "string" -> Types.StringType.get();
                    case "bytes" -> Types.BinaryType.get();
                    default -> ColumnTypes.OPEN;
                });
    }
}
