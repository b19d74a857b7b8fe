package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.SpooledRow;
import io.cameliceberg.internal.offsets.OffsetRules;
import io.cameliceberg.internal.operation.append.AppendOperation;
import io.cameliceberg.internal.row.NumberFormat;
import io.cameliceberg.internal.row.TimeFormats;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.internal.schema.DeclaredColumns;
import io.cameliceberg.internal.syntax.ColumnDeclaration;
import io.cameliceberg.internal.syntax.Sorting;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.SnapshotRef;
import org.jspecify.annotations.Nullable;

/** Keeps dead letters in a table of the same catalog, which it creates if it is missing. */
public final class DeadLetterTable {
    private static final String COLUMNS = "payload binary, code string, field string, message string, table string, "
            + "source string, rejected_at timestamptz";
    private static final long COMMIT_BYTES = 8 << 20;
    private static final int LETTER_BYTES = 1024;

    private final Destination destination;
    private final long largestPayload;

    public DeadLetterTable(ComponentRuntime sink, TablePattern name, WriteSettings of) {
        TableSettings tables = new TableSettings(
                true,
                false,
                DeclaredColumns.toStruct(ColumnDeclaration.parseAll(COLUMNS)),
                false,
                false,
                false,
                Integer.MAX_VALUE,
                Sorting.parse(""),
                of.tables().locationPrefix(),
                of.tables().formatVersion(),
                Map.of());
        ValueOptions values = new ValueOptions(
                ValueOptions.Unknown.REJECT, false, false, TimeFormats.ISO, NumberFormat.PLAIN, List.of(), false);
        CommitOptions commit = new CommitOptions(
                SnapshotRef.MAIN_BRANCH, of.commit().retries(), of.commit().manifestMerge(), Map.of());
        this.destination = new Destination(
                sink,
                new WriteSettings(
                        of.catalog(),
                        name,
                        1,
                        tables,
                        values,
                        ReadLimits.HIGHEST,
                        null,
                        of.files(),
                        commit,
                        of.maxInFlight(),
                        Duration.ZERO,
                        of.idempotencyWindow(),
                        of.upkeep(),
                        AppendOperation.INSTANCE,
                        false,
                        new OffsetRules(false, false)));
        this.largestPayload = Math.max(COMMIT_BYTES, sink.maxBufferBytes() / 4);
    }

    /** @param sources describes where a message came from, given its origin */
    public DeadLetters forExchange(Function<Object, @Nullable String> sources, Deadline deadline) {
        return new DeadLetters() {
            private List<Map<String, @Nullable Object>> rows = new ArrayList<>();
            private long bytes;

            @Override
            public void add(DeadLetter letter) throws IOException {
                byte[] payload = payload(letter);
                Map<String, @Nullable Object> row = new HashMap<>();
                row.put("payload", payload);
                row.put("code", letter.reason().code().name());
                row.put("field", letter.field());
                row.put("message", wellFormed(letter.reason().getMessage()));
                row.put("table", letter.table());
                row.put("source", wellFormed(sources.apply(letter.origin())));
                row.put("rejected_at", Instant.now());
                rows.add(row);
                bytes += payload.length + LETTER_BYTES;
                if (bytes >= COMMIT_BYTES) {
                    flush();
                }
            }

            @Override
            public void flush() {
                if (!rows.isEmpty()) {
                    commit(rows, deadline);
                    rows = new ArrayList<>();
                    bytes = 0;
                }
            }
        };
    }

    /** A letter must not be refused for what its own description quotes. */
    private static @Nullable String wellFormed(@Nullable String text) {
        return text == null ? null : new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8);
    }

    private byte[] payload(DeadLetter letter) throws IOException {
        Object row = letter.payload();
        if (row instanceof byte[] bytes) {
            return bytes;
        } else if (row instanceof String text) {
            return text.getBytes(StandardCharsets.UTF_8);
        } else if (row instanceof SpooledRow spooled) {
            if (spooled.size() > largestPayload) {
                throw unstorable(letter, "it is larger than a quarter of maxBufferBytes");
            }
            return spooled.readAllBytes();
        }
        try {
            return JsonText.ofValue(row);
        } catch (RowFault noJson) {
            throw unstorable(letter, "it has no JSON form");
        }
    }

    private IcebergException unstorable(DeadLetter letter, String why) {
        return new IcebergException(
                letter.reason().code(),
                Failures.detail(letter.reason()) + " The row cannot go to deadLetterTable, because " + why
                        + "; deadLetterUri would take it.");
    }

    private void commit(List<Map<String, @Nullable Object>> rows, Deadline deadline) {
        Message message = new Message(rows, List.of(), Map.of(), Message.Details.NONE, null, null);
        try {
            deadline.await(destination.write(new WriteRequest(
                    List.of(message).iterator(),
                    body -> body,
                    null,
                    new Outcomes(),
                    deadline,
                    Delivery.PLAIN,
                    WriteRequest.Purpose.WRITE,
                    false,
                    true)));
        } catch (IcebergException failure) {
            throw Failures.ofDeadLetters("deadLetterTable", failure);
        }
    }
}
