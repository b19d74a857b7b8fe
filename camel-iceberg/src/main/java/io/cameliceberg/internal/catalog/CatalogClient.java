package io.cameliceberg.internal.catalog;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.storage.LocalPaths;
import io.cameliceberg.internal.storage.SingleFlight;
import io.cameliceberg.internal.storage.StoreFileIO;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.iceberg.BaseMetadataTable;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableCommit;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.io.CloseableGroup;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.RESTCatalog;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One catalog, shared by all threads. It connects on first use, and again after a failed attempt, so a catalog that is
 * down does not stop a start. Every failure is an {@link IcebergException}.
 */
public final class CatalogClient implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CatalogClient.class);
    private static final String SEVERAL_TABLES = "a commit to several tables";
    private static final Map<String, String> MANAGED =
            Map.of("camel-iceberg.managed", "true", TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, "true");

    private final CatalogOptions options;
    private final Secrets secrets;
    private final Failures failures;
    private final SingleFlight connect = new SingleFlight(this::connect);
    private final AtomicReference<@Nullable Connection> connected = new AtomicReference<>();
    private final Object creatingNamespace = new Object();
    private volatile boolean closed;

    private record Connection(Catalog catalog, Service service, Closeable resources) {}

    public CatalogClient(CatalogOptions options) {
        this.options = options;
        this.secrets = new Secrets(options);
        this.failures = new Failures(options, secrets);
    }

    /** Returns operations that are the caller's alone, or null if the table or its namespace is missing. */
    public @Nullable TableOperations load(TableIdentifier id) {
        Catalog catalog = catalog(id);
        try {
            if (MissingNames.wouldLoadMetadataTable(catalog, id)) {
                return null;
            }
            // A bean may cache its tables.
            catalog.invalidateTable(id);
            Table table = catalog.loadTable(id);
            return table instanceof BaseMetadataTable ? null : operations(catalog, id, table);
        } catch (NoSuchTableException | NoSuchNamespaceException e) {
            return null;
        } catch (RuntimeException | LinkageError e) {
            if (MissingNames.mayMeanMissing(e) && MissingNames.isUnlisted(catalog, id)) {
                return null;
            }
            throw explain(CatalogAction.LOAD, id, e);
        }
    }

    /** The properties of a new table, unless the user says otherwise. Connects if need be. */
    public Map<String, String> tableDefaults(TableIdentifier id) {
        catalog(id);
        return service().maintainsTables() ? Map.of() : MANAGED;
    }

    /** Whether new columns are to have lower-case names. No I/O. */
    public boolean wantsLowerCase() {
        return service() == Service.S3_TABLES;
    }

    /**
     * Creates the table and its missing namespaces. Returns null if the name is taken.
     *
     * @param location null to leave it to the catalog
     */
    public @Nullable TableOperations create(
            TableIdentifier id, Schema schema, @Nullable String location, Consumer<Catalog.TableBuilder> definition) {
        Catalog catalog = catalog(id);
        String chosen;
        try {
            chosen = service().location(catalog, id, location);
        } catch (RuntimeException | LinkageError e) {
            throw explain(CatalogAction.CREATE, id, e);
        }
        IcebergException denied = null;
        try {
            if (catalog instanceof SupportsNamespaces namespaces) {
                // If two requests race for one namespace, Hive deletes its folder, with the winner's new table in it.
                synchronized (creatingNamespace) {
                    MissingNames.createNamespace(namespaces, id.namespace(), Connectors.namespaceProperties(options));
                }
            }
        } catch (ForbiddenException e) {
            // The right to create a table does not need the right to see its namespace.
            denied = explain(CatalogAction.CREATE_NAMESPACE, id, e);
        } catch (RuntimeException | LinkageError e) {
            throw explain(CatalogAction.CREATE_NAMESPACE, id, e);
        }
        try {
            Catalog.TableBuilder builder = catalog.buildTable(id, schema).withLocation(chosen);
            definition.accept(builder);
            Table created = builder.create();
            // Not every service vends credentials with its answer to a creation.
            boolean reload = options.kind() == CatalogKind.REST && !LocalPaths.isLocal(created.location());
            return operations(catalog, id, reload ? catalog.loadTable(id) : created);
        } catch (AlreadyExistsException e) {
            // Lakekeeper answers 409 to a property that it does not take.
            if (String.valueOf(e.getMessage()).contains("unsupported property")) {
                throw explain(CatalogAction.CREATE, id, new IllegalArgumentException(e.getMessage(), e));
            }
            return null;
        } catch (RuntimeException | LinkageError e) {
            throw denied != null && e instanceof NoSuchNamespaceException
                    ? denied
                    : explain(CatalogAction.CREATE, id, e);
        }
    }

    /** Gives a failure of this catalog or its FileIO a code and a message with no secret in it. */
    public IcebergException explain(CatalogAction act, TableIdentifier id, Throwable failure) {
        return failures.explain(act, id, failure);
    }

    /** Whether the catalog runs on the calling thread, so that no request can take effect after it has failed. */
    public boolean isInProcess() {
        return options.kind() == CatalogKind.EMBEDDED
                || (options.kind() == CatalogKind.HADOOP && LocalPaths.isLocal(String.valueOf(options.warehouse())));
    }

    /** Whether the service expires snapshots and deletes files itself, so that no client should. No I/O. */
    public boolean maintainsTables(TableMetadata table) {
        return service().maintainsTables() || Service.of(table).maintainsTables();
    }

    /** No I/O. */
    public boolean takesIdentifierFields() {
        return service() != Service.UNITY;
    }

    /** No I/O. */
    public WriteRules rulesFor(TableIdentifier id) {
        return service() == Service.UNITY ? new UnityRules(id) : WriteRules.NONE;
    }

    /** Whether a dropped table's files are deleted by this process. A REST server and Nessie's GC tool do it themselves. */
    boolean leavesPurgeToClient() {
        return switch (options.kind()) {
            case EMBEDDED, JDBC, GLUE, HIVE, HADOOP -> true;
            case REST, NESSIE, BEAN -> false;
        };
    }

    /** Whether {@link #commitTransaction} is on offer. Connects if need be, and otherwise sends nothing. */
    public boolean commitsSeveralTables() {
        if (!(open(SEVERAL_TABLES) instanceof RESTCatalog rest)) {
            return false;
        }
        // The client keeps the server's endpoints to itself, but checks them before it refuses an empty transaction.
        try {
            rest.commitTransaction(List.of());
            return true;
        } catch (IllegalArgumentException empty) {
            return true;
        } catch (UnsupportedOperationException notOffered) {
            return false;
        }
    }

    /** Sends one request, and throws whatever the library throws, for {@link RequestOutcome#of} and {@link #explain}. */
    public void commitTransaction(List<TableCommit> commits) {
        ((RESTCatalog) open(SEVERAL_TABLES)).commitTransaction(commits);
    }

    private Service service() {
        Connection connection = connected.get();
        return connection != null ? connection.service() : Service.of(options, options.catalog());
    }

    /** Never closes a bean. */
    @Override
    public void close() {
        closed = true;
        Connection connection = connected.getAndSet(null);
        if (connection != null) {
            closeQuietly(connection.resources());
        }
    }

    static void closeQuietly(Closeable catalog) {
        try {
            catalog.close();
        } catch (IOException | RuntimeException e) {
            LOG.debug("Cannot close a catalog: {}", e.getClass().getName());
        }
    }

    /** Connects if need be. The name is for messages. */
    Catalog catalog(TableIdentifier id) {
        TableNames.check(id);
        Catalog catalog = open(id);
        service().checkName(id);
        return catalog;
    }

    private Catalog open(Object subject) {
        try {
            if (connected.get() == null) {
                connect.run();
            }
        } catch (RuntimeException | LinkageError e) {
            throw failures.explain(CatalogAction.CONNECT, subject, e);
        }
        Connection connection = connected.get();
        if (connection == null) {
            throw new IcebergException(
                    ErrorCode.CATALOG_UNAVAILABLE,
                    CatalogAction.CONNECT.cannot(subject)
                            + "the component has stopped. Send it again once it has started.");
        }
        return connection.catalog();
    }

    private void connect() {
        if (closed || connected.get() != null) {
            return;
        }
        CloseableGroup resources = new CloseableGroup();
        resources.setSuppressCloseFailure(true);
        try {
            Catalog catalog = new Connectors(options, secrets, resources).connect();
            connected.set(new Connection(catalog, Service.of(options, catalog), resources));
        } catch (RuntimeException | LinkageError e) {
            closeQuietly(resources);
            throw e;
        }
        // close() does not wait for a connection that is being made.
        if (closed) {
            close();
        }
    }

    private FileIO freshFiles(Catalog catalog, TableIdentifier id) {
        try {
            return catalog.loadTable(id).io();
        } catch (RuntimeException e) {
            throw explain(CatalogAction.RENEW_ACCESS, id, e);
        }
    }

    private TableOperations operations(Catalog catalog, TableIdentifier id, Table table) {
        if (options.kind() == CatalogKind.REST && table.io() instanceof StoreFileIO files) {
            files.renewWith(() -> freshFiles(catalog, id));
        }
        if (table instanceof BaseTable base) {
            return base.operations();
        }
        throw new IcebergException(
                ErrorCode.INVALID_OPTION,
                CatalogAction.LOAD.cannot(id) + "the catalog bean returns a "
                        + table.getClass().getName() + ". Set catalog to one whose tables extend BaseTable.");
    }
}
