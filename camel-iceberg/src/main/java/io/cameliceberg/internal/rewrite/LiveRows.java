package io.cameliceberg.internal.rewrite;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.FileTasks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.CloseableIterable;

/**
 * Reads the rows of a data file that are not deleted. Iceberg holds all of a file's equality deletes in memory, so
 * where there are many they are turned into positions a share at a time, for which only the keys are read.
 */
final class LiveRows {
    /** About 10 MiB of heap. One delete file is never split. */
    private static final long KEYS_AT_ONCE = 50_000;

    private static final Schema POSITION = new Schema(MetadataColumns.ROW_POSITION);

    private final DataFileReader files;

    LiveRows(DataFileReader files) {
        this.files = files;
    }

    /** @param schema ends with {@code _pos} */
    void forEach(FileScanTask task, Schema schema, Consumer<Record> action) {
        List<List<DeleteFile>> shares = shares(task);
        PositionDeleteIndex deleted = PositionDeletes.noPositions();
        for (List<DeleteFile> share : shares.subList(1, shares.size())) {
            long[] next = {0};
            read(withDeletes(task, share), POSITION, row -> {
                long position = (Long) row.get(0);
                deleted.delete(next[0], position);
                next[0] = position + 1;
            });
            deleted.delete(next[0], task.file().recordCount());
        }
        int position = schema.columns().size() - 1;
        read(shares.size() == 1 ? task : withDeletes(task, shares.get(0)), schema, row -> {
            if (!deleted.isDeleted((Long) row.get(position))) {
                action.accept(row);
            }
        });
    }

    /** The first share has all the position deletes. */
    private static List<List<DeleteFile>> shares(FileScanTask task) {
        List<List<DeleteFile>> shares = new ArrayList<>(List.of(new ArrayList<>()));
        long keys = 0;
        for (DeleteFile file : task.deletes()) {
            if (file.content() != FileContent.EQUALITY_DELETES) {
                shares.get(0).add(file);
                continue;
            }
            if (keys > 0 && keys + file.recordCount() > KEYS_AT_ONCE) {
                shares.add(new ArrayList<>());
                keys = 0;
            }
            keys += file.recordCount();
            shares.get(shares.size() - 1).add(file);
        }
        return shares;
    }

    private static FileScanTask withDeletes(FileScanTask task, List<DeleteFile> deletes) {
        return FileTasks.of(task.file(), deletes, task.schema(), task.spec());
    }

    private void read(FileScanTask task, Schema schema, Consumer<Record> action) {
        try (CloseableIterable<Record> rows = files.read(task, schema)) {
            for (Record row : rows) {
                if (Thread.currentThread().isInterrupted()) {
                    throw new IcebergException(
                            ErrorCode.TIMEOUT,
                            "Cannot rewrite " + task.file().location() + ": the work was stopped before its commit.");
                }
                action.accept(row);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
