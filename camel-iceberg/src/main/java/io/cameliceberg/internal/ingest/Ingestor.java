package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.FlushScope;
import io.cameliceberg.internal.batch.TableWriters;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.Threads;
import io.cameliceberg.internal.format.PayloadFormat;
import io.cameliceberg.internal.format.cdc.DebeziumEnvelopes;
import io.cameliceberg.internal.format.registry.SchemaId;
import io.cameliceberg.internal.format.registry.SchemaRegistry;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.RecordHolder;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.operation.IncomingMessage;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.operation.OperationContext.OperationResources;
import io.cameliceberg.internal.row.NullValues;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** What the exchanges of one writing endpoint share. It opens an {@link ExchangeReader} for each. Thread-safe. */
public final class Ingestor {
    /** What the endpoints of a component share. */
    public record Resources(
            Clock clock,
            Threads threads,
            TableListener listener,
            TableWriters tables,
            RouteExitGate gate,
            Retypes retypes,
            OperationResources operations) {
        public MemoryPool memory() {
            return operations.memory();
        }

        /** What a consumer must tell when its records leave the route, ask before it polls, and flush when it stops. */
        public RecordHolder holderFor(SourceConsumer consumer) {
            return new Holder(this, consumer);
        }
    }

    private record Holder(Resources resources, SourceConsumer consumer) implements RecordHolder {
        @Override
        public void review() {
            resources.gate().review();
        }

        @Override
        public boolean isFull() {
            return resources.memory().shouldPause();
        }

        @Override
        public void flush() {
            review();
            resources.tables().flush(FlushScope.source(consumer));
        }
    }

    /** In {@link #routedTables}: the table exists, and so counts towards {@code maxTables} for good. */
    private static final int EXISTS = -1;

    final Resources resources;
    final WriteSettings settings;
    final OperationContext operationContext;
    final NullValues nullValues;

    /** The path of the endpoint's URI, for errors and metrics. */
    final String name;

    /** Null if messages or rows pick the table. */
    final @Nullable TableIdentifier fixedTable;

    private final EndpointId endpoint;
    private final @Nullable DeadLetterTable letterTable;
    private final @Nullable SchemaRegistry registry;
    private final DebeziumEnvelopes envelopes;
    private volatile boolean catalogHasTransactions;

    /** For each table that counts towards {@code maxTables}: {@link #EXISTS}, or how many exchanges may create it. */
    private final ConcurrentMap<TableIdentifier, Integer> routedTables = new ConcurrentHashMap<>();

    private final AtomicInteger routedTableCount = new AtomicInteger();

    public Ingestor(
            Resources resources, EndpointId endpoint, WriteSettings settings, @Nullable TablePattern deadLetterTable) {
        this.resources = resources;
        this.endpoint = endpoint;
        this.settings = settings;
        this.name = settings.names().toString();
        this.operationContext = new OperationContext(
                resources.operations(),
                settings.values(),
                settings.tables().declared(),
                settings.tables().strict(),
                settings.tables().evolves(),
                settings.files(),
                settings.commit());
        this.nullValues = new NullValues(settings.values());
        this.fixedTable = settings.names().isRouted() ? null : settings.names().resolve(List.of(), null);
        this.letterTable = deadLetterTable == null ? null : new DeadLetterTable(resources, deadLetterTable, settings);
        this.registry = settings.registry() == null ? null : new SchemaRegistry(settings.registry(), name);
        this.envelopes = new DebeziumEnvelopes(settings.limits());
    }

    /**
     * Starts the exchange's {@code writeTimeout}, and reads nothing yet.
     *
     * @param outcomes new for a first attempt, and those of the last attempt for a redelivery
     * @param letterEndpoint takes the bad rows, unless the endpoint has a {@code deadLetterTable}
     */
    public ExchangeReader open(
            Iterator<InputMessage> messages,
            Delivery delivery,
            Outcomes outcomes,
            @Nullable DeadLetters letterEndpoint) {
        Deadline deadline = new Deadline(resources.clock(), settings.timeout(), name);
        DeadLetters letters =
                letterTable == null ? letterEndpoint : letterTable.forExchange(delivery, outcomes, deadline);
        return new ExchangeReader(this, messages, delivery, outcomes, letters, deadline);
    }

    /** Closes the endpoint's open batches, and those of its dead letters. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void flush() {
        resources.tables().flush(FlushScope.endpoint(endpoint));
        if (letterTable != null) {
            letterTable.commitAll();
        }
    }

    /** Whether it is the {@code deadLetterTable}, which a row can pick as its own table too. */
    boolean isLetterTable(TableIdentifier table) {
        return letterTable != null && letterTable.is(table);
    }

    /** Finds the schemas of a message's values or keys in the registry. Null if the endpoint has no registry. */
    PayloadFormat.@Nullable Lookup payloadFormats(
            Supplier<? extends IncomingMessage> message, boolean ofKeys, Deadline deadline) {
        SchemaRegistry schemas = registry;
        if (schemas == null) {
            return null;
        }
        return number -> {
            SchemaId id = new SchemaId(number, message.get().topic(), ofKeys);
            return schemas.cached(id)
                    .or(() -> deadline.call(
                            () -> schemas.fetch(id), resources.threads().blocking()));
        };
    }

    List<String> namesInKey(IncomingMessage message, Deadline deadline) {
        return settings.shape()
                .keyNames(envelopes.keyNames(message.messageKey(), payloadFormats(() -> message, true, deadline)));
    }

    /** Checked with the first rows, since only a connection shows whether a catalog can do what the option asks. */
    void checkAtomicTables(CatalogClient client, Deadline deadline) {
        if (settings.atomic() && !catalogHasTransactions) {
            if (!deadline.call(client::commitsSeveralTables, resources.threads().blocking())) {
                throw new IcebergException(
                        ErrorCode.INVALID_OPTION,
                        "Cannot write to " + name + " with atomicTables: the catalog does not offer commits"
                                + " to several tables. Only some REST catalogs do.");
            }
            catalogHasTransactions = true;
        }
    }

    /** Counts a table towards {@code maxTables} until {@link #leaveTable}. Returns false if there is no room for it. */
    boolean enterTable(TableIdentifier table) {
        return fixedTable != null
                || routedTables.compute(table, (any, users) -> {
                            if (users != null) {
                                return users == EXISTS ? EXISTS : users + 1;
                            }
                            int most = settings.maxTables();
                            return routedTableCount.getAndUpdate(count -> count < most ? count + 1 : count) < most
                                    ? Integer.valueOf(1)
                                    : null;
                        })
                        != null;
    }

    /** A name that no table was created for stops counting, so that bad messages cannot use the limit up. */
    void leaveTable(TableIdentifier table, boolean exists) {
        if (fixedTable == null) {
            routedTables.computeIfPresent(table, (any, users) -> {
                if (exists || users == EXISTS) {
                    return EXISTS;
                } else if (users > 1) {
                    return users - 1;
                }
                routedTableCount.decrementAndGet();
                return null;
            });
        }
    }
}
