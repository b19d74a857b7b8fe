package io.cameliceberg.internal.camel.command;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.camel.options.Operation;
import io.cameliceberg.internal.camel.options.ReadSettings;
import io.cameliceberg.internal.camel.options.TableLocator;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.format.copy.SourceTable;
import io.cameliceberg.internal.read.Query;
import io.cameliceberg.internal.read.ReadOutput;
import io.cameliceberg.internal.read.RowStream;
import io.cameliceberg.internal.read.ScanIterator;
import io.cameliceberg.internal.read.TableDescription;
import io.cameliceberg.internal.read.TableState;
import io.cameliceberg.internal.read.TimeTravel;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.lang.ref.Cleaner;
import java.util.List;
import java.util.function.Function;
import org.apache.camel.Exchange;
import org.apache.camel.support.SynchronizationAdapter;
import org.apache.iceberg.Snapshot;

/** Replaces the body with a table's rows, or with its description. */
public final class ReadProducer extends BlockingProducer {
    private final boolean describes;
    private final TableLocator source;
    private final Function<Exchange, TimeTravel> timeTravel;
    private final Query query;
    private final long limit;
    private final ReadOutput output;

    public ReadProducer(IcebergEndpoint endpoint, IcebergComponent component) {
        super(endpoint, component);
        Operation operation = endpoint.options().operation();
        IcebergConfiguration options = endpoint.options().forOperation(operation);
        ReadSettings settings = new ReadSettings(endpoint, options);
        this.describes = operation == Operation.DESCRIBE;
        this.source = new TableLocator(endpoint, options);
        this.timeTravel = settings.timeTravel(source.names);
        this.query = settings.query();
        this.limit = settings.limit();
        this.output = settings.output(component.runtime().bufferBytes());
    }

    @Override
    void run(Exchange exchange, ComponentRuntime runtime) {
        TimeTravel travel = timeTravel.apply(exchange);
        Loan<CatalogClient> client = runtime.tables().borrow(source.catalog);
        ScanIterator rows = null;
        try {
            TableState state = travel.in(source.load(client.get(), exchange));
            if (describes) {
                reply(exchange, state, TableDescription.of(state));
            } else {
                rows = query.run(state, exchange.getMessage().getHeaders(), limit, runtime.memory());
                rows.whenEnded(client::close);
                exchange.setProperty(SourceTable.PROPERTY, rows.source());
                reply(exchange, state, body(exchange, state, rows));
            }
        } finally {
            if (rows == null) {
                client.close();
            }
        }
    }

    private Object body(Exchange exchange, TableState state, ScanIterator rows) {
        Object body = output.body(state.loaded(), rows);
        if (body instanceof RowStream) {
            // Camel would otherwise read all of it before the next step, by default into the heap.
            exchange.getExchangeExtension().setStreamCacheDisabled(true);
        }
        if (!(body instanceof List)) {
            exchange.getExchangeExtension().addOnCompletion(new Closing(body, rows));
        }
        return body;
    }

    private static void reply(Exchange exchange, TableState state, Object body) {
        Snapshot snapshot = state.snapshot();
        exchange.getMessage().setBody(body);
        setHeader(exchange, IcebergConstants.TABLE, state.loaded().name());
        setHeader(exchange, IcebergConstants.SNAPSHOT_ID, snapshot == null ? null : snapshot.snapshotId());
        setHeader(
                exchange, IcebergConstants.ROW_COUNT, body instanceof List<?> list ? (Long) (long) list.size() : null);
    }

    /** Closes the rows with their exchange, unless they are a stream that is left for whoever sent the exchange. */
    private static final class Closing extends SynchronizationAdapter {
        private static final Cleaner ABANDONED = Cleaner.create();

        private final Object body;
        private final ScanIterator rows;

        Closing(Object body, ScanIterator rows) {
            this.body = body;
            this.rows = rows;
        }

        @Override
        public void onDone(Exchange exchange) {
            if (body instanceof RowStream stream && !stream.isStarted() && !exchange.isFailed()) {
                ABANDONED.register(stream, rows::close);
            } else {
                rows.close();
            }
        }
    }
}
