package io.cameliceberg.internal.commit;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.table.Backoff;
import java.util.List;
import java.util.Objects;

/** The rounds of one commit, to one table or to several in one request, from its first attempt to its outcome. */
final class CommitRun {
    private final List<SnapshotCommit> tables;
    private final CommitOptions options;
    private final boolean fencesAll;
    private final TableListener listener;

    /** @param fencesAll whether an append that is fenced takes along all others that have offsets */
    CommitRun(List<SnapshotCommit> tables, CommitOptions options, boolean fencesAll, TableListener listener) {
        this.listener = listener;
        this.tables = tables;
        this.options = options;
        this.fencesAll = fencesAll;
    }

    List<AppendResult> run() {
        for (int round = 1; ; round++) {
            try {
                attempt(round);
                return results();
            } catch (RuntimeException | Error thrown) {
                IcebergException failure = coded(thrown);
                if (round > options.retries() || !isWorthRetrying(failure, round)) {
                    return lookOnceMore(failure);
                }
                for (SnapshotCommit table : undecided()) {
                    table.willRetry(round, failure);
                }
                if (!Backoff.pause(round)) {
                    throw giveUp(failure);
                }
            }
        }
    }

    /** An internal error is reported at once, since the commit may yet turn out to have landed. */
    private IcebergException coded(Throwable failure) {
        return InternalErrors.report(listener, "commit to " + tables.get(0).name(), failure);
    }

    private void attempt(int round) {
        undecided().forEach(table -> table.load(round));
        leaveOutInvalid();
        undecided().forEach(SnapshotCommit::prepare);
        List<SnapshotCommit> sending = undecided();
        if (sending.size() == 1) {
            sending.get(0).send();
        } else if (!sending.isEmpty()) {
            SnapshotCommit.sendTogether(sending);
        }
    }

    private void leaveOutInvalid() {
        undecided().forEach(SnapshotCommit::leaveOutInvalid);
        if (fencesAll && undecided().stream().anyMatch(SnapshotCommit::hasFenced)) {
            undecided().forEach(SnapshotCommit::fenceAll);
        }
    }

    private boolean isWorthRetrying(IcebergException failure, int round) {
        // The first round trusts cached metadata, and some catalogs refuse a stale sequence number as malformed.
        boolean mayBeStale = round == 1 && failure.code() == ErrorCode.INVALID_OPTION;
        return !isHopeless() && (failure.retryable() || mayBeStale);
    }

    /** Looks even after a prompt refusal: a server can make the HTTP client resend at once, with a Retry-After date. */
    private List<AppendResult> lookOnceMore(IcebergException failure) {
        if (!isHopeless() && tables.stream().anyMatch(SnapshotCommit::hasSent)) {
            try {
                undecided().forEach(SnapshotCommit::loadLast);
                leaveOutInvalid();
                undecided().forEach(SnapshotCommit::settleIfEmpty);
            } catch (RuntimeException | Error thrown) {
                IcebergException last = coded(thrown);
                throw giveUp(isHopeless() ? last : failure);
            }
            if (undecided().isEmpty()) {
                return results();
            }
        }
        throw giveUp(failure);
    }

    private IcebergException giveUp(IcebergException last) {
        List<IcebergException> failures =
                undecided().stream().map(table -> table.giveUp(last)).toList();
        for (IcebergException failure : failures) {
            if (failure.code() == ErrorCode.COMMIT_UNKNOWN) {
                return failure;
            }
        }
        List<String> landed = tables.stream()
                .filter(SnapshotCommit::hasLanded)
                .map(SnapshotCommit::name)
                .toList();
        return landed.isEmpty()
                ? last
                : new IcebergException(
                        ErrorCode.COMMIT_UNKNOWN,
                        "The catalog applied a transaction only in part, to " + String.join(", ", landed)
                                + ". Look at each table before sending the rows again. " + last.getMessage(),
                        last.getCause());
    }

    private boolean isHopeless() {
        return tables.stream().anyMatch(SnapshotCommit::isHopeless);
    }

    private List<SnapshotCommit> undecided() {
        return tables.stream().filter(table -> table.result() == null).toList();
    }

    private List<AppendResult> results() {
        return tables.stream()
                .map(table -> Objects.requireNonNull(table.result()))
                .toList();
    }
}
