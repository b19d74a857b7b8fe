package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.batch.AckMode.Acknowledgement;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.maintenance.MaintenanceOptions;
import io.cameliceberg.internal.offsets.SourceProgress;
import io.cameliceberg.internal.operation.Effect;
import io.cameliceberg.internal.operation.PreparedRows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one exchange for one table, wholly read and checked, on their way into a batch. It holds memory and keeps
 * its source's offsets back, so it must be either submitted or discarded.
 *
 * @param table where the rows land. With {@code atomicTables}, the batch belongs to another writer: that of the handle
 * @param progress the offsets, positions and file parts that the rows cover
 */
public record PendingWrite(
        TableWriter table,
        BatchKey key,
        PreparedRows rows,
        SourceProgress progress,
        Origin origin,
        WriteHandle handle) {

    /**
     * What a batch needs to know of the exchange.
     *
     * @param inputBytes the size that the rows arrived with
     * @param routes the ids of the routes that flush the rows, and wait for them, when they stop
     * @param acknowledgements the batch retains each until it ends
     * @param endsBatch whether the batch closes after this write
     * @param beforeCommit starts work that must succeed before the batch commits, such as committing its dead letters.
     *     Each distinct one is called once the batch has closed, and must not block
     */
    public record Origin(
            long inputBytes,
            List<String> routes,
            List<? extends Acknowledgement> acknowledgements,
            boolean endsBatch,
            @Nullable Supplier<CompletableFuture<?>> beforeCommit) {}

    /** Adds the writes to their batches. Those of one writer go in at once, so that no batch closes between them. */
    public static void submit(List<PendingWrite> writes) {
        try {
            if (writes.size() == 1) {
                writes.get(0).handle.writer.submit(writes);
            } else {
                Map<TableWriter, List<PendingWrite>> byWriter = new LinkedHashMap<>();
                writes.forEach(write -> byWriter.computeIfAbsent(write.handle.writer, any -> new ArrayList<>())
                        .add(write));
                byWriter.forEach(TableWriter::submit);
            }
        } finally {
            writes.forEach(write -> write.rows.close());
        }
    }

    /** Frees the rows, and has the source read their records again. */
    public void discard() {
        progress.discard(null);
        rows.close();
    }

    /**
     * What writes must have in common to share a batch.
     *
     * @param tableUuid null with {@code atomicTables}, whose batches hold several tables
     * @param timeout {@code writeTimeout}. An exchange that times out after its rows have gone to a shared file fails the
     *     whole batch, which must not hit an exchange that was willing to wait longer
     * @param keyWindow how long the table remembers idempotency keys and file marks
     */
    public record BatchKey(
            @Nullable String tableUuid,
            CommitOptions commit,
            int maxInFlight,
            Duration timeout,
            Duration keyWindow,
            MaintenanceOptions maintenance,
            BatchPolicy policy,
            Effect effect) {

        /** Whether two different batches with these keys can be one snapshot. */
        boolean sharesCommitWith(BatchKey other) {
            return Objects.equals(tableUuid, other.tableUuid)
                    && commit.equals(other.commit)
                    && effect.equals(other.effect)
                    && !effect.exclusive();
        }
    }
}
