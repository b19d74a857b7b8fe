package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.FlushScope;
import io.cameliceberg.internal.batch.Loan;
import io.cameliceberg.internal.camel.options.ProducerSettings;
import io.cameliceberg.internal.camel.source.file.ConsumedFile;
import io.cameliceberg.internal.camel.source.file.FileParts;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.ingest.DeadLetterTable;
import io.cameliceberg.internal.ingest.Delivery;
import io.cameliceberg.internal.ingest.Destination;
import io.cameliceberg.internal.ingest.Outcomes;
import io.cameliceberg.internal.ingest.TablePattern;
import io.cameliceberg.internal.ingest.WriteResult;
import io.cameliceberg.internal.ingest.WriteSettings;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.support.DefaultAsyncProducer;
import org.jspecify.annotations.Nullable;

/** Reads an exchange's rows on the calling thread, and completes it when they are committed or, if it does not wait, batched. */
public final class IcebergProducer extends DefaultAsyncProducer {
    private final IcebergEndpoint endpoint;
    private final IcebergComponent component;
    private final WriteSettings settings;
    private final MessageExpressions expressions;
    private final Deliveries deliveries;
    private final @Nullable TablePattern letterTableName;
    private final String redeliveryProperty;
    private volatile @Nullable Running running;

    private record Running(
            ComponentRuntime sink, Intake intake, @Nullable DeadLetterEndpoint letters, Loan<CatalogClient> catalog) {}

