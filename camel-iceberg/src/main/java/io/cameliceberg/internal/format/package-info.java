/**
 * Turns a body (JSON bytes, maps, POJOs, Avro and Iceberg records) into rows of tokens. It knows no table.
 * May use {@code error}.
 */
@NullMarked
package io.cameliceberg.internal.format;

import org.jspecify.annotations.NullMarked;
