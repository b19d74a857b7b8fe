package io.cameliceberg.internal.camel.producer;

import static io.cameliceberg.internal.camel.options.OptionValues.invalid;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.IcebergComponent;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.CamelRuntime;
import io.cameliceberg.internal.camel.source.ExchangeRecords;
import io.cameliceberg.internal.camel.source.HeldCompletions;
import io.cameliceberg.internal.camel.source.RoutePaths;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.offsets.RecordHolder;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.AggregationStrategy;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Ordered;
import org.apache.camel.Route;
import org.apache.camel.processor.aggregate.AggregateProcessor;
import org.apache.camel.spi.CamelInternalProcessorAdvice;
import org.apache.camel.spi.InternalProcessor;
import org.apache.camel.support.LifecycleStrategySupport;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;

/**
 * Does the work of one {@link IcebergAggregationStrategy}. Camel ends a message's exchange as soon as the aggregator has
 * taken it, so its source would be acknowledged before the rows are written. This class holds each message's records or
 * completions until the exchange of its group has ended.
 *
 * <p>A strategy sees only a copy of each message, without its completions. So this class also watches routes being added,
 * and puts an advice in front of each aggregator that uses the strategy. The advice leaves the original on the copy.
 */
public final class GroupAggregator extends LifecycleStrategySupport {
    private static final String ARRIVAL_PROPERTY = "CamelIcebergArrival";

    /** What is held for one message in an open group. */
    private record Held(List<HeldCompletions> completions, List<SourceRecord> records, long bytes) {}

    private final AggregationStrategy strategy;

    /** By exchange id and not on the group, since a persistent repository makes the group anew each time. */
    private final Map<String, Held> open = new ConcurrentHashMap<>();

    @GuardedBy("this")
    private final Set<AggregateProcessor> aggregators = Collections.newSetFromMap(new WeakHashMap<>());

    /** The bytes of the groups that are complete and not yet committed. */
    @GuardedBy("this")
    private long completedBytes;

    public GroupAggregator(AggregationStrategy strategy) {
        this.strategy = strategy;
    }

    @Override
    public void onRoutesAdd(Collection<Route> routes) {
        for (Route route : routes) {
            for (RoutePaths.Step step : RoutePaths.of(route).steps()) {
                InternalProcessor channel = step.channel();
                if (step.processor() instanceof AggregateProcessor aggregator
                        && channel != null
                        && strategy.equals(aggregator.getAggregationStrategy())
                        && register(aggregator)) {
                    aggregator.setForceCompletionOnStop(true);
                    channel.addAdvice(
                            new Advice(() -> completeGroups(aggregator), bufferBytes(route.getCamelContext())));
                }
            }
        }
    }

    private synchronized boolean register(AggregateProcessor aggregator) {
        return aggregators.add(aggregator);
    }

    private synchronized List<AggregateProcessor> running() {
        return aggregators.stream().filter(AggregateProcessor::isStarted).toList();
    }

    private static long bufferBytes(CamelContext context) {
        return context.getComponentNames().stream()
                .map(context::hasComponent)
                .filter(IcebergComponent.class::isInstance)
                .mapToLong(component -> ((IcebergComponent) component).runtime().bufferBytes())
                .min()
                .orElseGet(CamelRuntime::defaultBufferBytes);
    }

    /** Camel would complete the groups only after it has stopped the consumers, such as a direct route that writes them. */
    @Override
    public void onContextStopping(CamelContext context) {
        running().forEach(GroupAggregator::completeGroups);
    }

    private static void completeGroups(AggregateProcessor aggregator) {
        if (aggregator.isStarted()) {
            aggregator.forceCompletionOfAllGroups();
        }
    }

    /** @param aggregated the group's exchange so far; null for its first message */
    public Exchange add(@Nullable Exchange aggregated, Exchange message) {
        Exchange member = keep(message);
        if (aggregated == null) {
            message.getMessage().setBody(new MessageGroup(null, member));
            return message;
        }
        MessageGroup earlier = groupOf(aggregated);
        if (earlier == null) {
            throw invalid("The aggregation repository holds a group that IcebergAggregationStrategy did not"
                    + " make, or has not stored it with Java serialization.");
        }
        aggregated.getMessage().getHeaders().clear();
        aggregated.getMessage().getHeaders().putAll(member.getMessage().getHeaders());
        aggregated.getMessage().setBody(new MessageGroup(earlier, member));
        return aggregated;
    }

    /** Copies the message for its group, and holds its source. */
    private Exchange keep(Exchange message) {
        if (!(message.removeProperty(ARRIVAL_PROPERTY) instanceof Arrival arrival)) {
            return KeptMessage.of(message).exchange();
        }
        // The group outlives the splitter that its first message came from.
        message.removeProperty(ExchangePropertyKey.STREAM_CACHE_UNIT_OF_WORK);
        if (arrival.member == null) {
            KeptMessage kept = KeptMessage.of(message);
            List<SourceRecord> records = ExchangeRecords.hold(arrival.original);
            records.forEach(record -> record.tracker().consumer().add(arrival.aggregator));
            List<HeldCompletions> completions = records.isEmpty() ? HeldCompletions.hold(arrival.original) : List.of();
            open.put(kept.exchange().getExchangeId(), new Held(completions, records, kept.bytes()));
            arrival.member = kept.exchange();
        }
        return arrival.member;
    }

