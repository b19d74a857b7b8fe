package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.operation.LateRow;
import io.cameliceberg.internal.operation.LateRowHandler;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one exchange that need stored values. If the commit finds none for a row, the row goes to the dead letters
 * or fails its exchange, as any bad row does, although the exchange has long been read.
 */
public final class PartialRows implements LateRowHandler {
    /** The table's commits wait meanwhile, so a letter that is mended and sent back to it would wait for ever. */
    private static final Duration LONGEST_WAIT_FOR_LETTERS = Duration.ofSeconds(60);

    private final ComponentRuntime sink;

    private final @Nullable DeadLetters letters;
    private final Outcomes outcomes;
    private final Deadline deadline;
    private final Delivery.Style style;
    private final List<SourceRecord> firstRecord;

    boolean used;

    PartialRows(ComponentRuntime sink, WriteRequest request) {
        this.sink = sink;

        this.letters = request.letters();
        this.outcomes = request.outcomes();
        this.deadline = request.deadline();
        this.style = request.delivery().style();
        this.firstRecord = request.delivery().records().stream().limit(1).toList();
    }

    @Override
    public boolean hasDeadLetters() {
        return letters != null;
    }

    @Override
    public @Nullable IcebergException reject(List<LateRow> rows) {
        return letters == null ? blame(rows) : sendLetters(rows);
    }

    private IcebergException blame(List<LateRow> rows) {
        IcebergException reason = rows.get(0).reason();
        sink.listener.rowRejected(rows.get(0).table(), null, reason, false);
        if (!style.waits()) {
            // The route's error handler cannot see this failure, and reading the log again would only repeat it.
            firstRecord.forEach(record -> record.tracker().consumer().stop(reason));
        }
        return reason;
    }

    /** Returns why they could not be sent, if so. */
    private @Nullable IcebergException sendLetters(List<LateRow> rows) {
        String table = rows.get(0).table();
        try {
            deadline.restart();
            new Deadline(LONGEST_WAIT_FOR_LETTERS, table)
                    .call(() -> send(rows), sink.threads().blocking());
        } catch (RuntimeException failure) {
            return Failures.coded(failure, ErrorCode.STORAGE_UNAVAILABLE, table);
        }
        rows.forEach(row -> {
            outcomes.countLateLetter(row.table());
            sink.listener.rowRejected(row.table(), null, row.reason(), true);
        });
        return null;
    }

    private int send(List<LateRow> rows) {
        DeadLetters to = Objects.requireNonNull(letters);
        rows.forEach(row -> {
            Object origin = row.origin();
            try {
                to.add(new DeadLetter(row.payload(), row.table(), row.fault().field(), row.reason(), origin));
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        });
        to.flush();
        return rows.size();
    }
}
