package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.AckMode;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.operation.MissingValues.LateRow;
import io.cameliceberg.internal.operation.MissingValues.LateRowHandler;
import io.cameliceberg.internal.operation.RowRejecter;
import io.cameliceberg.internal.operation.WriteTarget;
import io.cameliceberg.internal.schema.Names;
import io.cameliceberg.internal.schema.RequiredChange;
import io.cameliceberg.internal.schema.SchemaDraft;
import io.cameliceberg.internal.table.TableVersion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Rejects the rows of one exchange that only the commit can find to be bad, such as an update that leaves a value out
 * when no stored row has it. Like any bad row, they go to the dead letters or fail their exchange.
 */
final class LateRows implements LateRowHandler {
    private static final Logger LOG = LoggerFactory.getLogger(LateRows.class);

    /** The table's commits wait meanwhile, so a letter that is mended and sent back to that table would wait for ever. */
    private static final Duration LETTERS_TIMEOUT = Duration.ofSeconds(60);

    /** How often another writer's change of the schema may come before that which adds {@code _rescued}. */
    private static final int SCHEMA_ATTEMPTS = 10;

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
            if (delivery.isUnheard()) {
                // No source would send the batch again, so failing it would lose its good rows too.
                LOG.error(
                        "{} rows for {} are lost, because their exchanges had returned when the commit refused them. Set"
                                + " deadLetterTable to keep such rows. The first: {}",
                        rows.size(),
                        table,
                        reason.getMessage());
                return null;
            }
            if (!delivery.ack().waits() && !delivery.records().isEmpty()) {
                // The route's error handler cannot see this failure, and reading the record again would only repeat it.
                delivery.records().get(0).tracker().consumer().stop(reason);
            }
            return reason;
        }
        try {
            send(resources, to, deadline, table, rows.stream().map(LateRows::letter));
        } catch (RuntimeException failure) {
            return Failures.coded(failure, ErrorCode.STORAGE_UNAVAILABLE, table);
        }
        outcomes.countLateLetters(table, rows.size());
        rows.forEach(row -> resources.listener().rowRejected(table, null, row.reason(), true));
        return null;
    }

    private static DeadLetters.Letter letter(LateRow row) {
        InputMessage origin = (InputMessage) Objects.requireNonNull(row.origin());
        return new DeadLetters.Letter(
                row.payload().get(),
                row.table(),
                row.fault().field(),
                row.reason(),
                origin,
                row.number(),
                row.number());
    }

    /**
     * As {@link WriteTarget#unconvertedRows}. The letters hold each row as it would have been stored, since its message is
     * gone. Without dead letters, a source that holds its acknowledgement gets the whole batch back, and loses nothing.
     */
    static RowRejecter.@Nullable Handler forUnconvertedRows(
            Ingestor.Resources resources,
            Delivery delivery,
            @Nullable DeadLetters letters,
            Deadline deadline,
            TableHandle table) {
        boolean returnsForGood =
                letters == null ? delivery.isUnheard() : delivery.ack() instanceof AckMode.OnCompletion;
        return returnsForGood ? new Unconverted(resources, letters, deadline, table) : null;
    }

    private record Unconverted(
            Ingestor.Resources resources, @Nullable DeadLetters letters, Deadline deadline, TableHandle table)
            implements RowRejecter.Handler {
        @Override
        public void reject(List<RowRejecter.Rejected> rows) {
            String name = table.id().toString();
            if (letters == null) {
                UnheardRows.logLost(name, rows.size(), rows.get(0).reason());
            } else {
                send(resources, letters, deadline, name, rows.stream().map(row -> letter(name, row)));
            }
            rows.forEach(row -> resources.listener().rowRejected(name, null, row.reason(), letters != null));
        }

        @Override
        public boolean rescues() {
            return letters == null;
        }

        @Override
        public void addRescueColumn() {
            try {
                TableVersion version = table.refresh();
                for (int attempt = 0;
                        attempt < SCHEMA_ATTEMPTS && version != null && lacksRescueColumn(version);
                        attempt++) {
                    SchemaDraft draft = SchemaDraft.of(version.metadata(), Integer.MAX_VALUE);
                    version = table.changeSchema(
                            version,
                            draft.applying(new RequiredChange(Map.of(), true)).schema());
                }
            } catch (IcebergException failure) {
                // The other rows of the batch can still land.
                LOG.warn("{}", failure.getMessage());
            }
        }

        private static boolean lacksRescueColumn(TableVersion version) {
            return Names.find(version.metadata().schema().asStruct(), Names.RESCUED) == null;
        }

        @Override
        public void reportRescue(IcebergException reason) {
            UnheardRows.logRescued(table.id().toString(), reason);
        }
    }

    private static DeadLetters.Letter letter(String table, RowRejecter.Rejected rejected) {
        byte[] row = JsonText.ofValue(rejected.row());
        String field = rejected.reason().getCause() instanceof RowFault fault ? fault.field() : null;
        // Its number in its exchange is not known. With a random one, two equal rows stay two letters.
        long number = ThreadLocalRandom.current().nextLong();
        InputMessage message = new InputMessage(row, null);
        message.isUnconverted = true;
        return new DeadLetters.Letter(row, table, field, rejected.reason(), message, number, number);
    }

    private static void send(
            Ingestor.Resources resources,
            DeadLetters to,
            Deadline deadline,
            String table,
            Stream<DeadLetters.Letter> letters) {
        deadline.restart();
        new Deadline(resources.clock(), LETTERS_TIMEOUT, table)
                .call(() -> store(letters.iterator(), to), resources.threads().blocking());
    }

    private static boolean store(Iterator<DeadLetters.Letter> letters, DeadLetters to) {
        try {
            while (letters.hasNext()) {
                to.add(letters.next());
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        to.flush();
        return true;
    }
}
