package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.ingest.Destination;
import io.cameliceberg.internal.operation.Shape;
import io.cameliceberg.internal.row.RowWriter;
import io.cameliceberg.internal.row.TextRules;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Compiled writers between exchanges, so that a one-row message compiles nothing. The least used go first. */
public final class WriterPool {
    /** The slots of a column. */
    private static final int COLUMN_BYTES = 512;

    /** A block keeps its arrays up to this part of the pool, so that the next exchange need not grow them again. */
    private static final int BLOCKS = 8;

    private static final int MOST_KEYS = 4096;

    /** Both parts compare by identity. */
    private record Key(Shape shape, Destination destination) {}

    private record Idle(RowWriter writer, long bytes) {}

    private final Map<Key, Deque<Idle>> idle = new LinkedHashMap<>(16, 0.75f, true);
    private final long mostBytes;
    private long bytes;

    public WriterPool(long mostBytes) {
        this.mostBytes = mostBytes;
    }

    public RowWriter take(Shape shape, Destination destination) {
        RowWriter writer = poll(new Key(shape, destination));
        return writer != null
                ? writer
                : new RowWriter(
                        shape.schema(),
                        destination.settings().values(),
                        new TextRules(destination.settings().tables().declared(), shape.managed));
    }

    private synchronized @Nullable RowWriter poll(Key key) {
        Deque<Idle> writers = idle.get(key);
        Idle taken = writers == null ? null : writers.poll();
        if (taken == null) {
            return null;
        }
        bytes -= taken.bytes();
        return taken.writer();
    }

    public void give(Shape shape, Destination destination, RowWriter writer) {
        RowBlock block = writer.block();
        long arrays = block.heapBytes();
        if (arrays > mostBytes / BLOCKS) {
            block.moveTo(block.emptyCopy());
            arrays = 0;
        }
        block.clear();
        Idle given = new Idle(writer, arrays + (long) COLUMN_BYTES * block.columnCount());
        synchronized (this) {
            if (bytes > mostBytes || idle.size() > MOST_KEYS) {
                dropOldest();
            }
            idle.computeIfAbsent(new Key(shape, destination), key -> new ArrayDeque<>(2))
                    .push(given);
            bytes += given.bytes();
        }
    }

    public synchronized void clear() {
        idle.clear();
        bytes = 0;
    }

    private void dropOldest() {
        Iterator<Deque<Idle>> oldest = idle.values().iterator();
        while (bytes > mostBytes || idle.size() > MOST_KEYS) {
            bytes -= oldest.next().stream().mapToLong(Idle::bytes).sum();
            oldest.remove();
        }
    }
}
