package io.cameliceberg.internal.table;

import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Names the files of a table that hold the rows of an unfinished load, such as Debezium's first snapshot. If the load
 * starts over, those rows are removed. If it finishes, only this mark is.
 *
 * <p>Each commit of the load updates the table property {@code camel-iceberg.provisional.v1.<branch>.<source>}, such as
 * {@code 7f3a,shared,4,12,4-6 9-9}. Its parts are the components of this record. Tables outlive releases, so a change of
 * format needs a new version.
 *
 * <p>A commit that may have replaced rows other than the load's is left out of the mark, and so stays. Removing it would
 * lose keys that the table had before, and the values that a merge has kept.
 *
 * <p>While a table has no other rows, a compaction's files count as the load's. Once it has, a compaction would mix the
 * two, so ours leaves the load's files alone.
 *
 * @param attempt tells one try of the load from the next
 * @param isWholeTable whether the table had no other file after the load's last commit
 * @param since the sequence number of the commit from which {@code files} counts
 * @param files how many files the load had in the table after that commit, plus those that it has added since
 * @param commits the sequence numbers of the commits that added its files: the first and last of each run
 */
public record ProvisionalRows(
        String attempt, boolean isWholeTable, long since, long files, NavigableMap<Long, Long> commits) {
    private static final String PREFIX = "camel-iceberg.provisional.v1.";
    private static final Pattern VALUE = Pattern.compile("([^,]+),(whole|shared),(\\d{1,18}),(\\d{1,18}),(.*)");
    private static final Pattern RUN = Pattern.compile("(\\d{1,18})-(\\d{1,18})");

    /**
     * One try of a load.
     *
     * @param source is the same for all tries, and has no dot
     */
    public record Load(String source, String attempt) {
        /** The mark of this or another try, if the branch has one. */
        public @Nullable ProvisionalRows markIn(TableMetadata table, String branch) {
            return parse(table.properties().get(property(branch)));
        }

        /** Why this try may not commit to the branch, as a sentence; null if it may. */
        public @Nullable String conflict(TableMetadata table, String branch) {
            ProvisionalRows mark = markIn(table, branch);
            return mark == null || mark.attempt.equals(attempt)
                    ? null
                    : "another run of this route has written its first snapshot to the table meanwhile.";
        }

        /**
         * The properties that a commit of this try must set.
         *
         * @param replaces whether its rows may take the place of stored ones
         */
        public Map<String, String> propertiesWith(Snapshot added, boolean replaces, TableMetadata base, String branch) {
            ProvisionalRows before = markIn(base, branch);
            Snapshot parent = added.parentId() == null ? null : base.snapshot(added.parentId());
            boolean isFirst = before == null || before.commits.isEmpty();
            NavigableMap<Long, Long> commits = before == null ? new TreeMap<>() : new TreeMap<>(before.commits);
            long number = added.sequenceNumber();
            long total = count(added, SnapshotSummary.TOTAL_DATA_FILES_PROP, -1);
            long files = count(added, SnapshotSummary.ADDED_FILES_PROP, 0);
            ProvisionalRows after;
            boolean wasEmpty = added.parentId() == null
                    || (parent != null && count(parent, SnapshotSummary.TOTAL_DATA_FILES_PROP, -1) == 0);
            boolean wasWhole = before != null && total >= 0 && before.isWholeTableAt(parent, base);
            if (replaces && !wasEmpty && !wasWhole) {
                after = before == null ? withNoFiles() : before;
            } else if (total == files) {
                after = new ProvisionalRows(attempt, true, number, total, new TreeMap<>(Map.of(number, number)));
            } else if (wasWhole) {
                commits.put(commits.firstKey(), number);
                after = new ProvisionalRows(attempt, true, number, total, commits);
            } else {
                boolean continues = !isFirst && commits.lastEntry().getValue() == number - 1;
                commits.put(continues ? commits.lastKey() : number, number);
                after = before == null || isFirst
                        ? new ProvisionalRows(attempt, false, number, files, commits)
                        : new ProvisionalRows(attempt, false, before.since, before.files + files, commits);
            }
            return Map.of(property(branch), after.text());
        }

        /** The table with a mark that names no files, and so only keeps the other tries from committing. */
        public TableMetadata startedIn(TableMetadata table, String branch) {
            return TableMetadata.buildFrom(table)
                    .setProperties(Map.of(property(branch), withNoFiles().text()))
                    .build();
        }

        private ProvisionalRows withNoFiles() {
            return new ProvisionalRows(attempt, false, 0, 0, new TreeMap<>());
        }

        /** The table without the mark. */
        public TableMetadata finishedIn(TableMetadata table, String branch) {
            return TableMetadata.buildFrom(table)
                    .removeProperties(markIn(table, branch) == null ? Set.of() : Set.of(property(branch)))
                    .build();
        }

        public String property(String branch) {
            return PREFIX + branch + "." + source;
        }
    }

    /** The marks whose files a compaction of this snapshot could mix with other rows. */
    public static List<ProvisionalRows> besideOtherRows(TableMetadata table, Snapshot head) {
        return table.properties().entrySet().stream()
                .filter(property -> property.getKey().startsWith(PREFIX))
                .map(property -> parse(property.getValue()))
                .filter(Objects::nonNull)
                .filter(mark -> !mark.isWholeTableAt(head, table))
                .toList();
    }

    private static @Nullable ProvisionalRows parse(@Nullable String text) {
        Matcher parts = VALUE.matcher(Objects.requireNonNullElse(text, ""));
        if (!parts.matches()) {
            return null;
        }
        NavigableMap<Long, Long> commits = new TreeMap<>();
        RUN.matcher(parts.group(5))
                .results()
                .forEach(run -> commits.put(Long.valueOf(run.group(1)), Long.valueOf(run.group(2))));
        return new ProvisionalRows(
                parts.group(1),
                parts.group(2).equals("whole"),
                Long.parseLong(parts.group(3)),
                Long.parseLong(parts.group(4)),
                commits);
    }

    private String text() {
        String runs = commits.entrySet().stream()
                .map(run -> run.getKey() + "-" + run.getValue())
                .collect(Collectors.joining(" "));
        return attempt + "," + (isWholeTable ? "whole" : "shared") + "," + since + "," + files + "," + runs;
    }

    private static long count(Snapshot snapshot, String name, long otherwise) {
        String count = snapshot.summary().get(name);
        return count == null ? otherwise : Long.parseLong(count);
    }

    /** Whether every row of that snapshot is the load's: it had them all, and only compactions have followed. */
    public boolean isWholeTableAt(@Nullable Snapshot head, TableMetadata table) {
        Snapshot snapshot = isWholeTable ? head : null;
        while (snapshot != null && snapshot.sequenceNumber() > since) {
            Snapshot parent = snapshot.parentId() == null ? null : table.snapshot(snapshot.parentId());
            if (!DataOperations.REPLACE.equals(snapshot.operation())) {
                return false;
            } else if (parent == null) {
                // It has expired, or the catalog hides it.
                return snapshot.sequenceNumber() == since + 1 && !Ancestry.startsEmpty(snapshot);
            }
            snapshot = parent;
        }
        return snapshot != null && snapshot.sequenceNumber() == since;
    }

    public boolean hasCommit(long sequenceNumber) {
        Map.Entry<Long, Long> run = commits.floorEntry(sequenceNumber);
        return run != null && sequenceNumber <= run.getValue();
    }

    public boolean hasFile(DataFile file) {
        Long number = file.fileSequenceNumber();
        return number != null && hasCommit(number);
    }
}
