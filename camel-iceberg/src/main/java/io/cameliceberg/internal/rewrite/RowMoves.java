package io.cameliceberg.internal.rewrite;

import io.cameliceberg.internal.memory.TempFile;
import io.cameliceberg.internal.parquet.RowTrace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import org.apache.iceberg.DataFile;
import org.jspecify.annotations.Nullable;

/**
 * Records where each row of a rewrite has gone, so that a concurrent delete of its old position can be carried over.
 * Rows that stay adjacent share one entry. A sort order can separate them all, so the entries overflow to a temporary
 * file.
 */
public final class RowMoves implements RowTrace, AutoCloseable {

    private static final int ENTRY_BYTES = Integer.BYTES + 3 * Long.BYTES;
    private static final int BUFFERED_ENTRIES = 2048;

    /** A row's new place. */
    @FunctionalInterface
    public interface Place {
        void accept(String location, long position);
    }

    private final Path directory;
    private final Map<String, Long> firstTags = new HashMap<>();
    private final List<String> targets = new ArrayList<>();
    private final ByteBuffer entries = ByteBuffer.allocate(ENTRY_BYTES * BUFFERED_ENTRIES);
    private @Nullable TempFile spilled;
    private long tags;

    public RowMoves(Path spillDirectory) {
        this.directory = spillDirectory;
    }

    /** A row's tag is its number, counted through all the old files. */
    long firstTagOf(DataFile source) {
        return firstTags.computeIfAbsent(source.location(), location -> {
            long first = tags;
            tags += Math.max(1, source.recordCount());
            return first;
        });
    }

    @Override
    public OfFile begin() {
        targets.add("");
        return new Target(targets.size() - 1);
    }

    /**
     * Finds the new places of some old rows. A row that was not copied has none.
     *
     * @param wanted for the location of an old file, a test of its positions
     */
    public void follow(Map<String, LongPredicate> wanted, Place place) {
        NavigableMap<Long, Optional<LongPredicate>> byFirstTag = new TreeMap<>();
        firstTags.forEach((location, first) -> byFirstTag.put(first, Optional.ofNullable(wanted.get(location))));
        try {
            ByteBuffer part = ByteBuffer.allocate(entries.capacity());
            for (long at = 0; spilled != null && at < spilled.size(); at += part.capacity()) {
                spilled.read(at, part.array(), 0, part.capacity());
                follow(part.clear(), byFirstTag, place);
            }
            follow(entries.duplicate().flip(), byFirstTag, place);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void follow(ByteBuffer part, NavigableMap<Long, Optional<LongPredicate>> byFirstTag, Place place) {
        while (part.remaining() >= ENTRY_BYTES) {
            String target = targets.get(part.getInt());
            long position = part.getLong();
            long tag = part.getLong();
            long end = tag + part.getLong();
            while (tag < end) {
                Map.Entry<Long, Optional<LongPredicate>> source = Objects.requireNonNull(byFirstTag.floorEntry(tag));
                long until = Math.min(end, Objects.requireNonNullElse(byFirstTag.higherKey(tag), end));
                LongPredicate wanted = source.getValue().orElse(null);
                for (long row = tag; wanted != null && row < until; row++) {
                    if (wanted.test(row - source.getKey())) {
                        place.accept(target, position + row - tag);
                    }
                }
                position += until - tag;
                tag = until;
            }
        }
    }

    private void record(int target, long position, long tag, long rows) throws IOException {
        if (!entries.hasRemaining()) {
            if (spilled == null) {
                spilled = TempFile.create(directory);
            }
            spilled.write(entries.array());
            entries.clear();
        }
        entries.putInt(target).putLong(position).putLong(tag).putLong(rows);
    }

    @Override
    public void close() {
        if (spilled != null) {
            spilled.close();
        }
    }

    private final class Target implements OfFile {
        private final int number;
        private long position;
        private long firstTag;
        private long rows;

        Target(int number) {
            this.number = number;
        }

        @Override
        public void add(long[] rowTags, int from, int to) throws IOException {
            for (int i = from; i < to; i++, rows++) {
                if (rowTags[i] != firstTag + rows) {
                    endEntry();
                    firstTag = rowTags[i];
                }
            }
        }

        @Override
        public void end(String location) throws IOException {
            endEntry();
            targets.set(number, location);
        }

        private void endEntry() throws IOException {
            if (rows > 0) {
                record(number, position, firstTag, rows);
                position += rows;
                rows = 0;
            }
        }
    }
}
