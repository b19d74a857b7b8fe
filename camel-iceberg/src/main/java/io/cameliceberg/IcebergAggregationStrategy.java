package io.cameliceberg;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.producer.AggregatorHooks;
import io.cameliceberg.internal.camel.producer.Arrival;
import io.cameliceberg.internal.camel.producer.HeldMessages;
import io.cameliceberg.internal.camel.producer.KeptMessage;
import io.cameliceberg.internal.camel.producer.MessageGroup;
import org.apache.camel.AggregationStrategy;
import org.apache.camel.CamelContext;
import org.apache.camel.CamelContextAware;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.jspecify.annotations.Nullable;

/**
 * Lets Camel's aggregator EIP form the batches of an {@code iceberg:} endpoint.
 *
 * <p>Each message keeps its own headers, and its body is read at once. What its source does on completion, such as
 * moving a file, waits until the group is committed, and is done as a failure if the group fails. Stopping the route
 * completes the open groups. The aggregated exchange has the headers of its latest message.
 */
public final class IcebergAggregationStrategy implements AggregationStrategy, CamelContextAware {
    private final HeldMessages held = new HeldMessages();
    private final AggregatorHooks hooks = new AggregatorHooks(this, held);
    private @Nullable CamelContext context;

    @Override
    public @Nullable Exchange aggregate(@Nullable Exchange oldExchange, @Nullable Exchange newExchange) {
        if (newExchange == null) {
            return oldExchange;
        }
        Exchange member = member(newExchange);
        Exchange aggregated = oldExchange == null ? newExchange : oldExchange;
        MessageGroup earlier = oldExchange == null ? null : groupOf(oldExchange);
        if (oldExchange != null && earlier == null) {
            throw OptionValues.invalid(
                    "The aggregation repository holds a group that IcebergAggregationStrategy did not"
                            + " make, or has not stored it with Java serialization.");
        }
        if (oldExchange != null) {
            aggregated.getMessage().getHeaders().clear();
            aggregated.getMessage().getHeaders().putAll(member.getMessage().getHeaders());
        }
        aggregated.getMessage().setBody(new MessageGroup(earlier, member));
        return aggregated;
    }

    private Exchange member(Exchange message) {
        Arrival arrival = Arrival.takeFrom(message);
        if (arrival != null) {
            // The group outlives the splitter that its first message came from.
            message.removeProperty(ExchangePropertyKey.STREAM_CACHE_UNIT_OF_WORK);
            if (arrival.member != null) {
                return arrival.member;
            }
        }
        KeptMessage kept = KeptMessage.of(message);
        if (arrival != null) {
            held.add(kept.exchange().getExchangeId(), arrival.source, kept.bytes(), arrival.aggregator);
            arrival.member = kept.exchange();
        }
        return kept.exchange();
    }

    private static @Nullable MessageGroup groupOf(Exchange aggregated) {
        Object body = MessageGroup.restored(aggregated.getMessage().getBody(), aggregated.getContext());
        return body instanceof MessageGroup group ? group : null;
    }

    @Override
    public void onCompletion(@Nullable Exchange exchange) {
        MessageGroup group = exchange == null ? null : groupOf(exchange);
        if (exchange != null && group != null) {
            exchange.getMessage().setBody(group);
            held.finish(group, exchange);
        }
    }

    @Override
    public void timeout(Exchange exchange, int index, int total, long timeout) {
        MessageGroup group = hooks.discardsOnTimeout() ? groupOf(exchange) : null;
        if (group != null) {
            IcebergException reason = new IcebergException(ErrorCode.TIMEOUT, "The aggregator discarded the group.");
            group.forEach(member -> held.drop(member.getExchangeId(), reason));
        }
    }

    @Override
    public @Nullable CamelContext getCamelContext() {
        return context;
    }

    /** The aggregator calls this as it starts, which is before its route takes messages. */
    @Override
    public void setCamelContext(CamelContext context) {
        this.context = context;
        if (!context.getLifecycleStrategies().contains(hooks)) {
            context.addLifecycleStrategy(hooks);
        }
    }
}
