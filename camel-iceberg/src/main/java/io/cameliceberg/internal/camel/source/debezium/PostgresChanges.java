package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.SourcePosition;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gives each event of one run of Debezium's PostgreSQL connector the position that tables store, and by which they skip
 * the changes that they have. Only the engine's thread calls {@link #next}.
 */
final class PostgresChanges {
    /**
     * The position of an event. A snapshot's rows, heartbeats and the like have none in the log, so they are never
     * skipped, and leave the position that a table has stored as it is.
     */
    final class Event implements SourcePosition {
        private final @Nullable ChangePosition change;
        private final boolean startsOver;
        private final boolean sharesLsn;
        private final boolean isRepeat;

        private Event(@Nullable ChangePosition change, boolean sharesLsn, boolean isRepeat) {
            this.change = change;
            this.startsOver = beganWithSnapshot;
            this.sharesLsn = sharesLsn;
            this.isRepeat = isRepeat;
        }

        /** Whether this run has had the change before. The connector goes back by itself when it reconnects. */
        boolean isRepeat() {
            return isRepeat;
        }

        /** Whether it comes from the write-ahead log. */
        boolean isChange() {
            return change != null;
        }

        boolean hasLsnOfLastChange() {
            return change != null && change.index() > 0;
        }

        boolean mayShareLsnWithNext() {
            return sharesLsn;
        }

        @Override
        public String name(EndpointId endpoint, @Nullable String sinkId) {
            return names.apply(endpoint, sinkId);
        }

        @Override
        public String text() {
            return change == null ? "snapshot" : change.text();
        }

        @Override
        public boolean isUnique() {
            return change != null;
        }

        @Override
        public String textAfter(@Nullable String stored) {
            return change == null && stored != null && !startsOver ? stored : text();
        }

        @Override
        public boolean isCoveredBy(String stored) {
            if (change == null || startsOver) {
                return false;
            }
            return storedPositions
                    .computeIfAbsent(stored, text -> Optional.ofNullable(ChangePosition.parse(text)))
                    .filter(change::isAtOrBefore)
                    .isPresent();
        }
    }

    private final BiFunction<EndpointId, @Nullable String, String> names;
    private final boolean hasUniqueKeys;

    /** What each table held when the run first wrote to it, parsed once. */
    private final Map<String, Optional<ChangePosition>> storedPositions = new ConcurrentHashMap<>();

    /** If so, the stream starts at that snapshot, so no table has any of its changes, whatever position it has stored. */
    private boolean beganWithSnapshot;

    private @Nullable ChangePosition last;
    private @Nullable ChangePosition furthest;
    // The operation and key of the first change that has the current LSN.
    private @Nullable Object firstOperation;
    private @Nullable Object firstKey;

    /**
     * @param names as {@link SourcePosition#name}
     * @param hasUniqueKeys false if the user has chosen the columns of the events' keys
     */
    PostgresChanges(BiFunction<EndpointId, @Nullable String, String> names, boolean hasUniqueKeys) {
        this.hasUniqueKeys = hasUniqueKeys;
        this.names = names;
    }

    /** @param source the event's {@code source} block */
    Event next(@Nullable Object operation, @Nullable Map<?, ?> source, @Nullable Object key) {
        if (source != null && "r".equals(operation)) {
            beganWithSnapshot |= last == null && !"incremental".equals(source.get("snapshot"));
            return new Event(null, false, false);
        }
        if (source == null
                || operation == null
                || !(source.get("lsn") instanceof Long lsn)
                || !(source.get("txId") instanceof Long transaction)) {
            return new Event(null, false, false);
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
        ChangePosition change = new ChangePosition(
                lastCommit(source.get("sequence")),
                transaction,
                lsn,
                continues && last != null ? last.index() + 1 : 0,
                time,
                furthest == null ? time : Math.max(time, furthest.latestTime()));
        last = change;
        boolean isRepeat = furthest != null && change.isAtOrBefore(furthest);
        furthest = isRepeat ? furthest : change;
        return new Event(change, !"u".equals(operation), isRepeat);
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
    private record ChangePosition(long after, long transaction, long lsn, long index, long time, long latestTime) {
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
}
