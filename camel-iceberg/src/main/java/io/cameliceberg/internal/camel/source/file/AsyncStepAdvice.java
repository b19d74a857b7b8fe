package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.internal.camel.source.HeldCompletions;
import io.cameliceberg.internal.camel.source.RouteLinks;
import io.cameliceberg.internal.camel.source.RoutePaths;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.camel.EndpointAware;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.Route;
import org.apache.camel.processor.WireTapProcessor;
import org.apache.camel.processor.aggregate.AggregateProcessor;
import org.apache.camel.spi.CamelInternalProcessorAdvice;
import org.apache.camel.spi.InternalProcessor;
import org.apache.camel.spi.RecoverableAggregationRepository;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a file in its folder until the exchange that a queue or a wire tap passes on has ended. Without it, the file's own
 * exchange would end, and the file be moved, before its rows have landed.
 *
 * <p>That works because these steps pass on one exchange for each that comes. An aggregator or a resequencer does not tell
 * what became of a message, so {@link #refusal} rules those out.
 */
final class AsyncStepAdvice implements CamelInternalProcessorAdvice<AsyncStepAdvice.Hold> {
    private static final String PROPERTY = "CamelIcebergHeldFile";

    private final boolean isWireTap;

    private AsyncStepAdvice(boolean isWireTap) {
        this.isWireTap = isWireTap;
    }

    /** Why the route must not move its files; null if it may. */
    static @Nullable String refusal(Route route, RoutePaths paths) {
        boolean hasPersistentAggregator = paths.steps().stream()
                .anyMatch(step -> step.processor() instanceof AggregateProcessor aggregator
                        && aggregator.getAggregationRepository() instanceof RecoverableAggregationRepository);
        for (RoutePaths.Write write : paths.writes()) {
            RoutePaths.AsyncStep step = write.way().asyncStep();
            if (RoutePaths.AsyncStep.RESEQUENCER.equals(step)
                    || (RoutePaths.AsyncStep.AGGREGATOR.equals(step) && !hasPersistentAggregator)) {
                return "Route " + route.getRouteId() + " reaches " + write.table() + " through " + step
                        + ", so a file would be moved before its rows have landed, and a failure would lose"
                        + " them. Leave that step out, since the endpoint batches by itself, or aggregate with"
                        + " IcebergAggregationStrategy or a persistent repository.";
            }
        }
        return null;
    }

    /** Puts an advice on each queue and wire tap that has a table behind it. */
    static void install(RoutePaths paths) {
        for (RoutePaths.Step step : paths.steps()) {
            InternalProcessor channel = step.channel();
            if (channel != null
                    && leadsToTable(step.processor(), paths)
                    && channel.getAdvice(AsyncStepAdvice.class) == null) {
                if (step.processor() instanceof WireTapProcessor tap) {
                    tap.setOnPrepare(new TapPreparation(tap.getOnPrepare()));
                }
                channel.addAdvice(new AsyncStepAdvice(step.processor() instanceof WireTapProcessor));
            }
        }
    }

    private static boolean leadsToTable(Object processor, RoutePaths paths) {
        RoutePaths.AsyncStep step;
        if (processor instanceof WireTapProcessor) {
            step = RoutePaths.AsyncStep.WIRE_TAP;
        } else if (processor instanceof EndpointAware sender && sender.getEndpoint() != null) {
            step = RoutePaths.AsyncStep.queue(RouteLinks.name(sender.getEndpoint()));
        } else {
            return false;
        }
        return paths.writes().stream().anyMatch(write -> step.equals(write.way().asyncStep()));
    }

    /** A queue takes over the completions of the exchange that it is sent. A wire tap's copy has to be given them. */
    @Override
    public @Nullable Hold before(Exchange exchange) {
        if (ConsumedFile.of(exchange) == null) {
            return null;
        }
        Hold hold = new Hold(exchange);
        if (isWireTap) {
            exchange.setProperty(PROPERTY, hold);
        } else {
            hold.passTo(exchange);
        }
        return hold;
    }

    @Override
    public void after(Exchange exchange, @Nullable Hold hold) {
        if (hold != null) {
            exchange.removeProperty(PROPERTY);
            // If the tap failed before it made its copy, the hold ends with the original exchange.
            hold.passTo(exchange);
        }
    }

    /** Holds the file's completions until the first exchange that it is passed to has ended, and fails them if that failed. */
    static final class Hold extends SynchronizationAdapter {
        private final List<HeldCompletions> completions;
        private final AtomicBoolean isPassedOn = new AtomicBoolean();

        private Hold(Exchange exchange) {
            this.completions = HeldCompletions.hold(exchange);
        }

        private void passTo(Exchange exchange) {
            if (!isPassedOn.getAndSet(true)) {
                exchange.getExchangeExtension().addOnCompletion(this);
            }
        }

        @Override
        public void onDone(Exchange exchange) {
            completions.forEach(held -> held.release(exchange.getException()));
        }
    }

    private record TapPreparation(@Nullable Processor usersOwn) implements Processor {
        @Override
        public void process(Exchange copy) throws Exception {
            Object hold = copy.removeProperty(PROPERTY);
            if (usersOwn != null) {
                usersOwn.process(copy);
            }
            if (hold instanceof Hold file) {
                file.passTo(copy);
            }
        }
    }
}
