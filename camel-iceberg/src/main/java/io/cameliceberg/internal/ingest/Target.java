package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.BatchKey;
import io.cameliceberg.internal.batch.Loan;
import io.cameliceberg.internal.batch.PendingWrite;
import io.cameliceberg.internal.batch.TableResult;
import io.cameliceberg.internal.batch.TableWriter;
import io.cameliceberg.internal.batch.WriteHandle;
import io.cameliceberg.internal.commit.FilePart;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.SourceTable;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.offsets.CheckpointTarget;
import io.cameliceberg.internal.offsets.OffsetRange;
import io.cameliceberg.internal.offsets.ProgressBuilder;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.operation.Effect;
import io.cameliceberg.internal.operation.IncomingMessage;
import io.cameliceberg.internal.operation.LateRowHandler;
import io.cameliceberg.internal.operation.PreparedRows;
import io.cameliceberg.internal.operation.RowChunk;
import io.cameliceberg.internal.operation.RowSink;
import io.cameliceberg.internal.operation.Shape;
import io.cameliceberg.internal.operation.WriteTarget;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.internal.table.TableDefinition;
import io.cameliceberg.internal.table.TableVersion;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** One table of one exchange: its lane, the exchange's view of it, and the rows for it. */
public final class Target implements WriteTarget {
    final TableIdentifier id;
    final TableView view;
    public final RowSink rows;
    public PreparedRows prepared = new PreparedRows(Effect.APPEND, List.of(), segments -> {
        throw new IllegalStateException();
    });
    boolean hasRows;
    private final ProgressBuilder progress;

    private final ComponentRuntime sink;
    private final WriteSettings settings;
    private final Delivery delivery;
    private final Loan<TableWriter> loan;

    /** Where its batches wait: the table's own lane, or one for all the tables of an atomic endpoint. */
    private final Loan<TableWriter> queue;

    private final TableDefinition definition;
    private final Destination destination;
    private final Deadline deadline;
    private final PartialRows late;
    private @Nullable String lastKey;
    private boolean lastKeyLanded;
    private boolean skippedDuplicates;
    private @Nullable Message lastSkipped;
    private int skipped;
    private long inputBytes;
    private @Nullable Message lastMessage;

    Target(
            ComponentRuntime sink,
            Destination destination,
            TableIdentifier id,
            Delivery delivery,
            Deadline deadline,
            PartialRows late) {
        this.late = late;
        this.destination = destination;
        this.deadline = deadline;
        this.delivery = delivery;
        this.id = id;
        this.sink = sink;
        this.settings = destination.settings();
        this.loan = sink.tables().borrow(settings.catalog(), id);

        this.queue = settings.atomic() && settings.names().isRouted()
                ? sink.tables()
                        .borrow(
                                settings.catalog(),
                                TableIdentifier.of(settings.names().toString()))
                : loan;
        this.definition = settings.operation().definitionOf(loan.get().table());
        this.view = new TableView(
                loan.get(), definition, settings, deadline, sink.threads().blocking());
        Delivery.Style style = delivery.style();
        this.progress = new ProgressBuilder(
                new CheckpointTarget(
                        settings.catalog(),
                        id,
                        settings.commit().branch(),
                        settings.offsets(),
                        style.exactlyOnce(),
                        style.sinkId(),
                        style.endpoint()),
                delivery.records(),
                view::latest);
        this.rows = settings.operation().open(destination.context, this);
    }

    @Override
    public TableHandle handle() {
        return loan.get().table();
    }

    @Override
    public TableDefinition definition() {
        return definition;
    }

    @Override
    public @Nullable TableVersion version() {
        return view.version;
    }

    @Override
    public @Nullable Shape shape() {
        return view.shape();
    }

    @Override
    public boolean refresh() {
        return view.refresh();
    }

    @Override
    public List<String> namesInKey(IncomingMessage message) {
        return destination.namesInKey(message, deadline);
    }

