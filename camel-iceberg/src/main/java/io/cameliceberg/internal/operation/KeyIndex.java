package io.cameliceberg.internal.operation;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryPool;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Caches what upserts have read from data and delete files: the keys, the values of {@code orderField} and the deleted
 * positions of each file. All tables of a component share it. A file never changes while its table holds it, so no
 * entry can go stale; each commit asks the table which files are live.
 *
 * <p>The least recently used entries are evicted first, but never while the commit that last used them is running. Each
 * commit visits the same files in the same order, so plain LRU would evict every entry just before its next use once a
 * table outgrows the index. Caffeine would solve that by frequency, but would then prefer files that compaction has
 * long removed to the new ones that replaced them.
 */
public final class KeyIndex {
    private static final int ENTRY_BYTES = 512;

    /**
     * The key of an entry.
     *
     * @param details all else that the value depends on, such as the columns that were read
     */
    public record Subject(String location, Class<?> kind, List<?> details) {}

    private static final class Entry {
        final long bytes;
        Pass user;

        @Nullable
        Object value;

        Entry(long bytes, Pass user) {
            this.bytes = bytes;
            this.user = user;
        }
    }

    /** One attempt's use of the index. Until it is closed, the entries that it has touched are not evicted. */
    public final class Pass implements AutoCloseable {
        private volatile boolean over;

        public <T> @Nullable T get(Subject subject, Class<T> type) {
            synchronized (KeyIndex.this) {
                Entry entry = entries.get(subject);
                if (entry == null) {
                    return null;
                }
                entry.user = this;
                return type.cast(entry.value);
            }
        }

        /** Makes room for a value before it is read, in place of any earlier one. Returns false if there is none. */
        public boolean reserve(Subject subject, long valueBytes) {
            return KeyIndex.this.reserve(subject, valueBytes + ENTRY_BYTES, this);
        }

        /** Stores a value for which room was reserved. Nobody may change it afterwards. */
        public void fill(Subject subject, Object value) {
            synchronized (KeyIndex.this) {
                Entry entry = entries.get(subject);
                if (entry != null) {
                    entry.value = value;
                }
            }
        }

        @Override
        public void close() {
            over = true;
        }
    }

    /** The lock guards the fields of the entries too. */
    @GuardedBy("this")
    private final Map<Subject, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);

    private final MemoryPool memory;

    public KeyIndex(MemoryPool memory) {
        this.memory = memory;
    }

    public Pass startPass() {
        return new Pass();
    }

    private synchronized boolean reserve(Subject subject, long bytes, Pass user) {
        Entry earlier = entries.remove(subject);
        memory.add(MemoryPart.KEY_INDEX, earlier == null ? 0 : -earlier.bytes);
        long room = memory.limit(MemoryPart.KEY_INDEX) - bytes;
        for (Iterator<Entry> oldest = entries.values().iterator();
                room >= 0 && memory.used(MemoryPart.KEY_INDEX) > room && oldest.hasNext(); ) {
            Entry entry = oldest.next();
            if (entry.user.over) {
                memory.add(MemoryPart.KEY_INDEX, -entry.bytes);
                oldest.remove();
            }
        }
        if (memory.used(MemoryPart.KEY_INDEX) > room) {
            return false;
        }
        entries.put(subject, new Entry(bytes, user));
        memory.add(MemoryPart.KEY_INDEX, bytes);
        return true;
    }
}
