package io.cameliceberg.internal.camel.source;

import io.cameliceberg.internal.camel.CamelRuntime;
import io.cameliceberg.internal.camel.producer.GroupAggregator;
import io.cameliceberg.internal.camel.source.table.TailTracker;
import io.cameliceberg.internal.offsets.PendingCompletions;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.ArrayList;
import java.util.List;
import org.apache.camel.EndpointAware;
import org.apache.camel.Exchange;
import org.apache.camel.Ordered;
import org.apache.camel.Route;
import org.apache.camel.processor.Enricher;
import org.apache.camel.processor.MulticastProcessor;
import org.apache.camel.processor.RecipientList;
import org.apache.camel.processor.aggregate.AggregateProcessor;
import org.apache.camel.processor.idempotent.IdempotentConsumer;
import org.apache.camel.spi.CamelInternalProcessorAdvice;
import org.apache.camel.spi.InternalProcessor;
import org.apache.camel.spi.Synchronization;
import org.apache.camel.spi.SynchronizationRouteAware;
import org.apache.camel.spi.UnitOfWork;
import org.apache.camel.support.SynchronizationAdapter;
import org.apache.camel.support.UnitOfWorkHelper;
import org.jspecify.annotations.Nullable;

/**
 * Makes the completions of a record's exchange wait for the commit. The exchange itself ends as soon as its rows are in
 * a batch, and a step that took that as success, such as {@code onCompletion}, would act on rows that may never land.
 *
 * <p>A splitter, a Kamelet and the like go on with a copy of the exchange, from which the completions of the original
 * cannot be reached. So they are deferred before each such step, at the endpoint, and at the end of the route.
 */
public final class DeferredCompletions {
    /** What Camel keeps for an exchange, beside its body. */
    private static final int EXCHANGE_BYTES = 2048;

    private DeferredCompletions() {}

    /**
     * Puts the advices on a route whose source runs {@link PendingCompletions}. It may be called again as the route's
     * links grow.
     */
    public static void install(Route route, RoutePaths paths) {
        if (route.getProcessor() instanceof InternalProcessor processor && processor.getAdvice(Advice.class) == null) {
            processor.addAdvice(new Advice(true));
        }
        for (RoutePaths.Step step : paths.steps()) {
            InternalProcessor channel = step.channel();
            if (step.processor() instanceof IdempotentConsumer consumer) {
                DeferredIdempotentRepository.install(consumer);
            } else if (channel != null
                    && goesOnWithACopy(step.processor(), route)
                    && channel.getAdvice(Advice.class) == null) {
                channel.addAdvice(new Advice(false));
            }
        }
    }

    private static boolean goesOnWithACopy(Object step, Route route) {
        return step instanceof MulticastProcessor
                || step instanceof RecipientList
                || step instanceof Enricher
                || step instanceof AggregateProcessor
                || (step instanceof EndpointAware sender
                        && sender.getEndpoint() != null
                        && RouteLinks.isKamelet(sender.getEndpoint()))
                || RouteLinks.kameletOf(step, route.getCamelContext()) != null;
    }

    /** Where the completions of these records wait; null if there are none, or their source runs none. */
    static @Nullable PendingCompletions pending(List<SourceRecord> records) {
        return records.isEmpty() ? null : records.get(0).tracker().consumer().completions();
    }

    /** Defers the completions that the exchange has so far. */
    public static void defer(Exchange exchange) {
        UnitOfWork unitOfWork = exchange.getUnitOfWork();
        List<SourceRecord> records = ExchangeRecords.of(exchange);
        PendingCompletions pending = pending(records);
        if (unitOfWork == null || pending == null) {
            return;
        }
        // Camel shows the completions of a unit of work only to the filter of a handover, so this one hands none over.
        // It does not see those that refuse a handover, such as the ones that are deferred already.
        List<Synchronization> completions = new ArrayList<>(0);
        unitOfWork.handoverSynchronization(exchange, completion -> {
            if (!precedesCommit(completion)) {
                completions.add(completion);
            }
            return false;
        });
        for (Synchronization completion : completions) {
            unitOfWork.removeSynchronization(completion);
            unitOfWork.addSynchronization(new Deferred(completion, records, pending));
        }
    }

    /**
     * Whether the completion ends an aggregated group or a poll. The commit waits for those, so they must not wait for
     * it.
     */
    private static boolean precedesCommit(Synchronization completion) {
        Class<?> owner = completion.getClass().getNestHost();
        return owner == GroupAggregator.class
                || owner == TailTracker.class
                || owner == AggregateProcessor.class
                || owner.getName().startsWith("org.apache.camel.component.kafka.");
    }

    private static final class Deferred extends SynchronizationAdapter {
        private final Synchronization completion;
        private final List<SourceRecord> records;
        private final PendingCompletions pending;

        Deferred(Synchronization completion, List<SourceRecord> records, PendingCompletions pending) {
            this.completion = completion;
            this.records = records;
            this.pending = pending;
        }

        @Override
        public void onFailure(Exchange exchange) {
            completion.onFailure(exchange);
        }

        @Override
        public void onComplete(Exchange exchange) {
            // The source may reuse its exchange.
            Exchange ended = exchange.copy();
            ended.getExchangeExtension().setUnitOfWork(null);
            ended.setExchangeId(exchange.getExchangeId());
            long bytes = heapBytes(ended);
            Runnable free = CamelRuntime.countWaiting(ended.getContext(), bytes);
            pending.add(records, bytes, landed -> {
                free.run();
                if (!landed) {
                    ended.setException(
                            new IllegalStateException("The rows of this record did not land, so it is read again"));
                }
                UnitOfWorkHelper.doneSynchronizations(ended, List.of(completion));
            });
        }

        private long heapBytes(Exchange exchange) {
            Object body = exchange.getMessage().getBody();
            int length = body instanceof byte[] bytes ? bytes.length : body instanceof String text ? text.length() : 0;
            return (long) EXCHANGE_BYTES * records.size() + length;
        }

        @Override
        public boolean allowHandover() {
            return false;
        }

        @Override
        public int getOrder() {
            return completion instanceof Ordered ordered ? ordered.getOrder() : 0;
        }

        @Override
        public @Nullable SynchronizationRouteAware getRouteSynchronization() {
            return completion.getRouteSynchronization();
        }
    }

    /** Defers the completions before a step that copies the exchange, or at the end of the route. */
    private record Advice(boolean isAtEnd) implements CamelInternalProcessorAdvice<Object> {
        @Override
        public @Nullable Object before(Exchange exchange) {
            if (!isAtEnd) {
                defer(exchange);
            }
            return null;
        }

        @Override
        public void after(Exchange exchange, @Nullable Object state) {
            if (isAtEnd) {
                defer(exchange);
            }
        }

        @Override
        public boolean hasState() {
            return false;
        }
    }
}
