package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.offsets.SourceProgress;
import io.cameliceberg.internal.operation.RowOwner;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An exchange that waits for its rows in one table, from when they enter a lane until their outcome is known. */
public final class WriteHandle implements RowOwner {
    /** Completed on a reply thread, never on a lane's. */
    public final CompletableFuture<TableResult> outcome = new CompletableFuture<>();

    /** Completes the outcome, once that is known. Does nothing before then, or a second time. */
    public volatile Runnable reply = () -> {};

    // The lane's lock guards these until the batch is being written.
    public @Nullable Batch batch;

    public boolean withdrawn;

    /** Whether its batch was failed before the commit. */
    public boolean dropped;

    public @Nullable SourceProgress progress;

    TableResult landing = TableResult.DUPLICATE;

    /** Its rows that went to the dead letters during the commit. They are still counted in {@link #landing}. */
    public int lateLetters;

    @Override
    public boolean isCancelled() {
        return withdrawn;
    }
}
