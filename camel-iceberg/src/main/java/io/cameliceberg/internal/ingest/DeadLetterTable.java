package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.AckMode;
import io.cameliceberg.internal.batch.AckMode.Acknowledgement;
import io.cameliceberg.internal.batch.BatchPolicy;
import io.cameliceberg.internal.batch.BatchPolicy.BatchLimits;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.format.BodyOptions;
import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.RowShape;
import io.cameliceberg.internal.format.SpooledRow;
import io.cameliceberg.internal.format.csv.CsvLetter;
import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.OffsetRules;
import io.cameliceberg.internal.operation.append.AppendOperation;
import io.cameliceberg.internal.row.NumberFormat;
import io.cameliceberg.internal.row.TimeFormats;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.schema.DeclaredColumns;
import io.cameliceberg.internal.syntax.ColumnDeclaration;
import io.cameliceberg.internal.syntax.Sorting;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Stores the dead letters of one endpoint in a table of the same catalog, which it creates if it is missing. Letters
 * take the same way to their table as any other rows.
 *
 * <p>An exchange that waits for its commit first waits for that of its letters. The letters of an exchange that does not
 * wait join an open batch of the letter table, which holds the exchange's source back as the batch of its good rows does.
 * Before a batch of good rows commits, it closes the open batch of letters and waits for it. That covers the letters of
 * earlier exchanges too: a stored offset makes a restart skip every record before it, even one that had only bad rows.
 */
final class DeadLetterTable implements EndpointId {
    /** The {@code operation} of a letter whose message {@link InputMessage#isUnconverted}. */
    static final String UNCONVERTED = "unconverted";

    /** The {@code operation} of a letter whose payload is the key of a tombstone. It is empty if there was no key. */
    static final String TOMBSTONE = "tombstone";

    private static final String COLUMNS = "payload binary, code string, field string, message string, table string, "
            + "source string, rejected_at timestamptz, id string, operation string, added_fields string, "
            + "csv_spellings string";
    private static final long COMMIT_BYTES = 8 << 20;
    private static final int LETTER_BYTES = 1024;

    /** For an endpoint whose batches have no period. Letters with no good rows beside them must not wait for ever. */
    private static final Duration DEFAULT_PERIOD = Duration.ofSeconds(10);

    private final Ingestor.Resources resources;
    private final Ingestor ingestor;
    private final long maxPayloadBytes;
    private final String operation;
    private final RowShape shape;

    /** Completes when the batches of all letters so far have ended, whether or not they landed. */
    private final AtomicReference<CompletableFuture<?>> uncommitted =
            new AtomicReference<>(CompletableFuture.completedFuture(null));

    /** One instance for all exchanges, so that a batch calls it once. */
    private final Supplier<CompletableFuture<?>> commitAll = this::commitAll;

    /** @param of the settings of the endpoint whose letters these are */
    DeadLetterTable(Ingestor.Resources resources, TablePattern name, WriteSettings of) {
        WriteSettings.TableSettings tables = new WriteSettings.TableSettings(
                true,
                // A table that lacks some of the columns gets them.
                true,
                DeclaredColumns.toStruct(ColumnDeclaration.parseAll(COLUMNS)),
                false,
                false,
                false,
                0,
                Integer.MAX_VALUE,
                0,
                Sorting.parse(""),
                of.tables().locationPrefix(),
                of.tables().formatVersion(),
                Map.of());
        ValueOptions values = new ValueOptions(
                ValueOptions.Unknown.REJECT, false, false, TimeFormats.ISO, NumberFormat.PLAIN, List.of(), false);
        CommitOptions commit = new CommitOptions(
                SnapshotRef.MAIN_BRANCH, of.commit().retries(), of.commit().manifestMerge(), Map.of());
        WriteSettings settings = new WriteSettings(
                of.catalog(),
                name,
                1,
                tables,
                values,
                ReadLimits.HIGHEST,
                BodyOptions.JSON,
                RowShape.NONE,
                null,
                of.files(),
                commit,
                of.maxInFlight(),
                Duration.ZERO,
                of.idempotencyWindow(),
                of.maintenance(),
                AppendOperation.INSTANCE,
                false,
                new OffsetRules(false, false));
        this.resources = resources;
        this.operation = of.operation().purpose();
        this.shape = of.shape();
        this.ingestor = new Ingestor(resources, this, settings, null);
        this.maxPayloadBytes = Math.max(COMMIT_BYTES, resources.memory().maxBufferBytes() / 4);
    }

    boolean is(TableIdentifier table) {
        return table.equals(ingestor.fixedTable);
    }

    DeadLetters forExchange(Delivery delivery, Outcomes outcomes, Deadline deadline) {
        return new ExchangeLetters(delivery, outcomes, deadline);
    }

    /** Closes the open batches of letters, and returns what completes when they have ended. */
    CompletableFuture<?> commitAll() {
        // Read before the flush: a letter that comes after it would wait for its period, and the caller with it.
        CompletableFuture<?> ended = Objects.requireNonNull(uncommitted.get());
        if (!ended.isDone()) {
            ingestor.flush();
        }
        return ended;
    }

    private final class ExchangeLetters implements DeadLetters, Acknowledgement {
        private final Delivery delivery;
        private final Outcomes outcomes;
        private final Deadline deadline;
        private final CompletableFuture<@Nullable Void> landed = new CompletableFuture<>();
        private List<Map<String, @Nullable Object>> rows = new ArrayList<>();
        private long bytes;

