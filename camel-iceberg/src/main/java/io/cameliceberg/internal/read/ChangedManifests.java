package io.cameliceberg.internal.read;

import io.cameliceberg.internal.scan.FileTasks;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.DeleteFileSet;
import org.apache.iceberg.util.ManifestFileUtil;
import org.apache.iceberg.util.PartitionSet;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * The manifests that must be read to compare a snapshot with its parent. They are those that only one of the two has,
 * those that list a data file whose deletes may have changed, and those with the earlier deletes of all these files.
 *
 * <p>Iceberg's changelog scan refuses delete files. So the feed gives Iceberg's ordinary scan each of the two snapshots
 * with only these manifests, and Iceberg decides which deletes apply to which file.
 */
final class ChangedManifests {
    /**
     * Remembers which data files each manifest lists, in 4 bytes a file. A position delete names its data file, but not
     * that file's manifest, so without this each snapshot would have to read all manifests of the partition.
     */
    static final class PathIndex {
        private final Map<ManifestFile, int[]> sortedHashes = new HashMap<>();

        private boolean mayListAny(Table table, ManifestFile manifest, Set<String> locations) {
            int[] hashes = sortedHashes.computeIfAbsent(manifest, any -> {
                IntStream.Builder listed = IntStream.builder();
                FileTasks.forEach(
                        ManifestFiles.readPaths(manifest, table.io(), table.specs()),
                        location -> listed.add(location.hashCode()));
                return listed.build().sorted().toArray();
            });
            return locations.stream().anyMatch(location -> Arrays.binarySearch(hashes, location.hashCode()) >= 0);
        }
    }

    private final Table table;
    private final Set<ManifestFile> wanted = new HashSet<>();

    /** Of the delete files that were added or removed: the data files that they name. */
    private final Set<String> namedFiles = new HashSet<>();

    private final PartitionSet partitionsOfNamedFiles;

    /** The partitions of those that name no file, and so may apply to any in their partition. */
    private final PartitionSet wholePartitions;

    /** Whether one is an equality delete without a partition, which may apply to any file. */
    private boolean hasGlobalDeletes;

    private final Set<Integer> keyIds = new HashSet<>();

    ChangedManifests(Table table, Snapshot parent, Snapshot snapshot, PathIndex paths) {
        this.table = table;
        this.partitionsOfNamedFiles = PartitionSet.create(table.specs());
        this.wholePartitions = PartitionSet.create(table.specs());
        Set<ManifestFile> before = new HashSet<>(parent.allManifests(table.io()));
        Set<ManifestFile> after = new HashSet<>(snapshot.allManifests(table.io()));
        List<ManifestFile> shared = before.stream().filter(after::contains).toList();
        paths.sortedHashes.keySet().retainAll(after);
        shared.forEach(before::remove);
        shared.forEach(after::remove);
        wanted.addAll(before);
        wanted.addAll(after);

        Set<DeleteFile> deletesBefore = deleteFiles(before);
        Set<DeleteFile> deletesAfter = deleteFiles(after);
        deletesBefore.stream().filter(file -> !deletesAfter.contains(file)).forEach(this::noteChanged);
        deletesAfter.stream().filter(file -> !deletesBefore.contains(file)).forEach(this::noteChanged);

        PartitionSet touched = touchedPartitions();
        for (ManifestFile manifest : shared) {
            boolean isNeeded = manifest.content() == ManifestContent.DELETES
                    ? specOf(manifest).isUnpartitioned() || mayHoldAny(manifest, touched)
                    : mayHoldAny(manifest, wholePartitions)
                            || (mayHoldAny(manifest, partitionsOfNamedFiles)
                                    && paths.mayListAny(table, manifest, namedFiles));
            if (hasGlobalDeletes || isNeeded) {
                wanted.add(manifest);
            }
        }
    }

