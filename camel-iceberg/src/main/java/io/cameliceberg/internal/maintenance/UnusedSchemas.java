package io.cameliceberg.internal.maintenance;

import io.cameliceberg.internal.table.FirstSchema;
import java.util.HashSet;
import java.util.Set;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;

/**
 * Removes the schemas that no snapshot uses. Iceberg's {@code cleanExpiredMetadata} would also remove the last schema
 * that describes a dropped column, without which an equality delete on that column cannot be read.
 */
final class UnusedSchemas {
    private UnusedSchemas() {}

    /** Returns the same metadata if there are none. */
    static TableMetadata removeFrom(TableMetadata table) {
        Snapshot head = table.currentSnapshot();
        if (head == null || table.snapshots().stream().anyMatch(snapshot -> snapshot.schemaId() == null)) {
            return table;
        }
        Set<Integer> used = new HashSet<>(Set.of(table.currentSchemaId()));
        table.snapshots().forEach(snapshot -> used.add(snapshot.schemaId()));
        Set<Integer> unused = new HashSet<>();
        for (Schema schema : table.schemas()) {
            // A commit that is under way may name any schema from that of the newest snapshot on.
            if (schema.schemaId() < head.schemaId() && !used.contains(schema.schemaId())) {
                unused.add(schema.schemaId());
            }
        }
        if (!unused.isEmpty()) {
            keepThoseOfNeededColumns(table, unused);
        }
        if (unused.isEmpty()) {
            return table;
        }
        TableMetadata.Builder change = TableMetadata.buildFrom(table);
        if (unused.contains(table.schemas().get(0).schemaId())) {
            change.setProperties(FirstSchema.toProperty(table));
        }
        new MetadataUpdate.RemoveSchemas(unused).applyTo(change);
        return change.build();
    }

    /** An old partition spec, or an equality delete, may name a column that has since been dropped. */
    private static void keepThoseOfNeededColumns(TableMetadata table, Set<Integer> unused) {
        boolean hasEqualityDeletes = table.snapshots().stream()
                .anyMatch(snapshot -> MaintenanceContext.total(snapshot, SnapshotSummary.TOTAL_EQ_DELETES_PROP, 1) > 0);
        Set<Integer> needed = new HashSet<>();
        table.specs().forEach(spec -> spec.fields().forEach(field -> needed.add(field.sourceId())));
        if (hasEqualityDeletes) {
            table.schemas().forEach(schema -> needed.addAll(schema.idToName().keySet()));
        }
        for (Schema schema : table.schemas()) {
            if (!unused.contains(schema.schemaId())) {
                needed.removeIf(id -> schema.findField(id) != null);
            }
        }
        for (int newest = table.schemas().size() - 1; newest >= 0; newest--) {
            Schema schema = table.schemas().get(newest);
            if (needed.removeIf(id -> schema.findField(id) != null)) {
                unused.remove(schema.schemaId());
            }
        }
    }
}
