package io.cameliceberg.internal.operation;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.parquet.FileLayout;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.rewrite.FileRewriter;
import io.cameliceberg.internal.rewrite.RecordColumns;
import io.cameliceberg.internal.scan.BlockRecords;
import io.cameliceberg.internal.scan.FileTasks;
import io.cameliceberg.internal.scan.RecordConverter;
import io.cameliceberg.internal.table.RetypedColumns;
import io.cameliceberg.internal.table.TableVersion;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Converts rows that are not committed yet to the types that one version of their table has. They were read before a
 * column was retyped or excluded, or before a rollback undid that. It serves one attempt to commit.
 *
 * <p>A value converts exactly as if it had been stored before the retype. One that does not fit throws an
 * {@link IcebergException} that is a row error.
 */
public final class RetypedRows {
    private final String tableName;
    private final TableVersion table;

    // A commit may have thousands of exchanges, but they share a few schemas and options.
    private final IdentityHashMap<Schema, Boolean> outdated = new IdentityHashMap<>(2);
    private final Map<List<Schema>, UnaryOperator<Record>> converters = new HashMap<>(2);
    private final Map<WriteOptions, FileLayout> layouts = new HashMap<>(2);

    private @Nullable RetypedColumns retyped;

    public RetypedRows(String tableName, TableVersion table) {
        this.tableName = tableName;
        this.table = table;
    }

    /** Most commits have the table's own schema, and never need it. */
    private RetypedColumns retyped() {
        if (retyped == null) {
            retyped = RetypedColumns.of(table.metadata());
        }
        return retyped;
    }

    public Schema schema() {
        return table.metadata().schema();
    }

    public FileIO io() {
        return table.io();
    }

    /** For new files of this version. */
    public FileLayout layout(WriteOptions options) {
        return layouts.computeIfAbsent(
                options, any -> FileLayout.of(tableName, table.metadata(), table.io(), table.locations(), options));
    }

    /** Whether rows of that schema must be converted before they are committed. */
    public boolean isOutdated(Schema written) {
        return outdated.computeIfAbsent(
                written, any -> !written.sameSchema(schema()) && retyped().hasRetired(written, schema()));
    }

    /** The id that a column has now. The table must still have the column. */
    public int currentId(int writtenId) {
        return Objects.requireNonNull(retyped().findIn(schema(), writtenId)).fieldId();
    }

    /** @param wanted the table's schema, or some of its columns */
    public UnaryOperator<Record> converter(Schema written, Schema wanted) {
        return converters.computeIfAbsent(
                List.of(written, wanted), any -> new RecordConverter(tableName, retyped()).between(written, wanted));
    }

    /** As {@link #converter}, for a block. It leaves the block as it is. */
    public RowBlock convert(RowBlock rows, Schema written, Schema wanted) {
        UnaryOperator<Record> converter = converter(written, wanted);
        RowBlock converted = RowBlock.of(wanted);
        RecordColumns columns = new RecordColumns(wanted, converted);
        BlockRecords.read(rows, written, written).forEach(row -> columns.add(converter.apply(row)));
        return converted;
    }

    /** Copies our own files into new ones, under the table's partitioning. If it throws, it has deleted what it wrote. */
    public List<DataFile> rewrite(List<DataFile> files, WriteOptions options, MemoryShare memory) {
        // Their own partition spec may rest on the retired column. They hold all their columns, so it is not needed.
        List<FileScanTask> tasks = files.stream()
                .map(file -> FileTasks.of(file, List.of(), schema(), PartitionSpec.unpartitioned()))
                .toList();
        return new FileRewriter(tableName, table, options, memory).rewrite(tasks, row -> true);
    }
}