    private Set<DeleteFile> deleteFiles(Set<ManifestFile> manifests) {
        Set<DeleteFile> files = DeleteFileSet.create();
        for (ManifestFile manifest : manifests) {
            if (manifest.content() == ManifestContent.DELETES) {
                FileTasks.forEach(ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs()), files::add);
            }
        }
        return files;
    }

    private void noteChanged(DeleteFile file) {
        String named = ContentFileUtil.referencedDataFileLocation(file);
        if (named != null) {
            namedFiles.add(named);
            partitionsOfNamedFiles.add(file.specId(), file.partition());
            return;
        }
        wholePartitions.add(file.specId(), file.partition());
        if (file.content() == FileContent.EQUALITY_DELETES) {
            keyIds.addAll(file.equalityFieldIds());
            hasGlobalDeletes |=
                    Objects.requireNonNull(table.specs().get(file.specId())).isUnpartitioned();
        }
    }

    /** The partitions of all data files that may have been added or removed, or have other deletes. */
    private PartitionSet touchedPartitions() {
        PartitionSet touched = PartitionSet.create(table.specs());
        touched.addAll(partitionsOfNamedFiles);
        touched.addAll(wholePartitions);
        for (ManifestFile manifest : wanted) {
            if (manifest.content() == ManifestContent.DATA && !specOf(manifest).isUnpartitioned()) {
                FileTasks.forEach(
                        ManifestFiles.read(manifest, table.io(), table.specs())
                                .select(List.of("file_path", "partition")),
                        file -> touched.add(manifest.partitionSpecId(), file.partition()));
            }
        }
        return touched;
    }

    private boolean mayHoldAny(ManifestFile manifest, PartitionSet partitions) {
        // Writers do not agree on the order of UUIDs, so their bounds rule nothing out.
        boolean hasUuids = specOf(manifest).partitionType().fields().stream()
                .anyMatch(field -> field.type().typeId() == Type.TypeID.UUID);
        return !partitions.isEmpty()
                && (hasUuids || ManifestFileUtil.canContainAny(manifest, partitions, table.specs()));
    }

    private PartitionSpec specOf(ManifestFile manifest) {
        return Objects.requireNonNull(table.specs().get(manifest.partitionSpecId()));
    }

    /**
     * Plans these manifests of the snapshot or its parent. A file that has not changed may lack some of its deletes,
     * but then it lacks the same in both plans.
     */
    ScanPlan plan(Snapshot snapshot) {
        Snapshot narrowed = new NarrowedSnapshot(snapshot, wanted);
        Table view = new BaseTable(((HasTableOperations) table).operations(), table.name(), report -> {}) {
            private static final long serialVersionUID = 1L;

            @Override
            public Snapshot snapshot(long id) {
                return narrowed;
            }
        };
        Schema schema = SnapshotUtil.schemaFor(table, snapshot.snapshotId());
        List<String> keys = keyIds.stream()
                .map(schema::findColumnName)
                .filter(Objects::nonNull)
                .toList();
        TableScan scan = FileTasks.scan(view, snapshot);
        return new ScanPlan((keys.isEmpty() ? scan : scan.includeColumnStats(keys))::planFiles, table::io);
    }

    /** A snapshot with only some of its manifests, for a scan. */
    private record NarrowedSnapshot(Snapshot whole, Set<ManifestFile> wanted) implements Snapshot {
        @Override
        public List<ManifestFile> allManifests(FileIO io) {
            return whole.allManifests(io).stream().filter(wanted::contains).toList();
        }

        @Override
        public List<ManifestFile> dataManifests(FileIO io) {
            return whole.dataManifests(io).stream().filter(wanted::contains).toList();
        }

        @Override
        public List<ManifestFile> deleteManifests(FileIO io) {
            return whole.deleteManifests(io).stream().filter(wanted::contains).toList();
        }

        @Override
        public long sequenceNumber() {
            return whole.sequenceNumber();
        }

        @Override
        public long snapshotId() {
            return whole.snapshotId();
        }

        @Override
        public @Nullable Long parentId() {
            return whole.parentId();
        }

        @Override
        public long timestampMillis() {
            return whole.timestampMillis();
        }

        @Override
        public @Nullable Integer schemaId() {
            return whole.schemaId();
        }

        @Override
        public String operation() {
            return whole.operation();
        }

        @Override
        public Map<String, String> summary() {
            return whole.summary();
        }

        @Override
        public String manifestListLocation() {
            return whole.manifestListLocation();
        }

        @Override
        @SuppressWarnings("deprecation")
        public Iterable<DataFile> addedDataFiles(FileIO io) {
            return whole.addedDataFiles(io);
        }

        @Override
        @SuppressWarnings("deprecation")
        public Iterable<DataFile> removedDataFiles(FileIO io) {
            return whole.removedDataFiles(io);
        }
    }
}
