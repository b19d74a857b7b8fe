package io.cameliceberg.internal.operation.append;

import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.operation.BatchSegment;
import io.cameliceberg.internal.operation.OperationContext.OperationResources;
import io.cameliceberg.internal.operation.RowChunk;
import io.cameliceberg.internal.operation.RowOwner;
import io.cameliceberg.internal.operation.TableLayout;
import io.cameliceberg.internal.parquet.AsyncFileWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.DataFile;
import org.jspecify.annotations.Nullable;

/**
 * Rows of a batch that go into the same data files: those of many small exchanges, or of one that is large or has an
 * idempotency key. Rows gather in a block, and each full block goes to a file thread.
 */
final class FileSegment implements BatchSegment {
    private record OwnedRows(RowOwner owner, int rows) {}

    private final OperationResources resources;
    private final TableLayout layout;
    private final MemoryShare memory;

    /** Whose rows the block holds, in their order. Kept only until there are files, which no row can leave again. */
    private final List<OwnedRows> owners = new ArrayList<>();

    private @Nullable RowBlock block;
    private @Nullable AsyncFileWriter files;
    private long estimatedBytes;

    /** The estimate at which the block's heap was last counted. Zero while the block has no arrays. */
    private long countedAt;

    /** Whether it has taken over the open files of one exchange, whose last row groups are still in the heap. */
    private boolean holdsRowGroups;

    FileSegment(OperationResources resources, TableLayout layout) {
        this.resources = resources;
        this.layout = layout;
        this.memory = resources.memory().share(MemoryPart.BATCHES);
    }

    static AsyncFileWriter openFiles(OperationResources resources, TableLayout layout) {
        return new AsyncFileWriter(layout.files(), resources.memory(), resources.fileWriters());
    }

    @Override
    public boolean accepts(RowChunk chunk) {
        return chunk instanceof FileChunk rows && rows.layout.equals(layout);
    }

    @Override
    public void add(RowChunk rows, @Nullable RowOwner owner, long sequence) {
        FileChunk chunk = (FileChunk) rows;
        if (chunk.block == null) {
            files = chunk.files;
            chunk.files = null;
            holdsRowGroups = true;
            return;
        }
        if (owner != null && files == null) {
            owners.add(new OwnedRows(owner, chunk.block.rows()));
        }
        block = block == null ? chunk.block.emptyCopy() : block;
        block.append(chunk.block);
        estimatedBytes += chunk.estimatedBytes;
        if (estimatedBytes >= resources.memory().blockBytes()
                || block.rows() >= layout.files().maxPartitions() / 2) {
            write(block, false);
        } else if (estimatedBytes > countedAt + countedAt / 8) {
            // Counting visits every column, so it is done only each time that the block has grown by an eighth.
            countedAt = estimatedBytes;
            memory.hold(block.heapBytes());
        }
    }

    @Override
    public boolean isFull() {
        return files != null && files.partitionCount() > layout.files().maxPartitions() / 2;
    }

    @Override
    public void spill() {
        if (block != null && countedAt > 0) {
            write(block, true);
        } else if (files != null && holdsRowGroups) {
            files.freeMemory();
            holdsRowGroups = false;
        }
    }

    private void write(RowBlock rows, boolean freeMemory) {
        if (files == null) {
            dropCancelled(rows);
            files = openFiles(resources, layout).withoutPartitionLimit();
        }
        if (freeMemory) {
            files.spill(rows);
        } else if (rows.rows() > 0) {
            files.write(rows);
        }
        estimatedBytes = 0;
        countedAt = freeMemory ? 0 : 1;
        memory.hold(freeMemory ? 0 : rows.heapBytes());
    }

    private void dropCancelled(RowBlock rows) {
        if (owners.stream().anyMatch(owned -> owned.owner().isCancelled())) {
            boolean[] keep = new boolean[rows.rows()];
            int row = 0;
            for (OwnedRows owned : owners) {
                Arrays.fill(keep, row, row + owned.rows(), !owned.owner().isCancelled());
                row += owned.rows();
            }
            rows.filter(keep).moveTo(rows);
        }
        owners.clear();
    }

    /** Files without a block are those of a single exchange. */
    @Override
    public boolean canWithdrawOne() {
        return files == null || block == null;
    }

    @Override
    public CompletableFuture<?> seal() {
        if (block != null) {
            write(block, false);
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
