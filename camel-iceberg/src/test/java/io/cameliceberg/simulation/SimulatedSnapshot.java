package io.cameliceberg.simulation;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;

/**
 * A snapshot that keeps its manifest list in memory. It stands in real {@link TableMetadata}.
 *
 * @param records those in all of its data files
 * @param doubled the records that it adds although its parent has them
 */
record SimulatedSnapshot(
        long snapshotId,
        Long parentId,
        long sequenceNumber,
        long timestampMillis,
        String operation,
        Map<String, String> summary,
        String manifestListLocation,
        List<Manifest> manifests,
        Records records,
        Records doubled)
        implements Snapshot {

    /** Beyond so many, a commit merges the manifests into one, as Iceberg's append does. */
    private static final int MAX_MANIFESTS = 3;

    /** The locations of its manifest list, manifests and data files. */
    void forEachFile(Consumer<String> action) {
        action.accept(manifestListLocation);
        for (Manifest manifest : manifests) {
            action.accept(manifest.path);
            manifest.entries.forEach(entry -> action.accept(entry.file().location()));
        }
    }

    SimulatedSnapshot withoutParent() {
        return new SimulatedSnapshot(
                snapshotId,
                null,
                sequenceNumber,
                timestampMillis,
                operation,
                summary,
                manifestListLocation,
                manifests,
                records,
                doubled);
    }

    @Override
    public List<ManifestFile> allManifests(FileIO io) {
        ((SimulatedStore.Client) io).requireFile(manifestListLocation);
        return List.copyOf(manifests);
    }

    @Override
    public List<ManifestFile> dataManifests(FileIO io) {
        return allManifests(io);
    }

    @Override
    public List<ManifestFile> deleteManifests(FileIO io) {
        return List.of();
    }

    @Override
    @SuppressWarnings("deprecation")
    public Iterable<DataFile> addedDataFiles(FileIO io) {
        throw new UnsupportedOperationException();
    }

    @Override
    @SuppressWarnings("deprecation")
    public Iterable<DataFile> removedDataFiles(FileIO io) {
        throw new UnsupportedOperationException();
    }

    /** Takes the place of Iceberg's {@code AppendFiles}, and of {@code RewriteFiles} for all files of the table. */
    static final class Update implements SnapshotUpdate<Update> {
        private final TableOperations table;
        private final SimulatedStore.Client store;
        private final List<DataFile> added;
        private final String operation;
        private final Map<String, String> summary = new HashMap<>();

        Update(TableOperations table, List<DataFile> added, String operation) {
            this.table = table;
            this.store = (SimulatedStore.Client) table.io();
            this.added = added;
            this.operation = operation;
        }

        @Override
        public Snapshot apply() {
            SimulatedSnapshot parent = (SimulatedSnapshot) table.current().currentSnapshot();
            long id = table.newSnapshotId();
            long number = table.current().nextSequenceNumber();
            List<Manifest> manifests = new ArrayList<>();
            Records records = new Records();
            if (parent != null && operation.equals(DataOperations.APPEND)) {
                // The parent may have expired since the metadata was loaded.
                store.requireFile(parent.manifestListLocation);
                manifests.addAll(parent.manifests);
                records.addAll(parent.records);
            }
            List<SimulatedStore.Entry> entries = new ArrayList<>();
            if (manifests.size() >= MAX_MANIFESTS) {
                manifests.forEach(manifest -> entries.addAll(manifest.entries));
                manifests.clear();
            }
            Records doubled = new Records();
            for (DataFile file : added) {
                doubled.addAll(records.shared(store.recordsOf(file)));
                records.addAll(store.recordsOf(file));
                entries.add(new SimulatedStore.Entry(file, id, number));
            }
            String manifest = table.metadataFileLocation("manifest");
            store.writeManifest(manifest, entries);
            manifests.add(new Manifest(manifest, id, number, entries));
            int files = manifests.stream().mapToInt(each -> each.entries.size()).sum();
            summary.put(SnapshotSummary.ADDED_FILES_PROP, Integer.toString(added.size()));
            summary.put(SnapshotSummary.TOTAL_DATA_FILES_PROP, Integer.toString(files));
            if (operation.equals(DataOperations.REPLACE)) {
                summary.put(SnapshotSummary.DELETED_FILES_PROP, "1");
            }
            String list = table.metadataFileLocation("list");
            store.write(list);
            return new SimulatedSnapshot(
                    id,
                    parent == null ? null : parent.snapshotId,
                    number,
                    System.currentTimeMillis(),
                    operation,
                    summary,
                    list,
                    manifests,
                    records,
                    doubled);
        }

        @Override
        public void commit() {
            Snapshot snapshot = apply();
            store.mayFail();
            TableMetadata base = table.current();
            table.commit(
                    base,
                    TableMetadata.buildFrom(base)
                            .setBranchSnapshot(snapshot, SnapshotRef.MAIN_BRANCH)
                            .build());
        }

        @Override
        public Update set(String property, String value) {
            summary.put(property, value);
            return this;
        }

        @Override
        public Update scanManifestsWith(ExecutorService threads) {
            return this;
        }

        @Override
        public Update writeManifestsWith(ExecutorService threads, int parallelism) {
            return this;
        }

        @Override
        public Update deleteWith(Consumer<String> delete) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Update stageOnly() {
            throw new UnsupportedOperationException();
        }
    }

    record Manifest(String path, Long snapshotId, long sequenceNumber, List<SimulatedStore.Entry> entries)
            implements ManifestFile {
        @Override
        public long minSequenceNumber() {
            return entries.isEmpty() ? sequenceNumber : entries.get(0).sequenceNumber();
        }

        @Override
        public long length() {
            return 1;
        }

        @Override
        public int partitionSpecId() {
            return 0;
        }

        @Override
        public ManifestContent content() {
            return ManifestContent.DATA;
        }

        @Override
        public Integer addedFilesCount() {
            return null;
        }

        @Override
        public Long addedRowsCount() {
            return null;
        }

        @Override
        public Integer existingFilesCount() {
            return null;
        }

        @Override
        public Long existingRowsCount() {
            return null;
        }

        @Override
        public Integer deletedFilesCount() {
            return null;
        }

        @Override
        public Long deletedRowsCount() {
            return null;
        }

        @Override
        public List<PartitionFieldSummary> partitions() {
            return List.of();
        }

        @Override
        public ManifestFile copy() {
            return this;
        }
    }
}
