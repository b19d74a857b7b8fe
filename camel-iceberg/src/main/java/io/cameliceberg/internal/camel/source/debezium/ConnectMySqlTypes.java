package io.cameliceberg.internal.camel.source.debezium;

import io.debezium.spi.converter.CustomConverter;
import io.debezium.spi.converter.RelationalColumn;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Year;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Properties;
import java.util.function.Function;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Converts the columns whose values Debezium's MySQL connector would change:
 *
 * <ul>
 *   <li>A zero date in a {@code NOT NULL} column becomes 1970-01-01 there, or the column's default. Here it is null, as
 *       in other columns.
 *   <li>The {@code YEAR} 0 is 1900 in the binary log.
 *   <li>A snapshot sees {@code BOOLEAN} and {@code REAL} as what they are, {@code TINYINT(1)} and {@code DOUBLE}. In a
 *       statement that the connector reads from the log, it takes them for a boolean and a float.
 *   <li>JSON and {@code latin1} text differ between a snapshot and the log: see {@link MySqlJson} and {@link MySqlLatin1}.
 * </ul>
 *
 * <p>Debezium also passes each column's default through its converter, in the form of the event.
 */
public final class ConnectMySqlTypes implements CustomConverter<SchemaBuilder, RelationalColumn> {
    private static final String TIME = "io.debezium.time.";
    private static final int ZERO_YEAR_IN_LOG = 1900;
    private static final LocalDateTime EPOCH = LocalDate.EPOCH.atStartOfDay();

    private boolean convertsDates;
    private boolean convertsLatin1;

    @Override
    public void configure(Properties settings) {
        convertsDates = Boolean.parseBoolean(settings.getProperty(MySqlSettings.CONVERTS_DATES));
        convertsLatin1 = Boolean.parseBoolean(settings.getProperty(MySqlSettings.CONVERTS_LATIN1));
    }

    @Override
    public void converterFor(RelationalColumn column, ConverterRegistration<SchemaBuilder> registration) {
        String type = column.typeName().toUpperCase(Locale.ROOT);
        switch (type) {
            case "BOOLEAN", "BOOL" -> register(registration, SchemaBuilder.int16(), ConnectMySqlTypes::tinyInt);
            case "REAL", "REAL UNSIGNED" ->
                register(registration, SchemaBuilder.float64(), value -> ((Number) value).doubleValue());
            case "YEAR" -> register(registration, SchemaBuilder.int32().name(TIME + "Year"), ConnectMySqlTypes::year);
            case "JSON" ->
                registerText(registration, SchemaBuilder.string().name("io.debezium.data.Json"), MySqlJson::text);
            case "DATE", "DATETIME", "TIMESTAMP" -> {
                if (convertsDates) {
                    registerDate(type, column.length().orElse(0), registration);
                }
            }
            case "CHAR", "VARCHAR", "TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT" -> {
                if (convertsLatin1 && "latin1".equalsIgnoreCase(column.charsetName())) {
                    registerText(registration, SchemaBuilder.string(), MySqlLatin1::decode);
                }
            }
            default -> {}
        }
    }

    /** The schemas are those of the connector's default {@code time.precision.mode}, but always optional. */
    private static void registerDate(String type, int digits, ConverterRegistration<SchemaBuilder> registration) {
        if (type.equals("DATE")) {
            register(registration, SchemaBuilder.int32().name(TIME + "Date").optional(), ConnectMySqlTypes::date);
        } else if (type.equals("DATETIME")) {
            ChronoUnit unit = digits > 3 ? ChronoUnit.MICROS : ChronoUnit.MILLIS;
            String name = TIME + (digits > 3 ? "MicroTimestamp" : "Timestamp");
            register(registration, SchemaBuilder.int64().name(name).optional(), value -> dateTime(value, unit));
        } else {
            SchemaBuilder schema = SchemaBuilder.string().name(TIME + "ZonedTimestamp");
            register(registration, schema.optional(), ConnectMySqlTypes::timestamp);
        }
    }

    private static void register(
            ConverterRegistration<SchemaBuilder> registration,
            SchemaBuilder schema,
            Function<Object, @Nullable Object> convert) {
        registration.register(schema, value -> value == null ? null : convert.apply(value));
    }

    private static void registerText(
            ConverterRegistration<SchemaBuilder> registration, SchemaBuilder schema, Function<byte[], String> decode) {
        register(registration, schema, value -> value instanceof byte[] bytes ? decode.apply(bytes) : (String) value);
    }

    private static Object tinyInt(Object value) {
        return value instanceof Boolean flag ? (short) (flag ? 1 : 0) : ((Number) value).shortValue();
    }

    private static Object year(Object value) {
        int year = value instanceof Year logged ? logged.getValue() : ((Number) value).intValue();
        return year == ZERO_YEAR_IN_LOG ? 0 : year;
    }

    /** A date's default is dropped, since {@code Struct.get} would give it in place of null. */
    private static @Nullable Object date(Object value) {
        if (value instanceof Integer) {
            return null;
        }
        LocalDate date = (LocalDate) value;
        return date.getYear() == 0 ? null : (int) date.toEpochDay();
    }

    private static @Nullable Object dateTime(Object value, ChronoUnit unit) {
        if (value instanceof Long) {
            return null;
        }
        LocalDateTime time = value instanceof Timestamp read ? read.toLocalDateTime() : (LocalDateTime) value;
        return time.getYear() == 0 ? null : unit.between(EPOCH, time);
    }

    private static @Nullable Object timestamp(Object value) {
        if (value instanceof String) {
            return null;
        }
        Instant time = value instanceof Timestamp read ? read.toInstant() : ((ZonedDateTime) value).toInstant();
        return time.toString();
    }
}
