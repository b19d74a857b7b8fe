package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.FilePart;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.format.FromTable;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.SourceTable;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.offsets.OffsetRange;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.operation.WriteOperation;
import io.cameliceberg.internal.row.SchemaProposer;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Reads one exchange on its caller's thread, and hands its rows to their lanes once all of them are checked. */
final class Ingest implements AutoCloseable {
    /** Each lost race means that another writer got on, so this is reached only if the catalog misbehaves. */
    static final int MOST_SCHEMA_ATTEMPTS = 100;

    /** The input between two looks at the clock and the budget. */
    private static final int CHECK_BYTES = 128 << 10;

    private static final long PROGRESS_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final ComponentRuntime sink;
    private final TablePattern names;
    private final WriteOperation operation;
    private final Input input;
    private final @Nullable DeadLetters letters;
    private final Outcomes outcomes;
    private final boolean redelivered;
    private final Deadline deadline;
    private final Delivery delivery;
    private final WriteRequest.Purpose purpose;
    private final List<OffsetRange> ranges;
    private final Targets targets;
    private final MemoryShare memory;
    private final WriteSettings settings;

    private long inputBytes;
    private long nextCheck = CHECK_BYTES;
    private long lastProgress;
    private long rejected;
    private long attemptedRow;
    private int attempts;

    Ingest(ComponentRuntime sink, Destination destination, Input input, WriteRequest request) {
        this.sink = sink;
        this.names = destination.settings().names();
        this.operation = destination.settings().operation();
        this.settings = destination.settings();

        this.input = input;
        this.letters = request.letters();
        this.outcomes = request.outcomes();
        this.redelivered = !outcomes.isEmpty();
        this.deadline = request.deadline();
        this.delivery = request.delivery();
        this.purpose = request.purpose();
        // Taken before any row is read, so that they cover a record that is given up meanwhile.
        this.ranges = OffsetRange.of(delivery.records());
        this.targets = new Targets(sink, destination, delivery, deadline, new PartialRows(sink, request));
        this.memory = sink.budget.share(MemoryPart.READING);
    }

    /** Returns the number of rows that went to the dead letters. */
    long run() throws IOException {
        for (InputRow row = input.next(); row != null; row = input.next()) {
            RowFault fault = row.row.fault();
            if (fault == null) {
                place(row);
            } else {
                reject(row, fault);
            }
            inputBytes += row.row.size();
            if (inputBytes >= nextCheck) {
                reportProgress(row);
                nextCheck = inputBytes + CHECK_BYTES;
                deadline.check();
                keepWithinBudget();
            }
        }
        if (targets.all().isEmpty() && !redelivered) {
            if (rejected == 0 && settings.tables().creates() && operation.allowsEmptyBody()) {
                copyEmptyTable();
            }
            if (operation.overwrites()) {
                overwriteWithNothing();
            }
        }
        if (letters != null) {
            letters.flush();
        }
        if (purpose != WriteRequest.Purpose.PREPARE_TABLES) {
            submit();
        }
        return rejected;
    }

    /** Only for the read's own body: an empty one that a step has made may stand for rows of another shape. */
    private void copyEmptyTable() {
        Message message = input.lastMessage();
        SourceTable source = message != null && message.body() instanceof FromTable read ? read.source() : null;
        TableIdentifier table = source == null ? null : input.namedTable();
        if (message != null && source != null && table != null) {
            try {
                targets.get(table).createEmpty(source, message);
            } catch (RowFault fault) {
                throw new IcebergException(fault.code(), "Cannot create " + table + ": " + fault.getMessage());
            }
        }
    }

