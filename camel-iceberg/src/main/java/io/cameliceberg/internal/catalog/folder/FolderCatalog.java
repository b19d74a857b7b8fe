package io.cameliceberg.internal.catalog.folder;

import io.cameliceberg.internal.storage.LocalFileIO;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.BaseMetastoreCatalog;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.LocationUtil;

/** A table is a folder that has a {@code metadata/vN.metadata.json}. Every other folder of the warehouse is a namespace. */
public final class FolderCatalog extends BaseMetastoreCatalog implements SupportsNamespaces {
    private final String name;
    private final String warehouse;
    private final Map<String, String> properties;
    private final SupportsPrefixOperations io;
    private final Folders folders;

    /** Closing the catalog closes the FileIO. */
    public FolderCatalog(String name, String warehouse, Map<String, String> properties, SupportsPrefixOperations io) {
        this.name = name;
        this.warehouse = LocationUtil.stripTrailingSlash(warehouse);
        this.properties = Map.copyOf(properties);
        this.io = io;
        this.folders = LocalFileIO.isLocal(warehouse) ? new LocalFolders() : new ObjectFolders(io);
    }

    /** The option {@code metadataFile} reads through this, for tables that are in no catalog. */
    public SupportsPrefixOperations io() {
        return io;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    protected Map<String, String> properties() {
        return properties;
    }

    @Override
    protected TableOperations newTableOps(TableIdentifier id) {
        return new FolderOperations(io, folders, defaultWarehouseLocation(id));
    }

    @Override
    protected String defaultWarehouseLocation(TableIdentifier id) {
        return folder(id.namespace()) + "/" + id.name();
    }

    @Override
    public List<TableIdentifier> listTables(Namespace namespace) {
        return children(namespace, true)
                .map(table -> TableIdentifier.of(namespace, table))
                .toList();
    }

    @Override
    public List<Namespace> listNamespaces(Namespace namespace) {
        return children(namespace, false)
                .map(level -> Namespace.of(Stream.concat(Arrays.stream(namespace.levels()), Stream.of(level))
                        .toArray(String[]::new)))
                .toList();
    }

    /** Unlike Iceberg's own class, this deletes no data unless it is asked to purge. */
    @Override
    public boolean dropTable(TableIdentifier id, boolean purge) {
        TableMetadata table = newTableOps(id).current();
        if (table == null) {
            return false;
        }
        String folder = defaultWarehouseLocation(id);
        new Versions(io, folders, folder).deleteAll();
        if (purge) {
            CatalogUtil.dropTableData(io, table);
        }
        folders.removeIfEmpty(folder);
        return true;
    }

    /** Call it once a dropped table's files are deleted, or its empty folder would be listed as a namespace. */
    public void removeEmptyFolder(TableIdentifier id) {
        folders.removeIfEmpty(defaultWarehouseLocation(id));
    }

    @Override
    public void createNamespace(Namespace namespace, Map<String, String> metadata) {
        if (!metadata.isEmpty()) {
            throw unsupported("namespace properties");
        }
        if (isTable(folder(namespace))) {
            throw new IllegalArgumentException("The namespace " + namespace + " has the name of a table");
        }
        folders.create(folder(namespace));
    }

    @Override
    public Map<String, String> loadNamespaceMetadata(Namespace namespace) {
        if (!isNamespace(namespace)) {
            throw new NoSuchNamespaceException("Namespace does not exist: %s", namespace);
        }
        return Map.of("location", folder(namespace));
    }

    @Override
    public boolean dropNamespace(Namespace namespace) {
        if (!isNamespace(namespace)) {
            return false;
        }
        if (!folders.subfolders(folder(namespace)).isEmpty() || !folders.removeIfEmpty(folder(namespace))) {
            throw new NamespaceNotEmptyException("The folder of namespace %s is not empty", namespace);
        }
        return true;
    }

    @Override
    public void renameTable(TableIdentifier from, TableIdentifier to) {
        throw unsupported("renaming");
    }

    @Override
    public boolean setProperties(Namespace namespace, Map<String, String> changes) {
        throw unsupported("namespace properties");
    }

    @Override
    public boolean removeProperties(Namespace namespace, Set<String> names) {
        throw unsupported("namespace properties");
    }

    @Override
    public void close() throws IOException {
        super.close();
        io.close();
    }

    private Stream<String> children(Namespace namespace, boolean tables) {
        if (!namespace.isEmpty()) {
            loadNamespaceMetadata(namespace);
        }
        String folder = folder(namespace);
        return folders.subfolders(folder).stream().filter(child -> isTable(folder + "/" + child) == tables);
    }

    private boolean isNamespace(Namespace namespace) {
        return !namespace.isEmpty() && folders.exists(folder(namespace)) && !isTable(folder(namespace));
    }

    private boolean isTable(String folder) {
        return new Versions(io, folders, folder).newest(null) != null;
    }

    private String folder(Namespace namespace) {
        return warehouse
                + Arrays.stream(namespace.levels()).map(level -> "/" + level).collect(Collectors.joining());
    }

    private static UnsupportedOperationException unsupported(String what) {
        return new UnsupportedOperationException("A Hadoop catalog has no " + what);
    }
}
