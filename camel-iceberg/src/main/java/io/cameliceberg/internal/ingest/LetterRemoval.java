package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.CommitFiles;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.offsets.ReplayReceipt;
import io.cameliceberg.internal.rewrite.PositionDeletes;
import io.cameliceberg.internal.scan.FileTasks;
import io.cameliceberg.internal.table.TableVersion;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the letters of a replay that has landed, and all repeats, from the dead-letter table.
 *
 * <p>The replay has listed their ids in a file under {@code _replay} in that table's location. Ids, unlike positions,
 * outlast a compaction. The file is no metadata, so its size costs no commit anything, and the removal of orphans passes
 * over a folder whose name starts with an underscore.
 */
final class LetterRemoval implements Edit {
    private static final Logger LOG = LoggerFactory.getLogger(LetterRemoval.class);
    private static final int ID_BYTES = 2 * Long.BYTES;
    private static final Pattern IDS_FILE = Pattern.compile("/(\\d{1,18})-[0-9a-f-]{36}$");

    private final TableHandle letters;
    private final String of;
    private final ReplayReceipt receipt;
    private final Path spillDirectory;

    /** The files that the last attempt deletes from, with the deletes that they had. Null before the first. */
    private @Nullable Map<String, Set<String>> preparedFor;

    private final List<FileScanTask> emptied = new ArrayList<>();
    private PositionDeletes.Change deletes = new PositionDeletes.Change(List.of(), List.of());

    /** @param of the name of the table whose letters they are */
    LetterRemoval(TableHandle letters, String of, ReplayReceipt receipt, Path spillDirectory) {
        this.letters = letters;
        this.of = of;
        this.receipt = receipt;
        this.spillDirectory = spillDirectory;
    }

    static String idsFile(TableMetadata letters, ReplayReceipt receipt) {
        return folder(letters) + receipt.name();
    }

    private static String folder(TableMetadata letters) {
        return LocationUtil.stripTrailingSlash(letters.location()) + "/_replay/";
    }

    /** Goes on from wherever another process, or an earlier replay, has got to. */
    void run(TableVersion version, int retries) {
        if (!receipt.areLettersRemoved(version.metadata())) {
            commit(version, retries);
        }
        deleteIdsFiles(version);
    }

    private void commit(TableVersion version, int retries) {
        TableMetadata metadata = version.metadata();
        Append withReceipt =
                new Append(metadata.uuid(), List.of(), null, List.of(receipt.removal()), List.of(), List.of());
        try {
            TableHandle.commit(
                    new CommitOptions(SnapshotRef.MAIN_BRANCH, retries, true, Map.of()),
                    List.of(new TableHandle.TableChange(letters, List.of(withReceipt), this)),
                    false);
        } catch (IcebergException failure) {
            // The other process may also have deleted the list of ids while this one read it.
            TableVersion now = letters.refresh();
            if (now == null || !receipt.areLettersRemoved(now.metadata())) {
                throw failure;
            }
        }
    }

    @Override
    public boolean prepare(TableVersion table, List<Append> appends) {
        StoredLetters stored = new StoredLetters(letters.id().toString(), table, of);
        Map<String, Set<String>> files = new HashMap<>();
        stored.files.forEach(file -> files.put(
                file.task().file().location(), FileTasks.names(file.task().deletes())));
        // A table that keeps getting new letters would win every race against an attempt that reads them all again.
        if (preparedFor != null && files.entrySet().containsAll(preparedFor.entrySet())) {
            return true;
        }
        BitSet gone = findGone(table, stored);
        Set<String> changed = new HashSet<>();
        PositionDeletes positions = new PositionDeletes(table);
        emptied.clear();
        for (StoredLetters.LetterFile file : stored.files) {
            FileScanTask task = file.task();
            int rows = (int) task.file().recordCount();
            BitSet inFile = gone.get(file.firstIndex(), file.firstIndex() + rows);
            if (inFile.cardinality() == rows) {
                emptied.add(task);
            } else if (!inFile.isEmpty()) {
                inFile.stream().forEach(positions.in(task)::delete);
            }
            if (!inFile.isEmpty()) {
                changed.add(task.file().location());
            }
        }
        deletes = positions.write();
        files.keySet().retainAll(changed);
        preparedFor = files;
        return true;
    }

    /** The indexes of the letters to delete. */
    private BitSet findGone(TableVersion table, StoredLetters stored) {
        InputFile listed = table.io().newInputFile(idsFile(table.metadata(), receipt));
        if (!listed.exists()) {
            throw new IcebergException(
                    ErrorCode.HISTORY_CHANGED,
                    "Cannot replay into " + of + ": an earlier replay has landed, but its letters are still in "
                            + letters.id() + ", and their list " + listed.location() + " is gone. Delete the letters"
                            + " that have landed, and remove the property camel-iceberg.replay.v1."
                            + table.metadata().uuid() + " from " + of + ".");
        }
        long landed = listed.getLength() / ID_BYTES;
        try (RepeatedIds ids = new RepeatedIds(landed + stored.rows, spillDirectory);
                DataInputStream in = new DataInputStream(new BufferedInputStream(listed.newStream()));
                CloseableIterable<StoredLetters.Letter> all = stored.read()) {
            for (long left = landed; left > 0; left--) {
                ids.add(RepeatedIds.read(in), RepeatedIds.NO_INDEX);
            }
            for (StoredLetters.Letter letter : all) {
                ids.add(letter.id(), letter.index());
            }
            return ids.find();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public SnapshotUpdate<?> update(Table table, List<DataFile> none) {
        RowDelta update = table.newRowDelta();
        emptied.forEach(task -> update.removeRows(task.file()));
        deletes.added().forEach(update::addDeletes);
        deletes.replaced().forEach(update::removeDeletes);
        // Without this, Iceberg searches the whole history for conflicts.
        Snapshot head = table.currentSnapshot();
        return head == null ? update : update.validateFromSnapshot(head.snapshotId());
    }

    @Override
    public Set<String> files() {
        return deletes.locations();
    }

    /** Also those of earlier attempts that were killed. None of them can land any more. */
    private void deleteIdsFiles(TableVersion version) {
        Set<String> unused = new HashSet<>(Set.of(idsFile(version.metadata(), receipt)));
        try {
            if (version.io() instanceof SupportsPrefixOperations store) {
                for (FileInfo file : store.listPrefix(folder(version.metadata()) + receipt.series() + "/")) {
                    Matcher name = IDS_FILE.matcher(file.location());
                    if (name.find() && Long.parseLong(name.group(1)) <= receipt.number()) {
                        unused.add(file.location());
                    }
                }
            }
        } catch (RuntimeException cannotList) {
            LOG.debug("Cannot list the files of earlier replays from {}", letters.id(), cannotList);
        }
        CommitFiles.delete(version.io(), unused);
    }
}
