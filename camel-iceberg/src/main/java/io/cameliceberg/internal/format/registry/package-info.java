/**
 * Fetches schemas from a registry with Confluent's REST API, and decodes Avro, Protobuf and JSON values by them. Start
 * at {@code SchemaRegistry}. Only the classes named {@code Protobuf*} use protobuf-java, which is optional.
 */
@NullMarked
package io.cameliceberg.internal.format.registry;

import org.jspecify.annotations.NullMarked;
