package io.cameliceberg.internal.ingest;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.maintenance.Maintenance;
import io.cameliceberg.internal.row.NumberWidth;
import io.cameliceberg.internal.row.RetypeRules;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** What the exchanges of a component share about the retypes that they ask for. Each asks through its {@link Retyper}. */
public final class Retypes {
    final Maintenance maintenance;

    private final LoadingCache<TableHandle, OfTable> tables;

    public Retypes(Maintenance maintenance, Clock clock) {
        this.maintenance = maintenance;
        this.tables = Caffeine.newBuilder().weakKeys().executor(Runnable::run).build(any -> new OfTable(clock));
    }

    OfTable of(TableHandle table) {
        return tables.get(table);
    }

    /**
     * The retype of one table that is under way, those that were refused, and the numbers that are not committed yet.
     * Columns go by their full names, which outlast a retype. No method blocks.
     */
    static final class OfTable {
        private static final Duration RETRY_STEP = Duration.ofMinutes(1);

        private record Attempt(@Nullable String tableUuid, String column, Type type) {}

        /**
         * @param snapshotId the last one in which the reason is known to hold
         * @param notBefore when the table may be read again for it, as {@link Clock#nanoTime} counts
         */
        private record Refusal(String reason, long snapshotId, int times, long notBefore) {}

        private final Clock clock;

        /** Changed only under the lock. It may count numbers that have been committed, or have failed, since. */
        private final Map<String, NumberWidth> uncommitted = new ConcurrentHashMap<>();

        @GuardedBy("this")
        private final Map<Attempt, Refusal> refusals = new HashMap<>();

        @GuardedBy("this")
        private int exchanges;

        @GuardedBy("this")
        private Map<String, Type> running = Map.of();

        @GuardedBy("this")
        private CompletableFuture<Boolean> ended = CompletableFuture.completedFuture(true);

        private OfTable(Clock clock) {
            this.clock = clock;
        }

        /**
         * An exchange starts on the table. It must {@link #leave} once its rows are in a batch, or have failed.
         *
         * @param hasNoBatch whether the table's writer is idle
         */
        synchronized void enter(BooleanSupplier hasNoBatch) {
            if (exchanges++ == 0 && !uncommitted.isEmpty() && hasNoBatch.getAsBoolean()) {
                uncommitted.clear();
            }
        }

        synchronized void leave() {
            exchanges--;
        }

        /** Notes numbers that no later retype may change. Returns false if the column is being retyped already. */
        boolean note(String column, NumberWidth width) {
            NumberWidth known = uncommitted.getOrDefault(column, NumberWidth.NONE);
            if (known.union(width).equals(known)) {
                return true;
            }
            synchronized (this) {
                if (running.containsKey(column)) {
                    return false;
                }
                uncommitted.merge(column, width, NumberWidth::union);
                return true;
            }
        }

        /** Why the column is known not to take that type, as {@link RetypeRules#refusal} says it. */
        synchronized @Nullable String refusal(TableMetadata table, String column, Type type) {
            if (!uncommitted.getOrDefault(column, NumberWidth.NONE).fits(type)) {
                return RetypeRules.LOSES_VALUES;
            }
            Attempt attempt = new Attempt(table.uuid(), column, type);
            Refusal last = refusals.get(attempt);
            if (last == null || clock.nanoTime() - last.notBefore() < 0) {
                return last == null ? null : last.reason();
            } else if (!hasAllRowsOf(last.snapshotId(), table)) {
                return null;
            }
            refusals.put(attempt, new Refusal(last.reason(), head(table), last.times(), last.notBefore()));
            return last.reason();
        }

        /**
         * Remembers what reading the table has shown. It holds until rows are removed. Since upserts remove some with
         * every commit, each further refusal also holds for a minute longer than the last.
         */
        synchronized void refuse(TableMetadata table, String column, Type type, String reason) {
            Attempt attempt = new Attempt(table.uuid(), column, type);
            Refusal last = refusals.get(attempt);
            int times = last == null ? 0 : last.times();
            long notBefore = clock.nanoTime() + RETRY_STEP.multipliedBy(times).toNanos();
            refusals.put(attempt, new Refusal(reason, head(table), times + 1, notBefore));
        }

        private static boolean hasAllRowsOf(long snapshotId, TableMetadata table) {
            if (table.currentSnapshot() == null) {
                return false;
            }
            for (Snapshot snapshot : SnapshotUtil.ancestorsOf(head(table), table::snapshot)) {
                if (snapshot.snapshotId() == snapshotId) {
                    return true;
                } else if (!DataOperations.APPEND.equals(snapshot.operation())
                        && !DataOperations.REPLACE.equals(snapshot.operation())) {
                    return false;
                } else if (Objects.equals(snapshot.parentId(), snapshotId)) {
                    return true;
                }
            }
            return false;
        }

        private static long head(TableMetadata table) {
            return table.currentSnapshot() == null ? 0 : table.currentSnapshot().snapshotId();
        }

        /** Returns false if another retype is under way, or one of these is refused. Otherwise {@link #end} must follow. */
        synchronized boolean start(TableMetadata table, Map<String, Type> types) {
            if (!running.isEmpty()
                    || types.entrySet().stream()
                            .anyMatch(each -> refusal(table, each.getKey(), each.getValue()) != null)) {
                return false;
            }
            running = types;
            ended = new CompletableFuture<>();
            return true;
        }

        synchronized void end() {
            running = Map.of();
            ended.complete(true);
        }

        /** Completes once no retype is under way, whatever became of it. */
        synchronized CompletableFuture<Boolean> ended() {
            return ended;
        }
    }
}