    private void overwriteWithNothing() {
        if (!operation.allowsEmptyBody()) {
            throw new IcebergException(
                    ErrorCode.INVALID_ROW,
                    "Cannot overwrite " + names + ": the body has no rows. If the stored ones are to go all the same,"
                            + " set allowEmpty=true.");
        }
        Message message = input.lastMessage();
        try {
            TableIdentifier table =
                    message == null || !names.field().isEmpty() ? null : names.resolve(message.pathValues(), null);
            if (table != null && message != null) {
                targets.get(table).overwriteWithNothing(message);
            }
        } catch (RowFault noTable) {
            throw new IcebergException(noTable.code(), "Cannot overwrite " + names + ": " + noTable.getMessage());
        }
    }

    /** The clock starts at the first check, so that a small body never reads it. */
    private void reportProgress(InputRow row) {
        long now = System.nanoTime();
        if (nextCheck == CHECK_BYTES) {
            lastProgress = now;
        } else if (now - lastProgress >= PROGRESS_NANOS) {
            lastProgress = now;
            sink.listener.stillReading(tableOf(row), row.number, inputBytes);
        }
    }

    private void place(InputRow row) throws IOException {
        TableIdentifier table = Objects.requireNonNull(row.table);
        if (redelivered && outcomes.has(table.toString())) {
            return;
        }
        Target target;
        try {
            target = targets.get(table);
            if (target.skips(row)) {
                return;
            }
            if (row.change.action() == RowChange.Action.TRUNCATE) {
                checkHasOrder(row.message.record());
            }
            target.rows.rules().checkRow(row);
            if (target.write(row)) {
                return;
            }
        } catch (RowFault fault) {
            reject(row, fault);
            return;
        }
        attempts = row.number == attemptedRow ? attempts + 1 : 1;
        attemptedRow = row.number;
        if (attempts > MOST_SCHEMA_ATTEMPTS) {
            throw new IcebergException(
                    ErrorCode.COMMIT_CONFLICT,
                    "Cannot change the schema of " + table + ": other writers keep changing it.");
        }
        changeSchema(target, input.firstRows(row));
    }

    private static void checkHasOrder(@Nullable SourceRecord truncate) {
        if (truncate != null && truncate.tracker().partition().hasSiblings()) {
            throw new RowFault(
                    ErrorCode.INVALID_ROW,
                    "op",
                    "it is a truncate in a topic of several partitions, so it cannot be told which rows came before it."
                            + " Give the topic one partition, or have the connector skip truncates. To get past this"
                            + " one, set dead letters.");
        }
    }

    /** Gives the table the schema that the first rows need. They are then read again, starting with the same one. */
    private void changeSchema(Target target, Collection<InputRow> firstRows) {
        List<InputRow> rows = untilSourceChanges(firstRows.stream()
                .filter(row -> row.row.fault() == null && target.id.equals(row.table))
                .filter(row -> !target.has(row.message))
                .toList());
        List<InputRow> deciding = target.deciding(rows);
        InputRow first = deciding.isEmpty() ? rows.get(0) : deciding.get(0);
        try {
            SchemaProposer.Proposal proposal = propose(target, deciding, first.message, firstRows);
            // Deletes have no say, but may still need the column that marks them.
            boolean needsNothing = proposal.rejected().size() == deciding.size()
                    && (target.view.shape() == null || rows.stream().noneMatch(Ingest::isDelete));
            if (needsNothing || commit(target, proposal, first)) {
                for (InputRow row : rows) {
                    row.settled = true;
                    RowFault fault = proposal.rejected().get(row.row);
                    if (fault != null) {
                        row.row.reject(fault);
                    }
                }
            }
        } catch (RowFault ofTable) {
            rows.forEach(row -> row.row.reject(ofTable));
        }
    }

    /** A name may mean another column after the source's schema has changed, so later rows get a turn of their own. */
    private static List<InputRow> untilSourceChanges(List<InputRow> rows) {
        SourceTable first = null;
        for (int i = 0; i < rows.size(); i++) {
            WriterSchema schema = rows.get(i).row.writerSchema();
            SourceTable source = schema == null ? null : schema.table();
            if (first == null) {
                first = source;
            } else if (source != null && source.namesDifferFrom(first)) {
                return rows.subList(0, i);
            }
        }
        return rows;
    }