    @Override
    public LateRowHandler lateRows() {
        late.used = true;
        return late;
    }

    @Override
    public void await(CompletableFuture<?> writes) {
        try {
            deadline.await(writes);
        } catch (IcebergException failure) {
            sink.listener.requestFailed(name(), failure);
            throw failure;
        }
    }

    /** The view of a table that is being replaced shows only its replacement. */
    private void refreshTable() {
        if (!definition.equals(loan.get().table())) {
            loan.get().table().refresh();
        } else {
            view.refresh();
        }
    }

    public TableWriter lane() {
        return loan.get();
    }

    public TableWriter queue() {
        return queue.get();
    }

    /** Whether the table is known to have the message's rows, by its stored offsets or its idempotency key. */
    boolean has(Message message) {
        SourceRecord record = message.record();
        return (record != null && progress.hasRecord(record)) || isDuplicate(message.idempotencyKey());
    }

    /** Whether the row is among those that its source file has landed before. Called for the rows in their order. */
    @SuppressWarnings("ReferenceEquality")
    boolean hasFileRow(InputRow row) {
        if (row.message != lastMessage) {
            lastMessage = row.message;
            FilePart part = row.message.details().filePart();
            progress.startFilePart(
                    part,
                    part == null
                            ? null
                            : loan.get()
                                    .table()
                                    .fileMarks()
                                    .rowsOf(part, settings.commit().branch(), this::refreshTable),
                    settings.operation().overwrites());
        }
        return progress.hasFileRow(row.numberInMessage);
    }

    /** As {@link #has}, and counts the message if so. */
    boolean skips(Message message) {
        rows.rules().checkMessage(message);
        if (!has(message)) {
            return false;
        }
        countSkipped(message);
        return true;
    }

    /** As {@link #skips(Message)}, and also if the row is among those that its source file has landed before. */
    boolean skips(InputRow row) {
        if (!hasFileRow(row)) {
            return skips(row.message);
        }
        skippedDuplicates = true;
        countSkipped(row.message);
        return true;
    }

    @SuppressWarnings("ReferenceEquality")
    private void countSkipped(Message message) {
        skipped += message == lastSkipped ? 0 : 1;
        lastSkipped = message;
    }

    /** The commit looks for the key again, so this only saves work and dead letters. */
    private boolean isDuplicate(@Nullable String key) {
        if (key != null && !key.equals(lastKey)) {
            lastKey = key;
            lastKeyLanded = view.hasLanded(key);
            if (lastKeyLanded) {
                // Another engine may have undone that commit since the table was cached.
                view.refresh();
                lastKeyLanded = view.hasLanded(key);
            }
            skippedDuplicates |= lastKeyLanded;
        }
        return key != null && lastKeyLanded;
    }

    /**
     * Writes a row, unless the table must be created or changed for it first.
     *
     * @throws RowFault if the table, as the catalog shows it now, does not take the row
     */
    boolean write(InputRow input) {
        while (true) {
            if (input.change.action() == RowChange.Action.UPSERT) {
                view.matchSource(input.row.writerSchema());
            }
            Shape shape = view.shape();
            if (shape == null) {
                // With no table there is nothing to delete, unless the first rows create it.
                return input.settled && input.change.action() != RowChange.Action.UPSERT;
            }
            boolean mayAddFields = settings.tables().evolves() && !input.settled;
            // Another writer may have made the very change that this row needs.
            try {
                boolean puts = input.change.action() == RowChange.Action.UPSERT;
                boolean behind = mayAddFields && puts && view.lacksColumnsOf(input.row.writerSchema());
                if (!behind && rows.add(input, shape, mayAddFields) == null) {
                    inputBytes += input.row.size();
                    progress.addFileRow(input.numberInMessage);
                    hasRows = true;
                    return true;
                }
                if (!view.refresh()) {
                    return false;
                }
            } catch (RowFault fault) {
                if (!view.refresh()) {
                    throw fault;
                }
            }
        }
    }

