package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.commit.MarkUpdate.PartRows;
import io.cameliceberg.internal.commit.SourceFile.FilePart;
import io.cameliceberg.internal.commit.SourceFile.SourceFolder;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.table.TableVersion;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Makes source files land once. A <em>mark</em> records that a table has the rows of a file that is still in its folder.
 *
 * <p>A mark is a table property, {@code camel-iceberg.file.v1.<branch>.<hash>}, and is stored by the commit of the file's
 * rows. So a file that is polled again after a crash finds its mark, and its rows are skipped. Once the file has been
 * moved, its mark is <em>retired</em>: this process ignores it, and the next commit of a file removes it, or else
 * {@link #removeRetired}. Marks that a crash leaves behind are retired when the next process lands a file from that folder.
 *
 * <p>The rows of many source files share their data files, so one file cannot be left out of a commit, as a duplicate
 * idempotency key can. If a mark appears between the reading of a file and its commit, that whole commit fails.
 */
public final class FileMarks {
    /** A longer mark is not stored. It takes a split of hundreds of thousands of parts, of which the table gets some. */
    private static final int LONGEST_MARK = 64 << 10;

    private static final int REMOVAL_RETRIES = 3;

    private final TableHandle table;
    private final Clock clock;

    /** For each property, the {@link SourceFile#takeId}s whose mark is to be removed. */
    private final Map<String, Set<Long>> retired = new ConcurrentHashMap<>();

    private final Set<String> sweptFolders = ConcurrentHashMap.newKeySet();

    FileMarks(TableHandle table, Clock clock) {
        this.clock = clock;
        this.table = table;
    }

    static String property(String branch, SourceFile file, String series) {
        return CommitStamp.propertyName(
                CommitStamp.FILE_PREFIX, branch, file.folder().id() + "\n" + file.name() + "\n" + series);
    }

    /**
     * Finds which rows of the part the table has.
     *
     * @param refresh brings the cached table up to date. It is run before a mark is believed, since another engine may
     *     have undone its commit
     */
    public PartRows rowsOf(FilePart part, String branch, Runnable refresh) {
        SourceFile file = part.file();
        SourceFile.Place place = new SourceFile.Place(file, this, branch, part.series());
        Optional<FileMark> mark = file.markAt(place, () -> {
            if (table.current() == null || cachedMark(place) != null) {
                refresh.run();
            }
            retireLeftovers(file.folder());
            return Optional.ofNullable(cachedMark(place));
        });
        long size = file.version().size();
        return new PartRows(
                place,
                part.index(),
                mark.map(found -> found.landedRows(part.index(), size)).orElse(0L),
                mark.map(found -> found.earlierEnd(part.index(), size))
                        .map(FileMark.End::lastRowSize)
                        .orElse(0));
    }

    private @Nullable FileMark cachedMark(SourceFile.Place place) {
        TableVersion cached = table.current();
        return cached == null ? null : markOf(place, cached.metadata());
    }

    private @Nullable FileMark markOf(SourceFile.Place place, TableMetadata metadata) {
        String property = place.property();
        FileMark mark = FileMark.parse(metadata.properties().get(property));
        boolean counts = mark != null
                && !isRetired(property, mark)
                && mark.stamp().isValid(metadata, place.branch(), clock.currentTimeMillis())
                && place.file().isDescribedBy(mark);
        return counts ? mark : null;
    }

    /** Retires the marks of files that an earlier process moved just before it died. */
    private void retireLeftovers(SourceFolder folder) {
        TableVersion cached = table.current();
        if (cached == null
                || folder.instance().isEmpty()
                || !folder.canBeAsked()
                || !sweptFolders.add(folder.instance())) {
            return;
        }
        cached.metadata().properties().forEach((property, text) -> {
            FileMark mark = property.startsWith(CommitStamp.FILE_PREFIX) ? FileMark.parse(text) : null;
            if (mark != null && mark.folder().equals(folder.instance()) && folder.lacks(mark.name())) {
                retire(property, mark.takeId());
            }
        });
    }

    void retire(String property, long takeId) {
        retired.compute(property, (any, earlier) -> {
            Set<Long> takes = earlier == null ? new HashSet<>() : new HashSet<>(earlier);
            takes.add(takeId);
            return takes;
        });
    }

    private boolean isRetired(String property, FileMark mark) {
        return retired.getOrDefault(property, Set.of()).contains(mark.takeId());
    }

    /** The retired marks that the table holds. Those that it no longer holds are forgotten. */
    Set<String> retiredIn(TableMetadata metadata) {
        Set<String> held = new HashSet<>();
        retired.forEach((property, takes) -> {
            FileMark mark = FileMark.parse(metadata.properties().get(property));
            if (mark != null && takes.contains(mark.takeId())) {
                held.add(property);
            } else if (isLatest(metadata)) {
                retired.remove(property, takes);
            }
        });
        return held;
    }

    /** A mark is retired only after its commit, but metadata that was loaded before that commit would lack it. */
    private boolean isLatest(TableMetadata metadata) {
        TableVersion cached = table.current();
        return cached != null && cached.metadata().lastUpdatedMillis() <= metadata.lastUpdatedMillis();
    }

    /** Removes the retired marks by a commit that adds no snapshot. */
    public void removeRetired() {
        if (!retired.isEmpty()) {
            table.change(
                    REMOVAL_RETRIES,
                    version -> TableMetadata.buildFrom(version.metadata())
                            .removeProperties(retiredIn(version.metadata()))
                            .build());
        }
    }

    /** Why the updates cannot be committed to this table, as a sentence; null if they can. */
    static @Nullable String conflict(TableMetadata base, List<MarkUpdate> updates) {
        for (MarkUpdate update : updates) {
            if (update.overlaps(update.place.table().markOf(update.place, base))) {
                updates.forEach(each -> each.place.file().loseRace());
                return "another commit has landed rows of "
                        + update.place.file().name() + " since they were read, as"
                        + " when two processes poll one folder without a readLock.";
            }
        }
        return null;
    }

    /** The marks that the snapshot stores: those of {@code base}, with the updates added. */
    static Map<String, String> properties(TableMetadata base, Snapshot snapshot, List<MarkUpdate> updates, long now) {
        Map<String, FileMark> marks = new HashMap<>();
        for (MarkUpdate update : updates) {
            SourceFile.Place place = update.place;
            // Behind a wire tap, the file can be gone before its rows land.
            if (!place.file().isDone()) {
                marks.compute(
                        place.property(),
                        (property, ofThisCommit) -> FileMark.of(
                                ofThisCommit == null ? place.table().markOf(place, base) : ofThisCommit,
                                update,
                                CommitStamp.of(snapshot, update.window, now)));
            }
        }
        Map<String, String> added = new HashMap<>();
        marks.forEach((property, mark) -> added.put(property, mark.text()));
        added.values().removeIf(text -> text.length() > LONGEST_MARK);
        return added;
    }
}
