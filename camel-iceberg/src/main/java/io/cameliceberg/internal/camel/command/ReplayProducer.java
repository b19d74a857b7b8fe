package io.cameliceberg.internal.camel.command;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.camel.options.PathNames;
import io.cameliceberg.internal.camel.options.ProducerSettings;
import io.cameliceberg.internal.camel.producer.MessageExpressions;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.ingest.Ingestor;
import io.cameliceberg.internal.ingest.Replay;
import io.cameliceberg.internal.ingest.WriteSettings;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.camel.Exchange;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Writes a table's dead letters again, and puts a report in the body. */
public final class ReplayProducer extends BlockingProducer {
    private final ProducerSettings options;
    private final PathNames names;
    private final TableIdentifier letters;
    private final MessageExpressions expressions;

    public ReplayProducer(IcebergEndpoint endpoint, IcebergComponent component) {
        super(endpoint, component);
        this.options = endpoint.options().replay();
        this.names = PathNames.ofTable(endpoint);
        this.letters = Objects.requireNonNull(options.deadLetterTable()).resolve(List.of(), null);
        // The letters bring their own Kafka metadata, and their ids stand in for an idempotency key.
        ProducerSettings.Expressions given = options.expressions();
        this.expressions = new MessageExpressions(
                endpoint.getCamelContext(),
                options.write().names(),
                new ProducerSettings.Expressions(
                        given.columns(), null, null, given.partitionSpec(), given.keys(), false, false, false));
    }

    @Override
    void run(Exchange exchange, ComponentRuntime runtime) {
        TableIdentifier id = names.of(exchange);
        WriteSettings write = options.write();
        Ingestor ingestor = new Ingestor(runtime.ingestResources(), (IcebergEndpoint) getEndpoint(), write, null);
        Replay.Result result;
        try (Loan<TableHandle> table = runtime.tables().borrowTable(write.catalog(), id);
                Loan<TableHandle> from = runtime.tables().borrowTable(write.catalog(), letters)) {
            result = new Replay(ingestor, table.get(), from.get(), expressions.withoutBody(exchange)).run();
        }
        Map<String, @Nullable Object> reply = new LinkedHashMap<>();
        reply.put("snapshotId", result.snapshotId());
        reply.put("written", result.written());
        reply.put("failed", result.failed());
        reply.put("repeats", result.repeats());
        reply.put("errors", result.errors());
        exchange.getMessage().setBody(reply);
        setHeader(exchange, IcebergConstants.TABLE, id.toString());
        setHeader(exchange, IcebergConstants.SNAPSHOT_ID, result.snapshotId());
        setHeader(exchange, IcebergConstants.ROW_COUNT, result.written());
        setHeader(exchange, IcebergConstants.REJECTED_COUNT, result.failed());
    }
}