    private static boolean isDelete(InputRow row) {
        return row.change.action() == RowChange.Action.DELETE && row.row.fault() == null;
    }

    private SchemaProposer.Proposal propose(
            Target target, List<InputRow> rows, Message first, Collection<InputRow> firstRows) {
        SchemaProposer.Proposal proposal =
                target.view.propose(rows.stream().map(row -> row.row).toList(), first, letters != null);
        // An exchange that is bound to fail changes no table, so that the user can still choose the types.
        for (InputRow row : letters == null ? firstRows : List.<InputRow>of()) {
            RowFault fault = proposal.rejected().getOrDefault(row.row, row.row.fault());
            if (fault != null) {
                throw blame(row, fault);
            }
        }
        return proposal;
    }

    private boolean commit(Target target, SchemaProposer.Proposal proposal, InputRow first) {
        try {
            targets.checkExists(target);
            boolean mayWait = purpose == WriteRequest.Purpose.WRITE_UNLESS_CHANGING && rejected == 0;
            if (mayWait && input.hasFewFirstRows() && target.view.differsFrom(proposal.schema())) {
                throw new NeedsFirstRows(
                        target.queue().openSize(delivery.style().policy()));
            }
            return target.view.commit(target.complete(proposal.schema(), first.message), first.message);
        } catch (IcebergException failure) {
            throw targets.refuse(target, failure);
        }
    }

    private IcebergException blame(InputRow row, RowFault fault) {
        SourceRecord record = row.message.record();
        if (record != null) {
            record.blame();
        }
        IcebergException reason = row.message.withFileName(fault.toException(row.number, tableOf(row)));
        sink.listener.rowRejected(tableOf(row), row.message.fileName(), reason, false);
        return reason;
    }

    private void reject(InputRow row, RowFault fault) throws IOException {
        String table = tableOf(row);
        FilePart part = row.message.details().filePart();
        boolean mayHaveLanded =
                row.message.idempotencyKey() != null || delivery.style().exactlyOnce() || part != null;
        if (purpose == WriteRequest.Purpose.PREPARE_TABLES
                || (row.table != null && mayHaveLanded && hasLanded(row.table, row))) {
            return;
        }
        if (part != null) {
            part.checkUnchanged(table);
        }
        if (letters == null) {
            throw blame(row, fault);
        }
        IcebergException reason = row.message.withFileName(fault.toException(row.number, table));
        letters.add(new DeadLetter(
                row.row.payload(),
                table,
                fault.field(),
                reason,
                row.message.details().origin()));
        rejected++;
        sink.listener.rowRejected(table, row.message.fileName(), reason, true);
        deadline.check();
    }

    /** The letters of a message that has landed were sent before that commit. */
    private boolean hasLanded(TableIdentifier table, InputRow row) {
        try {
            Target target = targets.get(table);
            return target.hasFileRow(row) || target.has(row.message);
        } catch (RowFault noSuchTable) {
            return false;
        }
    }

    private String tableOf(InputRow row) {
        return Objects.requireNonNullElse(row.table, names).toString();
    }

    private void keepWithinBudget() {
        long rows = 0;
        for (Target target : targets.all()) {
            rows += target.rows.heapBytes();
        }
        // Rows that were read ahead count, but flushing would not free them.
        if (!memory.hold(rows + input.heapBytes()) && input.heapBytes() < rows) {
            targets.all().forEach(target -> target.rows.spill());
            memory.hold(input.heapBytes());
        }
    }

    private void submit() {
        targets.all().forEach(target -> target.finish(ranges));
        deadline.check();
        sink.tables().checkRunning(names.toString());
        targets.submit(ranges, outcomes);
    }

    @Override
    public void close() {
        targets.close();
        memory.hold(0);
    }
}
