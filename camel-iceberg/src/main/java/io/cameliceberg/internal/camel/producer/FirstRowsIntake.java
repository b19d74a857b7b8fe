package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.BatchLimits;
import io.cameliceberg.internal.batch.FlushScope;
import io.cameliceberg.internal.batch.Size;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.ingest.Delivery;
import io.cameliceberg.internal.ingest.NeedsFirstRows;
import io.cameliceberg.internal.ingest.WriteRequest.Purpose;
import io.cameliceberg.internal.ingest.WriteResult;
import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.row.SchemaProposer;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Writes each exchange as it comes, unless it would create or change a table from its own few rows. Then it is kept,
 * with those that follow, until the first rows of the batch are there to decide the types.
 */
final class FirstRowsIntake implements Intake {
    /** How long exchanges are kept where the batch has no period. */
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    private final EndpointId endpoint;
    private final ComponentRuntime sink;
    private final ExchangeWriter writer;
    private volatile @Nullable KeptExchanges kept;
    /** The thread that is writing the kept exchanges. */
    private volatile @Nullable Thread writing;

    private Size batchSoFar = new Size(0, 0);

    FirstRowsIntake(EndpointId endpoint, ComponentRuntime sink, ExchangeWriter writer) {
        this.endpoint = endpoint;
        this.sink = sink;
        this.writer = writer;
    }

    @Override
    public CompletableFuture<WriteResult> take(Handover handover) {
        // A mended dead letter comes back while the kept exchanges are being written, and they wait for it.
        boolean isFromKept = handover.isLetter() || Thread.currentThread().equals(writing);
        boolean mayKeep = !isFromKept && mayKeep(handover);
        if (kept != null && !isFromKept) {
            synchronized (this) {
                if (kept != null && mayKeep) {
                    return keep(handover);
                }
                writeKept(false);
            }
        }
        CompletableFuture<WriteResult> written =
                writer.write(handover, mayKeep ? Purpose.WRITE_UNLESS_CHANGING : Purpose.WRITE);
        if (Failures.of(written) instanceof NeedsFirstRows early) {
            synchronized (this) {
                batchSoFar = kept == null ? early.batchSoFar() : batchSoFar;
                return keep(handover);
            }
        }
        handover.release(null);
        return written;
    }

    /** A kept row is checked late, so it must be able to fail then: its exchange waits, or its record can be read again. */
    private boolean mayKeep(Handover handover) {
        Delivery.Style style = handover.delivery().style();
        boolean canFailLate = style.waits() ? !handover.deadline().isSet() : style.hasRecords();
        if (!canFailLate
                || !style.limits().isSet()
                || !writer.destination().settings().tables().creates()) {
            return false;
        }
        for (int i = 0, size = handover.messages().size(); i < size; i++) {
            if (!CamelBodies.canBeKept(ExchangeMessages.body(handover.messages(), i))) {
                return false;
            }
        }
        return true;
    }

    private CompletableFuture<WriteResult> keep(Handover handover) {
        BatchLimits limits = handover.delivery().style().limits();
        KeptExchanges exchanges = kept;
        if (exchanges == null) {
            KeptExchanges first = new KeptExchanges(sink, writer);
            boolean hasPeriod = !limits.period().isZero();
            first.after(hasPeriod ? limits.period() : PATIENCE, () -> onAlarm(first, hasPeriod));
            exchanges = first;
            kept = first;
        }
        CompletableFuture<WriteResult> result = exchanges.add(handover);
        Size own = exchanges.size();
        Size batch = own.plus(batchSoFar);
        if (handover.delivery().endsBatch()
                || limits.areReachedBy(batch.rows(), batch.bytes())
                || SchemaProposer.areEnough(Math.max(own.rows(), exchanges.entries.size()), own.bytes())) {
            writeKept(false);
        }
        return result;
    }

    private synchronized void onAlarm(KeptExchanges exchanges, boolean periodIsOver) {
        if (exchanges.equals(kept)) {
            writeKept(periodIsOver);
        }
    }

    @Override
    public synchronized void flush() {
        writeKept(true);
    }

    @Override
    public synchronized void flush(Predicate<Delivery> which) {
        KeptExchanges exchanges = kept;
        if (exchanges != null && exchanges.hasAny(which)) {
            flush();
        }
    }

    /** Each exchange is written by itself, so that a bad row fails only its own. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void writeKept(boolean closeBatches) {
        KeptExchanges exchanges = kept;
        if (exchanges == null || writing != null) {
            return;
        }
        exchanges.cancelAlarm();
        writing = Thread.currentThread();
        try {
            IcebergException outage = exchanges.entries.isEmpty() ? null : prepareTables(exchanges);
            for (KeptExchanges.Entry entry : exchanges.entries) {
                CompletableFuture<WriteResult> written = outage == null
                        ? writer.write(entry.handover(), Purpose.WRITE)
                        : CompletableFuture.failedFuture(outage);
                outage = outage == null ? retryable(written) : outage;
                written.whenComplete((result, failure) -> exchanges.finish(entry, result, failure));
            }
        } finally {
            kept = null;
            writing = null;
        }
        if (closeBatches) {
            sink.tables().flush(FlushScope.endpoint(endpoint));
        }
    }

    /** Any other failure comes again when the exchange that caused it is written. */
    private @Nullable IcebergException prepareTables(KeptExchanges exchanges) {
        Delivery.Style style = exchanges.entries.get(0).handover().delivery().style();
        return retryable(writer.write(exchanges.together(exchanges.messages(), style), Purpose.PREPARE_TABLES));
    }

    private static @Nullable IcebergException retryable(CompletableFuture<WriteResult> written) {
        return Failures.of(written) instanceof IcebergException failure && failure.retryable() ? failure : null;
    }
}
