package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.batch.WriteHandle;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.operation.upsert.ChangeSpill;
import io.cameliceberg.internal.operation.upsert.Changes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.DataFile;
import org.jspecify.annotations.Nullable;

/** Changes by key in a batch. They stay buffers until their commit, which alone can tell which of them become rows. */
public final class ChangeGroup extends RowGroup {
    /** Numbers the changes to one table as they arrive, whichever batch they join. */
    public static final class Arrivals {
        private final AtomicLong count = new AtomicLong();
    }

    /**
     * Changes with none of another group between them.
     *
     * @param owner the one exchange that they are of, if it waits and the commit may have to leave it out
     */
    public record Run(
            long arrival, Changes changes, @Nullable WriteHandle owner) {
        public boolean isWithdrawn() {
            return owner != null && owner.withdrawn;
        }
    }

    private final Arrivals arrivals;
    private final MemoryPool budget;
    private final List<Run> runs = new ArrayList<>();
    private final List<ChangeSpill> spills = new ArrayList<>(0);
    private long lastArrival;
    private long lastRunWeight;
    private long heapBytes;

    public ChangeGroup(Shape shape, Arrivals arrivals, MemoryPool budget) {
        super(shape);
        this.arrivals = arrivals;
        this.budget = budget;
    }

    @Override
    void add(Piece piece) {
        Piece.Changed changed = (Piece.Changed) piece;
        long arrival = arrivals.count.incrementAndGet();
        Changes last = runs.isEmpty() ? null : runs.get(runs.size() - 1).changes();
        WriteHandle owner = members.isEmpty() || !changed.changes().mayBePartial()
                ? null
                : members.get(members.size() - 1).submission();
        long bytes;
        if (last != null
                && Objects.equals(owner, runs.get(runs.size() - 1).owner())
                && arrival == lastArrival + 1
                && lastRunWeight < budget.blockBytes()
                && last.canAppend(changed.changes())) {
            last.append(changed.changes());
            lastRunWeight += changed.weight();
            bytes = changed.weight();
        } else {
            runs.add(new Run(arrival, changed.changes(), owner));
            lastRunWeight = changed.weight();
            bytes = changed.changes().heapBytes();
        }
        lastArrival = arrival;
        heapBytes += bytes;
        budget.add(MemoryPart.BATCHES, bytes);
        if (changed.spill() != null) {
            spills.add(changed.spill());
        }
    }

    public List<Run> runs() {
        return runs;
    }

    /** Only the commit frees them. */
    @Override
    public void release() {}

    @Override
    public boolean isMixed() {
        return members.stream()
                .map(Member::submission)
                .distinct()
                .skip(1)
                .findAny()
                .isPresent();
    }

    @Override
    public CompletableFuture<?> close() {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public List<DataFile> finish() {
        return List.of();
    }

    @Override
    public void abort() {
        runs.clear();
        spills.forEach(ChangeSpill::close);
        spills.clear();
        budget.add(MemoryPart.BATCHES, -heapBytes);
        heapBytes = 0;
    }
}