    public IcebergProducer(IcebergEndpoint endpoint, IcebergComponent component) {
        super(endpoint);
        ProducerSettings options = endpoint.options().producer();
        this.endpoint = endpoint;
        this.component = component;
        this.settings = options.write();
        this.letterTableName = options.deadLetterTable();
        this.expressions = new MessageExpressions(endpoint.getCamelContext(), settings.names(), options.expressions());
        this.deliveries = new Deliveries(endpoint);
        this.redeliveryProperty = "CamelIcebergOutcomes-" + endpoint.getId();
    }

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        ComponentRuntime sink = component.sink();
        String letterUri = endpoint.options().producer().deadLetterUri();
        ExchangeWriter writer = new ExchangeWriter(
                new Destination(sink, settings),
                expressions,
                letterUri == null ? null : new DeadLetterEndpoint(endpoint, letterUri, sink.maxBufferBytes() / 4),
                letterTableName == null ? null : new DeadLetterTable(sink, letterTableName, settings));
        Processor processor = endpoint.options().producer().batchProcessor();
        Intake intake = processor == null
                ? new FirstRowsIntake(endpoint, sink, writer)
                : new ProcessorIntake(sink, writer, processor);
        component.intakes.add(intake);
        // The health check probes the catalogs that are lent.
        running = new Running(sink, intake, writer.letterEndpoint(), sink.borrow(settings.catalog()));
    }

    @Override
    protected void doStop() throws Exception {
        Running stopped = running;
        if (stopped != null) {
            stopped.intake().flush();
            component.intakes.remove(stopped.intake());
            stopped.catalog().close();
            if (stopped.letters() != null) {
                stopped.letters().stop();
            }
        }
        super.doStop();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public boolean process(Exchange exchange, AsyncCallback callback) {
        Outcomes outcomes = Redelivery.take(exchange, redeliveryProperty);
        CompletableFuture<WriteResult> written = writeAndReport(exchange, outcomes);
        boolean synchronous = written.isDone();
        written.whenComplete((result, failure) -> {
            try {
                if (failure == null) {
                    setHeaders(exchange, result);
                } else {
                    Redelivery.keep(exchange, redeliveryProperty, outcomes);
                    exchange.setException(Failures.coded(failure, ErrorCode.COMMIT_UNKNOWN, endpoint.getTable()));
                }
            } finally {
                goOn(callback, synchronous);
            }
        });
        return synchronous;
    }

    /** Runs the rest of the route, often on one of our threads, where the future would swallow what it throws. */
    private void goOn(AsyncCallback callback, boolean synchronous) {
        try {
            callback.done(synchronous);
        } catch (RuntimeException | Error failure) {
            InternalErrors.report(
                    Objects.requireNonNull(running).sink().listener(),
                    "run the steps after the write to " + endpoint.getTable(),
                    failure);
        }
    }

    /** An {@link Error} that reached Camel could end the thread of a consumer, with nothing in the log. */
    private CompletableFuture<WriteResult> writeAndReport(Exchange exchange, Outcomes outcomes) {
        Running parts = Objects.requireNonNull(running, "The producer has not been started");
        try {
            return write(exchange, outcomes, parts);
        } catch (RuntimeException | Error failure) {
            IcebergException coded =
                    InternalErrors.report(parts.sink().listener(), "write to " + endpoint.getTable(), failure);
            return CompletableFuture.failedFuture(coded);
        }
    }

    private CompletableFuture<WriteResult> write(Exchange exchange, Outcomes outcomes, Running parts) {
        Deadline deadline = new Deadline(settings.timeout(), endpoint.getTable());
        List<Exchange> messages = ExchangeMessages.of(exchange);
        boolean endsBatch = expressions.endsBatch(messages);
        Delivery delivery;
        try {
            expressions.checkKeys(messages);
            delivery = deliveries.hold(exchange, messages, endsBatch);
        } catch (IcebergException refusal) {
            return CompletableFuture.failedFuture(refusal);
        }
        introduce(delivery.records(), parts);
        boolean takesLetters = parts.letters() == null || !parts.letters().hasSent(exchange);
        FileParts files = FileParts.claim(messages, endpoint);
        CompletableFuture<WriteResult> written = parts.intake()
                .take(new Handover(
                        messages, delivery, outcomes, deadline, DeadLetterEndpoint.isLetter(exchange), takesLetters));
        if (messages.size() > 1 && Failures.of(written) instanceof IcebergException bad && bad.isRowError()) {
            SourceRecord.refuse(delivery.records(), bad);
        }
        // A message that only marks the end has no table of its own.
        if (endsBatch && written.isDone() && outcomes.isEmpty()) {
            parts.sink().tables().flush(FlushScope.endpoint(endpoint));
        }
        return files.releasedBy(written);
    }

    /** Tells each consumer what to flush when it loses a partition, and what to ask before it polls. */
    private static void introduce(List<SourceRecord> records, Running parts) {
        SourceConsumer last = null;
        for (SourceRecord record : records) {
            if (!record.tracker().consumer().equals(last)) {
                last = record.tracker().consumer();
                last.add(parts.intake());
                last.add(parts.sink().holderFor(last));
            }
        }
    }

    private void setHeaders(Exchange exchange, WriteResult result) {
        Long snapshotId = result.table() == null ? null : result.snapshotIds().get(result.table());
        setHeader(exchange, IcebergConstants.TABLE, result.table());
        setHeader(exchange, IcebergConstants.SNAPSHOT_ID, snapshotId);
        setHeader(exchange, IcebergConstants.SNAPSHOT_IDS, result.snapshotIds());
        setHeader(exchange, IcebergConstants.ROW_COUNT, result.rows());
        setHeader(exchange, IcebergConstants.REJECTED_COUNT, result.rejected());
        boolean mayBeDuplicate = expressions.hasKey() || ConsumedFile.of(exchange) != null;
        setHeader(exchange, IcebergConstants.DUPLICATE, mayBeDuplicate ? result.duplicate() : null);
    }

    /** A header that has no value now must not keep that of an earlier write. */
    private static void setHeader(Exchange exchange, String name, @Nullable Object value) {
        if (value == null) {
            exchange.getMessage().removeHeader(name);
        } else {
            exchange.getMessage().setHeader(name, value);
        }
    }
}
