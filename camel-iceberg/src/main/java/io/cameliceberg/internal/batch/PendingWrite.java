package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.offsets.SourceProgress;
import io.cameliceberg.internal.operation.PreparedRows;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
}
