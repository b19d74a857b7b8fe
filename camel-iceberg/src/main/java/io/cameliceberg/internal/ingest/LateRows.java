package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.operation.MissingValues.LateRow;
import io.cameliceberg.internal.operation.MissingValues.LateRowHandler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Rejects the rows of one exchange that only the commit can find to be bad, such as an update that leaves a value out
 * when no stored row has it. Like any bad row, they go to the dead letters or fail their exchange.
 */
final class LateRows implements LateRowHandler {
    /** The table's commits wait meanwhile, so a letter that is mended and sent back to that table would wait for ever. */
    private static final Duration LETTERS_TIMEOUT = Duration.ofSeconds(60);

    private final Ingestor.Resources resources;
    private final Delivery delivery;
    private final @Nullable DeadLetters letters;
    private final Outcomes outcomes;
    private final Deadline deadline;

    LateRows(
            Ingestor.Resources resources,
            Delivery delivery,
            @Nullable DeadLetters letters,
            Outcomes outcomes,
            Deadline deadline) {
        this.resources = resources;
        this.delivery = delivery;
        this.letters = letters;
        this.outcomes = outcomes;
        this.deadline = deadline;
    }

    @Override
    public boolean hasDeadLetters() {
        return letters != null;
    }

    @Override
    public @Nullable IcebergException reject(List<LateRow> rows) {
        String table = rows.get(0).table();
        DeadLetters to = letters;
        if (to == null) {
            IcebergException reason = rows.get(0).reason();
            resources.listener().rowRejected(table, null, reason, false);
            if (!delivery.ack().waits() && !delivery.records().isEmpty()) {
                // The route's error handler cannot see this failure, and reading the record again would only repeat it.
                delivery.records().get(0).tracker().consumer().stop(reason);
            }
            return reason;
        }
        try {
            deadline.restart();
            new Deadline(resources.clock(), LETTERS_TIMEOUT, table)
                    .call(() -> send(rows, to), resources.threads().blocking());
        } catch (RuntimeException failure) {
            return Failures.coded(failure, ErrorCode.STORAGE_UNAVAILABLE, table);
        }
        outcomes.countLateLetters(table, rows.size());
        rows.forEach(row -> resources.listener().rowRejected(table, null, row.reason(), true));
        return null;
    }

    private static int send(List<LateRow> rows, DeadLetters to) {
        try {
            for (LateRow row : rows) {
                to.add(new DeadLetters.Letter(
                        row.payload().get(),
                        row.table(),
                        row.fault().field(),
                        row.reason(),
                        (InputMessage) Objects.requireNonNull(row.origin()),
                        row.number(),
                        row.number()));
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        to.flush();
        return rows.size();
    }
}
