package io.cameliceberg.internal.maintenance;

import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.table.TableVersion;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/** Merges the small data manifests of the main branch. Appends do that themselves, unless {@code manifestMerge} is off. */
final class ManifestMerge implements Edit {
    private static final int MANY_ON_DEMAND = 10;

    private final MaintenanceContext context;
    private final boolean onDemand;
    private Set<String> small = Set.of();

    ManifestMerge(MaintenanceContext context, boolean onDemand) {
        this.context = context;
        this.onDemand = onDemand;
    }

    /** Returns how many it merged. */
    int run(TableVersion table) {
        // Iceberg rewrites the manifests of no other branch.
        if (!context.options().commit().branch().equals(SnapshotRef.MAIN_BRANCH) || !prepare(table, List.of())) {
            return 0;
        }
        Append nothing = new Append(table.metadata().uuid(), List.of(), null);
        return context.table().commitMaintenance(context.options().commit(), nothing, this) == null ? 0 : small.size();
    }

    @Override
    public boolean prepare(TableVersion version, List<Append> appends) {
        TableMetadata table = version.metadata();
        Snapshot head = context.head(table);
        if (head == null || !table.propertyAsBoolean(TableProperties.MANIFEST_MERGE_ENABLED, true)) {
            return false;
        }
        long targetBytes = table.propertyAsLong(
                TableProperties.MANIFEST_TARGET_SIZE_BYTES, TableProperties.MANIFEST_TARGET_SIZE_BYTES_DEFAULT);
        int many = table.propertyAsInt(
                TableProperties.MANIFEST_MIN_MERGE_COUNT, TableProperties.MANIFEST_MIN_MERGE_COUNT_DEFAULT);
        small = head.dataManifests(version.io()).stream()
                .filter(manifest -> manifest.partitionSpecId() == table.defaultSpecId()
                        && manifest.length() < targetBytes / 2
                        && (manifest.hasAddedFiles() || manifest.hasExistingFiles()))
                .map(ManifestFile::path)
                .collect(Collectors.toSet());
        return small.size() >= Math.max(2, onDemand ? Math.min(many, MANY_ON_DEMAND) : many);
    }

    @Override
    public SnapshotUpdate<?> update(Table table, List<DataFile> added) {
        return table.rewriteManifests()
                .rewriteIf(manifest -> small.contains(manifest.path()))
                .clusterBy(DataFile::specId);
    }
}
