package io.cameliceberg.internal.read;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.read.Query.Selection;
import io.cameliceberg.internal.scan.FilePruning;
import io.cameliceberg.internal.scan.Pruning;
import io.cameliceberg.internal.table.ManifestWorkers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.IncrementalAppendScan;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.CloseableIterator;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * The files to read for a query. Iceberg's scan leaves out the partitions and files that the filter cannot match.
 *
 * @param files plans the same files each time, in any order
 * @param io for the files of the latest planning. A catalog that plans a scan may give it credentials of its own
 */
record ScanPlan(Supplier<CloseableIterable<FileScanTask>> files, Supplier<FileIO> io) {

    /** All files of the snapshot. */
    static ScanPlan whole(TableState state, Selection selection) {
        Table table = state.loaded().table();
        Snapshot snapshot = state.snapshot();
        if (snapshot == null) {
            return new ScanPlan(CloseableIterable::empty, table::io);
        }
        boolean byServer = state.loaded().isPlannedByServer();
        Expression pruning = pruning(state, selection);
        TableScan scan = table.newScan().planWith(ManifestWorkers.POOL);
        if (byServer
                || !snapshot.equals(table.currentSnapshot())
                || !state.schema().sameSchema(table.schema())) {
            // Such a scan binds the filter to the snapshot's schema in some places, and to the table's in others.
            Schema past = SnapshotUtil.schemaFor(table, snapshot.snapshotId());
            pruning = Pruning.only(pruning, check -> isAlike(check.ref().name(), past, table.schema()));
            scan = scan.useSnapshot(snapshot.snapshotId());
            if (byServer) {
                // Iceberg cannot add a list or a map that the filter names to a projection.
                pruning = Pruning.only(
                        pruning, check -> past.findType(check.ref().name()).isPrimitiveType());
                pruning = Pruning.withoutPrefixes(pruning);
                // Only a bound value is sent in the spelling of its type, and JSON has none for an infinity.
                pruning = Binder.bind(past.asStruct(), Pruning.only(pruning, Pruning::isFinite), true);
                scan = scan.project(TypeUtil.project(past, TypeUtil.getProjectedIds(selection.read())));
            }
        }
        scan = scan.filter(pruning);
        return new ScanPlan(scan::planFiles, scan.fileIO());
    }

    /** The files that the snapshot, an append, added. The state's schema is the table's. */
    static ScanPlan added(TableState state, Selection selection) {
        Snapshot snapshot = Objects.requireNonNull(state.snapshot());
        if (state.loaded().isPlannedByServer()) {
            return difference(state, snapshot, selection);
        }
        IncrementalAppendScan scan = state.loaded()
                .table()
                .newIncrementalAppendScan()
                .planWith(ManifestWorkers.POOL)
                .fromSnapshotInclusive(snapshot.snapshotId())
                .toSnapshot(snapshot.snapshotId())
                .filter(pruning(state, selection));
        return new ScanPlan(scan::planFiles, state.loaded().table()::io);
    }

    /**
     * Iceberg's client cannot ask a server for an incremental plan, so this subtracts the parent's files from the
     * snapshot's.
     */
    private static ScanPlan difference(TableState state, Snapshot snapshot, Selection selection) {
        LoadedTable loaded = state.loaded();
        Snapshot parent = snapshot.parentId() == null ? null : loaded.table().snapshot(snapshot.parentId());
        if (parent == null && snapshot.parentId() != null) {
            throw loaded.refusal(ErrorCode.HISTORY_CHANGED, SnapshotLineage.expired(snapshot.parentId()));
        }
        // Under another schema, the filter could skip an old file in the parent but not here, and it would look new.
        Selection earlier = parent == null || Objects.equals(parent.schemaId(), snapshot.schemaId())
                ? selection
                : new Selection(Pruning.NO_FILTER, selection.selected(), selection.read());
        ScanPlan before = whole(new TableState(loaded, parent, state.schema()), earlier);
        ScanPlan after = whole(state, selection);
        return new ScanPlan(
                () -> {
                    Set<String> old = locations(before);
                    return CloseableIterable.filter(
                            after.files().get(),
                            task -> !old.contains(task.file().location()));
                },
                after.io());
    }

    private static Expression pruning(TableState state, Selection selection) {
        return FilePruning.widen(selection.filter().pruning(), state.loaded().table(), state.schema());
    }

    private static Set<String> locations(ScanPlan plan) {
        Set<String> locations = new HashSet<>();
        try (CloseableIterable<FileScanTask> files = plan.files().get();
                CloseableIterator<FileScanTask> tasks = files.iterator()) {
            tasks.forEachRemaining(task -> locations.add(task.file().location()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return locations;
    }

    private static boolean isAlike(String name, Schema one, Schema other) {
        NestedField first = one.findField(name);
        NestedField second = other.findField(name);
        return first != null
                && second != null
                && first.fieldId() == second.fieldId()
                && first.isOptional() == second.isOptional()
                && first.type().equals(second.type());
    }
}
