package io.cameliceberg.internal.read;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.catalog.CatalogAdmin;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.format.copy.SourceTable;
import io.cameliceberg.internal.table.RetypedColumns;
import java.util.function.Function;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.SupportsDistributedScanPlanning;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A table as it was when it was loaded.
 *
 * @param failures gives an error code to what its catalog or its storage throws
 */
public record LoadedTable(String name, Table table, Function<Throwable, IcebergException> failures) {
    public static LoadedTable from(CatalogClient client, TableIdentifier id) {
        return of(client, id, new CatalogAdmin(client).table(id));
    }

    public static LoadedTable of(CatalogClient client, TableIdentifier id, Table table) {
        return new LoadedTable(id.toString(), table, failure -> client.explain(CatalogAction.READ, id, failure));
    }

    /** Null for a v1 table that has none. */
    @Nullable
    String uuid() {
        return metadata().uuid();
    }

    TableMetadata metadata() {
        return ((HasTableOperations) table).operations().current();
    }

    /** Describes these of its columns, for a route that creates a table from their rows. */
    SourceTable describe(StructType selected) {
        TableMetadata metadata = metadata();
        return new SourceTable(
                uuid(),
                selected,
                metadata.schema().identifierFieldIds(),
                metadata.schemas(),
                RetypedColumns.of(metadata)::idsOf,
                metadata.properties());
    }

    /** Whether the catalog plans its scans. Its manifests may then be out of our reach. */
    boolean isPlannedByServer() {
        return table instanceof SupportsDistributedScanPlanning planning && !planning.allowDistributedPlanning();
    }

    IcebergException refusal(ErrorCode code, String reason) {
        return new IcebergException(code, "Cannot read " + name + ": " + reason);
    }
}
