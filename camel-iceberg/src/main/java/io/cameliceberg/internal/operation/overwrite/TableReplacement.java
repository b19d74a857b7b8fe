package io.cameliceberg.internal.operation.overwrite;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.table.LowerCaseNames;
import io.cameliceberg.internal.table.NameMappings;
import io.cameliceberg.internal.table.NewTable;
import io.cameliceberg.internal.table.TableDefinition;
import io.cameliceberg.internal.table.TableVersion;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/**
 * The new table of {@code operation=replace}. Its definition is only staged while its files are written, and reaches
 * the catalog in the same request as its first snapshot. The exchange's thread uses it first, and then the commit's.
 */
public final class TableReplacement implements TableDefinition, Edit {
    private final TableHandle table;

    /** The old table, as it was when the new one's ids were given out. */
    private @Nullable TableMetadata base;

    private @Nullable TableVersion staged;

    public TableReplacement(TableHandle table) {
        this.table = table;
    }

    @Override
    public @Nullable TableVersion current() {
        return staged;
    }

    @Override
    public @Nullable TableVersion refresh() {
        return staged;
    }

    @Override
    public TableVersion create(NewTable asked) {
        TableVersion found = table.refresh();
        NewTable definition = table.client().wantsLowerCase() ? LowerCaseNames.of(asked) : asked;
        TableVersion old = found == null ? table.create(definition) : found;
        TableMetadata metadata = old.metadata();
        Map<String, String> properties = new HashMap<>(definition.properties());
        // Iceberg cannot go back to an earlier format.
        properties.putIfAbsent(
                TableProperties.FORMAT_VERSION,
                Integer.toString(Math.max(definition.formatVersion(), metadata.formatVersion())));
        return stage(
                old,
                () -> metadata.buildReplacement(
                        definition.schema(),
                        definition.spec(),
                        definition.sortOrder(),
                        metadata.location(),
                        properties));
    }

    @Override
    public TableVersion changeSchema(TableVersion version, Schema asked) {
        TableMetadata metadata = version.metadata();
        Schema schema = table.client().wantsLowerCase() ? LowerCaseNames.of(asked, metadata.schema()) : asked;
        return stage(
                version,
                () -> TableMetadata.buildFrom(metadata)
                        .setCurrentSchema(schema, Math.max(metadata.lastColumnId(), schema.highestFieldId()))
                        .build());
    }

    private TableVersion stage(TableVersion from, Supplier<TableMetadata> change) {
        try {
            staged = new TableVersion(change.get(), from.io(), from.locations());
        } catch (RuntimeException refused) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot replace " + table.id() + ": " + refused.getMessage()
                            + ". Check columns, partitionSpec, formatVersion and tableProperty.*.",
                    refused);
        }
        base = base == null ? from.metadata() : base;
        return staged;
    }

    @Override
    public @Nullable String conflict(TableMetadata now) {
        TableMetadata then = Objects.requireNonNull(base);
        boolean idsHold = now.lastColumnId() == then.lastColumnId()
                && now.lastAssignedPartitionId() == then.lastAssignedPartitionId()
                && now.schemasById().keySet().equals(then.schemasById().keySet())
                && now.specsById().keySet().equals(then.specsById().keySet())
                && now.sortOrdersById().keySet().equals(then.sortOrdersById().keySet());
        return idsHold ? null : "another writer changed its definition while the new rows were written.";
    }

    /**
     * Replays the staged changes on the table as it is now. They hold only what differed from the old table, so the
     * schema, spec and sort order are set again.
     */
    @Override
    public TableMetadata redefine(TableMetadata now) {
        TableMetadata wanted = Objects.requireNonNull(staged).metadata();
        List<MetadataUpdate> changes = wanted.changes();
        TableMetadata.Builder next = TableMetadata.buildFrom(now);
        changes.subList(Objects.requireNonNull(base).changes().size(), changes.size())
                .forEach(change -> change.applyTo(next));
        return next.removeRef(SnapshotRef.MAIN_BRANCH)
                .setCurrentSchema(wanted.currentSchemaId())
                .setProperties(NameMappings.following(wanted.properties(), wanted.schema()))
                .setDefaultPartitionSpec(wanted.defaultSpecId())
                .setDefaultSortOrder(wanted.defaultSortOrderId())
                .build();
    }

    @Override
    public SnapshotUpdate<?> update(Table replaced, List<DataFile> added) {
        return OverwriteEdit.ALL_ROWS.update(replaced, added);
    }
}
