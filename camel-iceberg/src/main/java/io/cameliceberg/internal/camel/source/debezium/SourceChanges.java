package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.SourcePosition;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Gives each event of one run of a Debezium connector the position that tables store, and by which they skip the changes
 * that they have. A subclass knows the log of one kind of database. Only the engine's thread calls {@link #next}.
 */
abstract class SourceChanges {
    /** Where a change stands in the database's log. */
    interface LogPosition {
        /** Tables store this, so its format must stay. */
        String text();

        boolean isAtOrBefore(LogPosition other);

        /** Whether the connector's offset is the same as for the change before, as with PostgreSQL's shared LSNs. */
        default boolean hasLsnOfLastChange() {
            return false;
        }

        default boolean mayShareLsnWithNext() {
            return false;
        }
    }

    /**
     * The position of an event. A snapshot's rows, heartbeats and the like have none in the log, so they are never
     * skipped, and leave the position that a table has stored as it is.
     */
    final class Event implements SourcePosition {
        private final @Nullable LogPosition change;
        private final boolean startsOver;
        private final boolean isRepeat;

        private Event(@Nullable LogPosition change, boolean isRepeat) {
            this.change = change;
            this.startsOver = beganWithSnapshot;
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
            return change != null && change.hasLsnOfLastChange();
        }

        boolean mayShareLsnWithNext() {
            return change != null && change.mayShareLsnWithNext();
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
                    .computeIfAbsent(stored, text -> Optional.ofNullable(parse(text)))
                    .filter(change::isAtOrBefore)
                    .isPresent();
        }
    }

    private final BiFunction<EndpointId, @Nullable String, String> names;

    /** What each table held when the run first wrote to it, parsed once. */
    private final Map<String, Optional<LogPosition>> storedPositions = new ConcurrentHashMap<>();

    /** If so, the stream starts at that snapshot, so no table has any of its changes, whatever position it has stored. */
    private boolean beganWithSnapshot;

    private @Nullable LogPosition furthest;

    /** The latest time of the run's changes, in microseconds. Their times are not quite in the order of the log. */
    private long latestTime;

    /** @param names as {@link SourcePosition#name} */
    SourceChanges(BiFunction<EndpointId, @Nullable String, String> names) {
        this.names = names;
    }

    /** The position of the next change, or null if the event is none. */
    abstract @Nullable LogPosition locate(Object operation, Map<?, ?> source, @Nullable Object key);

    /** Reads a {@link LogPosition#text}. Null for a table that has only the rows of a snapshot. */
    abstract @Nullable LogPosition parse(String text);

    /** Notes the time of a change, and returns the latest of the run so far. */
    final long latestTime(long time) {
        latestTime = Math.max(latestTime, time);
        return latestTime;
    }

    /** @param source the event's {@code source} block */
    final Event next(@Nullable Object operation, @Nullable Map<?, ?> source, @Nullable Object key) {
        if (source != null && "r".equals(operation)) {
            beganWithSnapshot |= furthest == null && !"incremental".equals(source.get("snapshot"));
            return new Event(null, false);
        }
        LogPosition change = source == null || operation == null ? null : locate(operation, source, key);
        if (change == null) {
            return new Event(null, false);
        }
        boolean isRepeat = furthest != null && change.isAtOrBefore(furthest);
        furthest = isRepeat ? furthest : change;
        return new Event(change, isRepeat);
    }
}
