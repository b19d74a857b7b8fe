package io.cameliceberg.internal.camel.source.debezium;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a change stands in the stream of a PostgreSQL replication slot.
 *
 * <p>The stream is in the order of commits, but a change's own LSN is where it was logged, so LSNs go back when
 * transactions overlap. Changes of two transactions are therefore compared by the commits that came before them, and
 * only those of one transaction by their LSNs. The rows of a COPY share an LSN, and so do the delete and the insert of a
 * changed key; these are counted.
 *
 * <p>A server that is rebuilt or restored uses LSNs again. Its changes are told from the old ones by their commit times,
 * which are later than any that was seen before.
 *
 * @param after the LSN of the last commit before its transaction; 0 for the first after a snapshot
 * @param index among the changes with this LSN
 * @param time its commit time, in microseconds
 * @param latestTime of all changes up to this one, since commit times are not quite in the order of commits
 */
record ChangePosition(long after, long transaction, long lsn, long index, long time, long latestTime) {
    private static final Pattern TEXT =
            Pattern.compile("after=(\\d{1,19}) tx=(\\d{1,19}) lsn=(\\d{1,19}) index=(\\d{1,19}) time=(\\d{1,19})");

    /** Null for a table that has only the rows of a snapshot. */
    static @Nullable ChangePosition parse(String text) {
        Matcher parts = TEXT.matcher(text);
        if (!parts.matches()) {
            return null;
        }
        long time = Long.parseLong(parts.group(5));
        return new ChangePosition(
                Long.parseLong(parts.group(1)),
                Long.parseLong(parts.group(2)),
                Long.parseLong(parts.group(3)),
                Long.parseLong(parts.group(4)),
                time,
                time);
    }

    /** Tables store this, so its format must stay. */
    String text() {
        return "after=" + after + " tx=" + transaction + " lsn=" + lsn + " index=" + index + " time=" + latestTime;
    }

    boolean isAtOrBefore(ChangePosition other) {
        if (time > other.latestTime) {
            return false;
        }
        if (transaction != other.transaction) {
            return after < other.after;
        }
        return lsn == other.lsn ? index <= other.index : lsn < other.lsn;
    }
}