        ExchangeLetters(Delivery delivery, Outcomes outcomes, Deadline deadline) {
            this.outcomes = outcomes;
            this.delivery = delivery;
            this.deadline = deadline;
        }

        @Override
        public void add(Letter letter) throws IOException {
            byte[] payload = payload(letter);
            Map<String, @Nullable Object> row = new HashMap<>();
            row.put("payload", payload);
            row.put("code", letter.reason().code().name());
            row.put("field", letter.field());
            row.put("message", wellFormed(letter.reason().getMessage()));
            row.put("table", letter.table());
            row.put("source", wellFormed(letter.message().describeSource()));
            row.put("rejected_at", resources.clock().now());
            row.put("id", LetterIds.of(letter, payload, outcomes.letterOrigin()));
            row.put(
                    "operation",
                    letter.message().isUnconverted ? UNCONVERTED : letter.isTombstone() ? TOMBSTONE : operation);
            String addedFields = addedFields(letter);
            row.put("added_fields", addedFields);
            byte[] spellings = letter.payload() instanceof CsvLetter csv ? JsonText.ofValue(csv.spellings()) : null;
            row.put("csv_spellings", spellings == null ? null : new String(spellings, StandardCharsets.UTF_8));
            rows.add(row);
            bytes += payload.length + LETTER_BYTES + (addedFields == null ? 0 : addedFields.length());
            bytes += spellings == null ? 0 : spellings.length;
            if (bytes >= COMMIT_BYTES) {
                flush();
            }
        }

        @Override
        public boolean mayWaitForMemory() {
            return false;
        }

        @Override
        public void flush() {
            if (!rows.isEmpty()) {
                write(Delivery.DEAD_LETTER);
            }
        }

        @Override
        public @Nullable Supplier<CompletableFuture<?>> finish() {
            if (delivery.ack().waits()) {
                flush();
                return null;
            }
            if (rows.isEmpty()) {
                return commitAll;
            }
            write(batched());
            CompletableFuture<?> ended = landed.exceptionally(failure -> null);
            uncommitted.updateAndGet(earlier -> CompletableFuture.allOf(earlier, ended));
            return () -> CompletableFuture.allOf(commitAll(), landed);
        }

        /** Holds back the same source as the exchange's good rows, and stores no offsets. */
        private Delivery batched() {
            BatchLimits limits = delivery.policy().limits();
            Duration period = limits.period().isZero() ? DEFAULT_PERIOD : limits.period();
            BatchPolicy policy = new BatchPolicy(
                    DeadLetterTable.this,
                    limits.isSet() ? new BatchLimits(0, COMMIT_BYTES, period, false) : BatchLimits.NONE,
                    delivery.ack().hasRecords() ? new AckMode.AtLeastOnce(false) : new AckMode.OnCompletion());
            List<Acknowledgement> acknowledgements = new ArrayList<>(delivery.acknowledgements());
            acknowledgements.add(this);
            return new Delivery(
                    policy, delivery.records(), acknowledgements, delivery.routes(), delivery.endsBatch(), true);
        }

        private void write(Delivery how) {
            Iterator<InputMessage> message =
                    List.of(new InputMessage(rows, null)).iterator();
            rows = new ArrayList<>();
            bytes = 0;
            try {
                deadline.await(new ExchangeReader(ingestor, message, how, new Outcomes(), null, deadline).write());
            } catch (IcebergException failure) {
                throw DeadLetters.failure("deadLetterTable", failure);
            }
        }

        /** The letters are one write to one table, so only one batch ever holds them. */
        @Override
        public void retain() {}

        @Override
        public void release(@Nullable Exception failure) {
            if (failure == null) {
                landed.complete(null);
            } else {
                landed.completeExceptionally(DeadLetters.failure("deadLetterTable", failure));
            }
        }
    }

    /** Replaces unpaired surrogates, so that a letter is not refused for the bad text that its description quotes. */
    private static @Nullable String wellFormed(@Nullable String text) {
        return text == null ? null : new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8);
    }

    /** What {@code column.*} and {@code kafkaMetadata} gave, as JSON, since a replay has no message to take it from. */
    private static @Nullable String addedFields(DeadLetters.Letter letter) {
        Map<String, @Nullable Object> fields = letter.message().addedFields;
        try {
            return fields.isEmpty() ? null : new String(JsonText.ofValue(fields), StandardCharsets.UTF_8);
        } catch (RowFault noJson) {
            // Such a value is why the row was refused.
            return null;
        }
    }

    private byte[] payload(DeadLetters.Letter letter) throws IOException {
        Object row = letter.payload() instanceof CsvLetter csv ? csv.text() : letter.payload();
        if (row instanceof byte[] bytes) {
            return bytes;
        } else if (row instanceof String text) {
            return text.getBytes(StandardCharsets.UTF_8);
        } else if (row instanceof SpooledRow spooled) {
            if (spooled.size() > maxPayloadBytes) {
                throw unstorable(letter, "it is larger than a quarter of maxBufferBytes");
            }
            return spooled.readAllBytes();
        }
        try {
            return shape.toJson(row);
        } catch (RowFault noJson) {
            throw unstorable(letter, "it has no JSON form");
        }
    }

    private static IcebergException unstorable(DeadLetters.Letter letter, String why) {
        return new IcebergException(
                letter.reason().code(),
                Failures.detail(letter.reason()) + " The row cannot go to deadLetterTable, because " + why
                        + "; deadLetterUri would take it.");
    }
}
