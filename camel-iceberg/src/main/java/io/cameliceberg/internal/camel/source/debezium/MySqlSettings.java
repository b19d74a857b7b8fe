package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.internal.camel.source.CamelReflection;
import java.util.Map;
import org.apache.camel.Endpoint;

/**
 * Sets up Debezium's MySQL connector so that each value arrives as the server has it, and the same from a snapshot as from
 * the binary log. What the user has set stays.
 */
final class MySqlSettings {
    /** A setting of {@link ConnectMySqlTypes}: false if the user has chosen the form of dates. */
    static final String CONVERTS_DATES = "dates";

    /** Another: false if the user has chosen the driver, since {@link MySqlLatin1} needs ours. */
    static final String CONVERTS_LATIN1 = "latin1";

    /** A setting of {@link ConnectMySqlEvents}: whether it gives enums the text that MySQL prints. */
    static final String MENDS_ENUMS = "enums";

    /** The name of our converter, and of our transformation, among the user's. */
    private static final String NAME = "camel-iceberg";

    /** The classes are named as text, since they need Kafka Connect to load. */
    private static final String PACKAGE = MySqlSettings.class.getPackageName();

    private MySqlSettings() {}

    static boolean isMySql(Endpoint source) {
        return CamelReflection.option(source, "bigintUnsignedHandlingMode") != null;
    }

    /**
     * @param properties the engine's additional properties, which are added to
     * @param writes false if the route may never write to a table, so that its events must keep their values
     */
    static void apply(Endpoint source, Map<String, Object> properties, boolean writes) {
        String transformation = "transforms." + NAME;
        if (properties.putIfAbsent(transformation + ".type", PACKAGE + ".ConnectMySqlEvents") != null) {
            // An earlier route from this endpoint has set it up.
            return;
        }
        // First, since the user's may change an event's shape.
        properties.merge("transforms", NAME, (users, ours) -> ours + "," + users);
        properties.put(transformation + "." + MENDS_ENUMS, Boolean.toString(writes));
        if (writes) {
            keepValues(source, properties);
            // The connector would retry for ever even without the privileges that it needs. The route retries instead.
            replaceDefault(source, "errorsMaxRetries", -1, 0);
        }
    }

    private static void keepValues(Endpoint source, Map<String, Object> properties) {
        // By default a BIGINT UNSIGNED from 2^63 up turns negative, and the year 1 into 2001.
        replaceDefault(source, "bigintUnsignedHandlingMode", "long", "precise");
        replaceDefault(source, "enableTimeAdjuster", true, false);
        replaceDefault(source, "databaseJdbcDriver", MySqlSnapshotDriver.WRAPPED, MySqlSnapshotDriver.class.getName());
        // By default a value that the connector cannot convert turns null.
        properties.putIfAbsent("event.converting.failure.handling.mode", "fail");
        // A snapshot reads a TIMESTAMP as text in the session's zone, which is ambiguous as summer time ends.
        if (!hasDriverProperty(properties, "connectionTimeZone") && !hasDriverProperty(properties, "serverTimezone")) {
            properties.put("driver.connectionTimeZone", "UTC");
            properties.put("driver.forceConnectionTimeZoneToSession", "true");
        }
        // As a date, the YEAR 0 would be 2000.
        properties.put("driver.yearIsDateType", "false");
        addConverter(source, properties);
    }

    /** The first converter that takes a column wins, so ours comes last. */
    private static void addConverter(Endpoint source, Map<String, Object> properties) {
        Object users = CamelReflection.option(source, "converters");
        users = users == null ? properties.get("converters") : users;
        CamelReflection.setOption(source, "converters", users == null ? NAME : users + "," + NAME);
        properties.put(NAME + ".type", PACKAGE + ".ConnectMySqlTypes");
        boolean hasDefaultDates =
                "adaptive_time_microseconds".equals(CamelReflection.option(source, "timePrecisionMode"));
        properties.put(NAME + "." + CONVERTS_DATES, Boolean.toString(hasDefaultDates));
        boolean hasOurDriver =
                MySqlSnapshotDriver.class.getName().equals(CamelReflection.option(source, "databaseJdbcDriver"));
        properties.put(NAME + "." + CONVERTS_LATIN1, Boolean.toString(hasOurDriver));
    }

    private static void replaceDefault(Endpoint source, String option, Object standard, Object value) {
        if (standard.equals(CamelReflection.option(source, option)) && !CamelReflection.isInUri(source, option)) {
            CamelReflection.setOption(source, option, value);
        }
    }

    private static boolean hasDriverProperty(Map<String, Object> properties, String name) {
        return properties.containsKey("driver." + name) || properties.containsKey("database." + name);
    }
}
