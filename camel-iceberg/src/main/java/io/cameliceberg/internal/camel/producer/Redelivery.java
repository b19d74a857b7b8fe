package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.internal.ingest.Outcomes;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/** Stays on a failed exchange whose rows may have landed in some table, so that a redelivery does not double them. */
record Redelivery(String exchangeId, @Nullable Object body, Outcomes outcomes) {
    static Outcomes take(Exchange exchange, String property) {
        // A route that has caught the failure may send other rows with the same exchange, and those must be written.
        return exchange.removeProperty(property) instanceof Redelivery earlier && earlier.isOf(exchange)
                ? earlier.outcomes
                : new Outcomes();
    }

    static void keep(Exchange exchange, String property, Outcomes outcomes) {
        if (outcomes.anyLanded()) {
            exchange.setProperty(
                    property,
                    new Redelivery(
                            exchange.getExchangeId(), exchange.getMessage().getBody(), outcomes));
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean isOf(Exchange exchange) {
        return exchangeId.equals(exchange.getExchangeId())
                && (exchange.getMessage().getBody() == body
                        || Boolean.TRUE.equals(exchange.getMessage().getHeader(Exchange.REDELIVERED)));
    }
}
