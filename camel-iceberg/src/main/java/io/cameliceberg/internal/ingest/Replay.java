package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.AckMode;
import io.cameliceberg.internal.batch.BatchPolicy;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.commit.CommitFiles;
import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.ReplayReceipt;
import io.cameliceberg.internal.operation.UnconvertedRows;
import io.cameliceberg.internal.operation.WriteOperation;
import io.cameliceberg.internal.table.TableVersion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes the dead letters of one table again, and removes those that land from the dead-letter table. These are two
 * commits, and a {@link ReplayReceipt} makes them count as one:
 *
 * <ol>
 *   <li>If the table holds a receipt whose letters are still there, as after a kill, they are removed first.
 *   <li>All letters but the repeats go through the endpoint's write as one exchange; see {@link ReplayedLetters}. The ids
 *       of those that are accepted are listed in a file.
 *   <li>The rows are committed with a new receipt, which names that file. If another replay has landed meanwhile, the
 *       commit is fenced, and this one starts again.
 *   <li>{@link LetterRemoval} deletes the listed letters. The list stays, so that {@link LandedLetters} knows a repeat that
 *       comes later.
 * </ol>
 *
 * One instance serves one call.
 */
public final class Replay implements EndpointId {
    private static final Logger LOG = LoggerFactory.getLogger(Replay.class);

    private final Ingestor ingestor;
    private final WriteSettings settings;
    private final TableHandle table;
    private final TableHandle letters;
    private final InputMessage request;
    private final String name;

    /**
     * What a replay did.
     *
     * @param snapshotId null if no letter was written
     * @param failed the letters that stay
     * @param repeats the letters that were passed over as copies of another
     * @param errors of the first letters that stay
     */
    public record Result(@Nullable Long snapshotId, long written, long failed, long repeats, List<String> errors) {}

    /** @param request has what the endpoint's expressions give, such as {@code keys}, and no body */
    public Replay(Ingestor ingestor, TableHandle table, TableHandle letters, InputMessage request) {
        this.ingestor = ingestor;
        this.settings = ingestor.settings;
        this.table = table;
        this.letters = letters;
        this.request = request;
        this.name = table.id().toString();
    }

    public Result run() {
        try {
            for (int attempt = 0; attempt <= settings.commit().retries(); attempt++) {
                Result result = attempt();
                if (result != null) {
                    LOG.info(
                            "Replayed {} into {}: {} letters were written, {} stay, and {} were repeats",
                            letters.id(),
                            name,
                            result.written,
                            result.failed,
                            result.repeats);
                    return result;
                }
            }
        } catch (IOException | UncheckedIOException failure) {
            throw explain(failure);
        }
        throw refusal(ErrorCode.COMMIT_CONFLICT, "other replays or retypes have come first each time. Send it again.");
    }

    /** Returns null if another replay has landed first, or if a retype means that the letters must be read again. */
    private @Nullable Result attempt() throws IOException {
        // The table comes first, so that the letters are at least as new as its receipt.
        TableVersion target = table.refresh();
        TableVersion version = loadLetters();
        if (target != null && !target.metadata().schema().identifierFieldIds().isEmpty()) {
            checkUpserts("it has keys");
        }
        ReplayReceipt.Stored last = receiptIn(target, version);
        LandedLetters earlier =
                new LandedLetters(settings.idempotencyWindow(), settings.files().spillDirectory());
        if (last != null && !last.isRolledBack()) {
            remove(last.receipt(), earlier, version);
            version = loadLetters();
        }
        Clock clock = ingestor.resources.clock();
        if (target != null && last != null) {
            try {
                earlier.load(target.metadata(), last.receipt(), version, clock.currentTimeMillis());
            } catch (RuntimeException | LinkageError failure) {
                throw explain(failure);
            }
        }
        ReplayReceipt receipt = ReplayReceipt.next(name, last, version.metadata());
        OffsetUpdate landing = receipt.landing(last, version.metadata(), settings.idempotencyWindow(), clock);
        String idsFile = LandedLetters.listOf(version.metadata(), receipt);
        Result result;
        try {
            result = write(version, earlier, landing, idsFile);
        } catch (IcebergException failure) {
            if (failure.code() == ErrorCode.COMMIT_UNKNOWN) {
                throw failure;
            }
            CommitFiles.delete(version.io(), List.of(idsFile));
            boolean wasRetyped = failure.getCause() instanceof UnconvertedRows;
            if (!wasRetyped && Objects.equals(receiptIn(table.refresh(), version), last)) {
                throw failure;
            }
            return null;
        }
        if (result.snapshotId != null) {
            removeLanded(receipt, earlier, version);
            return result;
        }
        CommitFiles.delete(version.io(), List.of(idsFile));
        if (result.repeats > 0) {
            remove(null, earlier, version);
        }
        return result;
    }

    private ReplayReceipt.@Nullable Stored receiptIn(@Nullable TableVersion target, TableVersion version) {
        return ReplayReceipt.read(name, target == null ? null : target.metadata(), version.metadata());
    }

