package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.Size;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.PayloadFormat;
import io.cameliceberg.internal.format.RefusedRows;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.cdc.DebeziumEnvelopes;
import io.cameliceberg.internal.format.registry.SchemaId;
import io.cameliceberg.internal.format.registry.SchemaRegistry;
import io.cameliceberg.internal.operation.IncomingMessage;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.operation.OperationResources;
import io.cameliceberg.internal.row.NullValues;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** One endpoint's way into the sink. Thread-safe. */
public final class Destination {
    /** Marks a table that exists, and so keeps its place among {@code maxTables}. */
    private static final int KEPT = -1;

    private final ComponentRuntime sink;
    private final WriteSettings settings;
    private final NullValues nullValues;
    private final @Nullable SchemaRegistry registry;
    private final @Nullable TableIdentifier fixedTable;
    private final DebeziumEnvelopes envelopes;
    final OperationContext context;
    private volatile boolean hasTransactions;
    /** For each table that counts, {@link #KEPT} or the number of exchanges that may be about to create it. */
    private final Map<TableIdentifier, Integer> tables = new HashMap<>();

    public Destination(ComponentRuntime sink, WriteSettings settings) {
        this.sink = sink;
        this.settings = settings;
        this.context = new OperationContext(
                new OperationResources(sink.budget, sink.writers, sink.threads().files(), sink.keyIndex),
                settings.values(),
                settings.tables().declared(),
                settings.tables().strict(),
                settings.tables().evolves(),
                settings.files(),
                settings.commit());
        this.envelopes = new DebeziumEnvelopes(settings.limits());
        this.nullValues = new NullValues(settings.values());
        this.registry = settings.registry() == null
                ? null
                : new SchemaRegistry(settings.registry(), settings.names().toString());
        this.fixedTable = settings.names().isRouted() ? null : settings.names().resolve(List.of(), null);
    }

    public WriteSettings settings() {
        return settings;
    }

    /**
     * Reads and checks the rows on this thread, which waits first if the buffer is full.
     *
     * @return completes once the rows are committed or, if the exchange does not wait, in their batch; else with
     *     an {@link IcebergException} or {@link NeedsFirstRows}
     */
    public CompletableFuture<WriteResult> write(WriteRequest request) {
        Outcomes outcomes = request.outcomes();
        outcomes.forgetFailures(request.keyed());
        AtomicReference<@Nullable Input> reading = new AtomicReference<>();
        PayloadFormat.Lookup formats =
                formats(() -> Objects.requireNonNull(reading.get()).lastMessage(), false, request.deadline());
        try (RefusedRows refused = request.letters() == null
                        ? null
                        : new RefusedRows(settings.files().spillDirectory());
                BodyReader body = new BodyReader(settings.limits(), request.adapter(), refused, formats)) {
            sink.tables().checkRunning(settings.names().toString());
            body.reserveLargeRowsIn(sink.budget.largeRows(
                    request.usesReserve() || request.delivery().style().hasRecords() ? null : request.deadline()));
            // A log pauses instead, so that its consumer stays in its group.
            if (!request.usesReserve() && !request.delivery().style().hasRecords()) {
                sink.budget.awaitRoom(
                        request.deadline(),
                        time -> sink.listener.blocked(settings.names().toString(), time));
            }

            Input input = new Input(
                    request.messages(),
                    body,
                    nullValues,
                    new TableRouter(settings.names(), fixedTable),
                    settings.operation().newChangeReader());
            reading.set(input);
            long rejected;
            try (Ingest ingest = new Ingest(sink, this, input, request)) {
                rejected = ingest.run();
            }
            TableIdentifier named = outcomes.isEmpty() ? input.namedTable() : null;
            return outcomes.result(
                    named == null ? null : named.toString(), rejected, request.deadline(), sink.threads());
        } catch (NeedsFirstRows early) {
            return CompletableFuture.failedFuture(early);
        } catch (IOException | RuntimeException | Error failure) {
            IcebergException coded =
                    sink.report(Failures.ofReading(failure, settings.names().toString()));
            Input input = reading.get();
            Message message = input == null ? null : input.lastMessage();
            if (message != null
                    && (failure instanceof IOException || failure instanceof BodyReader.IterationException)) {
                coded = message.withFileName(coded);
            }
            if (coded.code() == ErrorCode.INTERNAL_ERROR) {
                // The writer that was in use has gone back to the pool, in a state that nobody knows.
                sink.writers.clear();
            }
            return CompletableFuture.failedFuture(outcomes.overall(coded));
        }
    }

    /** Counts the rows of a body that can be read again. Reading stops at the first that is not JSON. */
    public Size measure(@Nullable Object body) {
        long rows = 0;
        long bytes = 0;
        try (BodyReader reader = new BodyReader(settings.limits(), any -> any, null, null)) {
            reader.open(body);
            for (Row row = reader.next(); row != null; row = reader.next()) {
                rows++;
                bytes += row.size();
            }
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return new Size(rows, body instanceof byte[] whole ? whole.length : bytes);
    }

    public List<String> namesInKey(IncomingMessage message, Deadline deadline) {
        return envelopes.keyNames(message.messageKey(), formats(() -> message, true, deadline));
    }

    /** Only a connection shows whether a catalog can do what {@code atomicTables} asks. */
    void checkCatalog(CatalogClient client, Deadline deadline) {
        if (settings.atomic() && !hasTransactions) {
            if (!deadline.call(client::commitsSeveralTables, sink.threads().blocking())) {
                throw new IcebergException(
                        ErrorCode.INVALID_OPTION,
                        "Cannot write to " + settings.names() + " with atomicTables: the catalog does not offer commits"
                                + " to several tables. Only some REST catalogs do.");
            }
            hasTransactions = true;
        }
    }

    private PayloadFormat.@Nullable Lookup formats(
            Supplier<@Nullable IncomingMessage> reading, boolean ofKeys, Deadline deadline) {
        SchemaRegistry schemas = registry;
        if (schemas == null) {
            return null;
        }
        return number -> {
            SchemaId id =
                    new SchemaId(number, Objects.requireNonNull(reading.get()).topic(), ofKeys);
            return schemas.cached(id)
                    .or(() -> deadline.call(
                            () -> schemas.fetch(id), sink.threads().blocking()));
        };
    }

    /** Counts a table towards {@code maxTables} until {@link #leave}; false if there is no room for it. */
    boolean admit(TableIdentifier table) {
        if (fixedTable != null) {
            return true;
        }
        synchronized (tables) {
            if (tables.size() >= settings.maxTables() && !tables.containsKey(table)) {
                return false;
            }
            tables.merge(table, 1, (users, one) -> users == KEPT ? KEPT : users + 1);
            return true;
        }
    }

    void leave(TableIdentifier table, boolean exists) {
        if (fixedTable == null) {
            synchronized (tables) {
                tables.merge(
                        table,
                        KEPT,
                        (users, kept) ->
                                exists || users == KEPT ? kept : users == 1 ? null : Integer.valueOf(users - 1));
            }
        }
    }
}
