package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryPool;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import org.apache.iceberg.DataFile;

/** Files that are written while their rows still arrive. Workers encode the blocks in order; no call waits for them. */
public final class AsyncFileWriter {
    /** Compressing a page and closing a file take as long as many blocks, so the reader must run ahead to stay busy. */
    private static final int BLOCKS_AHEAD = 12;

    private final DataFileWriter writer;
    private final MemoryPool budget;
    private final Executor executor;
    private CompletableFuture<?> writing = CompletableFuture.completedFuture(null);
    /** The writes of the last blocks, oldest first. */
    private final Deque<CompletableFuture<?>> recent = new ArrayDeque<>(0);
    /** Blocks that have been written, whose arrays the next rows can have. */
    private final Queue<RowBlock> spares = new ConcurrentLinkedQueue<>();

    public AsyncFileWriter(FileLayout layout, MemoryPool budget, Executor executor) {
        this.writer = new DataFileWriter(layout, budget.share(MemoryPart.ENCODERS));
        this.budget = budget;
        this.executor = executor;
    }

    /** Takes the block's rows, and leaves it empty for more. */
    public void write(RowBlock block) {
        RowBlock known = spares.poll();
        // After a second block, more are likely.
        boolean roomy = !recent.isEmpty() && budget.hasPlenty();
        RowBlock rows = known != null ? known : roomy ? block.roomyCopy() : block.emptyCopy();
        block.moveTo(rows);
        long bytes = rows.heapBytes();
        budget.add(MemoryPart.ENCODERS, bytes);
        writing = writing.thenRunAsync(
                        () -> {
                            writer.write(rows);
                            if (spares.isEmpty() || budget.hasPlenty()) {
                                spares.add(rows);
                            }
                        },
                        executor)
                .whenComplete((written, failure) -> budget.add(MemoryPart.ENCODERS, -bytes));
        recent.add(writing);
        if (recent.size() > BLOCKS_AHEAD) {
            recent.remove();
        }
    }

    /** Completes when another block may be written. */
    public CompletableFuture<?> ready() {
        return budget.hasPlenty() && !recent.isEmpty() ? recent.element() : writing;
    }

    /** Takes the block's rows and its arrays, and frees what memory it can. */
    public void release(RowBlock block) {
        spares.clear();
        if (block.rows() > 0) {
            write(block);
        }
        block.moveTo(block.emptyCopy());
        writing = writing.thenRunAsync(
                () -> {
                    spares.clear();
                    writer.release();
                },
                executor);
    }

    /** Completes when all that was asked so far is done. */
    public CompletableFuture<?> idle() {
        return writing;
    }

    /** Only once it is {@link #idle}. */
    public List<DataFile> finish() {
        writing.join();
        spares.clear();
        return writer.finish();
    }

    /** Deletes the files, as soon as no block is being written. */
    public void abort() {
        writing = writing.whenCompleteAsync((written, failure) -> writer.abort(), executor);
    }
}
