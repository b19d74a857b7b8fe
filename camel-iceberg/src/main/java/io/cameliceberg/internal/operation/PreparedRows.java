package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.Edit;
import java.util.List;
import java.util.Map;

/** The rows of one exchange for one table, all read and checked. Whoever holds them must {@link #close} them. */
public record PreparedRows(Effect effect, List<RowChunk> chunks, EditFactory edits) {
    /** Whether there is nothing to commit. An overwrite with no rows still has a chunk. */
    public boolean isEmpty() {
        return chunks.isEmpty();
    }

    public long rows() {
        long rows = 0;
        for (RowChunk chunk : chunks) {
            rows += chunk.rows();
        }
        return rows;
    }

    public long heapBytes() {
        long bytes = 0;
        for (RowChunk chunk : chunks) {
            bytes += chunk.heapBytes();
        }
        return bytes;
    }

    /** See {@link RowChunk#detach}. */
    public void detach() {
        chunks.forEach(RowChunk::detach);
    }

    /** Frees whatever no segment has taken over. Call it after adding the chunks to a batch, or to discard them. */
    public void close() {
        chunks.forEach(RowChunk::close);
    }

    /** Says what the snapshot of a commit does. A commit of several batches uses the factory of its first rows. */
    @FunctionalInterface
    public interface EditFactory {
        /** @param segments those behind each append of the commit. The map compares its keys by identity */
        Edit edit(Map<Append, List<BatchSegment>> segments);
    }
}
