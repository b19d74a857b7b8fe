package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.batch.AckMode;
import io.cameliceberg.internal.batch.BatchPolicy;
import io.cameliceberg.internal.batch.BatchPolicy.BatchLimits;
import io.cameliceberg.internal.camel.options.ProducerSettings;
import io.cameliceberg.internal.camel.source.DeferredCompletions;
import io.cameliceberg.internal.camel.source.DeliveryGuarantees;
import io.cameliceberg.internal.camel.source.DeliveryGuarantees.Guarantee;
import io.cameliceberg.internal.camel.source.ExchangeRecords;
import io.cameliceberg.internal.camel.source.HeldCompletions;
import io.cameliceberg.internal.camel.source.table.TailRoute;
import io.cameliceberg.internal.ingest.Delivery;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.support.ExchangeHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the {@link Delivery} of each exchange: its options and its source decide how it is batched and acknowledged. */
public final class DeliveryResolver {
    private static final Logger LOG = LoggerFactory.getLogger(DeliveryResolver.class);

    /** The components that acknowledge a message when the route returns, whatever completions their exchanges have. */
    private static final Set<String> ACKNOWLEDGE_ON_RETURN = Set.of(
            "jms",
            "sjms",
            "sjms2",
            "activemq",
            "activemq6",
            "amqp",
            "spring-rabbitmq",
            "platform-http",
            "servlet",
            "netty-http");

    private final IcebergEndpoint endpoint;
    private final @Nullable Boolean waitForCommit;

    private final DeliveryGuarantees guarantees;

    private final BatchLimits whenWaiting;
    private final BatchLimits whenNotWaiting;
    private final AtomicBoolean warned = new AtomicBoolean();

    DeliveryResolver(IcebergEndpoint endpoint) {
        ProducerSettings options = endpoint.options().producer();
        this.endpoint = endpoint;
        this.waitForCommit = options.delivery().waitForCommit();

        this.guarantees = new DeliveryGuarantees(endpoint);

        this.whenWaiting = options.batchWhenWaiting();
        this.whenNotWaiting = options.batchWhenNotWaiting();
    }

    /** Takes a hold on the exchange's records and, if it does not wait, on its source's completions. */
    Delivery hold(Exchange exchange, List<Exchange> messages, boolean endsBatch) {
        // A dead letter must land before the good rows of its exchange, so it ignores this endpoint's batching.
        if (exchange.getProperty(DeadLetterEndpoint.REFUSED_BY) != null) {
            return Delivery.DEAD_LETTER;
        }
        TailRoute.Mode tail = guarantees.tailMode(exchange);
        List<SourceRecord> records = tail == TailRoute.Mode.AT_LEAST_ONCE ? List.of() : ExchangeRecords.hold(exchange);
        boolean hasRecords = !records.isEmpty();
        Guarantee guarantee = Guarantee.AT_LEAST_ONCE;
        if (hasRecords) {
            guarantee = tail.storesPosition() ? Guarantee.OF_TAIL : guarantees.of(exchange, messages, records);
            DeferredCompletions.defer(exchange);
        } else {
            guarantees.checkWithoutRecords(exchange, messages.get(0), tail);
        }
        boolean waits = waitForCommit == null ? !hasRecords || tail == TailRoute.Mode.WAITS : waitForCommit;
        // A tail's exchange is a batch already, so its pieces wait for no period unless the user asks.
        BatchLimits limits = waits || (tail.storesPosition() && waitForCommit == null) ? whenWaiting : whenNotWaiting;
        AckMode ack = !hasRecords
                ? waits ? new AckMode.OnReturn() : new AckMode.OnCompletion()
                : guarantee.exactlyOnce()
                        ? new AckMode.ExactlyOnce(waits, guarantee.sinkId())
                        : new AckMode.AtLeastOnce(waits);
        BatchPolicy policy = waits && !hasRecords && !limits.isSet()
                ? BatchPolicy.GROUP_COMMIT
                : new BatchPolicy(endpoint, limits, ack);
        List<HeldCompletions> completions = waits || hasRecords ? List.of() : holdCompletions(exchange);
        // The aggregator forces a group when its route stops, and then waits for it.
        boolean forced = "force".equals(exchange.getProperty(ExchangePropertyKey.AGGREGATED_COMPLETED_BY));
        return new Delivery(policy, records, completions, routes(exchange), endsBatch || forced, false);
    }

    private List<HeldCompletions> holdCompletions(Exchange exchange) {
        List<HeldCompletions> completions = HeldCompletions.hold(exchange);
        Endpoint from = exchange.getFromEndpoint();
        String scheme = from == null ? "" : String.valueOf(ExchangeHelper.resolveScheme(from.getEndpointUri()));
        if ((completions.isEmpty() || ACKNOWLEDGE_ON_RETURN.contains(scheme)) && !warned.getAndSet(true)) {
            LOG.warn(
                    "With waitForCommit=false, the source of {} takes a message as done once the route returns. A crash or"
                            + " a failed commit loses the rows that are not committed yet.",
                    endpoint.getTable());
        }
        return completions;
    }

    private static List<String> routes(Exchange exchange) {
        String from = exchange.getFromRouteId();
        String current = ExchangeHelper.getRouteId(exchange);
        if (from == null || from.equals(current)) {
            return current == null ? List.of() : List.of(current);
        }
        return current == null ? List.of(from) : List.of(from, current);
    }
}
