package io.cameliceberg.kafka;

import io.cameliceberg.internal.offsets.GapJudge;
import java.util.Properties;
import org.apache.camel.CamelContext;
import org.apache.camel.CamelContextAware;
import org.apache.camel.Route;
import org.apache.camel.component.kafka.DefaultKafkaClientFactory;
import org.apache.camel.component.kafka.KafkaEndpoint;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Has the component take over the offsets of a {@code kafka:} consumer whose route does not show its way to an
 * {@code iceberg:} endpoint, as when a bean sends there with a {@code ProducerTemplate}. Other routes need no factory.
 * Set it on the consumer as {@code kafkaClientFactory=#class:io.cameliceberg.kafka.IcebergKafkaClientFactory}.
 * Producers are made as usual.
 */
public final class IcebergKafkaClientFactory extends DefaultKafkaClientFactory implements CamelContextAware {
    private volatile @Nullable CamelContext context;

    /**
     * The component puts its own factory in the place of this one as a route starts. So this is called only if no route
     * has named an {@code iceberg:} endpoint yet, and Camel has not made the component.
     */
    @Override
    public Consumer<Object, Object> getConsumer(Properties given) {
        CamelContext camel = context;
        KafkaSource source = camel == null ? null : takeOverRoutes(camel);
        if (camel == null || source == null) {
            return new KafkaConsumer<>(given);
        }
        Properties properties = new Properties();
        properties.putAll(given);
        return TrackingClientFactory.track(
                new DefaultKafkaClientFactory(),
                properties,
                source.asksForLists(),
                !source.setsOffsetReset(),
                GapJudge.NONE,
                camel);
    }

    /** Returns one of the routes that name this factory, or null if none does. */
    private synchronized @Nullable KafkaSource takeOverRoutes(CamelContext camel) {
        KafkaSource found = null;
        for (Route route : camel.getRoutes()) {
            if (route.getEndpoint() instanceof KafkaEndpoint kafka && equals(kafka.getKafkaClientFactory())) {
                KafkaSource source = new KafkaSource(route, kafka);
                if (source.namesOurFactory()) {
                    source.trackExchanges();
                    found = source;
                }
            }
        }
        return found;
    }

    @Override
    public @Nullable CamelContext getCamelContext() {
        return context;
    }

    @Override
    public void setCamelContext(CamelContext context) {
        this.context = context;
    }
}
