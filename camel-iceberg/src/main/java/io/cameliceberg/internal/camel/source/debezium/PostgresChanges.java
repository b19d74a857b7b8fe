package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.SourcePosition;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Gives the events of one run of Debezium's PostgreSQL connector their positions. Only the engine's thread calls {@link #next}. */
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

        /** Whether it comes from the log. */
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

    /** Then the stream starts at that snapshot, and none of it has been read before. */
    private boolean beganWithSnapshot;

    private @Nullable ChangePosition last;
    private @Nullable ChangePosition furthest;
    // Of the first change with the last one's LSN.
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
        // A connector that has reconnected starts with the first change of an LSN, and no key comes twice in one.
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

    /** The first of {@code ["24023128","24023200"]}, which can also be {@code null}. */
    private static long lastCommit(@Nullable Object sequence) {
        return sequence instanceof String pair && pair.startsWith("[\"")
                ? Long.parseLong(pair, 2, pair.indexOf('"', 2), 10)
                : 0;
    }
}
