package io.cameliceberg.internal.table;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.commit.NewestVersion;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Every request for one table goes through here, so that each answer updates its newest version. Operations are lent
 * to one thread at a time; a thread that finds them lent out loads its own rather than wait.
 */
public final class TableClient {
    private final CatalogClient client;
    private final TableIdentifier id;
    private final NewestVersion newest = new NewestVersion();
    private final AtomicReference<@Nullable LoadedTable> spare = new AtomicReference<>();
    private volatile @Nullable FileIO lastIo;

    public TableClient(CatalogClient client, TableIdentifier id) {
        this.client = client;
        this.id = id;
    }

    public TableIdentifier id() {
        return id;
    }

    public CatalogClient client() {
        return client;
    }

    public @Nullable TableVersion current() {
        return newest.get();
    }

    /** Outlasts the table, so that files written for a dropped one can be deleted. */
    public @Nullable FileIO lastIo() {
        return lastIo;
    }

    /** The table at its newest known version, with no request if that can be helped. Null if it is missing. */
    public @Nullable LoadedTable borrow() {
        LoadedTable table = spare.getAndSet(null);
        return table != null && isNewest(table) ? table : reload(table);
    }

    /** The table as the catalog has it now. Null if it is missing. */
    public @Nullable LoadedTable borrowFresh() {
        return reload(spare.getAndSet(null));
    }

    /** Ends a loan. One that never ends costs the next borrower a request, and no more. */
    public void giveBack(LoadedTable table) {
        spare.updateAndGet(other -> other == null || isNewest(table) ? table : other);
    }

    /** Returns null if the name is taken. */
    @Nullable
    LoadedTable create(Schema schema, @Nullable String location, Consumer<Catalog.TableBuilder> definition) {
        long mark = newest.mark();
        TableOperations operations = client.create(id, schema, location, definition);
        return operations == null ? null : open(operations, mark);
    }

    /**
     * Sends one request, and throws whatever the library throws. Once the commit has succeeded nothing is thrown.
     * Returns the table as it is afterwards, or null if that takes a request of its own, which failed.
     */
    public @Nullable TableVersion commit(LoadedTable base, TableMetadata change) {
        long mark = newest.mark();
        base.operations().commit(base.metadata(), change);
        try {
            LoadedTable after = open(base.operations(), mark);
            giveBack(after);
            return after.version();
        } catch (IcebergException e) {
            return assume(base, change, mark);
        }
    }

    /** As the result of {@link #commit}. The answer to a transaction does not hold its tables. */
    public @Nullable TableVersion afterTransaction(LoadedTable base, TableMetadata change) {
        long mark = newest.mark();
        try {
            LoadedTable after = reload(base);
            if (after != null) {
                giveBack(after);
            }
            return after == null ? null : after.version();
        } catch (IcebergException e) {
            return assume(base, change, mark);
        }
    }

    private @Nullable TableVersion assume(LoadedTable base, TableMetadata change, long mark) {
        newest.offer(
                new TableVersion(change, base.version().io(), base.version().locations()), mark);
        return null;
    }

    private @Nullable LoadedTable reload(@Nullable LoadedTable stale) {
        long mark = newest.mark();
        TableOperations operations = stale == null ? client.load(id) : refreshed(stale.operations());
        if (operations == null) {
            newest.offer(null, mark);
            return null;
        }
        return open(operations, mark);
    }

    /** Cheaper than a load: it keeps the FileIO, and parses no metadata file that it has parsed before. */
    private @Nullable TableOperations refreshed(TableOperations operations) {
        try {
            return operations.refresh() == null ? null : operations;
        } catch (NoSuchTableException | NoSuchNamespaceException e) {
            return null;
        } catch (IllegalStateException | ValidationException e) {
            // Operations refuse a table that was dropped and created again.
            return client.load(id);
        } catch (RuntimeException | LinkageError e) {
            throw client.explain(CatalogAction.LOAD, id, e);
        }
    }

    private LoadedTable open(TableOperations operations, long mark) {
        try {
            LoadedTable table = LoadedTable.of(operations);
            lastIo = table.version().io();
            newest.offer(table.version(), mark);
            return table;
        } catch (RuntimeException | LinkageError e) {
            throw client.explain(CatalogAction.LOAD, id, e);
        }
    }

    private boolean isNewest(LoadedTable table) {
        TableVersion version = newest.get();
        if (version == null) {
            return false;
        }
        String file = version.metadata().metadataFileLocation();
        return version.equals(table.version())
                || (file != null && file.equals(table.metadata().metadataFileLocation()));
    }
}
