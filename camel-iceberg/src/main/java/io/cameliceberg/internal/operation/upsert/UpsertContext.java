package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.parquet.DataFileWriter;
import io.cameliceberg.internal.parquet.FileLayout;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.table.TableVersion;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/**
 * What one attempt to commit writes files with.
 *
 * @param table that of the version, for scans
 */
record UpsertContext(Table table, TableVersion version, WriteOptions options, MemoryShare memory) {
    /** For rows of the table as it is now. */
    FileLayout layout() {
        return FileLayout.of(table.name(), version.metadata(), version.io(), version.locations(), options);
    }

    /** For files of other columns than the table's, with no partitions, that keep their rows in order. */
    FileLayout plainLayout(Schema schema, FileIO io, LocationProvider locations, WriteOptions how) {
        TableMetadata plain = TableMetadata.buildFromEmpty(version.metadata().formatVersion())
                .assignUUID()
                .setLocation(table.location())
                .setProperties(table.properties())
                .setCurrentSchema(schema, schema.highestFieldId())
                .setDefaultPartitionSpec(PartitionSpec.unpartitioned())
                .setDefaultSortOrder(SortOrder.unsorted())
                .build();
        return FileLayout.of(table.name(), plain, io, locations, how);
    }

    /** Writes the rows of a block that the set holds. */
    List<DataFile> write(FileLayout layout, RowBlock block, BitSet rows) {
        boolean[] keep = new boolean[block.rows()];
        rows.stream().forEach(row -> keep[row] = true);
        return write(layout, writer -> writer.write(block.filter(keep)));
    }

    /** If it throws, it has deleted what it wrote. */
    List<DataFile> write(FileLayout layout, Consumer<DataFileWriter> rows) {
        DataFileWriter writer = new DataFileWriter(layout, memory);
        try {
            rows.accept(writer);
            return writer.finish();
        } catch (RuntimeException | Error failure) {
            writer.abort();
            throw failure;
        }
    }
}
