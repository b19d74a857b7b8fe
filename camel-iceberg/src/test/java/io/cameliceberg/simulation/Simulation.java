package io.cameliceberg.simulation;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Runs {@link Episode}s with consecutive seeds. See "The simulation" in {@code src-docs/development.md}. */
public final class Simulation {
    private Simulation() {}

    /**
     * Runs episodes until so many faults have taken effect, and returns how many did of each kind.
     *
     * @throws AssertionError with the seed of the first episode that fails
     */
    public static Map<FaultPlan.Kind, Long> run(long firstSeed, long faults) throws InterruptedException {
        Map<FaultPlan.Kind, Long> counts = new EnumMap<>(FaultPlan.Kind.class);
        for (long seed = firstSeed; total(counts) < faults; seed++) {
            Throwable failure = new Episode(seed, counts, null).run();
            if (failure != null) {
                throw new AssertionError(
                        "Seed " + seed + " fails. " + failure.getMessage() + "\nTo replay it with its trace:"
                                + " mvn verify -pl camel-iceberg -Dtest=SimulationTest#replaysOneSeed -Dsimulation.replay="
                                + seed,
                        failure);
            }
        }
        return counts;
    }

    static long total(Map<FaultPlan.Kind, Long> counts) {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }

    /** All that happens in the episode of this seed. If it fails, that is the last line. */
    public static List<String> trace(long seed) throws InterruptedException {
        List<String> trace = new ArrayList<>();
        new Episode(seed, new EnumMap<>(FaultPlan.Kind.class), trace).run();
        return trace;
    }

    /** Prints the traces of the given seeds. */
    public static void main(String[] seeds) throws InterruptedException {
        for (String seed : seeds) {
            trace(Long.parseLong(seed)).forEach(System.out::println);
        }
    }
}
