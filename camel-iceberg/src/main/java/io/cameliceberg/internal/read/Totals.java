package io.cameliceberg.internal.read;

import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.Pruning;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * What a snapshot holds.
 *
 * @param rows as many as a read returns
 * @param bytes of the data files
 */
record Totals(long rows, long files, long bytes) {
    private static final Schema POSITIONS = new Schema(MetadataColumns.ROW_POSITION);

    /** A summary counts deleted rows too, and need not be there at all. */
    static Totals of(TableState state) throws IOException {
        Snapshot snapshot = state.snapshot();
        Map<String, String> summary = snapshot == null || snapshot.summary() == null ? Map.of() : snapshot.summary();
        long[] totals = Stream.of(
                        SnapshotSummary.TOTAL_RECORDS_PROP,
                        SnapshotSummary.TOTAL_DATA_FILES_PROP,
                        SnapshotSummary.TOTAL_FILE_SIZE_PROP)
                .filter(summary::containsKey)
                .mapToLong(name -> Long.parseLong(summary.get(name)))
                .toArray();
        if (snapshot == null
                || totals.length < 3
                || !"0".equals(summary.get(SnapshotSummary.TOTAL_DELETE_FILES_PROP))) {
            return counted(state);
        }
        Totals stated = new Totals(totals[0], totals[1], totals[2]);
        LoadedTable loaded = state.loaded();
        return loaded.isPlannedByServer()
                        || stated.agreeWith(snapshot.allManifests(loaded.table().io()))
                ? stated
                : counted(state);
    }

    /** When a commit creates its branch, Iceberg leaves what the branch inherits out of all its totals from then on. */
    private boolean agreeWith(List<ManifestFile> manifests) {
        long listed = 0;
        for (ManifestFile manifest : manifests) {
            if (manifest.addedFilesCount() == null || manifest.existingFilesCount() == null) {
                return false;
            }
            listed += manifest.addedFilesCount() + manifest.existingFilesCount();
        }
        return listed == files;
    }

    private static Totals counted(TableState state) throws IOException {
        Selection all = new Selection(
                Pruning.NO_FILTER, state.schema().asStruct(), state.schema().asStruct());
        Totals totals = new Totals(0, 0, 0);
        try (OrderedFiles files = new OrderedFiles(Scans.whole(state, all), RowPosition.START, OrderedFiles.PAGE)) {
            while (files.hasNext()) {
                FileScanTask task = files.next();
                totals = new Totals(
                        totals.rows + liveRows(task, state, files),
                        totals.files + 1,
                        totals.bytes + task.file().fileSizeInBytes());
            }
        }
        return totals;
    }

    private static long liveRows(FileScanTask task, TableState state, OrderedFiles files) throws IOException {
        if (task.deletes().isEmpty()) {
            return task.file().recordCount();
        }
        if (ContentFileUtil.containsSingleDV(task.deletes())) {
            return task.file().recordCount() - task.deletes().get(0).recordCount();
        }
        long count = 0;
        try (CloseableIterable<Record> rows =
                new DataFileReader(state.loaded().name(), state.loaded().table(), files.io()).read(task, POSITIONS)) {
            for (Iterator<Record> each = rows.iterator(); each.hasNext(); each.next()) {
                count++;
            }
        }
        return count;
    }
}