    private static @Nullable MessageGroup groupOf(Exchange aggregated) {
        Object body = MessageGroup.restored(aggregated.getMessage().getBody(), aggregated.getContext());
        return body instanceof MessageGroup group ? group : null;
    }

    /** Lets the group's messages complete when the aggregated exchange does, and with its outcome. */
    public void onGroupComplete(Exchange aggregated) {
        MessageGroup group = groupOf(aggregated);
        if (group == null) {
            return;
        }
        aggregated.getMessage().setBody(group);
        List<Held> members = new ArrayList<>();
        List<SourceRecord> records = new ArrayList<>();
        for (Exchange member : group) {
            Held held = open.remove(member.getExchangeId());
            if (held != null) {
                members.add(held);
                records.addAll(held.records());
                // A persistent repository keeps no properties.
                member.setProperty(SourceRecord.PROPERTY, held.records());
            }
        }
        aggregated.setProperty(SourceRecord.PROPERTY, records);
        long bytes = members.stream().mapToLong(Held::bytes).sum();
        count(bytes);
        Runnable free = CamelRuntime.countWaiting(aggregated.getContext(), bytes);
        aggregated.getExchangeExtension().addOnCompletion(new SynchronizationAdapter() {
            @Override
            public void onDone(Exchange exchange) {
                free.run();
                count(-bytes);
                Exception failure = exchange.getException() == null && exchange.isRollbackOnly()
                        ? new IllegalStateException("The group was rolled back")
                        : exchange.getException();
                SourceRecord.release(records, failure);
                members.forEach(member -> member.completions().forEach(held -> held.release(failure)));
            }

            /** Before the aggregator's own, which lets a route that is stopping go on to stop the source. */
            @Override
            public int getOrder() {
                return Ordered.HIGHEST;
            }
        });
    }

    /** Fails the group's messages at their source, if the aggregator discards a group that times out. */
    public void onGroupTimeout(Exchange aggregated) {
        boolean discards = running().stream().anyMatch(AggregateProcessor::isDiscardOnCompletionTimeout);
        MessageGroup group = discards ? groupOf(aggregated) : null;
        if (group != null) {
            IcebergException reason = new IcebergException(ErrorCode.TIMEOUT, "The aggregator discarded the group.");
            group.forEach(member -> drop(member, reason));
        }
    }

    private void drop(Exchange member, @Nullable Exception failure) {
        Held held = open.remove(member.getExchangeId());
        if (held != null) {
            SourceRecord.release(held.records(), failure);
            held.completions().forEach(completions -> completions.release(failure));
        }
    }

    private synchronized void count(long bytes) {
        completedBytes += bytes;
        notifyAll();
    }

    private synchronized boolean isFull(long limit) {
        return completedBytes >= limit;
    }

    /** Blocks the source while the completed groups fill the buffer. */
    private void awaitRoom(long limit, CamelContext context) {
        Clock clock = CamelRuntime.clock(context);
        long start = clock.nanoTime();
        // A completed group may still be queued on this very thread.
        boolean queued = true;
        while (queued && isFull(limit)) {
            queued = context.getCamelContextExtension().getReactiveExecutor().executeFromQueue();
        }
        try {
            synchronized (this) {
                while (isFull(limit)) {
                    wait();
                }
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new IcebergException(
                    ErrorCode.TIMEOUT, "The thread was interrupted while earlier groups filled the buffer.", interrupt);
        }
        TableListener listener = context.getCamelContextExtension().getContextPlugin(TableListener.class);
        if (listener != null) {
            listener.sourcePaused(Duration.ofNanos(clock.nanoTime() - start));
        }
    }

    /** A message on its way into an aggregator. */
    private static final class Arrival {
        final Exchange original;
        final RecordHolder aggregator;

        /** The message as its group keeps it. Under optimistic locking, the strategy may be given one message twice. */
        @Nullable
        Exchange member;

        Arrival(Exchange original, RecordHolder aggregator) {
            this.original = original;
            this.aggregator = aggregator;
        }
    }

    /** Runs outside the aggregator's lock, so that waiting here keeps no group from timing out. */
    private final class Advice implements CamelInternalProcessorAdvice<Arrival> {
        /** Completes the groups of this aggregator, and not those of others that share its strategy. */
        private final RecordHolder aggregator;

        private final long bufferBytes;

        Advice(RecordHolder aggregator, long bufferBytes) {
            this.aggregator = aggregator;
            this.bufferBytes = bufferBytes;
        }

        @Override
        public Arrival before(Exchange exchange) {
            if (isFull(bufferBytes)) {
                awaitRoom(bufferBytes, exchange.getContext());
            }
            Arrival arrival = new Arrival(exchange, aggregator);
            exchange.setProperty(ARRIVAL_PROPERTY, arrival);
            return arrival;
        }

        @Override
        public void after(Exchange exchange, @Nullable Arrival arrival) {
            exchange.removeProperty(ARRIVAL_PROPERTY);
            if (arrival != null && arrival.member != null && exchange.isFailed()) {
                drop(arrival.member, exchange.getException());
            }
        }
    }
}
