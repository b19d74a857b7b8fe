/**
 * The producers of the operations that write no rows: reads, lists, drops and maintenance. To add one, extend {@link
 * BlockingProducer}, and name it in {@code Operation} and {@code IcebergEndpoint.createProducer}.
 */
@NullMarked
package io.cameliceberg.internal.camel.command;

import org.jspecify.annotations.NullMarked;
