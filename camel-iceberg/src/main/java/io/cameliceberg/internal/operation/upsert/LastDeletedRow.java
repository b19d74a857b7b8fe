package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.operation.upsert.ChangeResolver.RowVersion;
import io.cameliceberg.internal.scan.FileTasks;
import java.util.Objects;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * Debezium sends a change of the key as a delete and an insert, and the insert may need values of the deleted row. A
 * commit can fall between the two. So a snapshot whose last change is a delete says in its summary where that row is,
 * as {@code <position>,<file name>}: a deleted row stays in its file for as long as the snapshot does.
 */
final class LastDeletedRow {
    static final String SUMMARY = "camel-iceberg.last-deleted-row";

    private LastDeletedRow() {}

    static String summary(RowVersion.Stored row) {
        return row.position() + "," + fileName(row.file().task.file().location());
    }

    /** The row that the branch's last commit names, skipping compactions. Null if it names none. */
    static RowVersion.@Nullable Stored find(Table table, String branch) {
        Snapshot snapshot = SnapshotUtil.latestSnapshot(table, branch);
        while (snapshot != null && DataOperations.REPLACE.equals(snapshot.operation())) {
            snapshot = snapshot.parentId() == null ? null : table.snapshot(snapshot.parentId());
        }
        String summary = snapshot == null || snapshot.summary() == null
                ? null
                : snapshot.summary().get(SUMMARY);
        if (summary == null) {
            return null;
        }
        String[] parts = summary.split(",", 2);
        RowVersion.@Nullable Stored[] found = {null};
        FileTasks.forEach(FileTasks.scan(table, Objects.requireNonNull(snapshot)), task -> {
            if (fileName(task.file().location()).equals(parts[1])) {
                found[0] = new RowVersion.Stored(new LiveFiles.File(task), Integer.parseInt(parts[0]));
            }
        });
        return found[0];
    }

    private static String fileName(String location) {
        return location.substring(location.lastIndexOf('/') + 1);
    }
}
