/**
 * The producer that writes to tables. Start with {@link io.cameliceberg.internal.camel.producer.IcebergProducer}.
 *
 * <p>It finds the messages of an exchange, has {@code DeliveryResolver} decide how their source is acknowledged, and passes
 * them through {@code WaitingExchanges} to {@code internal.ingest}, which knows nothing of Camel.
 */
@NullMarked
package io.cameliceberg.internal.camel.producer;

import org.jspecify.annotations.NullMarked;
