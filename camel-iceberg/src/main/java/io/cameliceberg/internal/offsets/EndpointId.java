package io.cameliceberg.internal.offsets;

/** Stands for an {@code iceberg:} endpoint in the packages that know nothing of Camel. They only compare it. */
public interface EndpointId {}