    /** Those of the first rows that have a say in the schema. It may reject some of the others. */
    List<InputRow> deciding(List<InputRow> firstRows) {
        return rows.rules()
                .rowsForSchema(
                        firstRows,
                        puts -> view.propose(puts.stream().map(put -> put.row).toList(), puts.get(0).message, true)
                                .schema());
    }

    /** The schema to commit for what the first rows need. */
    Schema complete(Schema proposed, Message first) {
        return rows.rules().completeSchema(proposed, first);
    }

    /** Creates the table, if it is missing, for a read that found no rows. */
    void createEmpty(SourceTable source, Message message) {
        if (view.shape() == null) {
            view.matchSource(source.schema());
            Schema schema = view.proposeWithoutRows(source, message);
            if (schema != null && view.shape() == null) {
                view.commit(complete(schema, message), message);
            }
        }
    }

    /** Lets an overwrite remove rows although it adds none. */
    void overwriteWithNothing(Message message) {
        if (skips(message)) {
            return;
        }
        Schema schema = view.shape() == null ? view.schemaWithoutRows() : null;
        if (schema != null) {
            view.commit(complete(schema, message), message);
        }
        Shape shape = view.shape();
        if (shape != null) {
            rows.rules().acceptEmptyBody(shape, message);
        }
    }

    /** Ends the reading. This can fail, so it is done for every table before any is submitted. */
    void finish(List<OffsetRange> ranges) {

        prepared = rows.finish();
        List<RowChunk> pieces = prepared.chunks();
        for (RowChunk piece : pieces) {
            if (!Objects.equals(piece.tableUuid(), pieces.get(0).tableUuid())) {
                throw new IcebergException(
                        ErrorCode.COMMIT_CONFLICT,
                        "Cannot write to " + id + ": it was dropped and created again while the body was read.");
            }
        }
        progress.validate(
                ranges,
                !pieces.isEmpty(),
                pieces.isEmpty() ? null : pieces.get(0).tableUuid());
    }

    /** Returns the rows for their lane, whose taker closes this. If there are none, it is closed now. */
    Staging.@Nullable Parcel pack(List<OffsetRange> ranges, Outcomes outcomes) {
        if (skipped > 0) {
            sink.listener.replaysSkipped(loan.get().name(), skipped);
        }
        List<RowChunk> pieces = prepared.chunks();
        WriteHandle submission = new WriteHandle(queue.get(), late.used ? late : null);

        if (pieces.isEmpty()) {
            if (skippedDuplicates) {
                submission.outcome().complete(TableResult.DUPLICATE);
                outcomes.add(loan.get().name(), queue.get(), submission);
            }
            close(false);
            return null;
        }
        if (!delivery.style().waits()) {
            long count = 0;
            for (RowChunk piece : pieces) {
                count += piece.rows();
            }
            submission.outcome().complete(new TableResult(null, count, false));
        }
        outcomes.add(loan.get().name(), queue.get(), submission);
        BatchKey key = new BatchKey(
                queue.equals(loan) ? pieces.get(0).tableUuid() : null,
                settings.commit(),
                settings.maxInFlight(),
                settings.timeout(),
                settings.idempotencyWindow(),
                settings.upkeep(),
                delivery.style().policy(),
                prepared.effect());
        PendingWrite.Origin origin = new PendingWrite.Origin(
                inputBytes, delivery.routes(), delivery.acknowledgements(), delivery.endsBatch(), null);
        return new Staging.Parcel(
                new PendingWrite(loan.get(), key, prepared, progress.build(), origin, submission), this, delivery);
    }

    public WriteOptions files() {
        return settings.files();
    }

    /** @param submitted whether a lane owns the files now */
    public void close(boolean submitted) {
        rows.abort();
        if (!submitted) {
            prepared.close();
        }
        loan.close();
        if (!queue.equals(loan)) {
            queue.close();
        }
    }
}
