package io.cameliceberg.internal.camel.command;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.camel.options.CatalogSettings;
import io.cameliceberg.internal.camel.options.Operation;
import io.cameliceberg.internal.camel.options.PathNames;
import io.cameliceberg.internal.catalog.CatalogAdmin;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.util.Objects;
import org.apache.camel.Exchange;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lists or drops tables and namespaces. */
public final class AdminProducer extends BlockingProducer {
    private static final Logger LOG = LoggerFactory.getLogger(AdminProducer.class);

    private final Operation operation;
    private final CatalogOptions catalog;
    /** Null for the top of the catalog. */
    private final @Nullable PathNames names;

    private final boolean purge;

    public AdminProducer(IcebergEndpoint endpoint, IcebergComponent component) {
        super(endpoint, component);
        this.operation = endpoint.options().operation();
        IcebergConfiguration options = endpoint.options().forOperation(operation);
        this.catalog = CatalogSettings.read(options);
        this.names = names(endpoint, operation);
        this.purge = options.isPurge();
    }

    private static @Nullable PathNames names(IcebergEndpoint endpoint, Operation operation) {
        String path = endpoint.getTable();
        return switch (operation) {
            case DROP_TABLE -> PathNames.ofTable(endpoint);
            case DROP_NAMESPACE -> PathNames.ofNamespace(endpoint, path);
            default ->
                operation == Operation.LIST_NAMESPACES && path.equals("*")
                        ? null
                        : PathNames.ofNamespace(endpoint, path.replaceFirst("\\.\\*$", ""));
        };
    }

    @Override
    void run(Exchange exchange, ComponentRuntime runtime) {
        TableIdentifier id = names == null ? null : names.of(exchange);
        Namespace namespace = id == null ? Namespace.empty() : id.namespace();
        try (Loan<CatalogClient> client = runtime.tables().borrow(catalog)) {
            CatalogAdmin admin = new CatalogAdmin(client.get());
            switch (operation) {
                case LIST_NAMESPACES -> exchange.getMessage().setBody(admin.namespaces(namespace));
                case LIST_TABLES -> exchange.getMessage().setBody(admin.tables(namespace));
                case DROP_NAMESPACE -> {
                    admin.dropNamespace(namespace);
                    LOG.info("Dropped the namespace {}", namespace);
                }
                default -> {
                    admin.dropTable(Objects.requireNonNull(id), purge);
                    LOG.info("Dropped {}, and {} its files", id, purge ? "deleted" : "kept");
                    setHeader(exchange, IcebergConstants.TABLE, id.toString());
                    refreshDropped(runtime, id);
                }
            }
        }
    }

    /** Without this, the component's next write would make its files for the table that is gone, and fail. */
    private void refreshDropped(ComponentRuntime runtime, TableIdentifier id) {
        try (Loan<TableHandle> table = runtime.tables().borrowTable(catalog, id)) {
            if (table.get().current() != null) {
                table.get().refresh();
            }
        } catch (IcebergException failure) {
            LOG.debug("Cannot refresh {} after its drop", id, failure);
        }
    }
}
