package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.orNull;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.catalog.CatalogKind;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.catalog.MetadataFileTable;
import io.cameliceberg.internal.read.LoadedTable;
import org.apache.camel.Exchange;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Finds the table of a read: in the catalog or, with {@code metadataFile}, in that file. */
public final class TableLocator {
    public final CatalogOptions catalog;
    public final PathNames names;

    private final @Nullable MetadataFileTable file;
    /** A table that is in no catalog needs no namespace. */
    private final boolean isBareName;

    public TableLocator(IcebergEndpoint endpoint, IcebergConfiguration options) {
        String location = orNull(options.getMetadataFile());
        this.file = location == null ? null : MetadataFileTable.of(location, orNull(options.getWarehouse()));
        this.isBareName = file != null && !endpoint.getTable().contains(".");
        this.names = isBareName ? PathNames.ofNamespace(endpoint, endpoint.getTable()) : PathNames.ofTable(endpoint);
        this.catalog = CatalogSettings.read(
                file == null ? options : filesOnly(endpoint.options().copy(), file));
    }

    /**
     * Options for a client that reads files and asks no server. A Hadoop catalog is just that: a FileIO with a
     * warehouse.
     */
    private static IcebergConfiguration filesOnly(IcebergConfiguration options, MetadataFileTable file) {
        OptionTable.where(option -> !option.appliesTo(CatalogKind.HADOOP)).forEach(option -> option.reset(options));
        options.setCatalog(null);
        options.setCatalogUri(null);
        options.setCatalogType("hadoop");
        options.setWarehouse(file.root());
        return options;
    }

    public LoadedTable load(CatalogClient client, Exchange exchange) {
        TableIdentifier id = names.of(exchange);
        if (file == null) {
            return LoadedTable.from(client, id);
        }
        TableIdentifier name = isBareName ? TableIdentifier.of(id.namespace().levels()) : id;
        return LoadedTable.of(client, name, file.read(client, name));
    }
}
