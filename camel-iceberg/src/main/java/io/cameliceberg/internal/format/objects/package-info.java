/**
 * Reads Java values that have no token of their own: POJOs, and the records of Avro, Iceberg, JDBC and Kafka Connect.
 * Start at {@code JavaValues}.
 */
@NullMarked
package io.cameliceberg.internal.format.objects;

import org.jspecify.annotations.NullMarked;
