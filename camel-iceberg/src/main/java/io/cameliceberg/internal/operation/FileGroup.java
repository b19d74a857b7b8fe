package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.parquet.AsyncFileWriter;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.iceberg.DataFile;
import org.jspecify.annotations.Nullable;

/** Rows of a batch that go into the same files: those of many exchanges, or of one that is large or has a key. */
public final class FileGroup extends RowGroup {
    private final MemoryPool budget;
    private final Executor executor;
    private final MemoryShare memory;
    /** The rows that have not gone to the files. */
    private @Nullable RowBlock block;

    private @Nullable AsyncFileWriter files;
    private long weight;
    private long weighed;

    public FileGroup(Shape shape, MemoryPool budget, Executor executor) {
        super(shape);
        this.budget = budget;
        this.executor = executor;
        this.memory = budget.share(MemoryPart.BATCHES);
    }

    @Override
    void add(Piece piece) {
        if (piece instanceof Piece.Written written) {
            files = written.files();
        } else if (piece instanceof Piece.Buffered buffered) {
            block = block == null ? buffered.block().emptyCopy() : block;
            block.append(buffered.block());
            weight += buffered.weight();
            if (weight >= budget.blockBytes()) {
                handOver(block, false);
            } else if (weight > weighed + weighed / 8) {
                // Counting visits every column, so it is done only as often as the block grows.
                weighed = weight;
                memory.hold(block.heapBytes());
            }
        }
    }

    @Override
    public void release() {
        if (block != null && weighed > 0) {
            handOver(block, true);
        }
    }

    private void handOver(RowBlock rows, boolean andRelease) {
        if (files == null) {
            leaveOutWithdrawn(rows);
            files = new AsyncFileWriter(shape.layout(), budget, executor);
        }
        if (andRelease) {
            files.release(rows);
        } else if (rows.rows() > 0) {
            files.write(rows);
        }
        weight = 0;
        weighed = andRelease ? 0 : 1;
        memory.hold(andRelease ? 0 : rows.heapBytes());
    }

    private void leaveOutWithdrawn(RowBlock rows) {
        if (members.stream().anyMatch(member -> member.submission().withdrawn)) {
            boolean[] keep = new boolean[rows.rows()];
            int row = 0;
            for (Member member : members) {
                Arrays.fill(keep, row, row + (int) member.rows(), !member.submission().withdrawn);
                row += (int) member.rows();
            }
            rows.filter(keep).moveTo(rows);
        }
    }

    @Override
    public boolean isMixed() {
        return files != null && block != null;
    }

    @Override
    public CompletableFuture<?> close() {
        if (isWithdrawn()) {
            abort();
        } else if (block != null) {
            handOver(block, false);
            block = null;
            memory.hold(0);
        }
        return files == null ? CompletableFuture.completedFuture(null) : files.idle();
    }

    @Override
    public List<DataFile> finish() {
        return files == null ? List.of() : files.finish();
    }

    @Override
    public void abort() {
        block = null;
        memory.hold(0);
        if (files != null) {
            files.abort();
            files = null;
        }
    }
}
