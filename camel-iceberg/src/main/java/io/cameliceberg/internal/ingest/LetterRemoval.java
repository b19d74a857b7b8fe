package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.offsets.ReplayReceipt;
import io.cameliceberg.internal.rewrite.PositionDeletes;
import io.cameliceberg.internal.scan.FileTasks;
import io.cameliceberg.internal.table.TableVersion;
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
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;

/**
 * Deletes the letters of a replay that has landed, and all repeats, from the dead-letter table. It finds them by the ids in
 * the replay's {@linkplain LandedLetters list}, since ids, unlike positions, outlast a compaction.
 *
 * <p>With no receipt, it deletes only the repeats of earlier replays' letters. Nothing then fences two removals, and of two
 * stored copies each could delete the one that the other keeps.
 */
final class LetterRemoval implements Edit {
    private final TableHandle letters;
    private final String of;
    private final @Nullable ReplayReceipt receipt;
    private final LandedLetters earlier;
    private final Path spillDirectory;

    /** The files that the last attempt deletes from, with the deletes that they had. Null before the first. */
    private @Nullable Map<String, Set<String>> preparedFor;

    private final List<FileScanTask> emptied = new ArrayList<>();
    private PositionDeletes.Change deletes = new PositionDeletes.Change(List.of(), List.of());

    /** @param of the name of the table whose letters they are */
    LetterRemoval(
            TableHandle letters,
            String of,
            @Nullable ReplayReceipt receipt,
            LandedLetters earlier,
            Path spillDirectory) {
        this.letters = letters;
        this.of = of;
        this.receipt = receipt;
        this.earlier = earlier;
        this.spillDirectory = spillDirectory;
    }

    /** Goes on from wherever another process, or an earlier replay, has got to. */
    void run(TableVersion version, int retries) {
        if (isDone(version)) {
            return;
        }
        List<OffsetUpdate> removal = receipt == null ? List.of() : List.of(receipt.removal());
        Append withReceipt = new Append(version.metadata().uuid(), List.of(), null, removal, List.of(), List.of());
        try {
            TableHandle.commit(
                    new CommitOptions(SnapshotRef.MAIN_BRANCH, retries, true, Map.of()),
                    List.of(new TableHandle.TableChange(letters, List.of(withReceipt), this)),
                    false);
        } catch (IcebergException failure) {
            // The other process may also have deleted the list of ids while this one read it.
            TableVersion now = letters.refresh();
            if (now == null || !isDone(now)) {
                throw failure;
            }
        }
    }

    private boolean isDone(TableVersion version) {
        return receipt != null && receipt.areLettersRemoved(version.metadata());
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
        return receipt != null || !gone.isEmpty();
    }

    /** The indexes of the letters to delete. */
    private BitSet findGone(TableVersion table, StoredLetters stored) {
        try {
            BitSet gone = earlier.findRepeats(stored);
            if (receipt != null) {
                gone.or(findListed(table, stored, LandedLetters.listOf(table.metadata(), receipt)));
            }
            return gone;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The letters in the list, and the copies of any letter. */
    private BitSet findListed(TableVersion table, StoredLetters stored, String list) throws IOException {
        InputFile listed = table.io().newInputFile(list);
        if (!listed.exists()) {
            throw new IcebergException(
                    ErrorCode.HISTORY_CHANGED,
                    "Cannot replay into " + of + ": an earlier replay has landed, but its letters are still in "
                            + letters.id() + ", and their list " + listed.location() + " is gone. Delete the letters"
                            + " that have landed, and remove the property camel-iceberg.replay.v1."
                            + table.metadata().uuid() + " from " + of + ".");
        }
        try (RepeatedIds ids = new RepeatedIds(LandedLetters.count(listed) + stored.rows, spillDirectory);
                CloseableIterable<StoredLetters.Letter> all = stored.read()) {
            LandedLetters.forEach(listed, letter -> ids.remember(letter.id()));
            for (StoredLetters.Letter letter : all) {
                letter.addTo(ids);
            }
            return ids.find();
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
}
