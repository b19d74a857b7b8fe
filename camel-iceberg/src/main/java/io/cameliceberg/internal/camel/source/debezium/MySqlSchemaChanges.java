package io.cameliceberg.internal.camel.source.debezium;

import java.util.Map;
import java.util.regex.Pattern;
import org.apache.camel.Message;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The events in which Debezium's MySQL connector reports a statement such as {@code ALTER TABLE}. They hold no row. */
final class MySqlSchemaChanges {
    private static final Logger LOG = LoggerFactory.getLogger(MySqlSchemaChanges.class);
    private static final String STATEMENT = "CamelDebeziumDdlSQL";

    /** The statements that can change or remove rows, for which the server logs no change of a row. */
    private static final Pattern CHANGES_ROWS = Pattern.compile(
            "\\b(RENAME\\s+TABLE|DROP\\s+(TABLE|DATABASE|SCHEMA)|ALTER\\s+TABLE\\b.*\\b"
                    + "(PRIMARY|DEFAULT|NOT\\s+NULL|AS|CHANGE|MODIFY|RENAME|(DROP|TRUNCATE|EXCHANGE)\\s+PARTITION))\\b",
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private MySqlSchemaChanges() {}

    static boolean is(Message message) {
        return message.getHeader(STATEMENT) != null;
    }

    /** A snapshot reports every table as dropped and created, which is no cause for a warning. */
    static void warnOfUnloggedRows(Message message, String routeId) {
        String statement = String.valueOf(message.getHeader(STATEMENT));
        if (message.getHeader(DebeziumExchanges.SOURCE) instanceof Map<?, ?> source
                && (source.get("snapshot") == null || "false".equals(source.get("snapshot")))
                && CHANGES_ROWS.matcher(statement).find()) {
            LOG.warn(
                    "Route {} has read a statement in the database {} that can change rows without logging them. Rows"
                            + " that have landed keep their values until they next change, or until a new snapshot: {}",
                    routeId,
                    source.get("db"),
                    statement);
        }
    }
}
