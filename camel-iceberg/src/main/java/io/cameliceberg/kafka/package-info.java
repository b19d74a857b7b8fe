/** The API for routes from Kafka. It needs camel-kafka, which is an optional dependency. */
@NullMarked
package io.cameliceberg.kafka;

import org.jspecify.annotations.NullMarked;
