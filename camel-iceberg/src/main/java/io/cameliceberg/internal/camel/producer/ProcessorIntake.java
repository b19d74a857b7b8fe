package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.BatchLimits;
import io.cameliceberg.internal.batch.Size;
import io.cameliceberg.internal.camel.source.file.FileParts;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.ingest.Delivery;
import io.cameliceberg.internal.ingest.WriteRequest.Purpose;
import io.cameliceberg.internal.ingest.WriteResult;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.support.DefaultExchange;
import org.jspecify.annotations.Nullable;

/** Gathers batches as messages, gives each to {@code batchProcessor}, and writes what that leaves. */
final class ProcessorIntake implements Intake {
    /** What Camel keeps for a message, beside its body. */
    private static final int MESSAGE_BYTES = 1024;

    /** What the messages of a batch have in common: the values that name their table, and their kind of source. */
    private record Key(List<@Nullable String> table, Delivery.Style style) {}

    private final ComponentRuntime sink;
    private final ExchangeWriter writer;
    private final Processor processor;
    private final Map<Key, KeptExchanges> open = new LinkedHashMap<>();
    private long heapBytes;

    ProcessorIntake(ComponentRuntime sink, ExchangeWriter writer, Processor processor) {
        this.sink = sink;
        this.writer = writer;
        this.processor = processor;
    }

    @Override
    public synchronized CompletableFuture<WriteResult> take(Handover handover) {
        Delivery.Style style = handover.delivery().style();
        BatchLimits limits = style.limits();
        Key key = new Key(writer.expressions().pathValues(handover.messages().get(0)), style);
        KeptExchanges batch = open.computeIfAbsent(key, this::newBatch);
        heapBytes -= heapBytes(batch);
        CompletableFuture<WriteResult> result = batch.add(handover);
        heapBytes += heapBytes(batch);
        Size size = batch.size();
        if (heapBytes >= sink.maxBufferBytes() / 2) {
            flush();
        } else if (handover.delivery().endsBatch()
                || !limits.isSet()
                || limits.areReachedBy(size.rows(), size.bytes())) {
            close(key, batch);
        }
        return result;
    }

    private static long heapBytes(KeptExchanges batch) {
        return batch.size().bytes() + (long) MESSAGE_BYTES * batch.entries.size();
    }

    private KeptExchanges newBatch(Key key) {
        KeptExchanges batch = new KeptExchanges(sink, writer);
        if (!key.style().limits().period().isZero()) {
            batch.after(key.style().limits().period(), () -> close(key, batch));
        }
        return batch;
    }

    @Override
    public synchronized void flush() {
        new LinkedHashMap<>(open).forEach(this::close);
    }

    @Override
    public synchronized void flush(Predicate<Delivery> which) {
        new LinkedHashMap<>(open).forEach((key, batch) -> {
            if (batch.hasAny(which)) {
                close(key, batch);
            }
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private synchronized void close(Key key, KeptExchanges batch) {
        if (!open.remove(key, batch) || batch.entries.isEmpty()) {
            return;
        }
        heapBytes -= heapBytes(batch);
        batch.cancelAlarm();
        write(key.style(), batch).whenComplete((result, failure) -> {
            if (failure != null && !key.style().waits()) {
                KeptExchanges.log(failure);
            }
            batch.entries.forEach(entry -> batch.finish(entry, result, failure));
        });
    }

    private CompletableFuture<WriteResult> write(Delivery.Style of, KeptExchanges batch) {
        List<Exchange> messages = batch.messages();
        Exchange exchange = new DefaultExchange(messages.get(0));
        exchange.getMessage().getHeaders().putAll(messages.get(0).getMessage().getHeaders());
        exchange.getMessage()
                .setBody(new ArrayList<>(
                        messages.stream().map(Exchange::getMessage).toList()));
        try {
            processor.process(exchange);
        } catch (Exception | Error failure) {
            exchange.setException(failure);
        }
        Exception failure = exchange.getException();
        Throwable error =
                failure == null ? null : InternalErrors.errorIn(failure).orElse(null);
        if (error != null) {
            return CompletableFuture.failedFuture(
                    sink.report(InternalErrors.of("process a batch for " + batch.table(), error)));
        }
        if (failure != null) {
            return CompletableFuture.failedFuture(new IcebergException(
                    ErrorCode.INVALID_ROW,
                    "Cannot write a batch to " + batch.table() + ": batchProcessor threw " + failure,
                    failure));
        }
        // The batch has closed already, so it takes the next commit.
        Delivery.Style style = new Delivery.Style(
                of.endpoint(),
                BatchLimits.NONE,
                !of.hasRecords() || of.waits(),
                of.hasRecords(),
                of.exactlyOnce(),
                of.sinkId());
        List<Exchange> processed = ExchangeMessages.of(exchange);
        if (processed.size() != messages.size()) {
            FileParts.forget(messages);
        }
        return writer.write(batch.together(processed, style), Purpose.WRITE);
    }
}
