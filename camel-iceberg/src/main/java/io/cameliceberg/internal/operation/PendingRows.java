package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.ingest.InputRow;
import io.cameliceberg.internal.row.RowWriter;
import io.cameliceberg.internal.schema.RequiredChange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one exchange has for one table so far. */
public interface PendingRows {
    /** As {@link RowWriter#write}. */
    @Nullable
    RequiredChange add(InputRow row, Shape shape, boolean mayAddFields);

    /** Ends the current piece and gives its writer back. */
    void setAside();

    /** Ends the current piece. */
    void finish();

    /** The finished pieces, which are valid until {@link #close}. */
    List<Piece> pieces();

    boolean isEmpty();

    long heapBytes();

    /** Moves every row out of memory. */
    void release();

    /** @param submitted whether a lane owns the files now; if not, they are deleted */
    void close(boolean submitted);
}
