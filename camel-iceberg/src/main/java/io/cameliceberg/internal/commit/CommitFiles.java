package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.table.TableVersion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsBulkOperations;
import org.apache.iceberg.util.SnapshotUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks for a commit's files in a table, and deletes those that no snapshot can name. */
public final class CommitFiles {
    private static final Logger LOG = LoggerFactory.getLogger(CommitFiles.class);

    private CommitFiles() {}

    /** Reads every manifest of the branch, so it is the last resort. */
    static boolean anyIsLive(TableVersion table, String branch, Set<String> locations) {
        Snapshot head = SnapshotUtil.latestSnapshot(table.metadata(), branch);
        return head != null
                && anyMatches(table, head.dataManifests(table.io()), file -> locations.contains(file.location()));
    }

    /**
     * Whether the branch shows that the sequence number of a snapshot which it lacks went to another. Manifests and
     * files keep the number of their commit, even where a catalog hides its history.
     *
     * @param locations the data files that the snapshot adds
     */
    static boolean isNumberTaken(TableVersion table, String branch, Snapshot lacking, Set<String> locations) {
        Snapshot head = SnapshotUtil.latestSnapshot(table.metadata(), branch);
        long number = lacking.sequenceNumber();
        // Format version 1 has no numbers.
        if (head == null || number == 0) {
            return false;
        }
        if (head.sequenceNumber() == number) {
            return true;
        }
        for (ManifestFile manifest : head.allManifests(table.io())) {
            if (manifest.sequenceNumber() == number) {
                return manifest.snapshotId() != null && manifest.snapshotId() != lacking.snapshotId();
            }
        }
        List<ManifestFile> merged = head.dataManifests(table.io()).stream()
                .filter(manifest -> manifest.minSequenceNumber() <= number && number < manifest.sequenceNumber())
                .toList();
        return anyMatches(
                table,
                merged,
                file -> Objects.equals(file.fileSequenceNumber(), number) && !locations.contains(file.location()));
    }

    private static boolean anyMatches(TableVersion table, List<ManifestFile> manifests, Predicate<DataFile> wanted) {
        for (ManifestFile manifest : manifests) {
            try (ManifestReader<DataFile> files =
                    ManifestFiles.read(manifest, table.io(), table.metadata().specsById())) {
                for (DataFile file : files.select(List.of(DataFile.FILE_PATH.name()))) {
                    if (wanted.test(file)) {
                        return true;
                    }
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return false;
    }

    /** Never throws: a file left behind costs space, and must not change the outcome of a commit. */
    public static void delete(FileIO io, Collection<String> locations) {
        try {
            if (io instanceof SupportsBulkOperations bulk) {
                bulk.deleteFiles(locations);
            } else {
                locations.forEach(location -> deleteOne(io, location));
            }
        } catch (RuntimeException | LinkageError e) {
            LOG.warn(
                    "Cannot delete some of {} unused files: {}",
                    locations.size(),
                    e.getClass().getName());
        }
    }

    private static void deleteOne(FileIO io, String location) {
        // Some FileIOs throw for a manifest that the library has merged into another and deleted.
        if (io.newInputFile(location).exists()) {
            io.deleteFile(location);
        }
    }
}
