package io.cameliceberg.internal.camel.source.debezium;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.jspecify.annotations.Nullable;

/**
 * Mends the events of Debezium's MySQL connector before Camel, which passes no offset on, takes them apart. It changes them
 * in place, since the engine stores the offset of the record that it got from the connector. Thread-safe.
 */
public final class ConnectMySqlEvents implements Transformation<SourceRecord> {
    /** Only the delete that begins a change of the key has this header. */
    private static final String NEW_KEY = "__debezium.newkey";

    private static final String ROW = "row";
    private static final Pattern ESCAPE = Pattern.compile("\\\\(.)");

    private volatile boolean mendsEnums;

    @Override
    public void configure(Map<String, ?> settings) {
        mendsEnums = "true".equals(settings.get(MySqlSettings.MENDS_ENUMS));
    }

    @Override
    public SourceRecord apply(SourceRecord record) {
        if (record.value() instanceof Struct event
                && event.schema().field("op") != null
                && !"r".equals(event.get("op"))) {
            addSequence(event.getStruct("source"), record.sourceOffset());
            if (record.headers().lastWithName(NEW_KEY) != null) {
                resumeAtSameRow(record.sourceOffset());
            }
            if (mendsEnums && event.schema().field("after") != null) {
                mendEnums(event.get("before"));
                mendEnums(event.get("after"));
                mendEnums(record.key());
            }
        }
        return record;
    }

    /** The log has an enum's number. The connector gives its text as in the table's definition: {@code a\,b} for a,b. */
    private static void mendEnums(@Nullable Object row) {
        if (row instanceof Struct struct) {
            for (Field field : struct.schema().fields()) {
                String type = field.schema().name();
                if (("io.debezium.data.Enum".equals(type) || "io.debezium.data.EnumSet".equals(type))
                        && struct.getWithoutDefault(field.name()) instanceof String text) {
                    struct.put(field, withoutEscapes(text));
                }
            }
        }
    }

    private static String withoutEscapes(String literal) {
        // MySQL drops the spaces at the end of a choice.
        int end = literal.length();
        while (end > 0 && literal.charAt(end - 1) == ' ') {
            end--;
        }
        return ESCAPE.matcher(literal.substring(0, end)).replaceAll(found -> switch (found.group(1)) {
            case "n" -> "\n";
            case "r" -> "\r";
            case "t" -> "\t";
            case "0" -> "\0";
            default -> Matcher.quoteReplacement(found.group(1));
        });
    }

    private static void addSequence(Struct source, Map<String, ?> offset) {
        if (source.schema().field(MySqlChanges.SEQUENCE) == null) {
            return;
        }
        // Outside BEGIN and COMMIT, as in an XA transaction, the offset counts no events, and lies after this one.
        long position = source.getInt64("pos");
        long event = number(offset, "pos") > position ? position : number(offset, "event");
        String gtids = offset.get("gtids") instanceof String set ? set : "";
        source.put(MySqlChanges.SEQUENCE, MySqlChanges.sequence(event, number(offset, ROW), gtids));
    }

    /** The delete's offset is past the row, so a restart from it would miss the insert under the new key. */
    @SuppressWarnings("unchecked")
    private static void resumeAtSameRow(Map<String, ?> offset) {
        ((Map<String, Object>) offset).put(ROW, number(offset, ROW) - 1);
    }

    private static long number(Map<String, ?> offset, String name) {
        return offset.get(name) instanceof Number number ? number.longValue() : 0;
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef();
    }

    @Override
    public void close() {}
}
