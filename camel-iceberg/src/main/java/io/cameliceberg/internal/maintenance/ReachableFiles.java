package io.cameliceberg.internal.maintenance;

import io.cameliceberg.internal.table.TableVersion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionStatisticsFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.TableMetadata;

/** Goes through all that a table holds, in any snapshot, to take it off a list of files to delete. */
final class ReachableFiles {
    private static final int MAX_ROUNDS = 20;
    private static final List<String> ONLY_LOCATION = List.of(DataFile.FILE_PATH.name());

    private final MaintenanceContext job;
    private final TableVersion earlier;

    ReachableFiles(MaintenanceContext job, TableVersion earlier) {
        this.job = job;
        this.earlier = earlier;
    }

    /** For a list with no data or delete file. Reads no manifest. */
    void spareMetadata(DeletionCandidates doomed) {
        spare(doomed, false);
    }

    DeletionCandidates spareAll(DeletionCandidates doomed) {
        spare(doomed, true);
        return doomed;
    }

    /** A snapshot that cannot be read stops the deleting, unless it has expired meanwhile. */
    private void spare(DeletionCandidates doomed, boolean content) {
        if (doomed.isEmpty()) {
            return;
        }
        Set<Long> snapshotsSeen = new HashSet<>();
        Set<String> manifestsSeen = new HashSet<>();
        TableVersion table = job.reload(earlier);
        for (int round = 1; ; round++) {
            metadataFiles(table.metadata()).forEach(doomed::spare);
            statistics(table.metadata()).forEach(doomed::spare);
            List<Snapshot> snapshots = table.metadata().snapshots();
            int at = snapshots.size() - 1;
            try {
                for (; at >= 0 && !doomed.isEmpty(); at--) {
                    if (snapshotsSeen.add(snapshots.get(at).snapshotId())) {
                        spare(table, snapshots.get(at), doomed, content, manifestsSeen);
                    }
                }
                return;
            } catch (RuntimeException failure) {
                job.checkNotStopped();
                table = job.reload(earlier);
                if (round == MAX_ROUNDS
                        || table.metadata().snapshot(snapshots.get(at).snapshotId()) != null) {
                    throw failure;
                }
            }
        }
    }

    private void spare(
            TableVersion table, Snapshot snapshot, DeletionCandidates doomed, boolean content, Set<String> seen) {
        if (snapshot.manifestListLocation() != null) {
            doomed.spare(snapshot.manifestListLocation());
        }
        for (ManifestFile manifest : manifests(table, snapshot)) {
            job.checkNotStopped();
            if (!seen.contains(manifest.path())) {
                doomed.spare(manifest.path());
                if (content) {
                    forEachLiveFile(table, manifest, doomed::spare);
                }
                seen.add(manifest.path());
            }
        }
    }

    /** Asks a copy: a snapshot keeps the list that it has read, for as long as the table's metadata is in use. */
    static List<ManifestFile> manifests(TableVersion table, Snapshot snapshot) {
        Snapshot reader = snapshot.manifestListLocation() == null
                ? snapshot
                : SnapshotParser.fromJson(SnapshotParser.toJson(snapshot));
        return reader.allManifests(table.io());
    }

    static void forEachLiveFile(TableVersion table, ManifestFile manifest, Consumer<String> action) {
        if (!manifest.hasAddedFiles() && !manifest.hasExistingFiles()) {
            return;
        }
        // With no specs given, the manifest's own is used, which may be newer than this version of the table.
        Map<Integer, PartitionSpec> specs = table.metadata().spec(manifest.partitionSpecId()) == null
                ? null
                : table.metadata().specsById();
        try (ManifestReader<? extends ContentFile<?>> files = manifest.content() == ManifestContent.DATA
                ? ManifestFiles.read(manifest, table.io(), specs)
                : ManifestFiles.readDeleteManifest(manifest, table.io(), specs)) {
            files.select(ONLY_LOCATION).forEach(file -> action.accept(file.location()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<String> metadataFiles(TableMetadata table) {
        return Stream.concat(
                        Stream.ofNullable(table.metadataFileLocation()),
                        table.previousFiles().stream().map(TableMetadata.MetadataLogEntry::file))
                .toList();
    }

    static List<String> statistics(TableMetadata table) {
        return Stream.concat(
                        table.statisticsFiles().stream().map(StatisticsFile::path),
                        table.partitionStatisticsFiles().stream().map(PartitionStatisticsFile::path))
                .toList();
    }
}
