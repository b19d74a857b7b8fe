package io.cameliceberg.internal.catalog;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.folder.FolderCatalog;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * A table that is read straight from one metadata file, with no catalog: the option {@code metadataFile}.
 *
 * @param root the warehouse, or the file's own folder
 * @param inWarehouse whether the table's folders lie between the root and the file
 */
public record MetadataFileTable(String root, String name, boolean inWarehouse) {
    private static final Pattern FULL = Pattern.compile("(?s)([./\\\\]|[A-Za-z][\\w+.-]*:).*");

    /** Does no I/O. */
    public static MetadataFileTable of(String location, @Nullable String warehouse) {
        int slash = Math.max(location.lastIndexOf('/'), location.lastIndexOf('\\'));
        String name = location.substring(slash + 1);
        if (!name.endsWith(".metadata.json") && !name.endsWith(".metadata.json.gz")) {
            throw invalid("must name a file that ends in .metadata.json.");
        }
        String root = slash < 0 ? warehouse : location.substring(0, slash + 1);
        if (root == null || !FULL.matcher(root).matches()) {
            throw invalid("must be a full location, such as s3://bucket/orders/metadata/v3.metadata.json or a path that"
                    + " is absolute or starts with a dot; or a name alone, with such a location as warehouse.");
        }
        return new MetadataFileTable(CatalogOptions.location(root), name, slash < 0);
    }

    /** @param files a client of the Hadoop catalog in the root */
    public Table read(CatalogClient files, TableIdentifier table) {
        if (!(files.catalog(TableIdentifier.of("metadataFile", table.name())) instanceof FolderCatalog catalog)) {
            throw invalid("must be a local file, or one in S3, GCS or ADLS.");
        }
        List<String> locations = locations(table);
        try {
            for (String location : locations) {
                InputFile file = catalog.io().newInputFile(location);
                if (file.exists()) {
                    return open(catalog.io(), file, table);
                }
            }
        } catch (RuntimeException | LinkageError e) {
            throw files.explain(CatalogAction.READ, table, e);
        }
        throw new IcebergException(
                ErrorCode.NO_SUCH_TABLE,
                CatalogAction.READ.cannot(table) + "there is no file " + locations.get(0) + ". Check metadataFile.");
    }

    private static Table open(FileIO io, InputFile file, TableIdentifier table) {
        TableMetadata metadata;
        try {
            metadata = TableMetadataParser.read(file);
        } catch (IllegalArgumentException | UncheckedIOException e) {
            if (e instanceof UncheckedIOException && !(e.getCause() instanceof JsonProcessingException)) {
                throw e;
            }
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    CatalogAction.READ.cannot(table) + file.location()
                            + " does not hold a table's metadata. Check metadataFile.",
                    e);
        }
        return new BaseTable(new StaticTableOperations(metadata, io), table.toString(), report -> {});
    }

    /** Where the file may be: under {@code shop/orders}, {@code shop.db/orders} (Hive, Glue) or {@code shop.orders}. */
    private List<String> locations(TableIdentifier table) {
        String folder = LocationUtil.stripTrailingSlash(root) + "/";
        if (!inWarehouse) {
            return List.of(folder + name);
        }
        String full = table.toString();
        return Stream.of(
                        full.replace('.', '/'),
                        table.hasNamespace() ? table.namespace() + ".db/" + table.name() : full,
                        full)
                .distinct()
                .map(path -> folder + path + "/metadata/" + name)
                .toList();
    }

    private static IcebergException invalid(String rule) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "metadataFile " + rule);
    }
}
