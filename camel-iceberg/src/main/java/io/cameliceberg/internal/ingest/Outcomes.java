package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.WriteHandle;
import io.cameliceberg.internal.batch.WriteHandle.TableResult;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.event.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * What became of one exchange's rows in each of its tables. A redelivery brings the outcomes of the last attempt along,
 * and so writes only to the tables where its rows are known not to have landed.
 */
public final class Outcomes {
    /**
     * What a successful exchange did.
     *
     * @param table its one table; null if it had several, or if rows would have named one and there were none
     * @param snapshotIds of the tables that it added rows to
     * @param duplicate whether it added nothing, because its idempotency key or its file had landed before
     */
    public record Result(
            @Nullable String table, Map<String, Long> snapshotIds, long rows, long rejected, boolean duplicate) {}

    private static final class Entry {
        final String table;
        final WriteHandle handle;

        /** The rows that the commit sent to the dead letters. The table's result still counts them as written. */
        volatile int lateLetters;

        Entry(String table, WriteHandle handle) {
            this.table = table;
            this.handle = handle;
        }

        /** Null if it has not failed, or not yet. */
        @Nullable
        IcebergException failure() {
            return handle.outcome().isCompletedExceptionally()
                    ? (IcebergException) Failures.of(handle.outcome())
                    : null;
        }

        boolean isKnownFailure() {
            IcebergException failure = failure();
            return failure != null && failure.code() != ErrorCode.COMMIT_UNKNOWN;
        }

        /** As {@link #failure}, for an exchange that cannot wait any longer. */
        @Nullable
        IcebergException failureOrUnknown() {
            return handle.outcome().isDone()
                    ? failure()
                    : new IcebergException(
                            ErrorCode.COMMIT_UNKNOWN,
                            "The commit to " + table + " had started when writeTimeout passed, and may still land. "
                                    + "Set idempotencyKey to make sending the rows again safe.");
        }
    }

    private final Map<String, Entry> tables = new LinkedHashMap<>(2);

    private volatile @Nullable String letterOrigin;

    /** Names the exchange in the ids of its dead letters, so that those of a redelivery count as repeats. */
    String letterOrigin() {
        String origin = Objects.requireNonNullElseGet(
                letterOrigin, () -> UUID.randomUUID().toString());
        letterOrigin = origin;
        return origin;
    }

    /** Whether some rows, or some letters in a dead-letter table, have landed or may have. */
    public boolean anyLanded() {
        return letterOrigin != null || !tables.values().stream().allMatch(Entry::isKnownFailure);
    }

    /**
     * Prepares a redelivery.
     *
     * @param hasKeys whether the rows have idempotency keys, which make it safe to write again after an unknown outcome
     */
    public void forgetFailures(boolean hasKeys) {
        tables.values().removeIf(entry -> hasKeys ? entry.failure() != null : entry.isKnownFailure());
    }

    public boolean isEmpty() {
        return tables.isEmpty();
    }

    boolean has(String table) {
        return tables.containsKey(table);
    }

    void add(String table, WriteHandle handle) {
        tables.put(table, new Entry(table, handle));
    }

    /** Called by the table's commit, of which there is one at a time. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    void countLateLetters(String table, int letters) {
        Objects.requireNonNull(tables.get(table)).lateLetters += letters;
    }

    /**
     * Completes when the outcome in every table is known, or the deadline has passed.
     *
     * @param named the table to report if there were no rows
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    CompletableFuture<Result> result(@Nullable String named, long rejected, Deadline deadline, Threads threads) {
        Reply reply = new Reply(List.copyOf(tables.values()), named, rejected, new CompletableFuture<>());
        CompletableFuture<?> known = reply.entries.size() == 1
                ? reply.entries.get(0).handle.outcome()
                : CompletableFuture.allOf(reply.entries.stream()
                        .map(entry -> entry.handle.outcome())
                        .toArray(CompletableFuture<?>[]::new));
        Future<?> timer = deadline.isSet() && !known.isDone()
                ? threads.schedule(Duration.ofNanos(deadline.nanosLeft()), () -> reply.timeOut(deadline, threads))
                : null;
        known.whenComplete((landed, failure) -> {
            if (timer != null) {
                timer.cancel(false);
            }
            reply.complete(Map.of());
        });
        return reply.result;
    }

    private record Reply(List<Entry> entries, @Nullable String named, long rejected, CompletableFuture<Result> result) {
        /** Takes back the rows whose commit has not started. */
        void timeOut(Deadline deadline, Threads threads) {
            Map<Entry, IcebergException> cancelled = new HashMap<>();
            for (Entry entry : entries) {
                IcebergException reason = deadline.passed();
                if (entry.handle.cancel(reason)) {
                    cancelled.put(entry, reason);
                }
            }
            threads.blocking().execute(() -> {
                entries.forEach(entry -> entry.handle.replyNow());
                complete(cancelled);
            });
        }

        void complete(Map<Entry, IcebergException> cancelled) {
            Map<String, Long> snapshots = new LinkedHashMap<>(2);
            List<IcebergException> failures = new ArrayList<>(0);
            long rows = 0;
            long letters = rejected;
            boolean duplicate = !entries.isEmpty();
            for (Entry entry : entries) {
                IcebergException failure =
                        cancelled.containsKey(entry) && !entry.handle.outcome().isDone()
                                ? cancelled.get(entry)
                                : entry.failureOrUnknown();
                if (failure != null) {
                    failures.add(failure);
                    continue;
                }
                TableResult landed = entry.handle.outcome().join();
                if (landed.snapshotId() != null) {
                    snapshots.put(entry.table, landed.snapshotId());
                }
                rows += landed.rows() - entry.lateLetters;
                letters += entry.lateLetters;
                duplicate &= landed.duplicate();
            }
            if (failures.isEmpty()) {
                String table = entries.size() == 1 ? entries.get(0).table : entries.isEmpty() ? named : null;
                result.complete(new Result(table, Collections.unmodifiableMap(snapshots), rows, letters, duplicate));
            } else {
                result.completeExceptionally(overall(snapshots.keySet(), failures));
            }
        }
    }

    /** For a failure while reading, which must not say that nothing landed if an earlier attempt did. */
    IcebergException overall(IcebergException failure) {
        List<String> landed = new ArrayList<>();
        List<IcebergException> failures = new ArrayList<>(List.of(failure));
        for (Entry entry : tables.values()) {
            IcebergException earlier = entry.failureOrUnknown();
            if (earlier != null) {
                failures.add(earlier);
            } else if (entry.handle.outcome().join().snapshotId() != null) {
                landed.add(entry.table);
            }
        }
        return overall(landed, failures);
    }

    private static IcebergException overall(Collection<String> landed, List<IcebergException> failures) {
        IcebergException worst = failures.stream()
                .filter(failure -> failure.code() == ErrorCode.COMMIT_UNKNOWN)
                .findFirst()
                .orElse(failures.get(0));
        if (landed.isEmpty()) {
            return worst;
        }
        // The failure itself is not the cause: Camel's error handlers match the deepest one first, and might retry it.
        return new IcebergException(
                ErrorCode.COMMIT_PARTIAL,
                "The rows landed in " + String.join(", ", landed) + ", but not in every table. A redelivery writes "
                        + "only the rest. " + worst.getMessage(),
                worst.getCause());
    }
}
