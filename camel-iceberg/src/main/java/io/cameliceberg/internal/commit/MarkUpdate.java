package io.cameliceberg.internal.commit;

import java.time.Duration;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What an {@link Append} adds to one mark: the parts of a file whose rows it holds. */
public final class MarkUpdate {
    /** The rows that one part of a file has for one table. They are numbered from 1 within the part. */
    public static final class PartRows {
        static final long ALL = Long.MAX_VALUE;

        final SourceFile.Place place;
        final int index;

        /** The last row that the table had before, or {@link #ALL}. */
        final long landed;

        /** The size that row {@link #landed} had then; 0 if that is not known. */
        private final int landedSize;

        /** The last row that is being written; 0 if none is. */
        long last;

        private int lastSize;

        PartRows(SourceFile.Place place, int index, long landed, int landedSize) {
            this.place = place;
            this.index = index;
            this.landed = landed;
            this.landedSize = landedSize;
        }

        public boolean hasLanded(long row) {
            return row <= landed;
        }

        public boolean hasLandedWholly() {
            return landed == ALL;
        }

        /** Whether the row landed when the file ended in the middle of it, as its size now shows. */
        public boolean hasLandedCut(long row, int size) {
            return row == landed && landedSize != 0 && size != landedSize;
        }

        /** @param size 0 if the format shows by itself that a row is whole, as JSON does and CSV does not */
        public void written(long row, int size) {
            last = row;
            lastSize = size;
        }

        public boolean isEmpty() {
            return last == 0;
        }
    }

    /** Gathers the parts of a batch, at one bit for each. */
    public static final class Collector {
        private final Map<SourceFile.Place, MarkUpdate> updates = new LinkedHashMap<>(2);

        /** @param window how long the mark lasts if its file stays */
        public void add(Collection<PartRows> parts, Duration window) {
            parts.forEach(part -> updates.computeIfAbsent(part.place, place -> new MarkUpdate(place, window))
                    .add(part));
        }

        public List<MarkUpdate> updates() {
            return List.copyOf(updates.values());
        }
    }

    final SourceFile.Place place;
    final Duration window;
    final BitSet parts = new BitSet();

    /** For the parts of a grown file that were written only from some row on: the row before that. */
    private final Map<Integer, Long> resumed = new HashMap<>(0);

    private long rowsOfLastPart;
    private int lastRowSize;

    private MarkUpdate(SourceFile.Place place, Duration window) {
        this.place = place;
        this.window = window;
    }

    private void add(PartRows part) {
        if (part.index >= parts.length() - 1) {
            rowsOfLastPart = part.last;
            lastRowSize = part.lastSize;
        }
        parts.set(part.index);
        if (part.landed > 0) {
            resumed.put(part.index, part.landed);
        }
    }

    FileMark.End end() {
        return new FileMark.End(
                parts.length() - 1, rowsOfLastPart, place.file().version().size(), lastRowSize);
    }

    /** Whether the table has gained some of these rows since they were read. */
    boolean overlaps(@Nullable FileMark stored) {
        long size = place.file().version().size();
        return stored != null
                && parts.stream().anyMatch(part -> stored.landedRows(part, size) > resumed.getOrDefault(part, 0L));
    }
}
