package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableResult;
import io.cameliceberg.internal.batch.TableWriter;
import io.cameliceberg.internal.batch.WriteHandle;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.event.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * What became of one exchange's rows in each of its tables. A redelivery brings it along, and so writes only what is
 * known not to have landed.
 */
public final class Outcomes {
    private record Entry(String table, TableWriter lane, WriteHandle submission, AtomicInteger lateLetters) {}

    private final Map<String, Entry> tables = new LinkedHashMap<>(2);

    /** Whether some rows have landed, or may have. */
    public boolean anyLanded() {
        return tables.values().stream()
                .anyMatch(entry -> !isKnownFailure(entry.submission().outcome()));
    }

    /** @param keyed whether the rows have idempotency keys, which make it safe to send an unknown outcome again */
    void forgetFailures(boolean keyed) {
        tables.values().removeIf(entry -> {
            CompletableFuture<TableResult> outcome = entry.submission().outcome();
            return keyed ? outcome.isCompletedExceptionally() : isKnownFailure(outcome);
        });
    }

    private static boolean isKnownFailure(CompletableFuture<TableResult> outcome) {
        IcebergException failure = failure(outcome);
        return failure != null && failure.code() != ErrorCode.COMMIT_UNKNOWN;
    }

    private static @Nullable IcebergException failure(CompletableFuture<TableResult> outcome) {
        return (IcebergException) Failures.of(outcome);
    }

    public boolean isEmpty() {
        return tables.isEmpty();
    }

    boolean has(String table) {
        return tables.containsKey(table);
    }

    void add(String table, TableWriter lane, WriteHandle submission) {
        tables.put(table, new Entry(table, lane, submission, new AtomicInteger()));
    }

    void countLateLetter(String table) {
        Objects.requireNonNull(tables.get(table)).lateLetters().incrementAndGet();
    }

    /** Completes when every table's outcome is known, or the deadline has passed. */
    @SuppressWarnings("FutureReturnValueIgnored")
    CompletableFuture<WriteResult> result(@Nullable String named, long rejected, Deadline deadline, Threads workers) {
        List<Entry> entries = List.copyOf(tables.values());
        CompletableFuture<?> settled = entries.size() == 1
                ? entries.get(0).submission().outcome()
                : CompletableFuture.allOf(entries.stream()
                        .map(entry -> entry.submission().outcome())
                        .toArray(CompletableFuture<?>[]::new));
        CompletableFuture<WriteResult> result = new CompletableFuture<>();
        Future<?> alarm = deadline.isSet() && !settled.isDone()
                ? workers.schedule(
                        Duration.ofNanos(deadline.nanosLeft()),
                        () -> workers.blocking().execute(timeOut(entries, named, rejected, deadline, result)))
                : null;
        settled.whenComplete((landed, failure) -> {
            if (alarm != null) {
                alarm.cancel(false);
            }
            complete(result, entries, named, rejected, Map.of());
        });
        return result;
    }

    private static Runnable timeOut(
            List<Entry> entries,
            @Nullable String named,
            long rejected,
            Deadline deadline,
            CompletableFuture<WriteResult> result) {
        Map<String, IcebergException> withdrawn = new LinkedHashMap<>();
        for (Entry entry : entries) {
            IcebergException reason = deadline.passed();
            if (entry.submission().cancel(reason)) {
                withdrawn.put(entry.table(), reason);
            }
        }
        return () -> {
            // An outcome may be known, and its reply still be queued behind the slow routes of other exchanges.
            entries.forEach(entry -> entry.submission().replyNow());
            complete(result, entries, named, rejected, withdrawn);
        };
    }

    private static void complete(
            CompletableFuture<WriteResult> result,
            List<Entry> entries,
            @Nullable String named,
            long rejected,
            Map<String, IcebergException> withdrawn) {
        Map<String, Long> snapshots = new LinkedHashMap<>(2);
        List<IcebergException> failures = new ArrayList<>(0);
        long rows = 0;
        long letters = rejected;
        for (Entry entry : entries) {
            String table = entry.table();
            CompletableFuture<TableResult> outcome = entry.submission().outcome();
            IcebergException failure = outcome.isDone()
                    ? failure(outcome)
                    : withdrawn.containsKey(table) ? withdrawn.get(table) : late(table);
            if (failure != null) {
                failures.add(failure);
                continue;
            }
            TableResult landing = outcome.join();
            if (landing.snapshotId() != null) {
                snapshots.put(table, landing.snapshotId());
            }
            rows += landing.rows() - entry.lateLetters().get();
            letters += entry.lateLetters().get();
        }
        if (failures.isEmpty()) {
            String table = entries.size() == 1 ? entries.get(0).table() : entries.isEmpty() ? named : null;
            boolean duplicate = !entries.isEmpty() && entries.stream().allMatch(Outcomes::isDuplicate);
            result.complete(new WriteResult(table, Collections.unmodifiableMap(snapshots), rows, letters, duplicate));
        } else {
            result.completeExceptionally(overall(List.copyOf(snapshots.keySet()), failures));
        }
    }

    private static boolean isDuplicate(Entry entry) {
        return entry.submission().outcome().join().duplicate();
    }

    private static IcebergException late(String table) {
        return new IcebergException(
                ErrorCode.COMMIT_UNKNOWN,
                "The commit to " + table + " had started when writeTimeout passed, and may still land. "
                        + "Set idempotencyKey to make sending the rows again safe.");
    }

    /** For a failure while reading, which must not say that nothing landed if an earlier attempt did. */
    IcebergException overall(IcebergException failure) {
        List<String> landed = new ArrayList<>();
        List<IcebergException> failures = new ArrayList<>(List.of(failure));
        tables.forEach((table, entry) -> {
            CompletableFuture<TableResult> outcome = entry.submission().outcome();
            IcebergException earlier = outcome.isDone() ? failure(outcome) : late(table);
            if (earlier != null) {
                failures.add(earlier);
            } else if (outcome.join().snapshotId() != null) {
                landed.add(table);
            }
        });
        return overall(landed, failures);
    }

    private static IcebergException overall(List<String> landed, List<IcebergException> failures) {
        IcebergException worst = failures.stream()
                .filter(failure -> failure.code() == ErrorCode.COMMIT_UNKNOWN)
                .findFirst()
                .orElse(failures.get(0));
        if (landed.isEmpty()) {
            return worst;
        }
        // That failure is not the cause: Camel matches the deepest one first, and could find it retryable.
        return new IcebergException(
                ErrorCode.COMMIT_PARTIAL,
                "The rows landed in " + String.join(", ", landed) + ", but not in every table. A redelivery writes "
                        + "only the rest. " + worst.getMessage(),
                worst.getCause());
    }
}
