package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.batch.WriteHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.DataFile;
import org.jspecify.annotations.Nullable;

/** Rows of a batch, for one table, that are kept together. The lane's lock guards it until the batch is written. */
public abstract sealed class RowGroup permits FileGroup, ChangeGroup {
    public record Member(WriteHandle submission, long rows) {}

    public final Shape shape;

    /** The exchanges that wait for it, in the order of their rows. */
    public final List<Member> members = new ArrayList<>();

    RowGroup(Shape shape) {
        this.shape = shape;
    }

    /** @param waiting null if the exchange does not wait */
    public final void add(@Nullable WriteHandle waiting, Piece piece) {
        if (waiting != null) {
            members.add(new Member(waiting, piece.rows()));
        }
        add(piece);
    }

    public final boolean isWithdrawn() {
        return !members.isEmpty() && members.stream().allMatch(member -> member.submission().withdrawn);
    }

    abstract void add(Piece piece);

    /** Frees what memory can be freed while the batch stays open. */
    public abstract void release();

    /** Whether the rows of several exchanges can no longer be told apart, so that none can be taken out again. */
    public abstract boolean isMixed();

    /** Sends off the last rows. When the result completes, {@link #finish} has nothing to wait for. */
    public abstract CompletableFuture<?> close();

    public abstract List<DataFile> finish();

    /** Deletes the files and frees the rows. */
    public abstract void abort();
}
