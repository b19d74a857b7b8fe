package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.internal.camel.CamelRuntime;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.camel.AggregationStrategy;
import org.apache.camel.CamelContext;
import org.apache.camel.Channel;
import org.apache.camel.Navigate;
import org.apache.camel.Route;
import org.apache.camel.processor.aggregate.AggregateProcessor;
import org.apache.camel.spi.InternalProcessor;
import org.apache.camel.support.LifecycleStrategySupport;
import org.jspecify.annotations.Nullable;

/** Finds the aggregators that use one strategy, before their routes take messages, and makes them safe to stop. */
public final class AggregatorHooks extends LifecycleStrategySupport {
    private final AggregationStrategy strategy;
    private final HeldMessages held;
    private final Set<AggregateProcessor> aggregators = Collections.newSetFromMap(new WeakHashMap<>());

    public AggregatorHooks(AggregationStrategy strategy, HeldMessages held) {
        this.strategy = strategy;
        this.held = held;
    }

    @Override
    public synchronized void onRoutesAdd(Collection<Route> routes) {
        routes.forEach(route -> visit(route.navigate(), null, route.getCamelContext()));
    }

    private void visit(@Nullable Object processor, @Nullable InternalProcessor channel, CamelContext context) {
        if (processor instanceof AggregateProcessor aggregator
                && channel != null
                && strategy.equals(aggregator.getAggregationStrategy())
                && aggregators.add(aggregator)) {
            aggregator.setForceCompletionOnStop(true);
            channel.addAdvice(new Arrival.Advice(held, () -> completeGroups(aggregator), bufferBytes(context)));
        }
        if (processor instanceof Navigate<?> parent && parent.hasNext()) {
            InternalProcessor nearest =
                    processor instanceof Channel && processor instanceof InternalProcessor inner ? inner : channel;
            Objects.requireNonNullElse(parent.next(), List.of()).forEach(child -> visit(child, nearest, context));
        }
    }

    private static long bufferBytes(CamelContext context) {
        return context.getComponentNames().stream()
                .map(context::hasComponent)
                .filter(IcebergComponent.class::isInstance)
                .mapToLong(component -> ((IcebergComponent) component).runtime().bufferBytes())
                .min()
                .orElseGet(CamelRuntime::defaultBufferBytes);
    }

    /** Camel forces the groups only after it has stopped the consumers, such as a direct route that writes them. */
    @Override
    public void onContextStopping(CamelContext context) {
        running().forEach(AggregatorHooks::completeGroups);
    }

    private static void completeGroups(AggregateProcessor aggregator) {
        if (aggregator.isStarted()) {
            aggregator.forceCompletionOfAllGroups();
        }
    }

    public boolean discardsOnTimeout() {
        return running().stream().anyMatch(AggregateProcessor::isDiscardOnCompletionTimeout);
    }

    private synchronized List<AggregateProcessor> running() {
        return aggregators.stream().filter(AggregateProcessor::isStarted).toList();
    }
}
