package io.cameliceberg.internal.format.registry;

import org.jspecify.annotations.Nullable;

/**
 * Names a schema. Each context of a registry numbers its own schemas, so a number alone may mean several. The registry
 * picks the context by the subject, which Confluent's serializers name after the topic.
 *
 * @param topic null unless the value came from Kafka
 */
public record SchemaId(int number, @Nullable String topic, boolean ofKey) {
    @Nullable
    String subject() {
        return topic == null ? null : topic + (ofKey ? "-key" : "-value");
    }
}
