package io.cameliceberg.internal.camel.source.kafka;

import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.jspecify.annotations.Nullable;

/** An admin client with a consumer's properties, for that consumer's thread. One that cannot be created is tried again. */
final class LazyAdmin implements TopicIds.Lookup {
    private final Properties consumerProperties;
    private @Nullable Admin admin;

    LazyAdmin(Properties consumerProperties) {
        this.consumerProperties = consumerProperties;
    }

    Admin get() {
        admin = admin == null ? Admin.create(consumerProperties) : admin;
        return admin;
    }

    @Override
    public Map<String, ? extends Future<TopicDescription>> describe(Set<String> topics) {
        int timeout = (int) Assignment.BROKER_TIMEOUT.toMillis();
        return get().describeTopics(topics, new DescribeTopicsOptions().timeoutMs(timeout))
                .topicNameValues();
    }

    @Override
    public void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
    }
}
