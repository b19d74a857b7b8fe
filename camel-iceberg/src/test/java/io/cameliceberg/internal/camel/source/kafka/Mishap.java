package io.cameliceberg.internal.camel.source.kafka;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * One fault of the crash test. The seed fixes these; where each one finds the copies is up to the scheduler.
 *
 * @param choice picks the copy, or the way in which the catalog fails
 * @param pause before the next fault, which does not wait for this one to be over
 */
record Mishap(Kind kind, int choice, Duration pause) {
    enum Kind {
        KILL,
        FREEZE,
        JOIN,
        LEAVE,
        CATALOG_BEFORE,
        CATALOG_AFTER
    }

    /** Deals the kinds in shuffled rounds, so that each comes equally often and three copies stay between two and four. */
    static List<Mishap> plan(int count, long seed) {
        Random random = new Random(seed);
        List<Kind> round = new ArrayList<>(List.of(Kind.values()));
        List<Mishap> plan = new ArrayList<>();
        while (plan.size() < count) {
            Collections.shuffle(round, random);
            for (Kind kind : round) {
                plan.add(new Mishap(kind, random.nextInt(1 << 20), Duration.ofMillis(random.nextInt(600))));
            }
        }
        return plan.subList(0, count);
    }
}
