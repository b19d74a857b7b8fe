package io.cameliceberg.internal.commit;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.catalog.RequestOutcome;
import io.cameliceberg.internal.event.Commit;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.table.Backoff;
import io.cameliceberg.internal.table.ExpiredSnapshots;
import io.cameliceberg.internal.table.LoadedTable;
import io.cameliceberg.internal.table.TableClient;
import io.cameliceberg.internal.table.TableVersion;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableCommit;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link CommitRun} does to one table. All attempts carry one snapshot id, and each first looks for that
 * id in the very metadata that it commits against. A catalog takes an attempt only while the branch is where that
 * attempt saw it, so at most one lands.
 */
final class SnapshotCommit {
    private static final int LOSSES_BEFORE_ASKING = 2;

    private final TableClient access;
    private final TableListener listener;
    private final CommitOptions options;
    private final PendingSnapshot appends;
    private final CommitTurn turn;
    private final long snapshotId = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    private final List<CommitAttempts> attempts = new ArrayList<>();
    private final long started = System.nanoTime();
    private boolean tableIsGone;
    private boolean historyIsGone;
    private boolean misfits;

    /** The table as this round has loaded it. */
    private @Nullable LoadedTable base;

    private boolean baseIsFresh;
    private Duration preparing = Duration.ZERO;
    private @Nullable AppendResult result;

    SnapshotCommit(TableClient access, TableListener listener, CommitOptions options, List<Append> appends, Edit edit) {
        this.access = access;
        this.listener = listener;
        this.options = options;
        this.turn = new CommitTurn(access);
        this.appends = new PendingSnapshot(options, appends, edit);
    }

    /** Null until the outcome is known to be good. */
    @Nullable
    AppendResult result() {
        return result;
    }

    boolean hasLanded() {
        return result != null && result.snapshotId() != null;
    }

    boolean hasSent() {
        return !attempts.isEmpty();
    }

    /** Whether no further round can help. */
    boolean isHopeless() {
        return tableIsGone || historyIsGone || misfits;
    }

    void willRetry(int round, IcebergException failure) {
        listener.commitRetried(name(), round, failure);
    }

    void load(int round) {
        adopt(takeTurn(sameTable(round == 1 ? access.borrow() : access.borrowFresh()), round), round > 1);
    }

    void loadLast() {
        adopt(access.borrowFresh(), true);
    }

    private void adopt(@Nullable LoadedTable loaded, boolean fresh) {
        LoadedTable table = sameTable(loaded);
        base = table;
        baseIsFresh = fresh;
        if (isIn(table)) {
            access.giveBack(table);
            landed(table.version());
        }
    }

    private LoadedTable base() {
        return Objects.requireNonNull(base);
    }

    private @Nullable LoadedTable takeTurn(LoadedTable table, int round) {
        if (table.metadata().snapshot(snapshotId) != null) {
            return table;
        }
        List<CommitAttempts> lost = attempts.stream()
                .filter(attempt -> attempt.branchHasMovedIn(table.metadata()))
                .toList();
        if (lost.size() < LOSSES_BEFORE_ASKING) {
            return turn.await(table);
        }
        // A commit that is already under way can still beat this round, so the turn must last through the next.
        Duration twoRounds =
                lost.get(lost.size() - 1).took().plus(preparing).multipliedBy(4).plusSeconds(1);
        return turn.ask(table, twoRounds.plus(Backoff.longest(round)));
    }

    private LoadedTable sameTable(@Nullable LoadedTable table) {
        if (table != null && appends.areFor(table.metadata())) {
            return table;
        }
        tableIsGone = true;
        attempts.forEach(CommitAttempts::tableIsGone);
        if (table == null) {
            throw failure(
                    ErrorCode.NO_SUCH_TABLE,
                    "the table is gone. Create it, or set autoCreate=true, and send the rows again.");
        }
        access.giveBack(table);
        throw failure(
                ErrorCode.COMMIT_CONFLICT,
                "the table was dropped and created again after these rows were written for it. Send them again.");
    }

