package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.source.HeldCompletions;
import io.cameliceberg.internal.camel.source.RouteHooks;
import io.cameliceberg.internal.camel.source.RouteLinks;
import io.cameliceberg.internal.camel.source.RoutePaths;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.camel.Endpoint;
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
 * The steps of a file route after which the file's exchange can end, and the file be moved, before its rows have landed.
 * A queue and a wire tap pass on one exchange for each that comes, so the move is made to wait for that. An aggregator or a
 * resequencer does not tell us what became of a message, so the route is refused.
 */
public final class AsyncStepAdvice {
    private static final String PROPERTY = "CamelIcebergHeldFile";

    private AsyncStepAdvice() {}

    public static void guard(Route route, RoutePaths paths) {
        String refusal = refusal(route, paths);
        if (refusal != null && !keepsItsFiles(route.getEndpoint())) {
            throw OptionValues.invalid(refusal);
        }
        holdFiles(paths);
    }

    /** Why the route must not move its files; null if it may. */
    public static @Nullable String refusal(Route route, RoutePaths paths) {
        for (RoutePaths.Write write : paths.writes()) {
            String step = write.way().asyncStep();
            if (step != null && losesMessages(step, paths)) {
                return "Route " + route.getRouteId() + " reaches " + write.table() + " through "
                        + step + ", so a file would be moved before its rows have landed, and a failure would lose"
                        + " them. Leave that step out, since the endpoint batches by itself, or aggregate with"
                        + " IcebergAggregationStrategy or a persistent repository.";
            }
        }
        return null;
    }

    public static void holdFiles(RoutePaths paths) {
        for (RoutePaths.Step step : paths.steps()) {
            InternalProcessor channel = step.channel();
            if (channel != null && leadsToTable(step, paths) && channel.getAdvice(Advice.class) == null) {
                if (step.processor() instanceof WireTapProcessor tap) {
                    tap.setOnPrepare(new TapPreparation(tap.getOnPrepare()));
                }
                channel.addAdvice(new Advice(step.processor() instanceof WireTapProcessor));
            }
        }
    }

    private static boolean losesMessages(String step, RoutePaths paths) {
        boolean isPersistent = paths.steps().stream()
                .anyMatch(other -> other.processor() instanceof AggregateProcessor aggregator
                        && aggregator.getAggregationRepository() instanceof RecoverableAggregationRepository);
        return step.contains("resequencer") || (step.contains("aggregator") && !isPersistent);
    }

    private static boolean keepsItsFiles(Endpoint source) {
        return Boolean.TRUE.equals(RouteHooks.option(source, "noop"))
                || Boolean.FALSE.equals(RouteHooks.option(source, "deleteAfterRead"));
    }

    /** Whether the step is a queue or a wire tap with a table behind it. */
    private static boolean leadsToTable(RoutePaths.Step step, RoutePaths paths) {
        String name = step.processor() instanceof WireTapProcessor
                ? "wireTap"
                : step.processor() instanceof EndpointAware sender && sender.getEndpoint() != null
                        ? RouteLinks.name(sender.getEndpoint())
                        : null;
        return name != null
                && paths.writes().stream()
                        .anyMatch(write -> name.equals(write.way().asyncStep()));
    }

    /** Lets a file go when the exchange that was passed on has ended, and as a failure if that failed. */
    private static final class Hold extends SynchronizationAdapter {
        private final List<HeldCompletions> completions;
        private final AtomicBoolean isPassedOn = new AtomicBoolean();

        Hold(Exchange exchange) {
            this.completions = HeldCompletions.hold(exchange);
        }

        void passTo(Exchange exchange) {
            if (!isPassedOn.getAndSet(true)) {
                exchange.getExchangeExtension().addOnCompletion(this);
            }
        }

        @Override
        public void onDone(Exchange exchange) {
            completions.forEach(held -> held.release(exchange.getException()));
        }
    }

    /** A queue takes over the completions of the exchange that it is sent. A wire tap's copy needs to be given them. */
    private record Advice(boolean isWireTap) implements CamelInternalProcessorAdvice<Hold> {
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
                // The tap may have failed before it made its copy.
                hold.passTo(exchange);
            }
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
