package io.cameliceberg.internal.event;

import java.time.Duration;
import java.util.Map;
import java.util.function.Predicate;

/** The figures that are read when someone asks, and so cost a write nothing. */
public interface Gauges {
    long bufferedBytes();

    long maxBufferBytes();

    /** The bytes in each part of the memory pool, by its name. */
    Map<String, Long> memoryBytes();

    /** The age of the oldest batch of these tables that is not committed yet; zero if there is none. */
    Duration oldestUncommitted(Predicate<String> tables);

    /** The tables whose catalog or store does not answer. Starts the probes that are due, and waits for none. */
    int outages();

    int stuckPartitions();
}
