package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.commit.CommitFiles;
import io.cameliceberg.internal.offsets.ReplayReceipt;
import io.cameliceberg.internal.table.TableVersion;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.LocationUtil;

/**
 * The letters that earlier replays have written to one table. A route that crashed between the commit of a letter and that
 * of its good rows sends the letter again when it restarts, and by then a replay may have removed the first one.
 *
 * <p>Each replay lists its letters in a file under {@code _replay} in the dead-letter table's location. The file is no
 * metadata, so its size costs no commit anything, and the removal of orphans passes over a folder whose name starts with an
 * underscore. A list counts for as long as {@linkplain ReplayReceipt#isInForce its receipt does}.
 */
final class LandedLetters {
    /** An entry of a list is the three parts of a {@link LetterIds.Identity}. */
    private static final int ENTRY_BYTES = 5 * Long.BYTES;

    private static final Pattern LIST_NAME = Pattern.compile("/(\\d{1,18})-([0-9a-f-]{36})$");

    private final List<InputFile> lists = new ArrayList<>();
    private final long windowMillis;
    private final Path spillDirectory;

    /** Knows no letters until {@link #load} is called. */
    LandedLetters(Duration window, Path spillDirectory) {
        this.windowMillis = TimeUnit.MILLISECONDS.convert(window);
        this.spillDirectory = spillDirectory;
    }

    static String listOf(TableMetadata letters, ReplayReceipt receipt) {
        return folder(letters) + receipt.name();
    }

    private static String folder(TableMetadata letters) {
        return LocationUtil.stripTrailingSlash(letters.location()) + "/_replay/";
    }

    /**
     * Finds the lists that count. It deletes those that never will again: of replays that were killed before their commit,
     * rolled back, or are older than the window.
     *
     * @param last the receipt in that version of the table, which knows nothing of later lists
     */
    void load(TableMetadata table, ReplayReceipt last, TableVersion letters, long now) {
        if (!(letters.io() instanceof SupportsPrefixOperations store)) {
            return;
        }
        List<String> unused = new ArrayList<>();
        for (FileInfo file : store.listPrefix(folder(letters.metadata()) + last.series() + "/")) {
            Matcher name = LIST_NAME.matcher(file.location());
            if (name.find()) {
                ReplayReceipt receipt = new ReplayReceipt(last.series(), Long.parseLong(name.group(1)), name.group(2));
                if (receipt.isInForce(table, now)) {
                    lists.add(letters.io().newInputFile(file.location(), file.size()));
                } else if (receipt.number() <= last.number() && receipt.areLettersRemoved(letters.metadata())) {
                    unused.add(file.location());
                }
            }
        }
        CommitFiles.delete(letters.io(), unused);
    }

    /**
     * The indexes of the stored letters that repeat one which has landed. A letter that comes a whole window after the first
     * is no repeat: by then its idempotency key or its file's mark has expired, and the good rows have landed again too.
     */
    BitSet findRepeats(StoredLetters stored) throws IOException {
        if (lists.isEmpty() || stored.files.isEmpty()) {
            return new BitSet();
        }
        long landed = lists.stream().mapToLong(LandedLetters::count).sum();
        try (RepeatedIds ids = new RepeatedIds(landed, spillDirectory);
                CloseableIterable<StoredLetters.Letter> all = stored.read()) {
            for (InputFile list : lists) {
                forEach(list, letter -> ids.remember(letter.arrival(), letter.rejectedAt()));
            }
            for (StoredLetters.Letter letter : all) {
                LetterIds.Identity identity = letter.identity();
                if (letter.hasId()) {
                    ids.check(identity.arrival(), letter.index(), identity.rejectedAt() - windowMillis);
                }
            }
            return ids.find();
        }
    }

    static long count(InputFile list) {
        return list.getLength() / ENTRY_BYTES;
    }

    @FunctionalInterface
    interface EntryAction {
        void accept(LetterIds.Identity letter) throws IOException;
    }

    static void forEach(InputFile list, EntryAction action) throws IOException {
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(list.newStream()))) {
            for (long left = count(list); left > 0; left--) {
                action.accept(read(in));
            }
        }
    }

    static void write(LetterIds.Identity letter, DataOutputStream out) throws IOException {
        RepeatedIds.write(letter.id(), out);
        RepeatedIds.write(letter.arrival(), out);
        out.writeLong(letter.rejectedAt());
    }

    static LetterIds.Identity read(DataInputStream in) throws IOException {
        return new LetterIds.Identity(RepeatedIds.read(in), RepeatedIds.read(in), in.readLong());
    }
}