    private boolean isIn(LoadedTable table) {
        if (table.metadata().snapshot(snapshotId) != null) {
            return true;
        }
        if (isInDoubt() && new ExpiredSnapshots(table.metadata()).contains(snapshotId)) {
            return true;
        }
        try {
            boolean absenceCounts = true;
            for (CommitAttempts attempt : attempts) {
                absenceCounts &= attempt.absentFrom(
                        table.metadata(),
                        lacking -> CommitFiles.isNumberTaken(
                                table.version(), options.branch(), lacking, appends.locations()));
            }
            if (absenceCounts) {
                return false;
            }
            if (CommitFiles.anyIsLive(table.version(), options.branch(), appends.locations())) {
                return true;
            }
        } catch (RuntimeException | LinkageError e) {
            throw access.client().explain(CatalogAction.USE_MANIFESTS, access.id(), e);
        }
        historyIsGone = true;
        throw failure(ErrorCode.HISTORY_CHANGED, "the snapshots that would show the commit have expired.");
    }

    /**
     * An attempt in doubt fixes the files: it may yet land, and no key or offset can have landed on its unmoved branch.
     */
    void leaveOutInvalid() {
        if (!isInDoubt()) {
            appends.leaveOutInvalid(name(), base().metadata());
        }
    }

    boolean hasFenced() {
        return appends.hasFenced();
    }

    void fenceAll() {
        if (!isInDoubt()) {
            appends.fenceAll();
        }
    }

    /** Fits the edit to the table, and settles the commit if nothing is left of it. */
    void prepare() {
        if (!isInDoubt() && !appends.areAllLeftOut()) {
            // No request would show that cached metadata is stale.
            if (!fitsForSure()) {
                access.giveBack(base());
                loadLast();
                leaveOutInvalid();
                fit();
            }
        }
        if (appends.areAllLeftOut()) {
            settleIfEmpty();
        }
    }

    /** Fits the edit. False if it has found no work, or a bad row, in metadata that may be stale. */
    private boolean fitsForSure() {
        try {
            fit();
            return baseIsFresh || !appends.isMoot();
        } catch (IcebergException failure) {
            if (baseIsFresh || !failure.isRowError()) {
                throw failure;
            }
            return false;
        }
    }

    private void fit() {
        long start = System.nanoTime();
        String misfit;
        try {
            misfit = appends.prepare(base().version());
        } catch (RuntimeException | LinkageError e) {
            throw access.client().explain(CatalogAction.USE_MANIFESTS, access.id(), e);
        }
        preparing = since(start);
        if (misfit != null) {
            misfits = true;
            throw failure(ErrorCode.COMMIT_CONFLICT, misfit + " Send the rows again.");
        }
    }

    /** Ends the round for this table. */
    void settleIfEmpty() {
        access.giveBack(base());
        if (appends.areAllLeftOut()) {
            deleteUnused(attempts, false);
            result = appends.result(null);
        }
    }

    void send() {
        Staged staged = stage();
        attempts.add(staged.attempt());
        TableVersion after;
        long sent = System.nanoTime();
        try {
            after = access.commit(base(), staged.change());
        } catch (RuntimeException | LinkageError e) {
            throw failed(staged.attempt(), e, sent);
        }
        landed(after);
    }

    /** One request for the tables of one catalog. Its fate is still learnt from each table by itself. */
    static void sendTogether(List<SnapshotCommit> tables) {
        Map<SnapshotCommit, Staged> all = new LinkedHashMap<>();
        List<TableCommit> commits = new ArrayList<>();
        try {
            for (SnapshotCommit table : tables) {
                Staged staged = table.stage();
                all.put(table, staged);
                commits.add(TableCommit.create(table.access.id(), table.base().metadata(), staged.change()));
            }
        } catch (RuntimeException notSent) {
            all.forEach((table, staged) -> CommitFiles.delete(
                    table.base().version().io(), staged.attempt().manifests()));
            throw notSent;
        }
        all.forEach((table, staged) -> table.attempts.add(staged.attempt()));
        long sent = System.nanoTime();
        try {
            tables.get(0).access.client().commitTransaction(commits);
        } catch (RuntimeException | LinkageError e) {
            List<IcebergException> failures = new ArrayList<>();
            all.forEach((table, staged) -> failures.add(table.failed(staged.attempt(), e, sent)));
            throw failures.get(0);
        }
        all.forEach((table, staged) -> table.landed(table.access.afterTransaction(table.base(), staged.change())));
    }