    /** Refuses a table from which the letters could not be removed, before any has landed. */
    private TableVersion loadLetters() {
        TableVersion version = letters.refresh();
        if (version == null) {
            throw refusal(
                    ErrorCode.NO_SUCH_TABLE,
                    "that table does not exist. Check deadLetterTable; the first letter creates it.");
        } else if (!StoredLetters.isLetterTable(version.metadata().schema())) {
            throw refusal(ErrorCode.INVALID_OPTION, "it lacks the columns payload and table. Check deadLetterTable.");
        } else if (version.metadata().formatVersion() < 2) {
            throw refusal(ErrorCode.INVALID_OPTION, "format version 1 has no delete files. Upgrade it to version 2.");
        }
        letters.client().rulesFor(letters.id()).checkDeletes(version.metadata().formatVersion(), false);
        return version;
    }

    private Result write(TableVersion version, LandedLetters earlier, OffsetUpdate receipt, String idsFile)
            throws IOException {
        StoredLetters stored;
        BitSet repeats;
        try {
            stored = new StoredLetters(letters.id().toString(), version, name);
            repeats = findRepeats(stored);
            repeats.or(earlier.findRepeats(stored));
        } catch (RuntimeException | LinkageError failure) {
            throw explain(failure);
        }
        if (stored.files.isEmpty()) {
            return new Result(null, 0, 0, 0, List.of());
        }
        // A policy of its own gives the replay a batch of its own, which its receipt fences as a whole.
        BatchPolicy policy = new BatchPolicy(this, BatchPolicy.BatchLimits.NONE, new AckMode.OnReturn());
        Delivery delivery = new Delivery(policy, List.of(), List.of(), List.of(), false, false);
        ReplayedLetters.Target target =
                new ReplayedLetters.Target(name, request, receipt, version.io().newOutputFile(idsFile), this::explain);
        try (ReplayedLetters messages = new ReplayedLetters(stored, repeats, settings, target)) {
            CompletableFuture<Outcomes.Result> written =
                    ingestor.open(messages, delivery, new Outcomes(), messages).write();
            // The write ends by itself at its timeout, and its commit uses the letters until then.
            Outcomes.Result result = written.join();
            return new Result(
                    result.snapshotIds().get(name),
                    result.rows(),
                    messages.failedCount(),
                    repeats.cardinality(),
                    messages.errors());
        } catch (CompletionException failure) {
            throw Failures.coded(failure, ErrorCode.COMMIT_UNKNOWN, name);
        }
    }

    private BitSet findRepeats(StoredLetters stored) throws IOException {
        try (RepeatedIds ids = new RepeatedIds(stored.rows, settings.files().spillDirectory());
                CloseableIterable<StoredLetters.Letter> all = stored.read()) {
            for (StoredLetters.Letter letter : all) {
                if (WriteOperation.LOG.equals(letter.operation())) {
                    checkWritesLog();
                } else if (letter.operation() != null
                        && !letter.operation().equals(WriteOperation.APPEND)
                        && !letter.operation().equals(DeadLetterTable.UNCONVERTED)) {
                    checkUpserts("some letters are from operation=" + letter.operation());
                }
                letter.addTo(ids);
            }
            return ids.find();
        }
    }

    private void checkWritesLog() {
        if (!settings.operation().purpose().equals(WriteOperation.LOG)) {
            throw refusal(
                    ErrorCode.INVALID_OPTION,
                    "some letters are change events for a log. Set cdcFormat, and no orderField.");
        }
    }

    private void checkUpserts(String why) {
        String purpose = settings.operation().purpose();
        if (purpose.equals(WriteOperation.APPEND) || purpose.equals(WriteOperation.LOG)) {
            throw refusal(
                    ErrorCode.INVALID_OPTION,
                    why + ", so an old letter could undo a newer change. Set orderField, and keys unless the table"
                            + " has identifier fields. If the source has no key, set keys=none.");
        }
    }

    private void removeLanded(ReplayReceipt receipt, LandedLetters earlier, TableVersion version) {
        try {
            remove(receipt, earlier, version);
        } catch (IcebergException failure) {
            throw new IcebergException(
                    ErrorCode.COMMIT_PARTIAL,
                    "The letters have landed in " + name + ", but are still in " + letters.id() + ". The next replay"
                            + " removes them, and does not write them again. " + failure.getMessage(),
                    failure.getCause());
        }
    }

    private void remove(@Nullable ReplayReceipt receipt, LandedLetters earlier, TableVersion version) {
        new LetterRemoval(letters, name, receipt, earlier, settings.files().spillDirectory())
                .run(version, settings.commit().retries());
    }

    private IcebergException explain(Throwable failure) {
        return letters.client().explain(CatalogAction.READ, letters.id(), failure);
    }

    private IcebergException refusal(ErrorCode code, String reason) {
        return new IcebergException(code, "Cannot replay " + letters.id() + " into " + name + ": " + reason);
    }
}
