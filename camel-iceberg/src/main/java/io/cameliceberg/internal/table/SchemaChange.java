package io.cameliceberg.internal.table;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.table.TableClient.Loaded;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Replaces one schema with another. Sending that twice, or late, does no harm: the catalog takes it only while the old
 * schema is current.
 */
public final class SchemaChange {
    private static final int CONFLICT_RETRIES = 10;

    /** Few, since an exchange's thread waits here. */
    private static final int OUTAGE_RETRIES = 2;

    private final TableClient table;
    private final TableListener listener;
    private final TableMetadata base;
    private final Schema schema;
    private final Map<String, String> properties;
    private int outages;

    /** @param properties are set in the same commit */
    public SchemaChange(
            TableClient table,
            TableListener listener,
            TableMetadata base,
            Schema schema,
            Map<String, String> properties) {
        this.table = table;
        this.listener = listener;
        this.base = base;
        this.schema = table.catalog().wantsLowerCase() ? LowerCaseNames.of(schema, base.schema()) : schema;
        this.properties = properties;
    }

    /** Returns the table as it then is. If another writer has changed the schema first, that is left as it is. */
    public TableVersion run() {
        return table.retry(number -> attempt(number == 1 ? table.borrow() : table.borrowFresh()), this::mayRetry);
    }

    private boolean mayRetry(int attempt, IcebergException failure) {
        outages += failure.code() == ErrorCode.COMMIT_CONFLICT ? 0 : 1;
        return attempt <= CONFLICT_RETRIES && outages <= OUTAGE_RETRIES;
    }

    private TableVersion attempt(@Nullable Loaded loaded) {
        if (loaded == null) {
            throw new IcebergException(
                    ErrorCode.NO_SUCH_TABLE,
                    CatalogAction.CHANGE_SCHEMA.cannot(table.id())
                            + "the table is gone. Send the rows again to create it.");
        }
        boolean keepsSchema = schema.sameSchema(base.schema());
        if (!hasBaseSchema(loaded.metadata()) || (keepsSchema && properties.isEmpty())) {
            table.giveBack(loaded);
            return loaded.version();
        }
        TableMetadata change = withNewSchema(loaded.metadata());
        TableVersion after;
        try {
            after = table.commit(loaded, change);
        } catch (RuntimeException | LinkageError e) {
            throw table.explain(CatalogAction.CHANGE_SCHEMA, e);
        }
        if (!keepsSchema) {
            listener.schemaChanged(table.id().toString(), base.schema(), change.schema());
        }
        return after != null ? after : loaded.version().with(change);
    }

    private boolean hasBaseSchema(TableMetadata metadata) {
        return Objects.equals(metadata.uuid(), base.uuid())
                && metadata.currentSchemaId() == base.currentSchemaId()
                && metadata.lastColumnId() == base.lastColumnId();
    }

    private TableMetadata withNewSchema(TableMetadata metadata) {
        try {
            return TableMetadata.buildFrom(metadata)
                    .setCurrentSchema(schema, Math.max(metadata.lastColumnId(), schema.highestFieldId()))
                    .setProperties(NameMappings.following(metadata.properties(), schema))
                    .setProperties(properties)
                    .build();
        } catch (RuntimeException e) {
            IcebergException skew = table.clockSkew(CatalogAction.CHANGE_SCHEMA, e);
            throw skew != null
                    ? skew
                    : new IcebergException(
                            ErrorCode.INVALID_OPTION,
                            CatalogAction.CHANGE_SCHEMA.cannot(table.id()) + e.getMessage()
                                    + ". Check columns against the table's format version and partitioning.",
                            e);
        }
    }
}
