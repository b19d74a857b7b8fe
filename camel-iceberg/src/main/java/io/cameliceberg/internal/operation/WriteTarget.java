package io.cameliceberg.internal.operation;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.operation.MissingValues.LateRowHandler;
import io.cameliceberg.internal.row.RetypeRules;
import io.cameliceberg.internal.table.TableDefinition;
import io.cameliceberg.internal.table.TableVersion;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** One table as one exchange sees it. It shows one version of the table at a time. */
public interface WriteTarget {
    String name();

    TableHandle handle();

    /** What {@link WriteOperation#definitionOf} returned. */
    TableDefinition definition();

    /** Null while the table does not exist. */
    @Nullable
    TableVersion version();

    /** Null while the table does not exist. */
    @Nullable
    TableLayout layout();

    /** Loads the table again, at most once for each exchange. Returns whether its layout has changed. */
    boolean refresh();

    /**
     * Commits a schema with more optional fields, whatever {@code schemaEvolution} says, and goes on with that version.
     *
     * @param extension is asked again after each commit, until it returns the table's own schema
     */
    void extendSchema(Function<TableMetadata, Schema> extension);

    /** For the row writer. */
    RetypeRules retypeRules();

    /** The names of the fields of the message's key. This may call the schema registry. */
    List<String> namesInKey(IncomingMessage message);

    /** Waits for as long as {@code writeTimeout} allows, and throws an {@link IcebergException} if they fail. */
    void await(CompletableFuture<?> fileWrites);

    /** Takes single rows that do not convert after a retype. Null if the exchange or its batch is to fail for them. */
    RowRejecter.@Nullable Handler unconvertedRows();

    /** The same handler for all tables of the exchange. */
    LateRowHandler lateRows();
}
