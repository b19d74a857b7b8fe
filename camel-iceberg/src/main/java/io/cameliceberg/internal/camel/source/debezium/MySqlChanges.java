package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.internal.offsets.EndpointId;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The positions of the changes in MySQL's binary log. {@link ConnectMySqlEvents} adds what the events lack for that. */
final class MySqlChanges extends SourceChanges {
    /** The field of the {@code source} block that holds a {@link #sequence}. The connector leaves it empty. */
    static final String SEQUENCE = "sequence";

    MySqlChanges(BiFunction<EndpointId, @Nullable String, String> names) {
        super(names);
    }

    /** The parts of a {@link ChangePosition} that only the connector's offset has. */
    static String sequence(long event, long row, String earlierGtids) {
        return event + " " + row + " " + earlierGtids;
    }

    @Override
    @Nullable
    LogPosition locate(Object operation, Map<?, ?> source, @Nullable Object key) {
        if (!(source.get(SEQUENCE) instanceof String sequence)
                || !(source.get("file") instanceof String file)
                || !(source.get("pos") instanceof Long position)) {
            return null;
        }
        String[] parts = sequence.split(" ", 3);
        long time = (Long) Objects.requireNonNull(source.get("ts_us"));
        return new ChangePosition(
                file,
                position,
                Long.parseLong(parts[0]),
                Long.parseLong(parts[1]),
                "d".equals(operation) ? 0 : 1,
                source.get("gtid") instanceof String gtid ? gtid : "",
                parts[2],
                time,
                latestTime(time));
    }

    @Override
    @Nullable
    LogPosition parse(String text) {
        Matcher parts = ChangePosition.TEXT.matcher(text);
        if (!parts.matches()) {
            return null;
        }
        long time = Long.parseLong(parts.group(6));
        return new ChangePosition(
                parts.group(1),
                Long.parseLong(parts.group(2)),
                Long.parseLong(parts.group(3)),
                Long.parseLong(parts.group(4)),
                Integer.parseInt(parts.group(5)),
                parts.group(7),
                parts.group(8),
                time,
                time);
    }

    /**
     * Whether a set such as {@code uuid:1-5:8:tag:1-2,other:4} has a GTID such as {@code uuid:3} or {@code uuid:tag:2}.
     */
    private static boolean contains(String set, String gtid) {
        int colon = gtid.lastIndexOf(':');
        String origin = gtid.substring(0, colon);
        long number = Long.parseLong(gtid, colon + 1, gtid.length(), 10);
        for (String server : set.split(",", -1)) {
            String[] parts = server.strip().split(":", -1);
            String current = parts[0];
            for (int i = 1; i < parts.length; i++) {
                String[] range = parts[i].split("-", -1);
                if (!Character.isDigit(parts[i].charAt(0))) {
                    current = parts[0] + ":" + parts[i];
                } else if (current.equalsIgnoreCase(origin)
                        && Long.parseLong(range[0]) <= number
                        && number <= Long.parseLong(range[range.length - 1])) {
                    return true;
                }
            }
        }
        return false;
    }

    /**
     * Where a change stands in the binary log.
     *
     * <p>With GTIDs, transactions are compared by those, since after a failover the new server has the same transactions
     * at other places in other files. Without, they are compared by file and position.
     *
     * <p>A server that is reset or restored uses positions and GTIDs again. Its changes are told from the old ones by
     * their times, which are later than any that was seen before.
     *
     * @param position of the log's event that holds the row. All events of a compressed transaction have the same
     * @param event orders the events of one transaction
     * @param row orders the rows of one event
     * @param part 0 for a delete, else 1: a change of the key is a delete and an insert for one row of the log
     * @param gtid of its transaction; empty if the server has none
     * @param earlierGtids the set of the transactions before it
     * @param time in microseconds
     * @param latestTime of all changes up to this one
     */
    private record ChangePosition(
            String file,
            long position,
            long event,
            long row,
            int part,
            String gtid,
            String earlierGtids,
            long time,
            long latestTime)
            implements LogPosition {
        static final Pattern TEXT = Pattern.compile("file=(.+) pos=(\\d{1,18}) event=(\\d{1,18}) row=(\\d{1,18})"
                + " part=([01]) time=(\\d{1,18}) gtid=(\\S*) gtids=(.*)");

        private static final Comparator<ChangePosition> IN_TRANSACTION = Comparator.comparingLong(ChangePosition::event)
                .thenComparingLong(ChangePosition::row)
                .thenComparingInt(ChangePosition::part);

        /** The name of a file ends with its number, which gains a digit after 999999. */
        private static final Comparator<ChangePosition> IN_LOG = Comparator.comparingInt(
                        (ChangePosition change) -> change.file.length())
                .thenComparing(ChangePosition::file)
                .thenComparingLong(ChangePosition::position)
                .thenComparing(IN_TRANSACTION);

        @Override
        public String text() {
            return "file=" + file + " pos=" + position + " event=" + event + " row=" + row + " part=" + part + " time="
                    + latestTime + " gtid=" + gtid + " gtids=" + earlierGtids;
        }

        @Override
        public boolean isAtOrBefore(LogPosition that) {
            ChangePosition other = (ChangePosition) that;
            if (time > other.latestTime) {
                return false;
            }
            if (gtid.isEmpty() || other.gtid.isEmpty()) {
                return IN_LOG.compare(this, other) <= 0;
            }
            return gtid.equals(other.gtid)
                    ? IN_TRANSACTION.compare(this, other) <= 0
                    : contains(other.earlierGtids, gtid);
        }
    }
}
