package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.ExtraColumns;
import io.cameliceberg.internal.scan.FileTasks;
import io.cameliceberg.internal.table.TableVersion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** The letters of one table, in one version of a dead-letter table, in the order of their commits. */
final class StoredLetters {
    private static final List<String> COLUMNS = List.of(
            "payload", "message", "table", "source", "rejected_at", "id", "operation", "added_fields", "csv_spellings");

    /**
     * One row of the dead-letter table.
     *
     * @param index its position in its file, plus the rows of all earlier files
     * @param hasId false if it was stored with none, so that nothing shows whether it is a repeat
     * @param operation null if the letter does not say
     * @param csvSpellings null unless the payload is CSV
     */
    @SuppressWarnings("ArrayRecordComponent") // Letters are compared only by their ids.
    record Letter(
            int index,
            LetterIds.Identity identity,
            boolean hasId,
            byte[] payload,
            String message,
            @Nullable String operation,
            @Nullable String addedFields,
            @Nullable String csvSpellings) {
        /** Checks whether its id has come before, and makes later copies count as repeats. */
        void addTo(RepeatedIds ids) throws IOException {
            ids.check(identity.id(), index);
            if (hasId) {
                ids.remember(identity.id());
            }
        }
    }

    /** @param firstIndex that of the file's first row */
    record LetterFile(FileScanTask task, int firstIndex) {}

    final List<LetterFile> files = new ArrayList<>();

    /** Of those files, with the deleted ones and those of other tables. */
    final int rows;

    private final String of;
    private final Schema projection;
    private final DataFileReader reader;

    /** @param of the name of the table whose letters are wanted */
    StoredLetters(String name, TableVersion version, String of) {
        Table table = version.asTable(name);
        this.of = of;
        this.reader = new DataFileReader(table);
        this.projection = ExtraColumns.withPositions(table.schema().select(COLUMNS));
        List<FileScanTask> tasks = new ArrayList<>();
        FileTasks.forEach(
                FileTasks.scan(table, SnapshotRef.MAIN_BRANCH).filter(Expressions.equal("table", of)), tasks::add);
        tasks.sort(Comparator.comparing((FileScanTask task) -> task.file().dataSequenceNumber())
                .thenComparing(task -> task.file().location()));
        long total = 0;
        for (FileScanTask task : tasks) {
            files.add(new LetterFile(task, (int) total));
            total += task.file().recordCount();
        }
        if (total > Integer.MAX_VALUE) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot replay " + name + ": it has " + total + " letters, and the limit is " + Integer.MAX_VALUE
                            + ". Move some to another table.");
        }
        this.rows = (int) total;
    }

    static boolean isLetterTable(Schema schema) {
        return Types.BinaryType.get().equals(schema.findType("payload"))
                && Types.StringType.get().equals(schema.findType("table"));
    }

    /** Opens one file at a time. */
    CloseableIterable<Letter> read() {
        return CloseableIterable.concat(() -> files.stream().map(this::read).iterator());
    }

    private CloseableIterable<Letter> read(LetterFile file) {
        return CloseableIterable.transform(
                CloseableIterable.filter(reader.read(file.task, projection), row -> of.equals(text(row, "table"))),
                row -> letter(row, file.firstIndex));
    }

    private static Letter letter(Record row, int firstIndex) {
        byte[] payload =
                row.getField("payload") instanceof ByteBuffer bytes ? ByteBuffers.toByteArray(bytes) : new byte[0];
        String message = Objects.requireNonNullElse(text(row, "message"), "");
        String source = Objects.requireNonNullElse(text(row, "source"), "");
        String id = text(row, "id");
        long position = (Long) row.get(row.size() - 1);
        return new Letter(
                firstIndex + (int) position,
                LetterIds.ofStored(id, payload, source, message, row.getField("rejected_at")),
                id != null,
                payload,
                message,
                text(row, "operation"),
                text(row, "added_fields"),
                text(row, "csv_spellings"));
    }

    /** Null also if the table lacks the column. */
    private static @Nullable String text(Record row, String column) {
        Object value = row.getField(column);
        return value == null ? null : value.toString();
    }
}
