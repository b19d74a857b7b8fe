package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.internal.offsets.EndpointId;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The positions of the changes in PostgreSQL's write-ahead log. */
final class PostgresChanges extends SourceChanges {
    private final boolean hasUniqueKeys;

    private @Nullable ChangePosition last;
    // The operation and key of the first change that has the current LSN.
    private @Nullable Object firstOperation;
    private @Nullable Object firstKey;

    /** @param hasUniqueKeys false if the user has chosen the columns of the events' keys */
    PostgresChanges(BiFunction<EndpointId, @Nullable String, String> names, boolean hasUniqueKeys) {
        super(names);
        this.hasUniqueKeys = hasUniqueKeys;
    }

    @Override
    @Nullable
    LogPosition locate(Object operation, Map<?, ?> source, @Nullable Object key) {
        if (!(source.get("lsn") instanceof Long lsn) || !(source.get("txId") instanceof Long transaction)) {
            return null;
        }
        // A connector that reconnects sends an LSN's changes again from the first. No key comes twice within one LSN,
        // so seeing the first key again shows that.
        boolean continues = last != null
                && last.lsn() == lsn
                && last.transaction() == transaction
                && !(key != null && operation.equals(firstOperation) && key.equals(firstKey));
        if (!continues) {
            firstOperation = operation;
            firstKey = hasUniqueKeys ? key : null;
        }
        long time = (Long) Objects.requireNonNull(source.get("ts_us"));
        last = new ChangePosition(
                lastCommit(source.get("sequence")),
                transaction,
                lsn,
                continues && last != null ? last.index() + 1 : 0,
                time,
                latestTime(time),
                !"u".equals(operation));
        return last;
    }

    @Override
    @Nullable
    LogPosition parse(String text) {
        return ChangePosition.parse(text);
    }

    /** The LSN of the previous commit: the first of {@code ["24023128","24023200"]}, which can also be {@code null}. */
    private static long lastCommit(@Nullable Object sequence) {
        return sequence instanceof String pair && pair.startsWith("[\"")
                ? Long.parseLong(pair, 2, pair.indexOf('"', 2), 10)
                : 0;
    }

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
    private record ChangePosition(
            long after, long transaction, long lsn, long index, long time, long latestTime, boolean mayShareLsnWithNext)
            implements LogPosition {
        private static final Pattern TEXT =
                Pattern.compile("after=(\\d{1,19}) tx=(\\d{1,19}) lsn=(\\d{1,19}) index=(\\d{1,19}) time=(\\d{1,19})");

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
                    time,
                    false);
        }

        @Override
        public String text() {
            return "after=" + after + " tx=" + transaction + " lsn=" + lsn + " index=" + index + " time=" + latestTime;
        }

        @Override
        public boolean hasLsnOfLastChange() {
            return index > 0;
        }

        @Override
        public boolean isAtOrBefore(LogPosition position) {
            ChangePosition other = (ChangePosition) position;
            if (time > other.latestTime) {
                return false;
            }
            if (transaction != other.transaction) {
                return after < other.after;
            }
            return lsn == other.lsn ? index <= other.index : lsn < other.lsn;
        }
    }
}
