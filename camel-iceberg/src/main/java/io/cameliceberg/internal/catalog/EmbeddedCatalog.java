package io.cameliceberg.internal.catalog;

import io.cameliceberg.internal.storage.LocalFileIO;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.jdbc.JdbcClientPool;
import org.apache.iceberg.jdbc.UncheckedInterruptedException;
import org.apache.iceberg.jdbc.UncheckedSQLException;
import org.apache.iceberg.util.Tasks;
import org.jspecify.annotations.Nullable;

/** Opens the embedded catalog: Iceberg's JDBC catalog on SQLite, in {@code <warehouse>/catalog.db}. */
final class EmbeddedCatalog {
    /** SQLite's code for a statement that it refuses, as opposed to a database that it cannot use. */
    private static final int SQLITE_ERROR = 1;

    /** Each table's metadata file, and the folder below the warehouse where that usually is. */
    private static final String TABLES =
            "select metadata_location, replace(table_namespace, '.', '/') || '/' || table_name"
                    + " || '/metadata' from iceberg_tables where metadata_location is not null";

    private EmbeddedCatalog() {}

    static void check(@Nullable String warehouse, Map<String, String> properties) {
        if (warehouse == null) {
            throw CatalogOptions.invalid(
                    "none is set. Set warehouse=./lake for the embedded catalog, or catalogUri, or catalog.");
        }
        folder(warehouse);
        for (String choice : List.of(CatalogProperties.URI, CatalogProperties.CATALOG_IMPL, "type")) {
            if (properties.containsKey(choice)) {
                throw CatalogOptions.invalid(
                        "catalogProperty." + choice + " does not apply to the embedded catalog. Set catalogUri.");
            }
        }
    }

    static Catalog open(CatalogFactory factory) {
        CatalogOptions options = factory.options;
        Path folder = folder(Objects.requireNonNull(options.warehouse()));
        try {
            LocalFileIO.createFolders(folder);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot create the warehouse folder " + folder, e);
        }
        Map<String, String> properties = properties(options, folder);
        FileIO io = factory.openFileIO(properties);
        JdbcClientPool pool = new JdbcClientPool(url(folder), properties);
        factory.resources.addCloseable(pool);
        JdbcCatalog catalog = new JdbcCatalog(unused -> io, unused -> pool, true);
        // Iceberg adds a column to a new database, and fails if another process has just added it.
        Tasks.foreach(catalog)
                .retry(1)
                .exponentialBackoff(0, 0, Long.MAX_VALUE, 1)
                .shouldRetryTest(e -> e.getCause() instanceof SQLException sql && sql.getErrorCode() == SQLITE_ERROR)
                .run(unused -> catalog.initialize(options.catalogName(), properties));
        refuseMovedWarehouse(pool, folder);
        return catalog;
    }

    /** Metadata holds absolute paths, so a write or a purge in a copied warehouse would change the original. */
    private static void refuseMovedWarehouse(JdbcClientPool pool, Path folder) {
        try {
            pool.run(connection -> {
                try (Statement query = connection.createStatement();
                        ResultSet tables = query.executeQuery(TABLES)) {
                    while (tables.next()) {
                        refuseMovedWarehouse(
                                tables.getString(1), Path.of(folder.toString(), tables.getString(2)), folder);
                    }
                }
                return null;
            });
        } catch (SQLException e) {
            throw new UncheckedSQLException(e, "Cannot list the tables in %s", folder);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new UncheckedInterruptedException(e, "Interrupted while listing the tables in %s", folder);
        }
    }

    private static void refuseMovedWarehouse(String metadata, Path usualFolder, Path warehouse) {
        if (!metadata.startsWith("/")) {
            return;
        }
        Path stored = Path.of(metadata);
        Path copy = usualFolder.resolve(stored.getFileName());
        try {
            if (Files.exists(copy) && !(Files.exists(stored) && Files.isSameFile(stored.getParent(), usualFolder))) {
                throw CatalogOptions.invalid("the warehouse " + warehouse + " was copied or moved, and its tables still"
                        + " point to files such as " + stored
                        + ". Put it back at its first path, or link that path to it.");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Map<String, String> properties(CatalogOptions options, Path folder) {
        Map<String, String> properties = new HashMap<>();
        properties.put(CatalogProperties.URI, url(folder));
        // Engines disagree on whether a file: location is percent-encoded. A plain path means the same to all.
        properties.put(CatalogProperties.WAREHOUSE_LOCATION, folder.toString());
        properties.put("jdbc.schema-version", "V1");
        properties.put("jdbc.busy_timeout", Integer.toString(options.requestTimeoutMillisOrMax()));
        properties.putAll(options.allProperties());
        return properties;
    }

    /** As a URI, so that the driver does not take a {@code ?} in a folder's name for the start of its options. */
    private static String url(Path folder) {
        return "jdbc:sqlite:" + folder.resolve("catalog.db").toUri().toASCIIString();
    }

    static Path folder(String warehouse) {
        try {
            if (LocalFileIO.hasFileScheme(warehouse)) {
                return LocalFileIO.toPath(decoded(warehouse)).toAbsolutePath().normalize();
            }
            Path path = Path.of(warehouse);
            if (path.isAbsolute() || warehouse.startsWith(".")) {
                return path.toAbsolutePath().normalize();
            }
        } catch (InvalidPathException e) {
            throw CatalogOptions.invalid("warehouse is not a path on this machine: " + e.getReason() + ".");
        }
        throw CatalogOptions.invalid("warehouse is not a local path, and catalogUri is not set. Set catalogUri; or, for"
                + " the embedded catalog, give a path that is absolute or starts with . or file:.");
    }

    /** People write both {@code file:///my%20lake} and {@code file:///my lake}. */
    private static String decoded(String fileUri) {
        try {
            URI uri = new URI(fileUri);
            return uri.getRawFragment() == null ? "file:" + uri.getSchemeSpecificPart() : fileUri;
        } catch (URISyntaxException e) {
            return fileUri;
        }
    }
}
