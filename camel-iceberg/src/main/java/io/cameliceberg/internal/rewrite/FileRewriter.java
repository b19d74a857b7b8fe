package io.cameliceberg.internal.rewrite;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.column.NumberColumn;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.parquet.DataFileWriter;
import io.cameliceberg.internal.parquet.FileLayout;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.ExtraColumns;
import io.cameliceberg.internal.table.TableVersion;
import java.util.List;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Copies the live rows of data files into new ones, in the table's current schema, partition spec and sort order. In
 * v3 the rows keep their lineage. All work is on the calling thread, which an interrupt stops. What a store throws on
 * reading is left for the caller to explain.
 */
public final class FileRewriter {
    private static final int BLOCK_BYTES = 256 << 10;
    private static final int ROWS_BETWEEN_CHECKS = 16;

    private final String tableName;
    private final TableVersion table;
    private final WriteOptions options;
    private final MemoryShare memory;
    private final LiveRows rows;
    private final Schema stored;
    private final Schema read;

    public FileRewriter(String tableName, TableVersion table, WriteOptions options, MemoryShare memory) {
        Schema schema = table.metadata().schema();
        this.tableName = tableName;
        this.table = table;
        this.options = options;
        this.memory = memory;
        this.rows = new LiveRows(DataFileReader.lossless(table.asTable(tableName)));
        this.stored = table.metadata().formatVersion() >= 3 ? withLineage(schema) : schema;
        this.read = ExtraColumns.withPositions(stored);
    }

    private static Schema withLineage(Schema schema) {
        StructType lineage = StructType.of(MetadataColumns.ROW_ID, MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER);
        return new Schema(ExtraColumns.widen(schema.asStruct(), lineage).fields());
    }

    /** Reads a file as a rewrite would, and writes nothing. */
    public void check(FileScanTask task) {
        RowBlock block = RowBlock.of(stored);
        RecordColumns columns = new RecordColumns(stored, block);
        rows.forEach(task, read, row -> {
            add(columns, row, task);
            block.clear();
        });
    }

    /** The columns refuse only a null that is required not to be, which another engine's file may hold. */
    private void add(RecordColumns columns, Record row, FileScanTask task) {
        try {
            columns.add(row);
        } catch (IcebergException missing) {
            throw new IcebergException(
                    ErrorCode.UNREADABLE_FILE,
                    "Cannot rewrite " + task.file().location() + " of " + tableName + ". " + missing.getMessage(),
                    missing);
        }
    }

    /**
     * Returns no file if no row is kept. If it throws, it has deleted what it wrote.
     *
     * @param keep sees records that have the table's columns first, in order, so a test bound to its schema fits
     */
    public List<DataFile> rewrite(List<FileScanTask> tasks, Predicate<Record> keep) {
        return copy(tasks, keep, null);
    }

    /** Keeps every live row, and records where each has gone. */
    public List<DataFile> rewrite(List<FileScanTask> tasks, RowMoves moves) {
        return copy(tasks, row -> true, moves);
    }

    private List<DataFile> copy(List<FileScanTask> tasks, Predicate<Record> keep, @Nullable RowMoves moves) {
        FileLayout layout = FileLayout.ofRewrite(
                tableName, table.metadata(), table.io(), table.locations(), options, stored, moves);
        DataFileWriter writer = new DataFileWriter(layout, memory);
        RowBlock block = layout.newBlock();
        RecordColumns columns = new RecordColumns(stored, block);
        int positionField = stored.columns().size();
        try {
            for (FileScanTask task : tasks) {
                long firstTag = moves == null ? 0 : moves.firstTagOf(task.file());
                rows.forEach(task, read, row -> {
                    if (!keep.test(row)) {
                        return;
                    }
                    if (moves != null) {
                        ((NumberColumn) block.column(block.columnCount() - 1))
                                .add(0, firstTag + (Long) row.get(positionField));
                    }
                    add(columns, row, task);
                    if (block.rows() % ROWS_BETWEEN_CHECKS == 0 && block.dataBytes() >= BLOCK_BYTES) {
                        writer.write(block);
                    }
                });
            }
            writer.write(block);
            return writer.finish();
        } catch (RuntimeException | Error failure) {
            writer.abort();
            throw failure;
        }
    }
}
