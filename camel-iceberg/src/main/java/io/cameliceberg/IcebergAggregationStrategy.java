package io.cameliceberg;

import io.cameliceberg.internal.camel.producer.GroupAggregator;
import org.apache.camel.AggregationStrategy;
import org.apache.camel.CamelContext;
import org.apache.camel.CamelContextAware;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/**
 * Lets Camel's aggregator EIP form the batches of an {@code iceberg:} endpoint.
 *
 * <p>Each message keeps its own headers, and its body is read at once. What its source does on completion, such as
 * moving a file, waits until the group is committed, and is done as a failure if the group fails. Stopping the route
 * completes the open groups. The aggregated exchange has the headers of its latest message.
 */
public final class IcebergAggregationStrategy implements AggregationStrategy, CamelContextAware {
    private final GroupAggregator groups = new GroupAggregator(this);
    private @Nullable CamelContext context;

    @Override
    public @Nullable Exchange aggregate(@Nullable Exchange oldExchange, @Nullable Exchange newExchange) {
        return newExchange == null ? oldExchange : groups.add(oldExchange, newExchange);
    }

    @Override
    public void onCompletion(@Nullable Exchange exchange) {
        if (exchange != null) {
            groups.onGroupComplete(exchange);
        }
    }

    @Override
    public void timeout(Exchange exchange, int index, int total, long timeout) {
        groups.onGroupTimeout(exchange);
    }

    @Override
    public @Nullable CamelContext getCamelContext() {
        return context;
    }

    /** The aggregator calls this as it starts, which is before its route takes messages. */
    @Override
    public void setCamelContext(CamelContext context) {
        this.context = context;
        if (!context.getLifecycleStrategies().contains(groups)) {
            context.addLifecycleStrategy(groups);
        }
    }
}
