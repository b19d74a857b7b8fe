package io.cameliceberg.simulation;

import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.random.RandomGenerator;

/** Decides from the seed which faults happen, and counts those that have taken effect. */
final class FaultPlan {
    enum Kind {
        /** An instance that owns partitions is killed, and another starts later. */
        CRASH,
        /** All threads of an instance that owns partitions stop for a moment. */
        PAUSE,
        /** An instance wakes from a pause to find that the group has taken its partitions away. */
        PAUSE_PAST_SESSION,
        /** The group takes a partition from a running instance. */
        REBALANCE,
        /** The broker does not store a commit of offsets. */
        OFFSET_COMMIT_LOST,
        /** The route fails for a record after the endpoint has taken its row. */
        ROUTE_FAILURE,
        /** A data file or a manifest cannot be written. */
        STORAGE_FAILURE,
        /** The table cannot be loaded. */
        LOAD_FAILURE,
        /** A commit never reaches the catalog, and times out. */
        REQUEST_LOST,
        /** A commit lands, and its caller times out. */
        REPLY_LOST,
        /** A reply arrives seconds after the catalog gave it. */
        REPLY_LATE,
        /** A commit lands after its caller has timed out. */
        COMMIT_LATE,
        /** A commit lands and is sent again by a proxy, so its caller gets a conflict. */
        COMMIT_RESENT,
        /** Another engine appends to the table. */
        RIVAL_APPEND,
        /** Another engine rewrites all data files into one. */
        RIVAL_COMPACTION,
        /** Snapshots expire, and their files are deleted. */
        EXPIRY,
        /** An operator rolls the table back by snapshots that hold records. */
        ROLLBACK
    }

    private final RandomGenerator random;
    private final Scheduler scheduler;
    private final Map<Kind, Long> counts;

    /** Each episode leaves out some kinds, since a frequent fault can hide what a rare one would show. */
    private final Set<Kind> enabled = EnumSet.noneOf(Kind.class);

    FaultPlan(RandomGenerator random, Scheduler scheduler, Map<Kind, Long> counts) {
        this.random = random;
        this.scheduler = scheduler;
        this.counts = counts;
        for (Kind kind : Kind.values()) {
            if (random.nextInt(4) > 0) {
                enabled.add(kind);
            }
        }
    }

    /** Whether to attempt the fault now. */
    boolean strikes(Kind kind, int percent) {
        return enabled.contains(kind) && random.nextInt(100) < percent;
    }

    void tookEffect(Kind kind, Object subject) {
        if (scheduler.world.isAlive()) {
            counts.merge(kind, 1L, Long::sum);
            scheduler.log("fault", kind, subject);
        }
    }

    boolean isActive() {
        return !enabled.isEmpty();
    }

    void stop() {
        enabled.clear();
    }
}
