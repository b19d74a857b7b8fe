package io.cameliceberg.internal.commit;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/**
 * One poll of a source file, from when the consumer takes it until it is moved or left. A file that is polled again is a
 * new instance, and finds in the tables' {@link FileMarks} what the earlier poll has landed. Thread-safe.
 */
public abstract class SourceFile {
    /** The folder or bucket that one route takes files from. */
    public interface SourceFolder {
        /** The same after a restart. It differs for two routes, since each must land the files in its own way. */
        String id();

        /**
         * Tells this folder from one with the same path on another machine, where other files are missing. Empty if a file
         * can be missing although it is not done, as with {@code moveFailed}.
         */
        String instance();

        /** Whether {@link #lacks} can be called now, on this thread. */
        boolean canBeAsked();

        /** False also if the server does not answer. */
        boolean lacks(String name);
    }

    /**
     * What a source file held when its consumer took it.
     *
     * @param modified milliseconds since the epoch, by the clock of the file's server
     * @param checksum of its content; {@link #NO_CHECKSUM} if it is a stream that only the route can read
     */
    public record FileVersion(long size, long modified, long checksum) {
        public static final long NO_CHECKSUM = -1;
    }

    /**
     * What tells a file that a crash has left in its folder from an equal one that was put there again.
     *
     * @param inode differs for a copy; 0 if the storage does not show it
     * @param arrival also differs if the file was moved away and back. Random if the storage does not show that
     */
    public record Placement(long inode, long arrival) {}

    /**
     * Which part of a source file a message is. A route that is given the same file again must yield the same parts.
     *
     * @param series tells apart the writes of a route that sends the file, or each of its parts, to a table more than once
     * @param index counted from 0 by the splitter; 0 for the whole file
     */
    public record FilePart(SourceFile file, String series, int index, boolean isWhole) {
        /** A file that changed while it was read may have ended in the middle of a row, or be a mix of two contents. */
        public void checkUnchanged(String table) {
            if (hasChanged()) {
                throw changed(table);
            }
        }

        public boolean hasChanged() {
            return isWhole && file.hasChanged();
        }

        public IcebergException changed(String table) {
            return new IcebergException(
                    ErrorCode.COMMIT_CONFLICT,
                    "Cannot write to " + table + ": " + file.name() + " changed while it was read. It stays in its"
                            + " folder, and is taken again once it has stopped changing.");
        }
    }

    /** Where one of this file's marks is kept. */
    record Place(SourceFile file, FileMarks table, String branch, String series) {
        String property() {
            return FileMarks.property(branch, file, series);
        }
    }

    /** Identifies this poll in the marks that it writes, so that it never removes that of a later file with its name. */
    final long takeId = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);

    /** What each table held when the file's first rows came to it. */
    private final Map<Place, Optional<FileMark>> found = new ConcurrentHashMap<>(2);

    /** The places whose mark must be read from the table again. */
    private final Set<Place> stale = ConcurrentHashMap.newKeySet(2);

    private final Map<FileVersion, Boolean> continued = new ConcurrentHashMap<>(2);
    private volatile boolean done;
    private volatile boolean lostRace;

    public abstract SourceFolder folder();

    /** Its path within the folder. */
    public abstract String name();

    public abstract FileVersion version();

    public abstract Placement placement();

    /** Whether it is known to differ from {@link #version} by now. */
    public abstract boolean hasChanged();

    /** Whether it is that earlier version, with more appended. This may read the file. */
    protected abstract boolean hasGrownFrom(FileVersion earlier);

    /** Whether the mark describes rows of this file, and not of another that had its name. */
    final boolean isDescribedBy(FileMark mark) {
        return mark.version().equals(version()) || continued.computeIfAbsent(mark.version(), this::hasGrownFrom);
    }

    /** The table is asked once, however many parts the file is split into. */
    final Optional<FileMark> markAt(Place place, Supplier<Optional<FileMark>> lookUp) {
        if (!found.containsKey(place) || stale.remove(place)) {
            found.put(place, lookUp.get());
        }
        return found.getOrDefault(place, Optional.empty());
    }

    /** Call it after a failed write, whose commit may have landed all the same. */
    public final void lookAtMarksAgain() {
        stale.addAll(found.keySet());
    }

    /** Says that the file has been moved or deleted, and returns the tables whose marks can now be removed. */
    public final List<FileMarks> done() {
        done = true;
        found.forEach((place, earlier) -> {
            place.table().retire(place.property(), takeId);
            earlier.ifPresent(mark -> place.table().retire(place.property(), mark.takeId()));
        });
        return found.keySet().stream().map(Place::table).distinct().toList();
    }

    final boolean isDone() {
        return done;
    }

    final void loseRace() {
        lostRace = true;
    }

    /** Whether its commit failed only because of a mark that had come meanwhile, so that the next poll can land it. */
    public final boolean hasLostRace() {
        return lostRace;
    }
}
