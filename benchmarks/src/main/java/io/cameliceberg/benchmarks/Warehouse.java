package io.cameliceberg.benchmarks;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;

/** A folder with an embedded catalog and one table. Every load gets a new one, whoever makes it. */
final class Warehouse implements Closeable {
    static final TableIdentifier TABLE = TableIdentifier.of("bench", "rows");
    static final String CODEC = "zstd";
    static final String LEVEL = "3";

    private final Path directory;
    private final JdbcCatalog catalog = new JdbcCatalog();

    Warehouse(Path directory) throws IOException {
        this.directory = Files.createDirectories(directory).toAbsolutePath();
        catalog.initialize("default", catalogProperties());
    }

    Map<String, String> catalogProperties() {
        return Map.of(
                CatalogProperties.URI,
                "jdbc:sqlite:" + directory.resolve("catalog.db"),
                CatalogProperties.WAREHOUSE_LOCATION,
                directory.toString(),
                CatalogProperties.FILE_IO_IMPL,
                "io.cameliceberg.internal.storage.LocalFileIO");
    }

    /** Creates the table, empty, with the schema and partitions of another. */
    void createLike(Table template) {
        create(template.schema(), template.spec());
    }

    void create(Schema schema, PartitionSpec spec) {
        catalog.createNamespace(TABLE.namespace());
        catalog.createTable(
                TABLE,
                schema,
                spec,
                Map.of(TableProperties.PARQUET_COMPRESSION, CODEC, TableProperties.PARQUET_COMPRESSION_LEVEL, LEVEL));
    }

    Path directory() {
        return directory;
    }

    /** The table's URI, to which options can be appended. */
    String endpoint() {
        return "iceberg:" + TABLE + "?warehouse=RAW{" + directory + "}";
    }

    Catalog catalog() {
        return catalog;
    }

    Table table() {
        return catalog.loadTable(TABLE);
    }

    long rows() {
        Snapshot snapshot = table().currentSnapshot();
        return snapshot == null ? 0 : Long.parseLong(snapshot.summary().get(SnapshotSummary.TOTAL_RECORDS_PROP));
    }

    @Override
    public void close() {
        catalog.close();
    }
}