    private record Staged(TableMetadata change, CommitAttempts attempt) {}

    private Staged stage() {
        LoadedTable table = base();
        SnapshotRef ref = table.metadata().ref(options.branch());
        if (ref != null && ref.isTag()) {
            throw failure(
                    ErrorCode.INVALID_OPTION, options.branch() + " is a tag. Set branch to the name of a branch.");
        }
        StagingOperations staging = new StagingOperations(table, snapshotId);
        try {
            TableMetadata change = CommitTurn.end(appends.stage(staging, name()));
            return new Staged(
                    change,
                    new CommitAttempts(
                            table.metadata(), options.branch(), change.snapshot(snapshotId), staging.files()));
        } catch (RuntimeException | LinkageError e) {
            CommitFiles.delete(table.version().io(), staging.files());
            throw access.client().explain(CatalogAction.USE_MANIFESTS, access.id(), e);
        }
    }

    private IcebergException failed(CommitAttempts attempt, Throwable failure, long sent) {
        attempt.failed(RequestOutcome.of(failure), since(sent), access.client().isInProcess());
        if (failure instanceof CommitFailedException) {
            access.giveBack(base());
        }
        return access.client().explain(CatalogAction.COMMIT, access.id(), failure);
    }

    /** Only the table can say which attempt landed: the library reports success if it finds the id after a 5xx. */
    private void landed(@Nullable TableVersion table) {
        Snapshot snapshot = table == null ? null : table.metadata().snapshot(snapshotId);
        Predicate<CommitAttempts> isLost = attempt -> !attempt.isInDoubt();
        if (snapshot != null && attempts.stream().anyMatch(attempt -> attempt.wrote(snapshot))) {
            isLost = attempt -> !attempt.wrote(snapshot);
        }
        deleteUnused(attempts.stream().filter(isLost).toList(), false);
        List<DataFile> files = appends.newRows();
        long rows = files.stream().mapToLong(DataFile::recordCount).sum();
        long bytes = files.stream().mapToLong(DataFile::fileSizeInBytes).sum();
        listener.committed(name(), new Commit(snapshotId, rows, files.size(), bytes, since(started)));
        result = appends.result(snapshotId);
    }

    IcebergException giveUp(IcebergException last) {
        deleteUnused(attempts.stream().filter(attempt -> !attempt.isInDoubt()).toList(), !isInDoubt());
        boolean unknown = tableIsGone ? attempts.stream().anyMatch(CommitAttempts::isUnanswered) : isInDoubt();
        IcebergException failure = unknown ? unknown(last) : last;
        // The caller refuses a bad row, and commits the others.
        if (!failure.isRowError()) {
            listener.commitFailed(name(), failure);
        }
        return failure;
    }

    /** The last failure is not the cause: Camel matches the deepest one first, and would find it retryable. */
    private IcebergException unknown(IcebergException last) {
        String why = historyIsGone
                ? "the snapshots that would show it have expired"
                : "a request got no clear answer, and the last failure was " + last.code();
        return new IcebergException(
                ErrorCode.COMMIT_UNKNOWN,
                "Cannot tell whether the commit to " + name() + " landed: " + why
                        + ". Its files are kept. Look for snapshot " + snapshotId
                        + " or its rows before sending them again; with idempotencyKey that is always safe.",
                last.getCause());
    }

    /** Nothing is deleted before the outcome, when the most is known. */
    private void deleteUnused(List<CommitAttempts> lost, boolean nothingLanded) {
        Set<String> unused = appends.unusedFiles(nothingLanded);
        lost.forEach(attempt -> unused.addAll(attempt.manifests()));
        FileIO io = access.lastIo();
        if (io != null && !unused.isEmpty()) {
            CommitFiles.delete(io, unused);
        }
    }

    private boolean isInDoubt() {
        return attempts.stream().anyMatch(CommitAttempts::isInDoubt);
    }

    private IcebergException failure(ErrorCode code, String reason) {
        return new IcebergException(code, CatalogAction.COMMIT.cannot(access.id()) + reason);
    }

    String name() {
        return access.id().toString();
    }

    private static Duration since(long nanos) {
        return Duration.ofNanos(System.nanoTime() - nanos);
    }
}
