package io.cameliceberg.internal.operation;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.parquet.FileLayout;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.rewrite.RecordColumns;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.FileTasks;
import io.cameliceberg.internal.scan.RecordConverter;
import io.cameliceberg.internal.table.RetypedColumns;
import io.cameliceberg.internal.table.TableVersion;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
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
 * <p>A value converts exactly as if it had been stored before the retype.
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
    public ConvertedBlock newBlock(Schema written, Schema wanted) {
        return new ConvertedBlock(
                wanted,
                converters.computeIfAbsent(
                        List.of(written, wanted),
                        any -> new RecordConverter(tableName, retyped()).between(written, wanted)));
    }

    /** Reads files that we have written for a commit, under the schema that they were written with. */
    public void forEachRow(List<DataFile> files, Schema written, Consumer<Record> action) {
        DataFileReader reader = new DataFileReader(table.asTable(tableName));
        for (DataFile file : files) {
            // Their partition spec may rest on the retired column. They hold all their columns, so it is not needed.
            FileScanTask task = FileTasks.of(file, List.of(), written, PartitionSpec.unpartitioned());
            FileTasks.forEach(reader.read(task, written), action);
        }
    }

    /** A block that converts the rows which are added to it. */
    public static final class ConvertedBlock {
        public final RowBlock rows;

        private final UnaryOperator<Record> converter;
        private final RecordColumns columns;

        private ConvertedBlock(Schema schema, UnaryOperator<Record> converter) {
            this.rows = RowBlock.of(schema);
            this.converter = converter;
            this.columns = new RecordColumns(schema, rows);
        }

        /** Returns null if it has added the row, and otherwise why the row does not convert. */
        public @Nullable IcebergException add(Record row) {
            try {
                columns.add(converter.apply(row));
                return null;
            } catch (IcebergException failure) {
                if (!failure.isRowError()) {
                    throw failure;
                }
                rows.rollBack();
                return failure;
            }
        }
    }
}
