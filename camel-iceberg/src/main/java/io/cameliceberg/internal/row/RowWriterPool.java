package io.cameliceberg.internal.row;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryPool;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps row writers between exchanges, so that a message of one row does not compile its table's schema again. A writer
 * serves one thread at a time, so it is taken out while in use, and a key may have several. When they outgrow their
 * part of the memory pool, the writers of the least recently used key go first.
 *
 * <p>Only the writers of one version are kept for a key, so a table whose schema keeps changing does not fill the pool.
 *
 * @param <K> stands for a table and the options that a writer was compiled with. It is hashed twice for each exchange
 */
public final class RowWriterPool<K> {
    /** About what the field writers of one column take, with the schema and file layout that its key keeps alive. */
    private static final int COLUMN_BYTES = 1024;

    private static final int MAX_KEYS = 4096;

    private record Idle(RowWriter writer, long version, long bytes) {}

    private final MemoryPool memory;

    @GuardedBy("this")
    private final Map<K, Deque<Idle>> idle = new LinkedHashMap<>(16, 0.75f, true);

    public RowWriterPool(MemoryPool memory) {
        this.memory = memory;
    }

    /** An idle writer with an empty block, or else a new one. */
    public RowWriter take(K key, long version, Supplier<RowWriter> compile) {
        RowWriter writer = poll(key, version);
        return writer != null ? writer : compile.get();
    }

    private synchronized @Nullable RowWriter poll(K key, long version) {
        Deque<Idle> writers = idle.get(key);
        while (writers != null && !writers.isEmpty()) {
            Idle taken = writers.pop();
            memory.add(MemoryPart.SCHEMAS, -taken.bytes());
            if (taken.version() == version) {
                return taken.writer();
            }
        }
        return null;
    }

    /** Takes a writer back, and drops its rows. Its arrays stay unless they are large, to spare growing them again. */
    public void give(K key, long version, RowWriter writer) {
        RowBlock block = writer.block();
        long arrayBytes = block.heapBytes();
        if (arrayBytes > memory.limit(MemoryPart.SCHEMAS) / 8) {
            block.freeArrays();
            arrayBytes = block.heapBytes();
        }
        block.clear();
        Idle given = new Idle(writer, version, arrayBytes + (long) COLUMN_BYTES * block.columnCount());
        synchronized (this) {
            // Before the writer is added, so that the latest is kept however small the pool is.
            Iterator<Deque<Idle>> oldest = idle.values().iterator();
            while (oldest.hasNext() && (memory.isOverLimit(MemoryPart.SCHEMAS) || idle.size() > MAX_KEYS)) {
                free(oldest.next());
                oldest.remove();
            }
            idle.computeIfAbsent(key, any -> new ArrayDeque<>(2)).push(given);
            memory.add(MemoryPart.SCHEMAS, given.bytes());
        }
    }

    public synchronized void clear() {
        idle.values().forEach(this::free);
        idle.clear();
    }

    private void free(Deque<Idle> writers) {
        writers.forEach(writer -> memory.add(MemoryPart.SCHEMAS, -writer.bytes()));
    }
}
