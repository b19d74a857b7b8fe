package io.cameliceberg.internal.batch;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.operation.MissingValues.LateRowHandler;
import io.cameliceberg.internal.operation.RowOwner;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What an exchange keeps of a {@link PendingWrite}: its outcome, and the means to take it back. */
public final class WriteHandle implements RowOwner {
    final TableWriter writer;
    final @Nullable LateRowHandler lateRows;

    /** Set while the exchange waits in it. A handle may be kept for a redelivery, and must not keep the batch then. */
    volatile @Nullable Batch batch;

    volatile boolean cancelled;
    volatile boolean failedBeforeCommit;

    private final CompletableFuture<TableResult> outcome = new CompletableFuture<>();

    // Written before settled, and read after it.
    private TableResult result = TableResult.DUPLICATE;
    private @Nullable IcebergException failure;
    private volatile boolean settled;

    /**
     * @param writer that of the table, or that of an endpoint with {@code atomicTables}
     * @param lateRows stands for the exchange in all its tables. Null unless it has partial rows, or tables that must
     *     fail together
     */
    public WriteHandle(TableWriter writer, @Nullable LateRowHandler lateRows) {
        this.writer = writer;
        this.lateRows = lateRows;
    }

    /** If the exchange waits, this completes on a blocking thread. If it does not, the caller completes it. */
    public CompletableFuture<TableResult> outcome() {
        return outcome;
    }

    /**
     * Takes the rows back and fails the write, unless its commit has started.
     *
     * @return whether the rows are known never to reach a commit
     */
    public boolean cancel(IcebergException reason) {
        return writer.cancel(this, reason);
    }

    /** Completes the outcome on this thread if it is known. The usual reply may be queued behind slow routes. */
    public void replyNow() {
        if (!settled) {
            return;
        }
        if (failure == null) {
            outcome.complete(result);
        } else {
            outcome.completeExceptionally(failure);
        }
    }

    /** Whether its batch goes on without its rows. */
    @Override
    public boolean isCancelled() {
        return cancelled;
    }

    void credit(@Nullable Long snapshotId, long rows) {
        result = new TableResult(snapshotId, result.rows() + rows, false);
    }

    /** Fixes the outcome, but tells nobody yet. */
    void settle(@Nullable IcebergException failedWith, boolean beforeCommit) {
        failure = failedWith;
        failedBeforeCommit = beforeCommit;
        settled = true;
        batch = null;
    }

    /**
     * What an exchange did to one table.
     *
     * @param snapshotId null if the exchange did not wait, or changed nothing
     * @param duplicate whether all its rows had landed before, as their idempotency keys or file marks show
     */
    public record TableResult(@Nullable Long snapshotId, long rows, boolean duplicate) {
        public static final TableResult DUPLICATE = new TableResult(null, 0, true);
    }
}
