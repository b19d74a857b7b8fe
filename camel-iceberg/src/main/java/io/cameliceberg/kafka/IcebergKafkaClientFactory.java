package io.cameliceberg.kafka;

import org.apache.camel.component.kafka.DefaultKafkaClientFactory;

/**
 * Has the component take over the offsets of a {@code kafka:} consumer whose route does not show its way to an
 * {@code iceberg:} endpoint, as when a bean sends there with a {@code ProducerTemplate}. Other routes need no factory.
 * Set it on the consumer as {@code kafkaClientFactory=#class:io.cameliceberg.kafka.IcebergKafkaClientFactory}.
 *
 * <p>It only marks the route, which the component looks for as the route starts. Clients are made as usual.
 */
public final class IcebergKafkaClientFactory extends DefaultKafkaClientFactory {}
