package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriter;
import io.cameliceberg.internal.commit.FileMarks;
import io.cameliceberg.internal.commit.FilePart;
import io.cameliceberg.internal.commit.PartRows;
import io.cameliceberg.internal.ingest.InputRow;
import io.cameliceberg.internal.ingest.Message;
import io.cameliceberg.internal.ingest.WriteSettings;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** For one exchange and one table: which rows of its source files the table has already, and which are being added. */
public final class FileProgress {
    private final String table;
    private final FileMarks marks;
    private final String branch;
    private final boolean overwrites;
    private final Runnable refresh;
    private final List<FilePart> parts = new ArrayList<>(0);
    private final List<PartRows> rows = new ArrayList<>(0);
    private @Nullable Message message;
    private @Nullable PartRows current;

    /** @param refresh brings the lane's cached table up to date */
    public FileProgress(TableWriter lane, WriteSettings settings, Runnable refresh) {
        this.table = lane.name;
        this.marks = lane.table.fileMarks();
        this.branch = settings.commit().branch();
        this.overwrites = settings.operation().overwrites();
        this.refresh = refresh;
    }

    /** Called for the rows in their order. An overwrite needs all of a grown file, since it removes the earlier rows. */
    @SuppressWarnings("ReferenceEquality")
    public boolean hasLanded(InputRow row) {
        if (row.message != message) {
            message = row.message;
            FilePart part = row.message.details().filePart();
            current = part == null ? null : marks.rowsOf(part, branch, refresh);
            if (part != null && current != null) {
                parts.add(part);
                rows.add(current);
            }
        }
        return current != null && (overwrites ? current.hasLandedWholly() : current.hasLanded(row.numberInMessage));
    }

    /** For the row that {@link #hasLanded} was last asked about. */
    public void written(InputRow row) {
        if (current != null) {
            current.written(row.numberInMessage);
        }
    }

    /** The parts that add rows. */
    public List<PartRows> written() {
        return rows.isEmpty()
                ? List.of()
                : rows.stream().filter(part -> !part.isEmpty()).toList();
    }

    public void checkUnchanged() {
        parts.forEach(part -> checkUnchanged(part, table));
    }

    /** A file that changed while it was read may have ended in the middle of a row, or be a mix of two contents. */
    public static void checkUnchanged(FilePart part, String table) {
        if (part.isWhole() && part.file().hasChanged()) {
            throw new IcebergException(
                    ErrorCode.COMMIT_CONFLICT,
                    "Cannot write to " + table + ": " + part.file().name() + " changed while it was read. It stays in"
                            + " its folder, and is taken again once it has stopped changing.");
        }
    }
}
