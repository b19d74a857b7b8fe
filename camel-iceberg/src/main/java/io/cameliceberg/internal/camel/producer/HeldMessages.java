package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.CamelRuntime;
import io.cameliceberg.internal.camel.source.ExchangeRecords;
import io.cameliceberg.internal.camel.source.HeldCompletions;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.offsets.RecordHolder;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Exchange;
import org.apache.camel.ExtendedCamelContext;
import org.apache.camel.Ordered;
import org.apache.camel.spi.ReactiveExecutor;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;

/**
 * The messages that a strategy has put into groups, until their groups end. They are kept by id, not on the group,
 * since a persistent repository makes the group anew each time.
 */
public final class HeldMessages {
    private record Held(List<HeldCompletions> completions, List<SourceRecord> records, long bytes) {
        void release(@Nullable Exception failure) {
            SourceRecord.release(records, failure);
            completions.forEach(held -> held.release(failure));
        }
    }

    private final Map<String, Held> open = new ConcurrentHashMap<>();
    /** The bytes of the groups that are finished and not yet committed. */
    private long finishedBytes;

    /** @param aggregators are told to complete their groups when a consumer of the records needs them to land */
    public void add(String id, Exchange source, long bytes, RecordHolder aggregators) {
        List<SourceRecord> records = ExchangeRecords.hold(source);
        records.forEach(record -> record.tracker().consumer().add(aggregators));
        open.put(id, new Held(records.isEmpty() ? HeldCompletions.hold(source) : List.of(), records, bytes));
    }

    /** For a message that did not get into its group. */
    public void drop(String id, @Nullable Exception failure) {
        Held held = open.remove(id);
        if (held != null) {
            held.release(failure);
        }
    }

    /** Lets the group's messages complete when the aggregated exchange does, and as it does. */
    public void finish(MessageGroup group, Exchange aggregated) {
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

    private synchronized void count(long bytes) {
        finishedBytes += bytes;
        notifyAll();
    }

    private synchronized boolean isFull(long limit) {
        return finishedBytes >= limit;
    }

    void awaitRoom(long limit, ExtendedCamelContext context) {
        if (!isFull(limit)) {
            return;
        }
        long start = System.nanoTime();
        awaitRoom(limit, context.getReactiveExecutor());
        TableListener listener = context.getContextPlugin(TableListener.class);
        if (listener != null) {
            listener.sourcePaused(Duration.ofNanos(System.nanoTime() - start));
        }
    }

    private void awaitRoom(long limit, ReactiveExecutor reactive) {
        // A finished group may still be queued on this very thread.
        boolean queued = true;
        while (queued && isFull(limit)) {
            queued = reactive.executeFromQueue();
        }
        synchronized (this) {
            try {
                while (isFull(limit)) {
                    wait();
                }
            } catch (InterruptedException interrupt) {
                Thread.currentThread().interrupt();
                throw new IcebergException(
                        ErrorCode.TIMEOUT,
                        "The thread was interrupted while earlier groups filled the buffer.",
                        interrupt);
            }
        }
    }
}
