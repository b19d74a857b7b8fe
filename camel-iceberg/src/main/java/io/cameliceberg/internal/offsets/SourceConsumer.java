package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.IcebergException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One consumer of a log, with all that has held its records. */
public final class SourceConsumer {
    private final Set<RecordHolder> holders = new CopyOnWriteArraySet<>();
    private final boolean hasOffsets;
    private volatile @Nullable Names names;
    private volatile @Nullable Consumer<IcebergException> stop;
    private volatile @Nullable PendingCompletions completions;
    private volatile boolean stopping;

    /**
     * What a consumer is called. Only its first exchange shows that.
     *
     * @param group null unless the user chose it, and so it is the same after a restart
     */
    public record Names(@Nullable String group, String routeId) {}

    public SourceConsumer() {
        this(true);
    }

    private SourceConsumer(boolean hasOffsets) {
        this.hasOffsets = hasOffsets;
    }

    /** One whose records are only counted, from 0 in each lease. */
    public static SourceConsumer numbered() {
        return new SourceConsumer(false);
    }

    /** Whether a record has the same offset when it is read again, so that a table can store it. */
    public boolean hasOffsets() {
        return hasOffsets;
    }

    public void setNames(Names names) {
        this.names = names;
    }

    public Names names() {
        return Objects.requireNonNull(names);
    }

    /** @param stop stops the route, for a fault that reading again cannot mend */
    public void setStop(Consumer<IcebergException> stop) {
        this.stop = stop;
    }

    public boolean canStop() {
        return stop != null;
    }

    public boolean isStopping() {
        return stopping;
    }

    /** Called once by a consumer that will run the returned completions before it hands out records. */
    public PendingCompletions deferCompletions() {
        PendingCompletions pending = new PendingCompletions();
        completions = pending;
        return pending;
    }

    /** Null unless the consumer has called {@link #deferCompletions}. */
    public @Nullable PendingCompletions completions() {
        return completions;
    }

    public void add(RecordHolder holder) {
        holders.add(holder);
    }

    /** In the order in which records first came by, which is that of the route. */
    public void flush() {
        holders.forEach(RecordHolder::flush);
    }

    public boolean isFull() {
        PendingCompletions pending = completions;
        if (pending != null && pending.isFull()) {
            flush();
            return true;
        }
        return holders.stream().anyMatch(RecordHolder::isFull);
    }

    public void review() {
        for (RecordHolder holder : holders) {
            holder.review();
        }
    }

    /** Stops the route, and returns the reason for the caller to throw. */
    public IcebergException stop(IcebergException reason) {
        Consumer<IcebergException> route = stop;
        if (route != null && !stopping) {
            stopping = true;
            route.accept(reason);
        }
        return reason;
    }
}
