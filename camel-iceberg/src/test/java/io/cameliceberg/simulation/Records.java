package io.cameliceberg.simulation;

import java.util.BitSet;
import java.util.stream.Collectors;

/** A set of the topic's records. */
final class Records {
    private static final int MAX_PARTITIONS = 8;

    private final BitSet bits = new BitSet();

    void add(int partition, long offset) {
        bits.set(Math.toIntExact(offset * MAX_PARTITIONS + partition));
    }

    boolean contains(int partition, long offset) {
        return bits.get(Math.toIntExact(offset * MAX_PARTITIONS + partition));
    }

    Records addAll(Records other) {
        bits.or(other.bits);
        return this;
    }

    Records removeAll(Records other) {
        bits.andNot(other.bits);
        return this;
    }

    Records copy() {
        return new Records().addAll(this);
    }

    /** Those that both have. */
    Records shared(Records other) {
        Records both = copy();
        both.bits.and(other.bits);
        return both;
    }

    boolean isEmpty() {
        return bits.isEmpty();
    }

    int size() {
        return bits.cardinality();
    }

    /** As {@code partition@offset}. */
    @Override
    public String toString() {
        return bits.stream()
                .mapToObj(bit -> bit % MAX_PARTITIONS + "@" + bit / MAX_PARTITIONS)
                .collect(Collectors.joining(" ", "[", "]"));
    }
}
