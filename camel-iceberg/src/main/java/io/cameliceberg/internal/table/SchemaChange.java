package io.cameliceberg.internal.table;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.event.TableListener;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Swaps one schema for another. Sending the swap twice, or late, does no harm: the catalog takes it only while the old
 * schema is current.
 */
public final class SchemaChange {
    private static final int CONFLICT_RETRIES = 10;
    /** An exchange's thread waits here, so an outage is reported soon. */
    private static final int OUTAGE_RETRIES = 2;

    private final TableClient access;
    private final TableListener listener;
    private final TableMetadata base;
    private final Schema schema;
    private final Map<String, String> properties;

    public SchemaChange(
            TableClient access,
            TableListener listener,
            TableMetadata base,
            Schema schema,
            Map<String, String> properties) {
        this.properties = properties;
        this.access = access;
        this.listener = listener;
        this.base = base;
        this.schema = access.client().wantsLowerCase() ? LowerCaseNames.of(schema, base.schema()) : schema;
    }

    public TableVersion run() {
        int outages = 0;
        for (int round = 1; ; round++) {
            try {
                return attempt(round == 1 ? access.borrow() : access.borrowFresh());
            } catch (IcebergException failure) {
                if (failure.code() != ErrorCode.COMMIT_CONFLICT) {
                    outages++;
                }
                if (!failure.retryable()
                        || round > CONFLICT_RETRIES
                        || outages > OUTAGE_RETRIES
                        || !Backoff.pause(round)) {
                    throw failure;
                }
            }
        }
    }

    private TableVersion attempt(@Nullable LoadedTable table) {
        if (table == null) {
            throw new IcebergException(
                    ErrorCode.NO_SUCH_TABLE,
                    CatalogAction.CHANGE_SCHEMA.cannot(access.id())
                            + "the table is gone. Send the rows again to create it.");
        }
        boolean keepsSchema = schema.sameSchema(base.schema());
        if (!hasBaseSchema(table.metadata()) || (keepsSchema && properties.isEmpty())) {
            access.giveBack(table);
            return table.version();
        }
        TableMetadata change = change(table.metadata());
        TableVersion after;
        try {
            after = access.commit(table, change);
        } catch (RuntimeException | LinkageError e) {
            throw access.client().explain(CatalogAction.CHANGE_SCHEMA, access.id(), e);
        }
        if (!keepsSchema) {
            listener.schemaChanged(access.id().toString(), base.schema(), change.schema());
        }
        return after != null
                ? after
                : new TableVersion(change, table.version().io(), table.version().locations());
    }

    private boolean hasBaseSchema(TableMetadata table) {
        return Objects.equals(table.uuid(), base.uuid())
                && table.currentSchemaId() == base.currentSchemaId()
                && table.lastColumnId() == base.lastColumnId();
    }

    private TableMetadata change(TableMetadata table) {
        try {
            return TableMetadata.buildFrom(table)
                    .setCurrentSchema(schema, Math.max(table.lastColumnId(), schema.highestFieldId()))
                    .setProperties(NameMappings.following(table.properties(), schema))
                    .setProperties(properties)
                    .build();
        } catch (RuntimeException e) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    CatalogAction.CHANGE_SCHEMA.cannot(access.id()) + e.getMessage()
                            + ". Check columns against the table's format version and partitioning.",
                    e);
        }
    }
}
