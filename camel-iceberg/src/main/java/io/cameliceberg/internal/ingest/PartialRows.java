package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.Batch;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.cdc.UnloggedFields;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.operation.Shape;
import io.cameliceberg.internal.operation.upsert.PartialRow;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one exchange that need stored values. If the commit finds none for a row, the row goes to the dead letters
 * or fails its exchange, as any bad row does, although the exchange has long been read.
 */
public final class PartialRows {
    /** The table's commits wait meanwhile, so a letter that is mended and sent back to it would wait for ever. */
    private static final Duration LONGEST_WAIT_FOR_LETTERS = Duration.ofSeconds(60);

    private record Sender(PartialRows exchange, @Nullable Object origin) {}

    private final ComponentRuntime sink;
    private final WriteSettings settings;
    private final @Nullable DeadLetters letters;
    private final Outcomes outcomes;
    private final Deadline deadline;
    private final Delivery.Style style;
    private final List<SourceRecord> firstRecord;

    PartialRows(ComponentRuntime sink, WriteSettings settings, WriteRequest request) {
        this.sink = sink;
        this.settings = settings;
        this.letters = request.letters();
        this.outcomes = request.outcomes();
        this.deadline = request.deadline();
        this.style = request.delivery().style();
        this.firstRecord = request.delivery().records().stream().limit(1).toList();
    }

    /**
     * Null if the row needs nothing from the table after all.
     *
     * @throws RowFault if the table has no column that could hold a value which the row lacks
     */
    @Nullable
    PartialRow admit(InputRow row, UnloggedFields omitted, Target target) {
        boolean ignoresUnknown = settings.values().unknownFields() == ValueOptions.Unknown.IGNORE
                && !settings.tables().evolves();
        for (String field : omitted.lacking()) {
            if (column(target, field) == null) {
                target.view.refresh();
                if (column(target, field) == null && (!ignoresUnknown || target.view.shape() == null)) {
                    throw PartialRow.notStored(field);
                }
            }
        }
        List<String> doubtful = omitted.doubtful().stream()
                .filter(field -> {
                    Types.NestedField column = column(target, field);
                    return column != null && (omitted.typed() || PartialRow.lacksPlaceholder(column.type()));
                })
                .toList();
        if (omitted.unchanged().isEmpty() && doubtful.isEmpty()) {
            return null;
        }
        return new PartialRow(
                new UnloggedFields(omitted.unchanged(), omitted.lacking(), doubtful, true, null),
                target.lane().name,
                row.number,
                new Sender(this, letters == null ? null : row.message.details().origin()),
                letters == null ? null : row.row.payload(),
                row.row.size());
    }

    private static Types.@Nullable NestedField column(Target target, String field) {
        Shape shape = target.view.shape();
        return shape == null ? null : PartialRow.column(shape.schema(), field);
    }

    /**
     * Takes rows that the table cannot complete out of a commit, which can then be tried again.
     *
     * @return the batches that must fail as a whole, because no exchange waits for them that could fail alone
     */
    public static Map<Batch, IcebergException> refuse(Map<PartialRow, RowFault> rows, List<Batch> batches) {
        Map<PartialRows, Map<PartialRow, RowFault>> byExchange = new LinkedHashMap<>();
        rows.forEach((row, fault) -> byExchange
                .computeIfAbsent(((Sender) row.sender()).exchange(), any -> new LinkedHashMap<>())
                .put(row, fault));
        Map<Batch, IcebergException> failed = new LinkedHashMap<>();
        byExchange.forEach((exchange, own) -> {
            IcebergException failure = exchange.letters == null ? exchange.blame(own) : exchange.sendLetters(own);
            if (failure != null && exchange.style.waits()) {
                exchange.withdraw(batches, failure);
            } else if (failure != null) {
                batches.stream()
                        .filter(batch -> batch.terms.style().equals(exchange.style))
                        .forEach(batch -> failed.putIfAbsent(batch, failure));
            }
        });
        return failed;
    }

    private IcebergException blame(Map<PartialRow, RowFault> rows) {
        Map.Entry<PartialRow, RowFault> first = rows.entrySet().iterator().next();
        IcebergException reason = first.getKey().reason(first.getValue());
        sink.listener.rowRejected(first.getKey().table(), null, reason, false);
        if (!style.waits()) {
            // The route's error handler cannot see this failure, and reading the log again would only repeat it.
            firstRecord.forEach(record -> record.lease().feed().stop(reason));
        }
        return reason;
    }

    /** Returns why they could not be sent, if so. */
    private @Nullable IcebergException sendLetters(Map<PartialRow, RowFault> rows) {
        String table = rows.keySet().iterator().next().table();
        try {
            deadline.restart();
            new Deadline(LONGEST_WAIT_FOR_LETTERS, table).call(() -> send(rows), sink.workers.replies);
        } catch (RuntimeException failure) {
            return Failures.coded(failure, ErrorCode.STORAGE_UNAVAILABLE, table);
        }
        rows.forEach((row, fault) -> {
            row.leaveOut();
            outcomes.countLateLetter(row.table());
            sink.listener.rowRejected(row.table(), null, row.reason(fault), true);
        });
        return null;
    }

    private int send(Map<PartialRow, RowFault> rows) {
        DeadLetters to = Objects.requireNonNull(letters);
        rows.forEach((row, fault) -> {
            Object origin = Objects.requireNonNull(((Sender) row.sender()).origin());
            try {
                to.add(new DeadLetter(row.payload(), row.table(), fault.field(), row.reason(fault), origin));
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        });
        to.flush();
        return rows.size();
    }

    /** With {@code atomicTables}, the exchange has rows for several tables in these batches. */
    private void withdraw(List<Batch> batches, IcebergException failure) {
        outcomes.forEachSubmission((lane, submission) -> {
            synchronized (lane) {
                if (submission.batch == null || !batches.contains(submission.batch)) {
                    return;
                }
                submission.withdrawn = true;
                submission.dropped = true;
            }
            sink.workers.reply(List.of(() -> submission.outcome.completeExceptionally(failure)));
        });
    }
}
