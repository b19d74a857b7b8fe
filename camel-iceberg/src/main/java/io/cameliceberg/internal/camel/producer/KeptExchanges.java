package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.Size;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.ingest.Delivery;
import io.cameliceberg.internal.ingest.Outcomes;
import io.cameliceberg.internal.ingest.WriteResult;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Exchanges that are kept as messages, not yet as rows. Its owner's lock guards it. */
final class KeptExchanges {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");

    /** @param reply null if the exchange has returned already */
    record Entry(Handover handover, @Nullable CompletableFuture<WriteResult> reply) {}

    final List<Entry> entries = new ArrayList<>();

    private final ComponentRuntime sink;
    private final ExchangeWriter writer;
    private Size size = new Size(0, 0);
    private @Nullable Future<?> alarm;

    KeptExchanges(ComponentRuntime sink, ExchangeWriter writer) {
        this.sink = sink;
        this.writer = writer;
    }

    Size size() {
        return size;
    }

    void after(Duration delay, Runnable task) {
        alarm = sink.later(delay, task);
    }

    void cancelAlarm() {
        if (alarm != null) {
            alarm.cancel(false);
        }
    }

    /** Returns the exchange's own result. */
    CompletableFuture<WriteResult> add(Handover handover) {
        Handover kept;
        Size added;
        try {
            kept = handover.kept();
            added = writer.measure(kept);
        } catch (RuntimeException | Error unreadable) {
            handover.release(null);
            return CompletableFuture.failedFuture(
                    sink.report(Failures.coded(unreadable, ErrorCode.INVALID_ROW, table())));
        }
        size = size.plus(added);
        boolean waits = handover.delivery().style().waits();
        CompletableFuture<WriteResult> reply = waits ? new CompletableFuture<>() : null;
        entries.add(new Entry(kept, reply));
        String table = writer.destination().settings().names().isRouted() ? null : table();
        return reply != null
                ? reply
                : CompletableFuture.completedFuture(new WriteResult(table, Map.of(), added.rows(), 0, false));
    }

    boolean hasAny(Predicate<Delivery> which) {
        return entries.stream().anyMatch(entry -> which.test(entry.handover().delivery()));
    }

    List<Exchange> messages() {
        return entries.stream()
                .flatMap(entry -> entry.handover().messages().stream())
                .toList();
    }

    /** One handover for all that is kept, which holds nothing of its own. */
    Handover together(List<Exchange> messages, Delivery.Style style) {
        List<Delivery> all =
                entries.stream().map(entry -> entry.handover().delivery()).toList();
        Delivery delivery = new Delivery(
                style,
                all.stream().flatMap(each -> each.records().stream()).toList(),
                List.of(),
                all.stream().flatMap(each -> each.routes().stream()).distinct().toList(),
                false);
        Deadline deadline = new Deadline(writer.destination().settings().timeout(), table());
        boolean isLetter = entries.stream().anyMatch(entry -> entry.handover().isLetter());
        boolean takesLetters =
                entries.stream().allMatch(entry -> entry.handover().takesLetters());
        return new Handover(messages, delivery, new Outcomes(), deadline, isLetter, takesLetters);
    }

    /** Tells an exchange its outcome or, if it has returned, its source. */
    void finish(Entry entry, @Nullable WriteResult result, @Nullable Throwable failure) {
        IcebergException coded = failure == null ? null : Failures.coded(failure, ErrorCode.INVALID_ROW, table());
        CompletableFuture<WriteResult> reply = entry.reply();
        entry.handover().release(reply == null ? coded : null);
        if (reply != null) {
            sink.replies()
                    .execute(coded == null ? () -> reply.complete(result) : () -> reply.completeExceptionally(coded));
        }
    }

    /** For a failure that no exchange may be left to report. */
    static void log(Throwable failure) {
        LOG.warn("{}", failure.getMessage());
    }

    String table() {
        return writer.destination().settings().names().toString();
    }
}
