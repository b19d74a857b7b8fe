package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.internal.offsets.RecordHolder;
import org.apache.camel.Exchange;
import org.apache.camel.spi.CamelInternalProcessorAdvice;
import org.jspecify.annotations.Nullable;

/**
 * A message on its way into an aggregator. The strategy is shown only a copy of it, without its completions, so an
 * {@link Advice} in front of the aggregator leaves this on the exchange.
 */
public final class Arrival {
    private static final String PROPERTY = "CamelIcebergArrival";

    public final Exchange source;
    /** The message as its group keeps it. Under optimistic locking it may be asked for again. */
    public @Nullable Exchange member;

    /** Completes the groups of this very aggregator, and not those of others that share its strategy. */
    public final RecordHolder aggregator;

    private Arrival(Exchange source, RecordHolder aggregator) {
        this.source = source;
        this.aggregator = aggregator;
    }

    public static @Nullable Arrival takeFrom(Exchange copy) {
        return (Arrival) copy.removeProperty(PROPERTY);
    }

    /** Runs outside the aggregator's lock, so that waiting here keeps no group from timing out. */
    record Advice(HeldMessages held, RecordHolder aggregator, long bufferBytes)
            implements CamelInternalProcessorAdvice<Arrival> {
        @Override
        public Arrival before(Exchange exchange) {
            held.awaitRoom(bufferBytes, exchange.getContext().getCamelContextExtension());
            Arrival arrival = new Arrival(exchange, aggregator);
            exchange.setProperty(PROPERTY, arrival);
            return arrival;
        }

        @Override
        public void after(Exchange exchange, @Nullable Arrival arrival) {
            exchange.removeProperty(PROPERTY);
            if (arrival != null && arrival.member != null && exchange.isFailed()) {
                held.drop(arrival.member.getExchangeId(), exchange.getException());
            }
        }
    }
}
