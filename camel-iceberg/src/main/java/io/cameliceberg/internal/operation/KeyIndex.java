package io.cameliceberg.internal.operation;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What has been read from data and delete files to find old rows, for all tables of a component. A file never changes
 * while its table holds it, so nothing here can go stale: which files are live is asked of the table for each commit.
 *
 * <p>The least recently used entries go first, but not while a look-up that has used them is under way. So a table
 * that outgrows the index keeps a part of its files here, rather than push out each before it is used again.
 */
public final class KeyIndex {
    private static final int ENTRY_BYTES = 512;

    /** The kind of thing that is kept for a file, and all else that it depends on, such as the columns. */
    public record Subject(String location, Class<?> kind, Object details) {}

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

    /** One commit's use of the index. */
    public final class Pass implements AutoCloseable {
        private volatile boolean over;

        public <T> @Nullable T get(Subject subject, Class<T> type) {
            synchronized (entries) {
                Entry entry = entries.get(subject);
                if (entry == null) {
                    return null;
                }
                entry.user = this;
                return type.cast(entry.value);
            }
        }

        /** Makes room for a value, in place of any earlier one, and tells whether there is some. */
        public boolean reserve(Subject subject, long valueBytes) {
            long needed = valueBytes + ENTRY_BYTES;
            synchronized (entries) {
                Entry earlier = entries.remove(subject);
                bytes -= earlier == null ? 0 : earlier.bytes;
                Iterator<Entry> oldest = entries.values().iterator();
                while (needed <= limit && bytes + needed > limit && oldest.hasNext()) {
                    Entry entry = oldest.next();
                    if (entry.user.over) {
                        bytes -= entry.bytes;
                        oldest.remove();
                    }
                }
                if (bytes + needed > limit) {
                    return false;
                }
                entries.put(subject, new Entry(needed, this));
                bytes += needed;
                return true;
            }
        }

        /** Keeps a value, which nobody may change, if room has been reserved for it. */
        public void fill(Subject subject, Object value) {
            synchronized (entries) {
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

    private final Map<Subject, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);
    private final long limit;
    private long bytes;

    public KeyIndex(long limit) {
        this.limit = limit;
    }

    public Pass startPass() {
        return new Pass();
    }
}
